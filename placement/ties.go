package placement

// countTies returns, for each item, the number of computes that were as good as
// the chosen one in all but their names.
func (e *explainer) countTies(g *group, t *trial) []int {
	ties := make([]int, len(g.items))
	if t == nil {
		return ties
	}
	z := t.projectZone.zone
	tied := make([]uint64, z.pool.to-z.pool.from)
	for n, i := range t.order {
		it, c := &g.items[i], &t.choices[i]
		rank := e.draft.block(c.slot / wordSize).ranks[c.slot%wordSize]
		clear(tied)
		for _, m := range it.mappings(z.region) {
			for w, word := range e.candidates(z, c.terms, m.terms, c.load.size) {
				tied[w] |= e.equals(w, word, c, rank)
			}
		}
		ties[i] = countBits(tied) - 1
		e.hold(t, t.order[n:n+1], 1)
	}
	e.hold(t, t.order, -1)
	return ties
}

// equals returns those of a word's candidates that have room, and the penalty
// and rank of the chosen compute.
func (e *explainer) equals(w int, candidates uint64, chosen *choice, rank ratio) uint64 {
	word := e.matcher.zone.pool.from + w
	b := e.draft.block(word)
	for bit := range setBits([]uint64{candidates}) {
		if b.ranks[bit].compare(rank) != 0 || !e.index.slots[word*wordSize+bit].fits(&b.used[bit], chosen.load.size) {
			candidates &^= 1 << bit
		}
	}
	if candidates == 0 || e.matcher.floor > chosen.penalty {
		return 0
	}
	set, _ := e.matcher.cheapest(w, candidates, chosen.penalty)
	return set
}
