package proof

import (
	"maps"
	"slices"

	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/template"
)

// narrowed returns the part of a scene in which some inputs have certain values, which
// saves evaluating it again. It returns nil if s is nil, or may lack some of that part.
// Group tells one set of values from another.
func (s *scene) narrowed(group int, fixed template.Values) *scene {
	if s == nil {
		return nil
	}
	part, known := s.parts[group]
	if !known {
		if inputs, ok := s.amongChoices(fixed); ok && len(s.Gaps) == 0 && len(s.problems) == 0 {
			part = s.where(inputs)
		}
		s.parts[group] = part
	}
	if part == nil {
		return nil
	}
	narrow := s.newScene(part, s.project)
	narrow.decisions = s.decisions
	return narrow
}

// amongChoices reports whether the plan has tried each value wherever it matters.
func (s *scene) amongChoices(fixed template.Values) (_ choices.Inputs, ok bool) {
	inputs := choices.Inputs{}
	for path, value := range fixed {
		choice := s.choices[path]
		at := slices.IndexFunc(choice.Values, value.Equal)
		isSampled := func(c choices.Case) bool { return c.Inputs[path] == nil || !slices.Contains(c.PlacementInputs, path) }
		if at < 0 || !choice.Complete || slices.ContainsFunc(s.Cases, isSampled) {
			return nil, false
		}
		inputs[path], _ = choice.Values[at].MarshalJSON() // a value always has a form in JSON
	}
	return inputs, true
}

// where returns the plan with only the cases on offer that have some inputs.
func (p *plan) where(inputs choices.Inputs) *plan {
	differs := func(i int) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(inputs)), func(path string) bool { return string(p.Cases[i].Inputs[path]) != string(inputs[path]) })
	}
	part := *p
	part.fixed = inputs
	part.offered = slices.DeleteFunc(slices.Clone(p.offered), differs)
	part.selections = map[string]*selection{}
	part.conditions = map[string]choices.Condition{}
	part.subjects = nil
	for _, whole := range p.subjects {
		machines := newSubject(whole.Instance)
		for _, m := range whole.members {
			if _, kept := slices.BinarySearch(part.offered, m.inCase); kept {
				machines.add(m, p.requests[m.inCase])
			}
		}
		if len(machines.members) > 0 {
			part.subjects = append(part.subjects, machines)
		}
	}
	return &part
}
