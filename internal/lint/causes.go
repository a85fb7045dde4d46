package lint

import (
	"github.com/tagplane/tagplane/internal/sweep"
)

// causes gathers a file's findings, so that one cause is one finding however
// often it is met.
type causes struct {
	list  []*cause
	byKey map[causeKey]*cause
}

type causeKey struct {
	rule         RuleID
	line, column int
	subject      string
}

type cause struct {
	Finding
	// word returns the message, given all the projects and inputs that show it.
	word func(where string, when sweep.Condition) string
}

func (cs *causes) find(f Finding) (c *cause, isNew bool) {
	key := keyOf(f)
	if c = cs.byKey[key]; c != nil {
		return c, false
	}
	if cs.byKey == nil {
		cs.byKey = map[causeKey]*cause{}
	}
	c = &cause{Finding: f}
	cs.byKey[key], cs.list = c, append(cs.list, c)
	return c, true
}

// once adds a finding, unless it is there already.
func (cs *causes) once(f Finding) { cs.find(f) }

// sighting is one way in which a cause shows.
type sighting struct {
	project string // or ""
	// when is nil if inputs are only an example.
	when, inputs sweep.Inputs
}

// sight notes that a cause shows. The first sighting gives the finding its
// words, and its project and inputs to reproduce it with.
func (cs *causes) sight(f Finding, s sighting, word func(where string, when sweep.Condition) string) {
	subject := f.subjects[0]
	c, isNew := cs.find(f)
	if isNew {
		c.Project, c.Inputs, c.word, c.subjects = s.project, s.inputs, word, nil
	}
	if s.project != "" {
		c.Projects, subject = appendNew(c.Projects, s.project), subject+" in "+s.project
	}
	if s.when != nil {
		c.When, subject = c.When.With(s.when), subject+sweep.Condition{s.when}.String()
	}
	c.subjects = appendNew(c.subjects, subject)
}

func (cs *causes) findings() []Finding {
	findings := make([]Finding, len(cs.list))
	for i, c := range cs.list {
		if c.word != nil {
			c.Message = c.word(named("project", c.Projects), c.When)
		}
		if c.When.Always() {
			c.When = nil
		}
		findings[i] = c.Finding
	}
	return findings
}

func (cs *causes) has(f Finding) bool { return cs.byKey[keyOf(f)] != nil }

func keyOf(f Finding) causeKey { return causeKey{f.Rule, f.Line, f.Column, f.subjects[0]} }
