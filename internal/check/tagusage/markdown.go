package tagusage

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/base/markdown"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/inventory"
)

// Markdown returns a catalogue for people who write templates: each key with
// what the taxonomy says of it, and each value with its users.
func (c Catalog) Markdown(taxonomy []inventory.TagKey) string {
	var out strings.Builder
	out.WriteString("# Tag catalogue\n")
	byKey := map[string]Catalog{}
	for _, key := range taxonomy {
		byKey[key.Name] = nil
	}
	for _, entries := range c.Keys() {
		byKey[entries[0].Key] = entries
	}
	for _, name := range slices.Sorted(maps.Keys(byKey)) {
		out.WriteString("\n## " + markdown.Code(name) + "\n\n")
		if i := slices.IndexFunc(taxonomy, func(k inventory.TagKey) bool { return k.Name == name }); i >= 0 {
			out.WriteString(declaration(taxonomy[i]))
		}
		if len(byKey[name]) == 0 {
			out.WriteString("Nothing uses it.\n")
			continue
		}
		out.WriteString(markdown.Header("Tag", "Offered by", "Asked for by", "Written by"))
		for _, e := range byKey[name] {
			out.WriteString(markdown.Row(markdown.Code(e.Label()), names(e.OfferedBy), names(e.AskedBy), names(e.WrittenBy)))
		}
	}
	return out.String()
}

func declaration(key inventory.TagKey) string {
	var text, facts string
	if key.Description != "" {
		text = markdown.Text(key.Description) + "\n\n"
	}
	fact := func(label string, values []string, format func(string) string) {
		values = slices.DeleteFunc(slices.Clone(values), func(value string) bool { return value == "" })
		for i, value := range values {
			values[i] = format(value)
		}
		if len(values) > 0 {
			facts += "- " + label + ": " + strings.Join(values, ", ") + "\n"
		}
	}
	fact("Owner", []string{key.Owner}, markdown.Text)
	fact("Values", key.Values, markdown.Code)
	fact("Pattern", []string{key.Pattern}, markdown.Text)
	fact("Belongs on", targetNames(key.AppliesTo), markdown.Text)
	fact("Required on", targetNames(key.RequiredOn), markdown.Text)
	if facts == "" {
		return text
	}
	return text + facts + "\n"
}

func targetNames(targets []inventory.TagTarget) (names []string) {
	for _, target := range targets {
		names = append(names, string(target))
	}
	return names
}

// names lists a few users by name, and counts many.
func names(users []*User) string {
	const most = 5
	var texts []string
	for u := range distinct(users) {
		if texts = append(texts, u.Noun()+" "+markdown.Code(u.Name)); len(texts) > most {
			return Tally(users)
		}
	}
	return strings.Join(texts, ", ")
}

// distinct yields each object and template of one of an entry's lists once,
// however often it uses the tag.
func distinct(users []*User) iter.Seq[*User] {
	type id struct {
		kind   inventory.Kind
		region inventory.Region
		name   string
	}
	return func(yield func(*User) bool) {
		seen := map[id]bool{}
		for _, u := range users {
			// Computes are nearly all of a long list, and each offers a tag once.
			if who := (id{u.Kind, u.Region, u.Name}); u.Kind != inventory.Computes {
				if seen[who] {
					continue
				}
				seen[who] = true
			}
			if !yield(u) {
				return
			}
		}
	}
}

// Tally counts the users in one of an entry's lists by kind: "3 computes, 1 zone".
func Tally(users []*User) string {
	var kinds []inventory.Kind
	var counts []int
	for u := range distinct(users) {
		i := slices.Index(kinds, u.Kind)
		if i < 0 {
			i = len(kinds)
			kinds = append(kinds, u.Kind)
			counts = append(counts, 0)
		}
		counts[i]++
	}
	nouns := make([]string, len(kinds))
	for i, kind := range kinds {
		nouns[i] = words.Count(counts[i], User{Kind: kind}.Noun())
	}
	return strings.Join(nouns, ", ")
}
