package impact

import (
	"slices"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// computeEdits indexes the edits of computes by each tag that those computes have on either side.
type computeEdits struct {
	byTag map[tag.Tag][]*Edit
	// inherited are the tags that a compute may get from its zone or its account.
	inherited map[tag.Tag]bool
}

func indexComputeEdits(d *difference) *computeEdits {
	x := &computeEdits{byTag: map[tag.Tag][]*Edit{}, inherited: map[tag.Tag]bool{}}
	for _, e := range d.edits {
		for i := 0; e.Kind == inventory.Computes && i < len(e.members); i++ {
			for _, t := range e.members[i].computeTags() {
				if edits := x.byTag[t]; len(edits) == 0 || edits[len(edits)-1] != e {
					x.byTag[t] = append(edits, e)
				}
			}
		}
	}
	for _, inv := range []*inventory.Inventory{d.before, d.after} {
		var tags []tag.Tag
		for i := range inv.Accounts {
			tags = append(append(tags, inv.Accounts[i].AllTags()...), inv.Accounts[i].Type.Tag())
		}
		for i := range inv.Zones {
			tags = append(tags, inv.Zones[i].AllTags()...)
		}
		for _, t := range tags {
			x.inherited[t] = true
		}
	}
	return x
}

func (p *pair) computeTags() (tags tag.Set) {
	if p.before.IsValid() {
		tags = p.before.Addr().Interface().(*inventory.Compute).AllTags()
	}
	if p.after.IsValid() {
		tags = tag.Union(tags, p.after.Addr().Interface().(*inventory.Compute).AllTags())
	}
	return tags
}

// suspects returns the only edits of computes that can bear on where a request's
// machines go: the others are of computes that lack a tag which each machine needs.
// It reports false if that cannot be told.
func (x *computeEdits) suspects(resources []placement.Resource, imposed tag.Constraints) (edits []*Edit, ok bool) {
	for i := range resources {
		r := &resources[i]
		if r.Type.Kind().IsHelper() {
			return nil, false
		} else if r.Type.Kind() != placement.Machine {
			continue
		}
		var fewest []*Edit
		found := false
		for _, c := range r.Constraints {
			mayBeOverridden := slices.ContainsFunc(imposed, func(other tag.Constraint) bool { return other.Tag.Key == c.Tag.Key })
			needed := c.Form == tag.Exact && !c.Not && !c.Soft && !mayBeOverridden && !x.inherited[c.Tag]
			if needed && (!found || len(x.byTag[c.Tag]) < len(fewest)) {
				fewest = x.byTag[c.Tag]
				found = true
			}
		}
		if !found {
			return nil, false
		}
		edits = append(edits, fewest...)
	}
	return edits, true
}

// narrowSuspects tells a change which edits of computes to try, where that spares building an index for each.
func (p *projectComparison) narrowSuspects(change *Change, i int) {
	resources := p.plan.Cases[i].Resources
	before := p.onBefore.project
	after := p.onAfter.project
	own := resourceOf(&p.plan.Cases[i], change.instance)
	withMachine := own != nil && (own.Type.Kind() == placement.Machine || isAttached(resources, own.ID))
	// A project's policy ranks zones by all of their computes, and a negation is about those that it keeps out.
	ranksByUse := after != nil && (before.Policy != "" || after.Policy != "")
	if after == nil || &p.later[i] != &p.plan.Cases[i] || change.Kind == Moved && ranksByUse ||
		change.Kind == Broken && change.After.Status == placement.Placed || !withMachine {
		return
	}
	change.suspects, change.narrowed = p.computeEdits().suspects(resources, slices.Concat(before.Constraints.Compute, after.Constraints.Compute))
}
