package packing

import (
	"iter"
	"slices"
)

// Support says which options each variable takes in some solution.
type Support struct{ options []bitset }

// Options yields those of v, in order.
func (s *Support) Options(v Variable) iter.Seq[int] { return s.options[v].all() }

// Has reports whether an option is one of those.
func (s *Support) Has(v Variable, option int) bool { return s.options[v].has(option) }

// Support returns nil if the outcome is Infeasible. If it is OutOfSteps, the
// options that it could not rule out are included.
func (p *Problem) Support(budget *Budget) (*Support, Outcome) {
	r := p.reduce(nones(len(p.variables)), budget)
	if r == nil {
		return nil, Infeasible
	}
	support := &Support{make([]bitset, len(p.variables))}
	for v, set := range r.open {
		support.options[v] = set.members
	}
	s, outcome := p.Solve(nil, budget)
	if outcome == Infeasible {
		return nil, Infeasible
	}
	// Like variables without links can change places, so one speaks for all.
	known := map[*optionSet]bitset{}
	for v := 0; v < len(p.variables) && outcome == Solved; v++ {
		unlinked := len(s.links[v]) == 0
		if options, ok := known[r.open[v]]; ok && unlinked {
			support.options[v] = options
			continue
		}
		support.options[v] = slices.Clone(support.options[v])
		outcome = s.sift(Variable(v), support.options[v], budget)
		if unlinked {
			known[r.open[v]] = support.options[v]
		}
	}
	return support, outcome
}

// sift takes out of options those that v has in no solution.
func (s *Solution) sift(v Variable, options bitset, budget *Budget) Outcome {
	var refuted []int
	for option := range options.all() {
		if !budget.Spend(1 + len(refuted)) {
			return OutOfSteps
		}
		if slices.ContainsFunc(refuted, func(other int) bool { return s.interchangeable(v, option, other) }) {
			options.remove(option)
			continue
		}
		switch s.Move(v, option, budget) {
		case OutOfSteps:
			return OutOfSteps
		case Infeasible:
			options.remove(option)
			refuted = append(refuted, option)
		}
	}
	return Solved
}

// interchangeable reports whether two of a leader's options take the same, and go with the same.
func (s *Solution) interchangeable(v Variable, a, b int) bool {
	options := s.problem.options(v)
	return slices.Equal(options[a], options[b]) && !slices.ContainsFunc(s.links[v], func(l link) bool {
		return l.leader != v || !slices.Equal(l.relation.row(a), l.relation.row(b))
	})
}
