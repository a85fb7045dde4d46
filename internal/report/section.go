package report

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/base/words"
)

// Section is instances that a front shows together. It is never empty.
type Section []*Resource

// Sections returns the groups, in the order that they were placed. Instances of
// one resource that are groups of their own, with the same verdicts, make one.
func (doc *Document) Sections() []Section {
	var groups []Section
	for i := range doc.Resources {
		r := &doc.Resources[i]
		for len(groups) <= r.Group {
			groups = append(groups, nil)
		}
		groups[r.Group] = append(groups[r.Group], r)
	}
	var merged []Section
	for _, g := range groups {
		switch last := len(merged) - 1; {
		case len(g) == 0:
		case last >= 0 && len(g) == 1 && merged[last].Names() == BaseName(g[0].Name) && slices.Equal(merged[last][0].Zones, g[0].Zones):
			merged[last] = append(merged[last], g...)
		default:
			merged = append(merged, g)
		}
	}
	return merged
}

// TagRuns splits all the instances into runs that are tagged alike, the standard tags aside.
func (doc *Document) TagRuns() []Section {
	all := make(Section, len(doc.Resources))
	for i := range all {
		all[i] = &doc.Resources[i]
	}
	dialects := func(r *Resource) []string { return slices.Sorted(maps.Keys(r.CloudTags)) }
	return all.split(func(a, b *Resource) bool {
		return slices.Equal(dialects(a), dialects(b)) && reflect.DeepEqual(a.TagOrigins, b.TagOrigins) &&
			reflect.DeepEqual(a.Interfaces, b.Interfaces) && (len(b.HookLog) == 0 || slices.Equal(a.HookLog, b.HookLog))
	})
}

// BaseName returns an instance's name without its index.
func BaseName(instance string) string {
	if at := strings.LastIndexByte(instance, '['); at > 0 && strings.HasSuffix(instance, "]") {
		return instance[:at]
	}
	return instance
}

// Connected reports whether the section has more than one resource.
func (s Section) Connected() bool { return BaseName(s[0].Name) != BaseName(s[len(s)-1].Name) }

// Names lists the section's resources in words.
func (s Section) Names() string {
	if !s.Connected() {
		return BaseName(s[0].Name)
	}
	names := make([]string, len(s))
	for i, r := range s {
		names[i] = BaseName(r.Name)
	}
	return words.Some(slices.Compact(names), 5)
}

// Runs splits a section into instances that were placed alike.
func (s Section) Runs() []Section {
	return s.split(func(a, b *Resource) bool {
		return slices.Equal(a.Facts(), b.Facts()) && slices.Equal(a.Constraints, b.Constraints)
	})
}

func (s Section) split(alike func(a, b *Resource) bool) (runs []Section) {
	for _, r := range s {
		if last := len(runs) - 1; last >= 0 && BaseName(runs[last][0].Name) == BaseName(r.Name) && alike(runs[last][0], r) {
			runs[last] = append(runs[last], r)
		} else {
			runs = append(runs, Section{r})
		}
	}
	return runs
}

// Label names a run: "app", "app[0], app[1]" or "app[0] to app[7]".
func (s Section) Label() string {
	first := s[0].Name
	last := s[len(s)-1].Name
	switch len(s) {
	case 1:
		return first
	case 2:
		return first + ", " + last
	}
	return first + " to " + last
}
