package impact

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// RemoveTag returns a copy of inv in which no object carries a tag. The tag is
// "key:value", or "key" for the key with any value.
func RemoveTag(inv *inventory.Inventory, text string) (*inventory.Inventory, error) {
	return retag(inv, text, func(tag.Tag) []tag.Tag { return nil })
}

// RenameTag returns a copy of inv in which objects carry another tag in place of
// one. If both are keys alone, every value moves to the new key. Constraints and
// zones' filters stay as they are: finding those that need mending is the point.
func RenameTag(inv *inventory.Inventory, from, to string) (*inventory.Inventory, error) {
	renamed, err := tag.Parse(to)
	if err != nil {
		return nil, fmt.Errorf("%q is not a tag: %w", to, err)
	}
	keepValues := !strings.Contains(from+to, ":")
	return retag(inv, from, func(old tag.Tag) []tag.Tag {
		if keepValues {
			return []tag.Tag{{Key: renamed.Key, Value: old.Value}}
		}
		return []tag.Tag{renamed}
	})
}

func retag(inv *inventory.Inventory, text string, replace func(tag.Tag) []tag.Tag) (*inventory.Inventory, error) {
	target, err := tag.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%q is not a tag: %w", text, err)
	}
	wholeKey := !strings.Contains(text, ":")
	matches := func(t tag.Tag) bool { return t == target || wholeKey && t.Key == target.Key }
	changed := withOwnLists(inv)
	found := false
	for carrier := range changed.Carriers() {
		for _, tags := range []*tag.Set{&carrier.Tags, &carrier.ExternalTags} {
			if !slices.ContainsFunc(*tags, matches) {
				continue
			}
			var next []tag.Tag
			for _, t := range *tags {
				if matches(t) {
					next = append(next, replace(t)...)
				} else {
					next = append(next, t)
				}
			}
			*tags = tag.NewSet(next...)
			found = true
		}
	}
	if !found {
		return nil, fmt.Errorf("no object has the tag %q%s", text, suggest.Hint(text, tagNames(inv)))
	}
	return changed, nil
}

// WithTagsOf returns a copy of inv in which each object also carries the tags that
// it has in other, an inventory of the same objects.
func WithTagsOf(inv, other *inventory.Inventory) *inventory.Inventory {
	both := withOwnLists(inv)
	others := slices.Collect(other.Carriers())
	i := 0
	for carrier := range both.Carriers() {
		carrier.Tags = tag.Union(carrier.Tags, others[i].Tags)
		carrier.ExternalTags = tag.Union(carrier.ExternalTags, others[i].ExternalTags)
		i++
	}
	return both
}

// withOwnLists copies inv deeply enough to set the fields of its objects.
func withOwnLists(inv *inventory.Inventory) *inventory.Inventory {
	own := *inv
	for _, list := range reflect.ValueOf(&own).Elem().Fields() {
		if list.Kind() == reflect.Slice {
			list.Set(reflect.AppendSlice(reflect.Zero(list.Type()), list))
		}
	}
	return &own
}

func tagNames(inv *inventory.Inventory) (names []string) {
	for carrier := range inv.Carriers() {
		for _, t := range carrier.AllTags() {
			names = append(names, t.Key, t.String())
		}
	}
	return names
}
