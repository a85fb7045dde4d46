package rename

import (
	"context"
	"reflect"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// Placement only asks whether two tags, or two keys, are equal. So where a rename
// joins none, and both the inventory and a request are exactly their renamed selves,
// the request has the same places, and need not be placed to show it.

// isOneToOne reports whether the rename joins no two tags, and no two keys.
func (p *planner) isOneToOne() bool {
	for i, pair := range p.renaming {
		overlaps := func(other Pair) bool {
			return pair.To == other.To || pair.To.Key == other.To.Key && (pair.isKey() || other.isKey())
		}
		if slices.ContainsFunc(p.renaming[:i], overlaps) || !pair.isKey() && pair.From.Key != pair.To.Key {
			return false
		}
	}
	for t := range p.seen() {
		if p.renaming.joins(t) {
			return false
		}
	}
	return !slices.ContainsFunc(p.before.Accounts, func(a inventory.Account) bool { return p.renaming.Tag(a.Type.Tag()) != a.Type.Tag() })
}

// joins reports whether t stays as it is, and another tag becomes it.
func (r Renaming) joins(t tag.Tag) bool {
	return slices.ContainsFunc(r, func(p Pair) bool { return Pair{p.To, p.From}.covers(t) }) && r.Tag(t) == t
}

// mirrorsInventory reports whether after is before with its tags renamed, and no more.
func (r Renaming) mirrorsInventory(before, after inventory.Inventory) bool {
	for _, inv := range []*inventory.Inventory{&before, &after} {
		inv.Warnings = nil
		inv.AddedTags = nil
		// Only a key that is enforced bears on a request, and must then be as it was.
		inv.Taxonomy = slices.DeleteFunc(slices.Clone(inv.Taxonomy), func(key inventory.TagKey) bool { return !key.Enforce })
		inv.Machines = slices.Clone(inv.Machines)
		for i := range inv.Machines {
			inv.Machines[i].Tags = nil // metadata
		}
	}
	return r.mirrors(reflect.ValueOf(before), reflect.ValueOf(after))
}

// mirrorsTemplate evaluates every choice of both versions. It returns the number
// of them, summed over the projects, if each is its renamed self.
func (p *planner) mirrorsTemplate(ctx context.Context, d *draft, before, after choices.Site) (compared int, ok bool) {
	projects, found := p.options.ProjectsOf(d.before, p.before)
	if !found {
		return 0, true
	}
	earlier := before.Planner(ctx, d.before, p.options)
	later := after.Planner(ctx, d.after, p.options)
	var previous *choices.Plan
	for _, project := range projects {
		plan := earlier.Plan(project)
		if compared += len(plan.Cases); plan == previous {
			continue // the template cannot tell the projects apart
		}
		if previous = plan; len(plan.Gaps) > 0 && d.isDoubtful() {
			return 0, false
		}
		for i := range plan.Cases {
			was := &plan.Cases[i]
			is := was
			if d.edited != nil || d.after.Respell != nil {
				is = later.Again(was, project)
			}
			if !p.renaming.mirrorsCase(was, is) {
				return 0, false
			}
		}
	}
	return compared, true
}

// isDoubtful is false if the choices that were not tried are known to be renamed too.
func (d *draft) isDoubtful() bool { return !d.isComplete || len(d.template.computed) > 0 }

func (r Renaming) mirrorsCase(before, after *choices.Case) bool {
	return slices.Equal(before.PlacementInputs, after.PlacementInputs) &&
		len(before.Errors) == len(after.Errors) && len(before.Unknowns) == len(after.Unknowns) &&
		r.mirrors(reflect.ValueOf(before.Instances), reflect.ValueOf(after.Instances))
}

var (
	posType         = reflect.TypeFor[diag.Pos]()
	tagsType        = reflect.TypeFor[tag.Set]()
	constraintsType = reflect.TypeFor[tag.Constraints]()
)

// mirrors compares every exported field, so that one which is added later, and which
// no edit knows of, fails it. Metadata tags are in lists and not sets, and must be equal.
func (r Renaming) mirrors(before, after reflect.Value) bool {
	switch t := before.Type(); {
	case t == posType:
		return true
	case t == tagsType:
		renamed, ok := r.renameSet(before.Interface().(tag.Set))
		return ok && slices.Equal(renamed, tag.NewSet(after.Interface().(tag.Set)...))
	case t == constraintsType:
		return before.Len()+after.Len() == 0 || r.mirrorsConstraints(before.Interface().(tag.Constraints), after.Interface().(tag.Constraints))
	case t.Kind() == reflect.Slice:
		for i := range min(before.Len(), after.Len()) {
			if !r.mirrors(before.Index(i), after.Index(i)) {
				return false
			}
		}
		return before.Len() == after.Len()
	case t.Kind() == reflect.Pointer && !before.IsNil() && !after.IsNil():
		return r.mirrors(before.Elem(), after.Elem())
	case t.Kind() == reflect.Struct && before.NumField() > 0 && before.Field(0).CanInterface():
		for i := range before.NumField() {
			if field := before.Field(i); field.CanInterface() && !r.mirrors(field, after.Field(i)) {
				return false
			}
		}
		return true
	case t.Comparable():
		return before.Equal(after)
	}
	return reflect.DeepEqual(before.Interface(), after.Interface())
}

func (r Renaming) renameSet(tags tag.Set) (_ tag.Set, ok bool) {
	renamed := make([]tag.Tag, len(tags))
	for i, t := range tags {
		renamed[i] = r.Tag(t)
	}
	return tag.NewSet(renamed...), !slices.ContainsFunc(tags, r.joins)
}

// mirrorsConstraints goes by no order, since an inventory's may be sorted.
func (r Renaming) mirrorsConstraints(before, after tag.Constraints) bool {
	left := slices.Clone(after)
	for _, c := range before {
		ok := true
		switch c.Form {
		case tag.Exact:
			ok = !r.joins(c.Tag)
			c.Tag = r.Tag(c.Tag)
		case tag.AnyOf:
			c.Choices, ok = r.renameSet(c.Choices)
		case tag.Exists, tag.Apart:
			ok = !r.joins(c.Tag)
			c.Tag.Key = r.Key(c.Tag.Key)
		}
		at := slices.IndexFunc(left, func(d tag.Constraint) bool { return c.Same(d) && c.Soft == d.Soft && c.Weight == d.Weight })
		if !ok || at < 0 {
			return false
		}
		left = slices.Delete(left, at, at+1)
	}
	return len(left) == 0
}
