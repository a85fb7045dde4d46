package packing

import "slices"

// Solution gives every variable an option. It can be moved towards what its
// owner prefers, one variable after another, and stays a solution throughout.
type Solution struct {
	problem *Problem
	links   [][]link // by variable
	chosen  []int
	fixed   []int // chosen, or None
	// free is what all variables leave, and spare what the fixed ones do.
	free, spare room
	moved       []displaced // by the repair in hand
	isMoved     []bool
	// cost is the steps that the latest search took to find a solution.
	cost int64
	// refuted holds the options that no variable of a domain can take, if it has
	// no links and is not fixed.
	refuted map[domainOption]bool
}

type domainOption struct {
	domain Domain
	option int
}

type displaced struct {
	variable Variable
	from     int
}

func newSolution(p *Problem, chosen []int) *Solution {
	s := &Solution{problem: p, links: make([][]link, len(chosen)), fixed: nones(len(chosen)), spare: p.room(), isMoved: make([]bool, len(chosen))}
	for _, l := range p.links {
		s.links[l.leader] = append(s.links[l.leader], l)
		s.links[l.follower] = append(s.links[l.follower], l)
	}
	s.adopt(chosen)
	return s
}

func (s *Solution) adopt(chosen []int) {
	s.chosen = chosen
	s.free = s.problem.room()
	for v, option := range chosen {
		s.free.take(s.problem.options(Variable(v))[option], 1)
	}
}

// Clone returns a copy that moves on its own.
func (s *Solution) Clone() *Solution {
	return &Solution{
		problem: s.problem, cost: s.cost, links: s.links, chosen: slices.Clone(s.chosen), fixed: slices.Clone(s.fixed),
		free: slices.Clone(s.free), spare: slices.Clone(s.spare), isMoved: make([]bool, len(s.chosen)),
	}
}

// Option returns the option that v has.
func (s *Solution) Option(v Variable) int { return s.chosen[v] }

// Fix keeps v, which is not fixed yet, where it is from now on.
func (s *Solution) Fix(v Variable) {
	s.fixed[v] = s.chosen[v]
	s.spare.take(s.problem.options(v)[s.chosen[v]], 1)
}

// Unfix lets a fixed variable move again.
func (s *Solution) Unfix(v Variable) {
	s.spare.take(s.problem.options(v)[s.chosen[v]], -1)
	s.fixed[v] = None
	clear(s.refuted)
}

// Vacant reports whether v could take an option with nothing else moving.
func (s *Solution) Vacant(v Variable, option int) bool {
	options := s.problem.options(v)
	s.free.take(options[s.chosen[v]], -1)
	fits := s.free.fits(options[option])
	s.free.take(options[s.chosen[v]], 1)
	return fits && !slices.ContainsFunc(s.links[v], func(l link) bool { return !l.allows(v, option, s.chosen) })
}

// Open reports whether an option of v goes with the variables that are fixed.
func (s *Solution) Open(v Variable, option int) bool {
	return s.spare.fits(s.problem.options(v)[option]) && !slices.ContainsFunc(s.links[v], func(l link) bool {
		return s.fixed[l.other(v)] != None && !l.allows(v, option, s.chosen)
	})
}

// Move gives v an option, and moves any variables that are not fixed to make
// that a solution. Unless the outcome is Solved, nothing has changed. It
// starts no search with fewer steps than the last one took.
func (s *Solution) Move(v Variable, option int, budget *Budget) Outcome {
	key := domainOption{s.problem.variables[v], option}
	unlinked := len(s.links[v]) == 0
	switch {
	case s.chosen[v] == option:
		return Solved
	case !s.Open(v, option), unlinked && s.refuted[key]:
		return Infeasible
	case s.repair(v, option, budget):
		return Solved
	case budget.Steps < s.cost:
		return OutOfSteps
	}
	before := budget.Steps
	s.fixed[v] = option
	chosen, outcome := s.problem.solve(s.fixed, s.chosen, budget)
	s.fixed[v] = None
	switch {
	case outcome == Solved:
		s.adopt(chosen)
		s.cost = before - budget.Steps
	case outcome == Infeasible && unlinked:
		if s.refuted == nil {
			s.refuted = map[domainOption]bool{}
		}
		s.refuted[key] = true
	}
	return outcome
}

// repair is Move without a search: what is in the way takes the first option that is free.
func (s *Solution) repair(v Variable, option int, budget *Budget) bool {
	ok := s.shift(v, option, budget)
	for _, use := range s.problem.options(v)[option] {
		for other := len(s.chosen) - 1; ok && s.free[use.Resource] < 0; other-- {
			if budget.Steps--; other < 0 {
				ok = false
			} else if s.movable(Variable(other)) && s.takes(Variable(other), use.Resource) {
				before := len(s.moved)
				if !s.rehouse(Variable(other), budget) {
					s.undo(before)
				}
			}
		}
	}
	if !ok {
		s.undo(0)
	}
	for _, m := range s.moved {
		s.isMoved[m.variable] = false
	}
	s.moved = s.moved[:0]
	return ok
}

func (s *Solution) movable(v Variable) bool { return s.fixed[v] == None && !s.isMoved[v] }

func (s *Solution) takes(v Variable, r Resource) bool {
	return slices.ContainsFunc(s.problem.options(v)[s.chosen[v]], func(use Use) bool { return use.Resource == r })
}

func (s *Solution) set(v Variable, option int) {
	options := s.problem.options(v)
	s.free.take(options[s.chosen[v]], -1)
	s.free.take(options[option], 1)
	s.chosen[v] = option
}

func (s *Solution) undo(kept int) {
	for _, m := range s.moved[kept:] {
		s.set(m.variable, m.from)
		s.isMoved[m.variable] = false
	}
	s.moved = s.moved[:kept]
}

// shift moves v, and then the variables whose links that breaks.
func (s *Solution) shift(v Variable, option int, budget *Budget) bool {
	budget.Spend(2 + len(s.links[v]))
	s.moved = append(s.moved, displaced{v, s.chosen[v]})
	s.isMoved[v] = true
	s.set(v, option)
	for _, l := range s.links[v] {
		if !l.holds(s.chosen) && !s.rehouse(l.other(v), budget) {
			return false
		}
	}
	return true
}

// rehouse moves v to its first other option that fits, and suits all that cannot move.
func (s *Solution) rehouse(v Variable, budget *Budget) bool {
	options := s.problem.options(v)
	own := s.chosen[v]
	s.free.take(options[own], -1)
	found := None
	for i := 0; i < len(options) && found == None; i++ {
		budget.Steps--
		clashes := func(l link) bool { return !s.movable(l.other(v)) && !l.allows(v, i, s.chosen) }
		if i != own && s.free.fits(options[i]) && !slices.ContainsFunc(s.links[v], clashes) {
			found = i
		}
	}
	s.free.take(options[own], 1)
	return found != None && s.shift(v, found, budget)
}
