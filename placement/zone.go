package placement

import (
	"cmp"

	"github.com/tagplane/tagplane/inventory"
)

// chooseZone returns the winning trial, or nil. It lasts until the next call.
// It reports false if a search ran out of steps in some zone.
//
// It tries no zone that cannot win: a worse priority only if every better one
// failed, and an equal one only for a penalty that would beat the leader.
func (p *placer) chooseZone(g *group) (best *trial, complete bool) {
	complete = true
	next := &p.trials[0]
	consider := func(to *projectZone) {
		rank := p.rankOf(to.zone)
		ceiling := noCeiling
		if best != nil {
			if ceiling = best.penalty; rank.compare(best.rank) >= 0 {
				ceiling--
			}
		}
		if ceiling < 0 {
			return
		}
		if !p.settle(g, to, next, ceiling) {
			complete = complete && next.outcome != outOfSteps
			return
		}
		next.rank = rank
		best, next = next, cmp.Or(best, &p.trials[1])
	}
	for _, tier := range p.project.tiers {
		// Zones of equal rank are still met in order of name, so a tie goes to the leader.
		favourite := p.favourite(tier)
		consider(&tier[favourite])
		for i := range tier {
			if best != nil && best.penalty == 0 && (best.projectZone == &tier[favourite] || !p.project.ranksZones()) {
				break
			}
			if i == favourite {
				continue
			}
			if p.mayWin(g, tier, i, p.ceilingAfter(best)) {
				consider(&tier[i])
			}
		}
		if best != nil {
			break
		}
	}
	return best, complete
}

// ceilingAfter returns the greatest penalty with which a later zone can beat the leader, if there is one.
func (p *placer) ceilingAfter(leader *trial) int {
	switch {
	case leader == nil:
		return noCeiling
	case p.project.ranksZones():
		return leader.penalty
	}
	return leader.penalty - 1
}

// settle finds a group its choices in one zone: the first ones or, if those are
// in each other's way, the best that a search finds. It takes nothing, and fails
// if their penalty passes ceiling.
func (p *placer) settle(g *group, to *projectZone, t *trial, ceiling int) bool {
	// Most zones lose to the leader on penalty, which shows without the filters.
	if ceiling != noCeiling && p.leastPenalty(g, to.zone, nil, ceiling) > ceiling {
		t.outcome = pruned
		return false
	}
	if !p.try(g, to, t, ceiling) && t.outcome == blocked && ceiling != noCeiling {
		p.try(g, to, t, noCeiling) // it may be only the ceiling that blocked it
	}
	if t.outcome == blocked {
		p.searchZone(g, t)
	}
	if t.outcome == passed && t.penalty > ceiling {
		t.outcome = pruned
	}
	return t.outcome == passed
}

// leastPenalty returns a penalty that no choices beat in a zone: that of each item
// on its own, with room for its load in a trial unless that is nil. It may stop
// once it has passed ceiling.
func (p *placer) leastPenalty(g *group, z *zone, t *trial, ceiling int) (total int) {
	for i := 0; i < len(g.items) && total <= ceiling; i++ {
		it := &g.items[i]
		if it.kind == ZoneHelper {
			penalty, _ := it.constraints[OnCompute].penalty(z.tags)
			total += penalty
		}
		if !it.takesCompute() {
			continue
		}
		var ask load
		if t != nil {
			ask = t.choices[i].load
		}
		best, _, ok := p.bestMapping(p.newQuery(z, it, it.terms, ask), ceiling-total)
		if !ok {
			return noCeiling
		}
		total += best.penalty
	}
	return total
}

// favourite returns the zone of a tier that wins if no penalty differs.
func (p *placer) favourite(tier []projectZone) (best int) {
	if !p.project.ranksZones() {
		return 0
	}
	least := p.rankOf(tier[0].zone)
	for i := range tier {
		if rank := p.rankOf(tier[i].zone); rank.compare(least) < 0 {
			best = i
			least = rank
		}
	}
	return best
}

func (p *project) ranksZones() bool {
	return p.Policy == inventory.PolicySpread || p.Policy == inventory.PolicySpreadMemory
}

// rankOf is a zone's standing under the project's policy: the lowest is preferred.
func (p *placer) rankOf(z *zone) ratio {
	switch p.project.Policy {
	case inventory.PolicySpread:
		return newRatio(p.draft.total(z.pool).machines, z.pool.hosts)
	case inventory.PolicySpreadMemory:
		return newRatio(p.draft.total(z.pool).size[memory], z.pool.memoryMB)
	}
	return ratio{0, 1}
}
