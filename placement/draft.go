package placement

import (
	"cmp"
	"slices"

	"github.com/tagplane/tagplane/inventory"
)

// draft is a Usage with one request's own takings laid over it, so that placing
// writes nothing that is shared. It copies only the blocks that it touches, and
// logs each change, so that a choice can be undone.
//
// At first it has no capacity index of its own: it only takes room away, so the
// base's still holds every slot that fits. A large request copies it after all,
// or each search would have to step over all the computes that it has filled.
type draft struct {
	base *Usage
	// ignoresRoom makes every stock unlimited; see Request.IgnoreRoom.
	ignoresRoom bool

	blocks []*block         // by word; empty until the first write
	spare  []*block         // from earlier requests
	room   *capacityIndexes // nil until there have been many writes
	writes int
	totals []load // by pool; empty until the first write
	tally  tally  // empty until the first charge

	charges []charge
	words   []overwritten
}

// overwritten is a word of a bitset, with the value that it had.
type overwritten struct {
	word   *uint64
	before uint64
}

// mark is a point in a draft's log. The zero value is its start.
type mark struct{ charges, words int }

// reset makes d an empty draft of base, keeping its memory.
func (d *draft) reset(base *Usage) {
	for i := range d.charges {
		d.tally.add(&d.charges[i], -1)
	}
	for _, b := range d.blocks {
		if b != nil {
			d.spare = append(d.spare, b)
		}
	}
	clear(d.blocks)
	clear(d.totals)
	*d = draft{
		base: base, blocks: d.blocks[:0], spare: d.spare, totals: d.totals[:0],
		tally: tally{d.tally.quotas[:0], d.tally.stocks[:0]}, charges: d.charges[:0], words: d.words[:0],
	}
}

func (d *draft) mark() mark { return mark{len(d.charges), len(d.words)} }

// undo takes back all that was done since the mark.
func (d *draft) undo(to mark) {
	for i := len(d.charges) - 1; i >= to.charges; i-- {
		d.apply(&d.charges[i], -1)
	}
	for _, w := range slices.Backward(d.words[to.words:]) {
		*w.word = w.before
	}
	d.charges = d.charges[:to.charges]
	d.words = d.words[:to.words]
}

func (d *draft) charge(c charge) {
	if len(d.tally.quotas) == 0 {
		d.tally.quotas = resized(d.tally.quotas, len(d.base.tally.quotas))
		d.tally.stocks = resized(d.tally.stocks, len(d.base.tally.stocks))
	}
	d.charges = append(d.charges, c)
	d.apply(&c, 1)
}

func (d *draft) apply(c *charge, sign int64) {
	d.tally.add(c, sign)
	if c.slot != noSlot {
		d.addToCompute(c.slot, c.load.times(sign))
	}
}

// setBits sets some bits of a word until that is undone.
func (d *draft) setBits(word *uint64, bits uint64) {
	if *word&bits != bits {
		d.words = append(d.words, overwritten{word, *word})
		*word |= bits
	}
}

func (d *draft) copyBlock(word int) {
	if last := len(d.spare) - 1; last >= 0 {
		d.blocks[word] = d.spare[last]
		d.spare = d.spare[:last]
	} else {
		d.blocks[word] = &block{}
	}
	*d.blocks[word] = d.base.blocks[word]
}

func (d *draft) block(word int) *block {
	if word < len(d.blocks) && d.blocks[word] != nil {
		return d.blocks[word]
	}
	return &d.base.blocks[word]
}

func (d *draft) usedIn(s int) *load { return &d.block(s / wordSize).used[s%wordSize] }

func (d *draft) addToCompute(s int, change load) {
	ix := d.base.index
	if d.writes == 0 {
		d.blocks = resized(d.blocks, len(d.base.blocks))
		d.totals = resized(d.totals, len(d.base.totals))
	}
	for other := range ix.slotsOf(s) {
		word := other / wordSize
		if d.blocks[word] == nil {
			d.copyBlock(word)
		}
		if d.room != nil {
			d.room.add(&ix.fleet, other, d.usedIn(other).size, change.size)
		}
		d.blocks[word].add(&ix.fleet, other, change)
		d.totals[ix.poolAt[word].id].add(change)
	}
	if d.writes++; d.writes == writesBeforeCopy {
		d.copyCapacity()
	}
}

// writesBeforeCopy is a variable so that tests can try both ways.
var writesBeforeCopy = 128

func (d *draft) copyCapacity() {
	d.room = new(d.base.room.clone())
	for word, b := range d.blocks {
		for bit := 0; b != nil && bit < wordSize; bit++ {
			base := d.base.blocks[word].used[bit]
			taken := b.used[bit]
			taken.add(base.times(-1))
			d.room.add(&d.base.index.fleet, word*wordSize+bit, base.size, taken.size)
		}
	}
}

func (d *draft) capacity() *capacityIndexes { return cmp.Or(d.room, &d.base.room) }

func (d *draft) total(p *pool) load {
	total := d.base.totals[p.id]
	if d.writes > 0 {
		total.add(d.totals[p.id])
	}
	return total
}

func (d *draft) quota(id int) inventory.Quota {
	used := d.base.tally.quotas[id]
	if len(d.charges) > 0 {
		addQuota(&used, d.tally.quotas[id], 1)
	}
	return used
}

func (d *draft) free(s *stock) int64 {
	if s.free == unlimited || d.ignoresRoom {
		return unlimited
	}
	free := s.free - d.base.tally.stocks[s.id]
	if len(d.charges) > 0 {
		free -= d.tally.stocks[s.id]
	}
	return max(free, 0)
}

// draw takes from a stock, if that can make a difference.
func (d *draft) draw(s *stock, amount int64) {
	if s != nil && amount > 0 && d.free(s) != unlimited {
		d.charge(charge{slot: noSlot, stock: s, amount: amount})
	}
}

// overLimit returns the first of the project's limits that asked would pass in a
// zone, and whether that is the one over all of its zones.
func (d *draft) overLimit(z *projectZone, asked inventory.Quota) (short Shortage, projectWide, over bool) {
	if d.ignoresRoom || !z.limited {
		return Shortage{}, false, false
	}
	if short, over = overLimit(z.Limits, d.quota(z.quota), asked); over {
		return short, false, true
	}
	short, over = overLimit(z.project.Limits, d.quota(z.project.quota), asked)
	return short, over, over
}
