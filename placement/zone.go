package placement

import (
	"cmp"
	"sync"

	"github.com/tagplane/tagplane/inventory"
)

// placer decides for one request. It owns all the memory that deciding writes.
type placer struct {
	index   *Index
	project *project
	draft   draft
	// explaining makes trials tell a lack of matches from a lack of room.
	explaining bool

	connector connector
	matcher   matcher
	matched   []uint64
	trials    [2]trial
}

// placers saves lint and the server, which place without pause, from allocating.
var placers = sync.Pool{New: func() any { return &placer{} }}

func newPlacer(u *Usage, project *project) *placer {
	p := placers.Get().(*placer)
	p.index, p.project = u.index, project
	p.draft.reset(u)
	return p
}

func (p *placer) recycle() { placers.Put(p) }

// chooseZone returns the winning trial, or nil. It lasts until the next call.
//
// It tries no zone that cannot win: a worse priority only if every better one
// failed, and an equal one only for a penalty that would beat the leader.
func (p *placer) chooseZone(g *group) *trial {
	var best *trial
	next := &p.trials[0]
	consider := func(to *projectZone) {
		rank, ceiling := p.rankOf(to.zone), noCeiling
		if best != nil {
			if ceiling = best.penalty; rank.compare(best.rank) >= 0 {
				ceiling--
			}
		}
		if ceiling < 0 || best != nil && p.exceeds(g, to.zone, ceiling) || !p.try(g, to, next, ceiling) {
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
			if i != favourite {
				consider(&tier[i])
			}
		}
		if best != nil {
			return best
		}
	}
	return nil
}

// exceeds reports whether the soft constraints that nothing in z meets already
// cost a group more than ceiling. One unit's own search sees that as quickly.
func (p *placer) exceeds(g *group, z *zone, ceiling int) bool {
	if len(g.units) < 2 {
		return false
	}
	for _, i := range g.units {
		p.matcher.start(z)
		p.matcher.prefer(g.items[i].terms)
		if ceiling -= p.matcher.floor; ceiling < 0 {
			return true
		}
	}
	return false
}

// favourite returns the zone of a tier that wins if no penalty differs.
func (p *placer) favourite(tier []projectZone) (best int) {
	if !p.project.ranksZones() {
		return 0
	}
	least := p.rankOf(tier[0].zone)
	for i := range tier {
		if rank := p.rankOf(tier[i].zone); rank.compare(least) < 0 {
			best, least = i, rank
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
