package placement

import (
	"slices"

	"github.com/tagplane/tagplane/inventory"
)

// Usage is what has been taken from an inventory: room on computes and
// datastores, projects' limits and addresses.
//
// Get one from Index.NewUsage. Place, Explain and the other methods that only
// read may run concurrently.
// Commit, Restore, Release, Take and Return need the Usage to themselves.
type Usage struct {
	index  *Index
	blocks []block // by word
	room   capacityIndexes
	totals []load // by pool
	tally  tally

	taker *taker // Take's memory
}

// NewUsage returns the use that the inventory itself states.
func (ix *Index) NewUsage() *Usage {
	u := ix.usageWith(ix.inventory.ComputeUse())
	for _, p := range ix.projects {
		for z := range p.eachZone {
			u.tally.quotas[z.quota] = z.Used
			addQuota(&u.tally.quotas[p.quota], z.Used, 1)
		}
	}
	return u
}

func (ix *Index) usageWith(onComputes []inventory.Use) *Usage {
	u := &Usage{
		index:  ix,
		blocks: make([]block, len(ix.occupied)),
		totals: make([]load, len(ix.pools)),
		tally:  tally{make([]inventory.Quota, ix.quotas), make([]int64, len(ix.stocks))},
	}
	for d := range u.room {
		u.room[d] = newCapacityIndex(len(ix.occupied), ix.largest[d])
	}
	for s := range setBits(ix.occupied) {
		for d := range u.room {
			u.room[d].move(s, 0, ix.slots[s].limit[d])
		}
		u.addToSlot(s, loadOf(onComputes[ix.slots[s].compute]))
	}
	return u
}

// On returns the same use on another index, whose inventory lists the same
// objects in the same order. What they offer, and whether they are available,
// may differ.
func (u *Usage) On(ix *Index) *Usage {
	moved := ix.usageWith(u.OnComputes())
	copy(moved.tally.stocks, u.tally.stocks)
	for name, p := range u.index.projects {
		for z := range p.eachZone {
			if c, err := ix.zoneCharge(name, ZoneClaim{z.Name, u.tally.quotas[z.quota]}); err == nil {
				moved.charge(&c, 1)
			}
		}
	}
	return moved
}

// Index returns the index that u counts against.
func (u *Usage) Index() *Index { return u.index }

// Clone returns a copy that changes on its own.
func (u *Usage) Clone() *Usage {
	return &Usage{
		index: u.index, blocks: slices.Clone(u.blocks), room: u.room.clone(), totals: slices.Clone(u.totals),
		tally: tally{slices.Clone(u.tally.quotas), slices.Clone(u.tally.stocks)},
	}
}

// OnCompute returns all that is on a compute, the inventory's own figure included.
// A compute that the inventory lacks has nothing on it.
func (u *Usage) OnCompute(region inventory.Region, name string) inventory.Use {
	if s, ok := u.index.slotOf(region, name, nil); ok {
		return u.usedIn(s).public()
	}
	return inventory.Use{}
}

// OnComputes is OnCompute for each of the inventory's computes, in their order.
func (u *Usage) OnComputes() []inventory.Use {
	all := make([]inventory.Use, len(u.index.home))
	for i, s := range u.index.home {
		all[i] = u.usedIn(int(s)).public()
	}
	return all
}

// OnDatastore returns the gigabytes that claims have taken from a datastore's freeGB.
func (u *Usage) OnDatastore(region inventory.Region, name string) int64 {
	if s := u.index.datastoreStock(region, name); s != nil {
		return u.tally.stocks[s.id]
	}
	return 0
}

func (u *Usage) usedIn(s int) *load { return &u.blocks[s/wordSize].used[s%wordSize] }

func (u *Usage) charge(c *charge, sign int64) {
	u.tally.add(c, sign)
	if c.slot != noSlot {
		// A compute's use is the same in every zone that holds it.
		for s := range u.index.slotsOf(c.slot) {
			u.addToSlot(s, c.load.times(sign))
		}
	}
}

func (u *Usage) addToSlot(s int, change load) {
	ix := u.index
	u.room.add(&ix.fleet, s, u.usedIn(s).size, change.size)
	u.blocks[s/wordSize].add(&ix.fleet, s, change)
	u.totals[ix.poolAt[s/wordSize].id].add(change)
}
