package placement

import (
	"slices"

	"github.com/tagplane/tagplane/internal/base/packing"
)

// A search runs only where first choices have failed. It states the hard rules as
// a model, finds any solution, and then moves that towards what is preferred.

// searchZone searches the zone of a trial that was blocked. If there are choices
// they replace the trial's; if not, it keeps its account of the first ones.
func (p *placer) searchZone(g *group, t *trial) {
	whole := p.budget
	defer func() { p.budget = whole }()
	// Half of the steps are kept for the other zones, and for the request as a whole.
	whole.Lend(whole.Steps/2, func(half *packing.Budget) {
		p.budget = half
		m := p.newModel()
		if t.outcome = m.add(g, slices.Values([]*projectZone{t.projectZone})); t.outcome != passed {
			return
		}
		var solution *packing.Solution
		if solution, t.outcome = m.solve([]*trial{t}); t.outcome == passed {
			best := m.newImprover(solution)
			best.chooseIn(&m.groups[0], 0, &p.found)
			best.finish()
			p.noteMove([]change{{g, t, &p.found}}, g, &p.found, t.item)
			*t, p.found = p.found, *t
		}
	})
	if t.outcome != passed {
		g.searchedIn = append(g.searchedIn, t.projectZone)
	}
}

// searchAcross searches for a request in which a group has failed after those
// before it. If there are choices for all, they replace the groups' decisions.
func (p *placer) searchAcross(groups []group) outcome {
	if p.failsAlone(groups) {
		return infeasible
	}
	m := p.newModel()
	var first []*trial
	for n := range groups {
		if g := &groups[n]; g.takesZone() {
			first = append(first, g.decision.trial)
		}
	}
	if len(first) == 1 {
		return outOfSteps
	}
	for n := range groups {
		if g := &groups[n]; g.takesZone() {
			if outcome := m.add(g, p.project.eachZone); outcome != passed {
				return outcome
			}
		}
	}
	solution, outcome := m.solve(first)
	if outcome != passed {
		return outcome
	}
	best := m.newImprover(solution)
	defer best.finish()
	var failed *group
	var changes []change
	for n := range m.groups {
		g := m.groups[n].group
		if g.decision.trial != nil {
			changes = append(changes, change{g, new(g.chosen), &g.chosen})
			g.chosen = trial{}
		} else if failed == nil {
			failed = g
		}
		g.searchedIn = g.searchedIn[:0]
		g.keep(decision{status: Placed, trial: best.chooseZone(&m.groups[n])})
		p.take(g, &g.chosen)
	}
	p.noteMove(changes, failed, &failed.chosen, slices.Concat(failed.units, []int{0})[0])
	return passed
}

// move says which instance left its first choice for which.
type move struct{ moved, movedFor ID }

// change is a group's first choices, as far as they went, and those that replaced them.
type change struct {
	group         *group
	before, after *trial
}

// noteMove names an instance that left its first choice for an item that had none:
// one that left the compute which that item now has, or else the first to change.
func (p *placer) noteMove(changes []change, g *group, found *trial, needy int) {
	found.move = &move{g.items[needy].ID, g.items[needy].ID}
	wanted := &found.choices[needy]
	named := false
	for _, c := range changes {
		for i := range c.group.items {
			it := &c.group.items[i]
			before := &c.before.choices[i]
			if it == &g.items[needy] || !c.moves(i) {
				continue
			}
			vacated := before.hasCompute && wanted.hasCompute && p.index.slots[before.slot].compute == p.index.slots[wanted.slot].compute
			if vacated || !named {
				found.move.moved = it.ID
				named = true
			}
			if vacated {
				return
			}
		}
	}
}

// moves reports whether an item has left something that it had chosen.
func (c change) moves(item int) bool {
	it := &c.group.items[item]
	before := &c.before.choices[item]
	after := &c.after.choices[item]
	return c.before.projectZone != c.after.projectZone ||
		before.hasCompute && before.slot != after.slot ||
		before.profile != nil && (before.profile != after.profile || before.network != after.network) ||
		before.securityGroup != nil && before.securityGroup != after.securityGroup ||
		(before.hasCompute || before.stored) && !slices.Equal(c.before.disksOf(it), c.after.disksOf(it))
}

// failsAlone reports whether a group that failed would with nothing else taken.
// It leaves the draft empty.
func (p *placer) failsAlone(groups []group) bool {
	p.draft.undo(mark{})
	afterOthers := false
	for n := range groups {
		g := &groups[n]
		d := g.decision
		if d.status == Failed && afterOthers && g.takesZone() {
			searched := len(g.searchedIn)
			d = p.decide(g)
			g.searchedIn = g.searchedIn[:searched]
		}
		if d.status == Failed && !d.unproved {
			return true
		}
		afterOthers = afterOthers || d.trial != nil
	}
	return false
}

// solve starts from each group's first choices, or from nil.
func (m *model) solve(first []*trial) (*packing.Solution, outcome) {
	if !m.finish() {
		return nil, outOfSteps
	}
	hint := slices.Repeat([]int{packing.None}, m.problem.Variables())
	for n, t := range first {
		if t != nil {
			m.groups[n].suggest(t, hint)
		}
	}
	switch solution, found := m.problem.Solve(hint, m.placer.budget); found {
	case packing.Solved:
		return solution, passed
	case packing.Infeasible:
		return nil, infeasible
	}
	return nil, outOfSteps
}

// suggest adds to a hint the computes that a trial had chosen.
func (gm *groupModel) suggest(t *trial, hint []int) {
	zone := slices.Index(gm.zones.list, t.projectZone)
	if zone < 0 {
		return
	}
	if gm.zone.domain != nil {
		hint[gm.zone.id] = zone
	}
	for _, i := range gm.group.units {
		if option, ok := gm.items[i].unit.find(zone, t.choices[i].slot); ok && t.choices[i].hasCompute {
			hint[gm.items[i].compute.id] = option
		}
	}
}
