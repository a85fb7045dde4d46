package lint

import (
	"slices"

	"github.com/tagplane/tagplane/internal/base/spelling"
	"github.com/tagplane/tagplane/internal/check/tagusage"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// unusedTags gives one finding for each key. Discovered tags are passed over:
// they were put on for other reasons than placement.
func unusedTags(catalog tagusage.Catalog) (findings []Finding) {
	for _, entries := range catalog.Keys() {
		var unused []string
		var subjects []Subject
		var first *tagusage.User
		for _, e := range entries {
			i := slices.IndexFunc(e.OfferedBy, func(u *tagusage.User) bool { return !u.External })
			if i < 0 || len(e.AskedBy) > 0 || tagusage.IsBuiltIn(e.Key) {
				continue
			}
			if unused, subjects = append(unused, e.Label()), append(subjects, Subject{Fact: e.Label()}); len(unused) == 1 {
				first = e.OfferedBy[i]
			}
		}
		if len(unused) > 0 {
			findings = append(findings, newFinding(UnusedTag, first.Pos,
				"no project, zone, image mapping or linted template asks for %s", listed(quoted(unused))).about(subjects...))
		}
	}
	return findings
}

// spelled is a key, or a value of one key, with its uses.
type spelled struct {
	spelling.Word
	label   string
	entries tagusage.Catalog
}

func newSpelled(text, label string, entries tagusage.Catalog, declared bool) spelled {
	word := spelling.Word{Text: text, Declared: declared}
	for _, e := range entries {
		word.Uses += len(e.OfferedBy) + len(e.AskedBy) + len(e.WrittenBy)
	}
	return spelled{word, label, entries}
}

func nearDuplicates(taxonomy []inventory.TagKey, catalog tagusage.Catalog) (findings []Finding) {
	var keys []spelled
	for _, entries := range catalog.Keys() {
		name := entries[0].Key
		declared := slices.IndexFunc(taxonomy, func(k inventory.TagKey) bool { return k.Name == name })
		if tag.IsStandard(name) {
			continue
		}
		key := newSpelled(name, name, entries, declared >= 0)
		var values []spelled
		for i, e := range entries {
			if e.Value != "" {
				key.Values = append(key.Values, e.Value)
				values = append(values, newSpelled(e.Value, e.Label(), entries[i:i+1], declared >= 0 && slices.Contains(taxonomy[declared].Values, e.Value)))
			}
		}
		keys = append(keys, key)
		findings = append(findings, reportLookalikes("tag", values)...)
	}
	return append(findings, reportLookalikes("key", keys)...)
}

func reportLookalikes(noun string, all []spelled) (findings []Finding) {
	list := make([]spelling.Word, len(all))
	for i, s := range all {
		list[i] = s.Word
	}
	for i, leader := range spelling.Leaders(list) {
		if leader == i {
			continue
		}
		s := all[i]
		usual := all[leader]
		first := usersOf(s.entries)[0]
		pair := Subject{Fact: min(s.label, usual.label) + " " + max(s.label, usual.label)}
		findings = append(findings, newFinding(NearDuplicate, first.Pos, "the %s %q (%s) looks like another spelling of %q (%s); they do not match each other",
			noun, s.label, describeUser(first), usual.label, describeUser(usersOf(usual.entries)[0])).about(pair))
	}
	return findings
}
