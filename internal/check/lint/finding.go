package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/check/choices"
)

// Finding is one cause of trouble, however many projects and inputs show it.
type Finding struct {
	Rule     RuleID        `json:"rule"`
	Severity diag.Severity `json:"severity"`
	diag.Pos
	Message string `json:"message"`
	// Project and Inputs reproduce the finding, where it takes any.
	Project string         `json:"project,omitempty"`
	Inputs  choices.Inputs `json:"inputs,omitzero"`
	// Projects are all that it concerns, and When the inputs that bring it about.
	Projects []string          `json:"projects,omitempty"`
	When     choices.Condition `json:"when,omitempty"`
	Resource string            `json:"resource,omitempty"`
	// Notes are further lines for people.
	Notes   []string `json:"notes,omitempty"`
	Excerpt string   `json:"excerpt,omitempty"`
	Caret   int      `json:"caret,omitempty"`
	// Subjects are what a baseline records. A finding that gains a project, a
	// choice or an object gains a subject.
	Subjects []Subject `json:"subjects"`

	// problem tells apart the problems that have one place and one subject.
	problem string
	// notes, if not nil, works out the Notes, which is worth it only for a finding that is shown.
	notes func() []string
}

func newFinding(rule RuleID, pos diag.Pos, format string, args ...any) Finding {
	return Finding{Rule: rule, Severity: rule.severity(), Pos: pos, Message: fmt.Sprintf(format, args...), Subjects: []Subject{{}}}
}

func (f Finding) about(subjects ...Subject) Finding {
	f.Subjects = subjects
	return f
}

// ofResource makes it a finding about one fact of a template's resource.
func (f Finding) ofResource(name, fact string) Finding {
	f.Resource = name
	return f.about(Subject{Object: objectPath("resources", name), Fact: fact})
}

// Identity is the same for a finding after its lines have moved, or its message
// has been reworded.
func (f Finding) Identity() string {
	parts := []string{string(f.Rule)}
	if len(f.Subjects) > 0 {
		s := f.Subjects[0]
		parts = append(parts, s.Object, s.Fact, s.Project, s.When)
	}
	return strings.Join(parts, "\n")
}

func sortFindings(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(a.Compare(b.Pos), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Message, b.Message))
	})
}

func listed(names []string) string { return words.Some(names, 3) }

func quoted(names []string) []string {
	texts := make([]string, len(names))
	for i, name := range names {
		texts[i] = strconv.Quote(name)
	}
	return texts
}

// named returns "the project a", or "the projects a and b".
func named(noun string, names []string) string {
	if len(names) > 1 {
		noun += "s"
	}
	return "the " + noun + " " + listed(names)
}

// prefixed returns each of names after a prefix.
func prefixed(prefix string, names []string) []string {
	texts := make([]string, len(names))
	for i, name := range names {
		texts[i] = prefix + name
	}
	return texts
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
