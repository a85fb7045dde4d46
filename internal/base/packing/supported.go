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
	leaves, inner := r.peel()
	outcome := Solved
	if len(inner) > 0 {
		if outcome = support.siftAll(r, inner); outcome == Infeasible {
			return nil, Infeasible
		}
	}
	for _, leaf := range slices.Backward(leaves) {
		support.narrow(leaf, budget)
	}
	return support, outcome
}

// leaf is a variable that takes nothing, with its one link. Any option that has a
// partner there will do for it.
type leaf struct {
	variable Variable
	link     link
}

// peel takes leaves off for as long as there are any. It returns them in that order,
// and the variables that are left with a link or with something to take.
func (r *reduction) peel() (leaves []leaf, inner []Variable) {
	p := r.problem
	takes := make([]bool, len(p.domains))
	for d, options := range p.domains {
		takes[d] = slices.ContainsFunc(options, func(uses []Use) bool { return len(uses) > 0 })
	}
	degree := r.degrees()
	links := slices.Clone(r.links)
	for before := 0; before != len(links); {
		before = len(links)
		r.budget.Spend(before)
		links = slices.DeleteFunc(links, func(l link) bool {
			for _, v := range [...]Variable{l.follower, l.leader} {
				if degree[v] == 1 && !takes[p.variables[v]] {
					leaves = append(leaves, leaf{v, l})
					degree[l.leader]--
					degree[l.follower]--
					return true
				}
			}
			return false
		})
	}
	for v, d := range p.variables {
		if degree[v] > 0 || takes[d] {
			inner = append(inner, Variable(v))
		}
	}
	return leaves, inner
}

// narrow leaves a leaf the options that go with a supported one of its neighbour.
func (s *Support) narrow(l leaf, budget *Budget) {
	kept := make(bitset, len(s.options[l.variable]))
	followers := s.options[l.link.follower]
	for option := range s.options[l.link.leader].all() {
		budget.Steps--
		for w, word := range l.link.relation.row(option) {
			if l.variable == l.link.follower {
				kept[w] |= word & followers[w]
			} else if word&followers[w] != 0 {
				kept.add(option)
			}
		}
	}
	s.options[l.variable] = kept
}

// siftAll finds the support of some variables in a problem that has only those.
func (s *Support) siftAll(r *reduction, inner []Variable) Outcome {
	p := r.problem
	numbers := nones(len(p.variables))
	part := &Problem{resources: p.resources, domains: slices.Clone(p.domains)}
	// One more resource, which has run out, closes the options that links have ruled out.
	part.resources = append(slices.Clip(part.resources), resource{})
	closed := []Use{{Resource(len(p.resources)), 1}}
	domains := map[*optionSet]Domain{}
	for _, v := range inner {
		set := r.open[v]
		if _, known := domains[set]; !known {
			domains[set] = Domain(len(part.domains))
			options := slices.Clone(p.options(v))
			for i := range options {
				if !set.members.has(i) {
					options[i] = closed
				}
			}
			part.domains = append(part.domains, options)
		}
		numbers[v] = int(part.AddVariable(domains[set]))
	}
	for _, l := range r.links {
		if numbers[l.leader] != None && numbers[l.follower] != None {
			part.Link(Variable(numbers[l.leader]), Variable(numbers[l.follower]), l.relation)
		}
	}
	solution, outcome := part.Solve(nil, r.budget)
	// Like variables without links can change places, so one speaks for all.
	known := map[*optionSet]bitset{}
	for i := 0; i < len(inner) && outcome == Solved; i++ {
		v := inner[i]
		unlinked := len(solution.links[i]) == 0
		if options, ok := known[r.open[v]]; ok && unlinked {
			s.options[v] = options
			continue
		}
		s.options[v] = slices.Clone(s.options[v])
		if outcome = solution.sift(Variable(i), s.options[v], r.budget); unlinked {
			known[r.open[v]] = s.options[v]
		}
	}
	return outcome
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
