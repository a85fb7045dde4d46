package packing

import (
	"cmp"
	"slices"
)

// brancher deals with the links that are left after folding. It solves the
// problem without them, and where that breaks one, tries each option of one end.
type brancher struct {
	problem *Problem
	fixed   []int
	// deadEnds counts the options that have failed, by variable. Branching first
	// on those that fail most keeps one failure from being found again and again.
	deadEnds []int
}

func newBrancher(p *Problem, fixed []int) *brancher {
	return &brancher{p, slices.Clone(fixed), make([]int, len(fixed))}
}

// solve spends up to so many steps, or twice the cost of reducing, on the
// problem without links. Solving that is only a guide, so it need not succeed.
func (b *brancher) solve(hint []int, budget *Budget, guiding int64) ([]int, Outcome) {
	if budget.Steps <= 0 {
		return nil, OutOfSteps
	}
	before := budget.Steps
	r := b.problem.reduce(b.fixed, budget)
	if r == nil {
		return nil, Infeasible
	}
	f := r.fold()
	if len(r.links) == 0 {
		return r.solveWithoutLinks(f, f.classes(), hint, budget)
	}
	// What is tied to nothing that is still open falls into small parts, which fail quickly.
	degree := r.degrees()
	settled := f.classes()
	for i := range settled {
		settled[i].variables = slices.DeleteFunc(settled[i].variables, func(v Variable) bool { return degree[v] > 0 })
	}
	settled = slices.DeleteFunc(settled, func(c class) bool { return len(c.variables) == 0 })
	var chosen []int
	var outcome Outcome
	guiding = max(guiding, 2*(before-budget.Steps))
	for _, classes := range [...][]class{settled, f.classes()} {
		budget.Lend(guiding, func(loan *Budget) { chosen, outcome = r.solveWithoutLinks(f, classes, hint, loan) })
		if outcome == Infeasible {
			return nil, Infeasible
		}
	}
	r.budget = budget
	broken := r.links
	if outcome == Solved {
		if broken = slices.DeleteFunc(slices.Clone(broken), func(l link) bool { return l.holds(chosen) }); len(broken) == 0 {
			return chosen, Solved
		}
		hint = chosen
	}
	v := b.culprit(broken, degree)
	defer func() { b.fixed[v] = None }()
	for _, option := range r.byAgreement(v, hint) {
		b.fixed[v] = option
		if found, outcome := b.solve(hint, budget, 0); outcome != Infeasible {
			return found, outcome
		}
		b.deadEnds[v]++
	}
	return nil, Infeasible
}

// culprit returns the end of some link that has failed most, or else has the most links.
func (b *brancher) culprit(links []link, degree []int) Variable {
	best := links[0].follower
	for _, l := range links {
		for _, v := range [...]Variable{l.follower, l.leader} {
			if cmp.Or(b.deadEnds[v]-b.deadEnds[best], degree[v]-degree[best]) > 0 {
				best = v
			}
		}
	}
	return best
}

// byAgreement lists v's options, first those that suit the most of its links in a hint.
func (r *reduction) byAgreement(v Variable, hint []int) []int {
	options := slices.Collect(r.open[v].members.all())
	score := make([]int, len(r.problem.options(v)))
	if hint[v] != None {
		score[hint[v]] = 1
	}
	for _, l := range r.links {
		if l.leader != v && l.follower != v || hint[l.other(v)] == None {
			continue
		}
		r.budget.Spend(len(options))
		for _, option := range options {
			if l.allows(v, option, hint) {
				score[option] += 2
			}
		}
	}
	slices.SortStableFunc(options, func(a, b int) int { return score[b] - score[a] })
	return options
}
