package placement

import (
	"cmp"
	"slices"

	"github.com/tagplane/tagplane/inventory"
)

// draft is a Usage with one request's own takings laid over it, so that placing
// writes nothing that is shared. It copies only the blocks that it touches.
//
// At first it has no capacityIndexes of its own: it only takes room away, so the base's
// still hold every slot that fits. A large request copies them after all, or each
// search would have to step over all the computes that it has filled.
type draft struct {
	base      *Usage
	blocks    []*block         // by word; empty until the first write
	spare     []*block         // from earlier requests
	room      *capacityIndexes // nil until there have been many writes
	writes    int
	totals    map[*pool]load
	quotas    map[*projectZone]inventory.Quota
	addresses map[*network]int64
}

// reset makes d an empty draft of base, keeping its memory.
func (d *draft) reset(base *Usage) {
	for _, b := range d.blocks {
		if b != nil {
			d.spare = append(d.spare, b)
		}
	}
	clear(d.blocks)
	clear(d.totals)
	clear(d.quotas)
	clear(d.addresses)
	d.base, d.blocks, d.room, d.writes = base, d.blocks[:0], nil, 0
}

func (d *draft) copyBlock(word int) {
	if last := len(d.spare) - 1; last >= 0 {
		d.blocks[word], d.spare = d.spare[last], d.spare[:last]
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
	if change == (load{}) {
		return
	}
	ix := d.base.index
	d.blocks = slices.Grow(d.blocks, len(d.base.blocks)-len(d.blocks))[:len(d.base.blocks)]
	if d.totals == nil {
		d.totals = map[*pool]load{}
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
		total := d.totals[ix.poolAt[word]]
		total.add(change)
		d.totals[ix.poolAt[word]] = total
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
			base, taken := d.base.blocks[word].used[bit], b.used[bit]
			taken.add(base.times(-1))
			d.room.add(&d.base.index.fleet, word*wordSize+bit, base.size, taken.size)
		}
	}
}

func (d *draft) capacity() *capacityIndexes { return cmp.Or(d.room, &d.base.room) }

func (d *draft) total(p *pool) load {
	total := d.base.totals[p.id]
	if d.writes > 0 {
		total.add(d.totals[p])
	}
	return total
}

func (d *draft) quota(g *projectZone) inventory.Quota {
	used := d.base.quotas[g.quota]
	addQuota(&used, d.quotas[g], 1)
	return used
}

func (d *draft) addQuota(g *projectZone, asked inventory.Quota) {
	if d.quotas == nil {
		d.quotas = map[*projectZone]inventory.Quota{}
	}
	addQuota(&asked, d.quotas[g], 1)
	d.quotas[g] = asked
}

func (d *draft) freeAddresses(n *network) int64 {
	if n.free == unlimited {
		return unlimited
	}
	return max(n.free-d.base.addresses[n.id]-d.addresses[n], 0)
}

func (d *draft) takeAddresses(n *network, count int64) {
	if n == nil || n.free == unlimited || count == 0 {
		return
	}
	if d.addresses == nil {
		d.addresses = map[*network]int64{}
	}
	d.addresses[n] += count
}

// take makes a group's winning trial part of what later groups see.
func (d *draft) take(g *group, t *trial) {
	d.addQuota(t.projectZone, t.asked)
	for i := range g.items {
		d.addToCompute(t.choices[i].slot, t.choices[i].load)
		d.takeAddresses(t.choices[i].network, g.items[i].addresses)
	}
}
