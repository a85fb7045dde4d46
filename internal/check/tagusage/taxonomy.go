package tagusage

import (
	"slices"

	"github.com/tagplane/tagplane/inventory"
)

// maxValues is the most values that a drafted key lists. One with more is
// likely to hold names or numbers.
const maxValues = 20

// DraftTaxonomy describes the tags as they are used today, for people to prune.
// Keys that are declared already stay as they are. It requires nothing: what is
// on every object today may be so by chance.
func (c Catalog) DraftTaxonomy(declared []inventory.TagKey) []inventory.TagKey {
	draft := slices.Clone(declared)
	for _, entries := range c.Keys() {
		name := entries[0].Key
		if IsBuiltIn(name) || slices.ContainsFunc(declared, func(k inventory.TagKey) bool { return k.Name == name }) {
			continue
		}
		key := inventory.TagKey{Meta: inventory.Meta{Name: name}}
		open := false
		for _, e := range entries {
			if open = open || e.AnyValue && len(e.WrittenBy) > 0; !e.AnyValue {
				key.Values = append(key.Values, e.Value)
			}
			key.AppliesTo = append(key.AppliesTo, e.Targets()...)
		}
		if open || len(key.Values) > maxValues {
			key.Values = nil
		}
		slices.Sort(key.AppliesTo)
		key.AppliesTo = slices.Compact(key.AppliesTo)
		draft = append(draft, key)
	}
	return draft
}

// Targets returns the sorts of thing that the tag is on.
func (e *Entry) Targets() []inventory.TagTarget {
	var targets []inventory.TagTarget
	for _, u := range e.OfferedBy {
		if target := inventory.TagTarget(u.Kind); !slices.Contains(targets, target) {
			targets = append(targets, target)
		}
	}
	if len(e.WrittenBy) > 0 {
		targets = append(targets, inventory.OnResources)
	}
	return targets
}
