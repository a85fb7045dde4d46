package proof

import (
	"slices"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// asAriaHas returns an inventory without the rules that only tagplane enforces.
// A dedicated compute keeps those tags, so that a claim still knows it by them.
func asAriaHas(inv *inventory.Inventory) *inventory.Inventory {
	plain := *inv
	plain.Computes = slices.Clone(inv.Computes)
	for i := range plain.Computes {
		if c := &plain.Computes[i]; len(c.Dedicated) > 0 {
			c.Tags = tag.Union(c.Tags, c.Dedicated)
			c.Dedicated = nil
		}
	}
	plain.Projects = slices.Clone(inv.Projects)
	for i := range plain.Projects {
		imposed := &plain.Projects[i].Constraints
		imposed.Compute = nil
		imposed.Network = enforcedByAria(imposed.Network)
		imposed.Storage = enforcedByAria(imposed.Storage)
	}
	plain.Images = slices.Clone(inv.Images)
	for i := range plain.Images {
		plain.Images[i].Constraints = enforcedByAria(plain.Images[i].Constraints)
	}
	return &plain
}

func isOurs(c tag.Constraint) bool { return c.Form != tag.Exact }

func enforcedByAria(list tag.Constraints) tag.Constraints {
	if !slices.ContainsFunc(list, isOurs) {
		return list
	}
	return slices.DeleteFunc(slices.Clone(list), isOurs)
}

// editConstraints replaces each of a resource's lists, and changes nothing that it shares.
func editConstraints(r *placement.Resource, edit func(tag.Constraints) tag.Constraints) {
	r.Constraints = edit(r.Constraints)
	editDisks(r, edit)
}

func editDisks(r *placement.Resource, edit func(tag.Constraints) tag.Constraints) {
	r.BootDisk = edit(r.BootDisk)
	r.DataDisks = slices.Clone(r.DataDisks)
	for i := range r.DataDisks {
		r.DataDisks[i].Constraints = edit(r.DataDisks[i].Constraints)
	}
}

// noteAddedTags says which of the tags that decide the places of the chosen requests
// are not in Aria.
func (c *claimCheck) noteAddedTags() {
	added := c.run.options.Snapshot.Inventory.AddedTags
	if !c.run.aria || len(added) == 0 {
		return
	}
	named := map[tag.Tag]bool{}
	name := func(list tag.Constraints) {
		for _, constraint := range list {
			for _, t := range constraint.Tags() {
				named[t] = named[t] || !constraint.Soft
			}
		}
	}
	name(c.project.Constraints.Storage)
	name(c.project.Constraints.Network)
	for _, zone := range c.project.Zones {
		for _, t := range c.run.inv.Zone(zone.Name).ComputeTags {
			named[t] = true
		}
	}
	for _, i := range c.chosenCases {
		for _, r := range c.Cases[i].Resources {
			r.ConstraintLists(name)
			for _, image := range c.run.inv.Images {
				if r.Image != "" && image.Name == r.Image {
					name(image.Constraints)
				}
			}
		}
	}
	c.run.noteLeaning(c.tally, func(t tag.Tag) bool { return named[t] })
}

// noteClaimedTags is noteAddedTags for the tags that an expectation itself names.
func (r *run) noteClaimedTags(e *expectation, t *tally) {
	claimed := slices.Concat(e.Always.Compute, e.Always.Storage, e.Always.Network)
	r.noteLeaning(t, func(added tag.Tag) bool {
		names := func(c tag.Constraint) bool { return c.Holds(tag.Set{added}) != c.Not }
		return slices.ContainsFunc(claimed, names) || e.Apart != nil && e.Apart.By == added.Key
	})
}

func (r *run) noteLeaning(t *tally, leansOn func(tag.Tag) bool) {
	if !r.aria {
		return
	}
	first := map[tag.Tag]inventory.AddedTag{}
	objects := map[tag.Tag]int{}
	for _, added := range r.options.Snapshot.Inventory.AddedTags {
		if leansOn(added.Tag) && r.isOffered(added.Tag) {
			if objects[added.Tag]++; objects[added.Tag] == 1 {
				first[added.Tag] = added
			}
		}
	}
	for leanedOn, added := range first {
		const format = "it leans on the tag %q, which a hand-written file gives to %s, and Aria does not"
		t.notes.addf(codeAddedTag, added.Pos, format, leanedOn, words.Count(objects[leanedOn], "object"))
	}
}
