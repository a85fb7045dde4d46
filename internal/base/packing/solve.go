package packing

import (
	"cmp"
	"slices"
)

// Solve finds an option for every variable. The Solution is nil unless the
// outcome is Solved. A hint, which may be nil, has for each variable an option
// to start from, or None.
func (p *Problem) Solve(hint []int, budget *Budget) (*Solution, Outcome) {
	if hint == nil {
		hint = nones(len(p.variables))
	}
	chosen, outcome := p.solve(nones(len(p.variables)), hint, budget)
	if outcome != Solved {
		return nil, outcome
	}
	return newSolution(p, chosen), Solved
}

func (p *Problem) solve(fixed, hint []int, budget *Budget) ([]int, Outcome) {
	b := brancher{problem: p, budget: budget, fixed: slices.Clone(fixed), deadEnds: make([]int, len(fixed))}
	return b.solve(hint)
}

// brancher deals with the links that are left after folding. It solves the
// problem without them, and where that breaks one, tries each option of one end.
type brancher struct {
	problem *Problem
	budget  *Budget
	fixed   []int
	// deadEnds counts the options that have failed, by variable. Branching first
	// on those that fail most keeps one failure from being found again and again.
	deadEnds []int
}

func (b *brancher) solve(hint []int) ([]int, Outcome) {
	if b.budget.Steps <= 0 {
		return nil, OutOfSteps
	}
	r := b.problem.reduce(b.fixed, b.budget)
	if r == nil {
		return nil, Infeasible
	}
	chosen, outcome := r.solveWithoutLinks(hint)
	if outcome != Solved {
		return nil, outcome
	}
	v, broken := b.culprit(r, chosen)
	if !broken {
		return chosen, Solved
	}
	defer func() { b.fixed[v] = None }()
	for _, option := range r.byAgreement(v, chosen) {
		b.fixed[v] = option
		if found, outcome := b.solve(chosen); outcome != Infeasible {
			return found, outcome
		}
		b.deadEnds[v]++
	}
	return nil, Infeasible
}

func (r *reduction) solveWithoutLinks(hint []int) ([]int, Outcome) {
	chosen := slices.Clone(r.fixed)
	f := r.fold()
	classes := f.classes()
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
				if open = append(open, c); r.budget.Steps <= 0 {
					return nil, OutOfSteps
				}
			}
		}
		cores = open
	}
	return chosen, Solved
}

// culprit returns an end of a link that chosen breaks.
func (b *brancher) culprit(r *reduction, chosen []int) (best Variable, broken bool) {
	if len(r.links) == 0 {
		return 0, false
	}
	degree := r.degrees()
	for _, l := range r.links {
		if l.holds(chosen) {
			continue
		}
		for _, v := range [...]Variable{l.follower, l.leader} {
			if !broken || cmp.Or(b.deadEnds[v]-b.deadEnds[best], degree[v]-degree[best]) > 0 {
				best = v
				broken = true
			}
		}
	}
	return best, broken
}

// byAgreement lists v's options, first those that break the fewest of its links.
func (r *reduction) byAgreement(v Variable, chosen []int) []int {
	options := slices.Collect(r.open[v].members.all())
	score := make([]int, len(r.problem.options(v)))
	score[chosen[v]] = 1
	for _, l := range r.links {
		if l.leader != v && l.follower != v {
			continue
		}
		r.budget.Spend(len(options))
		for _, option := range options {
			if l.allows(v, option, chosen) {
				score[option] += 2
			}
		}
	}
	slices.SortStableFunc(options, func(a, b int) int { return score[b] - score[a] })
	return options
}
