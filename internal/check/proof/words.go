package proof

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/check/expectations"
	"github.com/tagplane/tagplane/tag"
)

var nouns = map[Claim]string{OnCompute: "compute", OnStorage: "storage profile", OnNetwork: "network"}

func texts(list tag.Constraints) []string {
	out := make([]string, len(list))
	for i, c := range list {
		out[i] = c.String()
	}
	return out
}

// quoted spells constraints as a template does.
func quoted(list tag.Constraints) []string {
	out := make([]string, len(list))
	for i, c := range list {
		written, _ := c.MarshalJSON() // it holds only text and flags
		if out[i] = string(written); c.Form == tag.Exact {
			out[i] = strconv.Quote(c.String())
		}
	}
	return out
}

// faults words some unmet constraints so that they can follow "which".
func faults(unmet tag.Constraints) string {
	var parts []string
	for _, c := range unmet {
		switch {
		case c.Form != tag.Exact:
			parts = append(parts, "does not meet "+c.String())
		case c.Not:
			parts = append(parts, fmt.Sprintf("has %q", c.Tag))
		default:
			parts = append(parts, fmt.Sprintf("lacks %q", c.Tag))
		}
	}
	return words.All(parts)
}

// statement puts an expectation into words, for a reader who does not have the file.
func statement(e *expectation) string {
	var claims []string
	for class, claimed := range e.Always.All() {
		claims = append(claims, fmt.Sprintf("every possible %s meets %s", nouns[claimOf(class)], words.All(texts(claimed))))
	}
	if e.Apart != nil {
		what := "a compute"
		if e.Apart.By != "" {
			what = "a value of " + e.Apart.By
		}
		claims = append(claims, "no two of one deployment can share "+what)
	}
	if e.Placed != nil {
		claims = append(claims, map[bool]string{true: "every request is placed today", false: "no request has a possible place"}[*e.Placed])
	}
	return "For " + chosenBy(&e.For) + ": " + strings.Join(claims, "; ") + "."
}

func chosenBy(s *expectations.Selector) string {
	parts := []string{"all machines"}
	names := func(preposition string, list []expectations.Name) {
		var texts []string
		for _, name := range list {
			texts = append(texts, name.Text)
		}
		if len(list) > 0 {
			parts = append(parts, preposition+" "+words.Any(texts))
		}
	}
	names("named", s.Resources)
	names("from", s.Templates)
	names("in the project", s.Projects)
	for _, path := range slices.Sorted(maps.Keys(s.Inputs)) {
		parts = append(parts, "with the input "+path+"="+s.Inputs[path].String())
	}
	if len(s.Tags) > 0 {
		parts = append(parts, "whose tags meet "+words.All(texts(s.Tags)))
	}
	if len(s.Asks) > 0 {
		parts = append(parts, "that ask for "+words.All(texts(s.Asks)))
	}
	return strings.Join(parts, " ")
}

// Headline sums a report up.
func (r *Report) Headline() string {
	s := r.Summary
	over := fmt.Sprintf("%s in %s, and %s", words.Count(s.Templates, "template"), words.Count(s.Projects, "project"), words.Count(s.Machines, "running machine"))
	if len(s.FixedInputs) > 0 {
		over += ", with only one value of " + words.All(s.FixedInputs)
	}
	switch {
	case r.AllHold() && s.Holds == 1:
		return "The expectation holds over " + over + "."
	case r.AllHold() && s.Holds == 2:
		return "Both expectations hold over " + over + "."
	case r.AllHold():
		return fmt.Sprintf("All %s hold over %s.", words.Count(s.Holds, "expectation"), over)
	}
	var parts []string
	for _, status := range [...]Status{Violated, Unknown, Empty} {
		if n := *s.count(status); n > 0 {
			parts = append(parts, words.Number(n)+" "+string(status))
		}
	}
	return fmt.Sprintf("%s of %s proved (%s), over %s.", words.Number(s.Holds), words.Count(len(r.Results), "expectation"), strings.Join(parts, ", "), over)
}

// Verdict says in a line why a result has its status.
func (r *Result) Verdict() string {
	var chosen []string
	if requests := r.Checked - r.Machines; requests > 0 || r.Machines == 0 {
		chosen = append(chosen, words.Count(requests, "request"))
	}
	if r.Machines > 0 {
		chosen = append(chosen, words.Count(r.Machines, "running machine"))
	}
	switch r.Status {
	case Holds:
		return "proved for " + words.All(chosen)
	case Violated:
		return words.Count(len(r.Counterexamples), "counterexample") + " among " + words.All(chosen)
	case Empty:
		return "it chooses nothing, so it proves nothing"
	}
	return "no counterexample among " + words.All(chosen) + ", but " + words.Count(len(r.NotChecked), "thing") + " could not be checked"
}

// Story is a counterexample, with the other projects in which its resource breaks the same claim.
type Story struct {
	*Counterexample
	AlsoIn []string
}

// Stories returns a result's counterexamples, one for each resource and claim, and for each running machine.
func (r *Result) Stories() (stories []*Story) {
	type storyKey struct {
		template, resource, with string
		claim                    Claim
	}
	byGap := map[storyKey]*Story{}
	for i := range r.Counterexamples {
		x := &r.Counterexamples[i]
		key := storyKey{x.Template, x.Resource, x.With, x.Claim}
		if story := byGap[key]; story != nil && x.Machine == "" {
			story.AlsoIn = append(story.AlsoIn, x.Project)
			continue
		}
		byGap[key] = &Story{Counterexample: x}
		stories = append(stories, byGap[key])
	}
	return stories
}

// Pos is where the resource is written. It is zero for a running machine.
func (s *Story) Pos() diag.Pos {
	if s.Machine != "" {
		return diag.Pos{}
	}
	return diag.Pos{File: s.Template, Line: s.Line}
}

// String tells the story in a sentence, without its place and its fix.
func (s *Story) String() string {
	if s.Machine != "" {
		return s.Message
	}
	text := "in the project " + s.Project
	if len(s.When) > 0 {
		// Of several patterns, the message is about the one that the example fits.
		at := slices.IndexFunc(s.When, s.fits)
		text += " when " + s.When[max(at, 0)].String()
	}
	text += ", " + s.Message
	if len(s.When) > 1 {
		text += "; other inputs break it too"
	}
	if len(s.AlsoIn) > 0 {
		text += "; likewise in " + words.Some(s.AlsoIn, 5)
	}
	return text
}

func (s *Story) fits(pattern choices.Inputs) bool {
	for path, value := range pattern {
		if own, set := s.Inputs[path]; set && string(own) != string(value) {
			return false
		}
	}
	return true
}

// Simulation returns the command that shows a request's counterexample, or "" if today's answer does not.
func (s *Story) Simulation() string {
	if s.Machine != "" || !s.Today {
		return ""
	}
	return s.Inputs.Simulation(s.Template, s.Project)
}
