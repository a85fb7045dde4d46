package impact

import (
	"reflect"
	"slices"

	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// retagging is the tags that objects gain or lose, where that is all that changes.
// A request that mentions none of them is then decided alike on both sides.
type retagging struct {
	tags map[tag.Tag]bool
	keys map[string]bool
}

// retaggingOf returns nil if anything else changes, or the inventory itself asks for one of the tags.
func retaggingOf(d *difference) *retagging {
	r := &retagging{map[tag.Tag]bool{}, map[string]bool{}}
	for _, e := range d.edits {
		if e.Field != "tags" && e.Field != "externalTags" || e.Kind == inventory.Machines {
			return nil
		}
		for _, p := range e.members {
			before, _ := reflect.TypeAssert[tag.Set](p.before.FieldByIndex(e.field))
			after, _ := reflect.TypeAssert[tag.Set](p.after.FieldByIndex(e.field))
			for _, t := range tag.Union(before, after) {
				if before.Has(t) != after.Has(t) {
					r.tags[t] = true
					r.keys[t.Key] = true
				}
			}
		}
	}
	inv := d.before
	inZone := func(z inventory.Zone) bool { return slices.ContainsFunc(z.ComputeTags, r.has) }
	inImage := func(i inventory.Image) bool { return r.bearsOn(i.Constraints) }
	if slices.ContainsFunc(inv.Zones, inZone) || slices.ContainsFunc(inv.Images, inImage) {
		return nil
	}
	return r
}

func (r *retagging) has(t tag.Tag) bool { return r.tags[t] }

func (r *retagging) bearsOn(constraints tag.Constraints) bool {
	return slices.ContainsFunc(constraints, func(c tag.Constraint) bool { return r.mentions(&c) })
}

func (r *retagging) mentions(c *tag.Constraint) bool {
	switch c.Form {
	case tag.Exact:
		return r.tags[c.Tag]
	case tag.AnyOf:
		return slices.ContainsFunc(c.Choices, r.has)
	}
	return r.keys[c.Tag.Key]
}

// spares reports whether a case is proved to fare alike on both sides in a project.
func (r *retagging) spares(c *choices.Case, project *inventory.Project) bool {
	imposed := &project.Constraints
	if r == nil || r.bearsOn(imposed.Compute) || r.bearsOn(imposed.Network) || r.bearsOn(imposed.Storage) || r.bearsOn(imposed.Extensibility) {
		return false
	}
	for i := range c.Instances {
		for constraint := range c.Instances[i].AllConstraints() {
			if r.mentions(constraint) {
				return false
			}
		}
	}
	return true
}
