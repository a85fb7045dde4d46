package placement

import "slices"

// replayUnits yields each unit of a trial, with the draft as it was before it.
// The caller undoes that.
func (p *placer) replayUnits(g *group, t *trial) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		for i := range t.choices {
			t.choices[i].stored = false
		}
		for n, unit := range t.order {
			if !yield(unit) || n+1 == len(t.order) {
				return
			}
			p.storeAt(g, unit, t, p.index.mountsAt(t.choices[unit].slot))
			p.holdUnit(g, unit, t)
		}
	}
}

// countTies returns, for each item, the number of computes that were as good as
// the chosen one in all but their names. After a search, more than names decided.
func (e *explainer) countTies(g *group, chosen *trial) []int {
	ties := make([]int, len(g.items))
	if chosen == nil || chosen.searched {
		return ties
	}
	defer e.placer.draft.undo(e.placer.draft.mark())
	t := *chosen
	t.disks = slices.Clone(t.disks) // looking at a compute chooses its storage
	for unit := range e.placer.replayUnits(g, &t) {
		ties[unit] = max(countBits(e.placer.tiedWith(g, unit, &t))-1, 0)
	}
	return ties
}

// tiedWith returns the computes of a trial's zone that would do for a unit, and
// have the penalty and the rank of the one that it got. They last until the next call.
func (p *placer) tiedWith(g *group, unit int, t *trial) []uint64 {
	z := t.projectZone.zone
	c := &t.choices[unit]
	q := p.queryFor(g, unit, t)
	rank := p.draft.block(c.slot / wordSize).ranks[c.slot%wordSize]
	p.matched = resized(p.matched, z.pool.to-z.pool.from)
	clear(p.matched)
	for _, m := range q.mappings {
		for _, h := range p.candidates(z, q.terms, m.terms, q.ask.size) {
			w := h.at
			candidates := h.bits
			word := z.pool.from + w
			b := p.draft.block(word)
			for bit := range setBits([]uint64{candidates}) {
				if b.ranks[bit].compare(rank) != 0 || !p.suits(q, word*wordSize+bit, &b.used[bit]) {
					candidates &^= 1 << bit
				}
			}
			if candidates != 0 && p.matcher.floor <= c.penalty {
				set, _ := p.matcher.cheapest(w, candidates, c.penalty)
				p.matched[w] |= set
			}
		}
	}
	return p.matched
}

// Tied reports whether only names rank a zone, and a compute in it, below the
// place that an instance gets. The compute is empty for what takes none.
func (u *Usage) Tied(req Request, id ID, zone, compute string) bool {
	p, groups, err := u.begin(&req)
	if err != nil {
		return false
	}
	defer p.recycle()
	instance, ok := p.connector.find(id)
	if !ok {
		return false
	}
	p.place(groups)
	m := &p.connector.members[instance]
	for g := range p.replay(groups) {
		if g == &groups[m.group] {
			return p.tied(g, m.item, zone, compute)
		}
	}
	return false
}

func (p *placer) tied(g *group, item int, zone, compute string) bool {
	if won := g.decision.kubernetes; won != nil {
		least, _ := won.judge(&g.items[0])
		return slices.ContainsFunc(p.project.kubernetes, func(z kubernetesZone) bool {
			penalty, cause := z.judge(&g.items[0])
			return z.zone.Name == zone && cause == "" && z.priority == won.priority && penalty == least
		})
	}
	won := g.decision.trial
	to := p.project.zones[zone]
	t := &p.trials[0]
	if won == nil || won.searched || to == nil || to.Priority != won.projectZone.Priority || !p.try(g, to, t, noCeiling) ||
		t.penalty != won.penalty || p.rankOf(to.zone).compare(p.rankOf(won.projectZone.zone)) != 0 {
		return false
	}
	if compute == "" {
		return true
	}
	pool := to.zone.pool
	s, ok := p.index.slotOf(to.zone.Region, compute, pool)
	if !ok || p.index.poolAt[s/wordSize] != pool {
		return false
	}
	for unit := range p.replayUnits(g, t) {
		if unit == item {
			return hasBit(p.tiedWith(g, unit, t), s-pool.from*wordSize)
		}
	}
	return false
}
