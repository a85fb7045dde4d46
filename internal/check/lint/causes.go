package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/check/choices"
)

// causes gathers a file's findings, so that one cause is one finding however
// often it is met.
type causes struct {
	list  []*cause
	byKey map[causeKey]*cause
}

type causeKey struct {
	rule             RuleID
	line, column     int
	subject          Subject
	problem, project string
}

func keyOf(f Finding) causeKey {
	return causeKey{f.Rule, f.Line, f.Column, f.Subjects[0], f.problem, f.Project}
}

// cause is a finding in one project, or in none.
type cause struct {
	Finding
	key  causeKey
	word wording
}

// wording returns a message, given the projects and the inputs that show its cause.
type wording func(where string, when choices.Condition) string

func (cs *causes) has(f Finding) bool { return cs.byKey[keyOf(f)] != nil }

// once adds a finding, unless it is there already.
func (cs *causes) once(f Finding) *cause {
	key := keyOf(f)
	if cs.byKey == nil {
		cs.byKey = map[causeKey]*cause{}
	}
	if cs.byKey[key] == nil {
		cs.byKey[key] = &cause{Finding: f, key: key}
		cs.list = append(cs.list, cs.byKey[key])
	}
	return cs.byKey[key]
}

// occurrence is one way in which a cause shows.
type occurrence struct {
	project string // or ""
	// when is nil if inputs are only an example.
	when, inputs choices.Inputs
}

// record notes that a cause shows. The first occurrence gives the finding its
// words, and the inputs to reproduce it with.
func (cs *causes) record(f Finding, s occurrence, word wording) {
	f.Project = s.project
	f.Inputs = s.inputs
	isNew := !cs.has(f)
	subject := f.Subjects[0]
	c := cs.once(f)
	if isNew {
		c.word = word
		c.Subjects = nil
	}
	if s.project != "" {
		c.Projects = []string{s.project}
		subject.Project = s.project
	}
	if s.when != nil {
		c.When = c.When.With(s.when)
		subject.When = strings.Join(s.when.Settings(), ",")
	}
	c.Subjects = appendNew(c.Subjects, subject)
}

// findings joins the projects in which the same inputs bring a cause about.
func (cs *causes) findings() []Finding {
	type alike struct {
		causeKey
		when string
	}
	var joined []*cause
	firstOf := map[alike]*cause{}
	for _, c := range cs.list {
		key := alike{c.key, fmt.Sprint([]choices.Inputs(c.When))}
		key.project = ""
		if first := firstOf[key]; first != nil {
			first.Projects = slices.Concat(first.Projects, c.Projects)
			first.Subjects = append(first.Subjects, c.Subjects...)
		} else {
			firstOf[key] = c
			joined = append(joined, c)
		}
	}
	findings := make([]Finding, len(joined))
	for i, c := range joined {
		if c.word != nil {
			c.Message = c.word(named("project", c.Projects), c.When)
		}
		if c.notes != nil {
			c.Notes = c.notes()
			c.notes = nil
		}
		if c.When.Always() {
			c.When = nil
		}
		findings[i] = c.Finding
	}
	return findings
}
