package lint

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tagplane/tagplane/internal/base/suggest"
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

// spelling is a key, or a value of one key, with its uses.
type spelling struct {
	text, bare string // bare is without case and punctuation
	label      string
	entries    tagusage.Catalog
	declared   bool
}

func newSpelling(text, label string, entries tagusage.Catalog, declared bool) spelling {
	bare := strings.Map(func(r rune) rune {
		if strings.ContainsRune("-_ ", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
	return spelling{text, bare, label, entries, declared}
}

func nearDuplicates(taxonomy []inventory.TagKey, catalog tagusage.Catalog) (findings []Finding) {
	var keys []spelling
	for _, entries := range catalog.Keys() {
		name := entries[0].Key
		declared := slices.IndexFunc(taxonomy, func(k inventory.TagKey) bool { return k.Name == name })
		if tag.IsStandard(name) {
			continue
		}
		keys = append(keys, newSpelling(name, name, entries, declared >= 0))
		var values []spelling
		for i, e := range entries {
			if e.Value != "" {
				values = append(values, newSpelling(e.Value, e.Label(), entries[i:i+1], declared >= 0 && slices.Contains(taxonomy[declared].Values, e.Value)))
			}
		}
		findings = append(findings, reportLookalikes("tag", values, isSlip)...)
	}
	return append(findings, reportLookalikes("key", keys, func(a, b spelling) bool { return isSlip(a, b) || isShortFor(a, b) || isShortFor(b, a) })...)
}

// reportLookalikes compares each spelling with those that are better
// established: declared, or else used more.
func reportLookalikes(noun string, spellings []spelling, near func(a, b spelling) bool) (findings []Finding) {
	// Beyond this many, they are names; and comparing every pair would be slow.
	const maxCompared = 500
	uses := make(map[string]int, len(spellings))
	for _, s := range spellings {
		for _, e := range s.entries {
			uses[s.text] += len(e.OfferedBy) + len(e.AskedBy) + len(e.WrittenBy)
		}
	}
	slices.SortStableFunc(spellings, func(a, b spelling) int {
		switch {
		case a.declared == b.declared:
			return uses[b.text] - uses[a.text]
		case a.declared:
			return -1
		}
		return 1
	})
	firstOf := map[string]int{}
	for i, s := range spellings {
		like, seen := firstOf[s.bare]
		if !seen {
			firstOf[s.bare], like = i, -1
			if len(spellings) <= maxCompared {
				like = slices.IndexFunc(spellings[:i], func(other spelling) bool { return near(s, other) })
			}
		}
		if like >= 0 && !s.declared {
			usual, first := spellings[like], usersOf(s.entries)[0]
			pair := Subject{Fact: min(s.label, usual.label) + " " + max(s.label, usual.label)}
			findings = append(findings, newFinding(NearDuplicate, first.Pos, "the %s %q (%s) looks like another spelling of %q (%s); they do not match each other",
				noun, s.label, describeUser(first), usual.label, describeUser(usersOf(usual.entries)[0])).about(pair))
		}
	}
	return findings
}

// isSlip reports whether two spellings differ by one slip of the hand, and not
// as the members of a series do: rack1 and rack2, zone-a and zone-b, ssd and hdd.
func isSlip(a, b spelling) bool {
	x, y := a.bare, b.bare
	if len(x) < len(y) {
		x, y = y, x
	}
	if len(x) < 4 || len(x)-len(y) > 1 || strings.ContainsAny(x+y, "0123456789") || suggest.Distance(x, y) != 1 {
		return false
	}
	differing := 0
	for i := range len(y) {
		if x[i] != y[i] {
			differing++
		}
	}
	switch {
	case len(x) > len(y): // a letter more, but not at either end, as in vsan and san
		return x[1:] != y && (differing > 0 || x[len(y)] == 's')
	case differing == 1:
		return len(x) >= 6 && x[0] == y[0] && x[len(x)-1] == y[len(y)-1]
	}
	return true
}

// isShortFor reports whether one key is the start of a one-word key that has a
// value in common with it, as env is of environment.
func isShortFor(short, long spelling) bool {
	if len(short.bare) < 3 || !strings.HasPrefix(long.bare, short.bare) || strings.ContainsFunc(long.text, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return false
	}
	return slices.ContainsFunc(short.entries, func(s *tagusage.Entry) bool {
		return s.Value != "" && s.Value != "true" && s.Value != "false" &&
			slices.ContainsFunc(long.entries, func(l *tagusage.Entry) bool { return strings.EqualFold(s.Value, l.Value) })
	})
}
