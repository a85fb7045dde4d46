package placement

import "slices"

// shortlist tells which of very many zones are worth a trial. One pass over the
// whole fleet costs far less than a visit to each small zone.
type shortlist struct {
	// pools has those, by id, in which the group's first unit may find a compute
	// with a penalty of no more than ceiling.
	pools   []uint64
	ceiling int
	isMade  bool
	terms   []term
}

const (
	// zonesBeforeShortlist are tried without one, since a winner often comes early.
	zonesBeforeShortlist = 16
	// wordsPerVisit is about how much of the fleet a pass reads in the time of one visit.
	wordsPerVisit = 32
)

// mayWin reports false only if the zone of a tier at an index has no choices within ceiling.
func (p *placer) mayWin(g *group, tier []projectZone, at, ceiling int) bool {
	list := &p.shortlist
	if at < zonesBeforeShortlist || len(g.units) == 0 {
		list.isMade = false
		return true
	}
	if (!list.isMade || ceiling < list.ceiling) && (len(tier)-at)*wordsPerVisit >= len(p.index.occupied) {
		p.makeShortlist(&g.items[g.units[0]], ceiling)
	}
	return !list.isMade || hasBit(list.pools, tier[at].zone.pool.id)
}

func (p *placer) makeShortlist(unit *item, ceiling int) {
	list := &p.shortlist
	list.isMade = true
	list.ceiling = ceiling
	list.terms = list.terms[:0]
	for _, t := range unit.terms[:unit.tagged] {
		// What some zone gives to its computes cannot be judged without the zone.
		isInherited := slices.ContainsFunc(t.postings, func(p *posting) bool { return p.zones != nil })
		if !isInherited && (t.cost == 0 || t.cost > ceiling) {
			list.terms = append(list.terms, term{postings: t.postings, not: t.not})
		}
	}
	list.pools = resized(list.pools, len(p.index.pools)/wordSize+1)
	clear(list.pools)
	for _, h := range p.candidates(p.index.everywhere, list.terms, nil, size{}) {
		setBit(list.pools, p.index.poolAt[h.at].id)
	}
}
