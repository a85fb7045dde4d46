package packing

import "slices"

// Solve finds an option for every variable. The Solution is nil unless the
// outcome is Solved. A hint, which may be nil, has for each variable an option
// to start from, or None.
func (p *Problem) Solve(hint []int, budget *Budget) (*Solution, Outcome) {
	if hint == nil {
		hint = nones(len(p.variables))
	}
	before := budget.Steps
	chosen, outcome := p.solve(nones(len(p.variables)), hint, budget)
	if outcome != Solved {
		return nil, outcome
	}
	s := newSolution(p, chosen)
	s.cost = before - budget.Steps
	return s, Solved
}

func (p *Problem) solve(fixed, hint []int, budget *Budget) ([]int, Outcome) {
	if budget.Steps <= 0 {
		return nil, OutOfSteps
	}
	before := budget.Steps
	r := p.reduce(fixed, budget)
	if r == nil {
		return nil, Infeasible
	}
	f := r.fold()
	if len(r.links) == 0 {
		return r.solveWithoutLinks(f, f.classes(), hint, budget)
	}
	// The first hints often settle it. After that, branching proves more and the local
	// search of an encoding finds more, so the two take turns.
	steps := 8 * (before - budget.Steps)
	methods := []*brancher{newBrancher(p, fixed)}
	for round := 0; budget.Steps > 0; round++ {
		for _, b := range methods {
			var chosen []int
			var outcome Outcome
			budget.Lend(steps<<min(max(2*round-1, 0), 30), func(turn *Budget) { chosen, outcome = b.solve(hint, turn, turn.Steps/2) })
			if outcome != OutOfSteps {
				return chosen, outcome
			}
		}
		if round > 0 {
			continue
		}
		if hubs, pairs := r.hubs(); pairs <= maxPairs && budget.Spend(pairs) {
			methods = []*brancher{newBrancher(r.withRegions(hubs), fixed), newBrancher(r.encode(hubs), fixed)}
		}
	}
	return nil, OutOfSteps
}

// maxPairs bounds the pairs of options that links may have, for hubs to be looked into.
const maxPairs = 1_000_000

// solveWithoutLinks gives options to the variables of some classes, as if there were no links.
func (r *reduction) solveWithoutLinks(f *folding, classes []class, hint []int, budget *Budget) ([]int, Outcome) {
	r.budget = budget
	before := budget.Steps
	unfoldedMayFail := slices.ContainsFunc(classes, func(c class) bool { return c.shape.leader != nil })
	chosen := slices.Clone(r.fixed)
	if slices.ContainsFunc(classes, func(c class) bool { return len(c.shape.options) == 0 }) {
		return nil, Infeasible
	}
	var cores []*core
	numbers := nones(len(r.free))
	for _, part := range r.components(r.settleHarmless(classes, f, hint, chosen)) {
		c := r.newCore(part, numbers)
		if !c.passesCounting() {
			return nil, Infeasible
		}
		cores = append(cores, c)
	}
	// The cores take turns, so that a hard one does not hide one that has no solution.
	for round := 0; len(cores) > 0; round++ {
		open := cores[:0]
		for _, c := range cores {
			switch c.run(round, hint) {
			case Infeasible:
				return nil, Infeasible
			case Solved:
				c.assign(f, chosen)
			default:
				if open = append(open, c); budget.Steps <= 0 {
					return nil, OutOfSteps
				}
			}
		}
		if cores = open; len(cores) > 0 && unfoldedMayFail && round%2 == 0 {
			switch r.solveUnfolded(hint, before-budget.Steps) {
			case Infeasible:
				return nil, Infeasible
			case Solved:
				unfoldedMayFail = false
			}
		}
	}
	return chosen, Solved
}

// solveUnfolded leaves out the links that were folded too. That loses much, but
// shows the disks of all machines as like things to count.
func (r *reduction) solveUnfolded(hint []int, steps int64) (outcome Outcome) {
	whole := r.budget
	f := r.unfolded()
	whole.Lend(steps, func(loan *Budget) { _, outcome = r.solveWithoutLinks(f, f.classes(), hint, loan) })
	r.budget = whole
	return outcome
}
