package placement

import (
	"slices"

	"github.com/tagplane/tagplane/inventory"
)

// Usage is what has been taken from an inventory: room on computes, projects'
// limits and addresses.
//
// Get one from Index.NewUsage. Place, Explain and the other methods that only
// read may run concurrently.
// Commit, Restore, Release, Take and Return need the Usage to themselves.
type Usage struct {
	index     *Index
	blocks    []block // by word
	room      capacityIndexes
	totals    []load // by pool
	quotas    []inventory.Quota
	addresses []int64 // taken, by network

	taker *taker // Take's memory
}

// NewUsage returns the use that the inventory itself states.
func (ix *Index) NewUsage() *Usage {
	u := &Usage{
		index:     ix,
		blocks:    make([]block, len(ix.occupied)),
		totals:    make([]load, len(ix.pools)),
		quotas:    make([]inventory.Quota, ix.quotas),
		addresses: make([]int64, len(ix.networks)),
	}
	for d := range u.room {
		u.room[d] = newCapacityIndex(len(ix.occupied), ix.largest[d])
	}
	for s := range setBits(ix.occupied) {
		for d := range u.room {
			u.room[d].move(s, 0, ix.slots[s].limit[d])
		}
		u.addToSlot(s, loadOf(ix.computeIn(s).Used))
	}
	for _, p := range ix.projects {
		for g := range p.eachZone {
			u.quotas[g.quota] = g.Used
		}
	}
	return u
}

// Index returns the index that u counts against.
func (u *Usage) Index() *Index { return u.index }

// Clone returns a copy that changes on its own.
func (u *Usage) Clone() *Usage {
	return &Usage{
		index: u.index, blocks: slices.Clone(u.blocks), room: u.room.clone(),
		totals: slices.Clone(u.totals), quotas: slices.Clone(u.quotas), addresses: slices.Clone(u.addresses),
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

func (u *Usage) usedIn(s int) *load { return &u.blocks[s/wordSize].used[s%wordSize] }

// addToCompute changes the use of the compute in slot s, in every zone that holds it.
func (u *Usage) addToCompute(s int, change load) {
	for other := range u.index.slotsOf(s) {
		u.addToSlot(other, change)
	}
}

func (u *Usage) addToSlot(s int, change load) {
	ix := u.index
	u.room.add(&ix.fleet, s, u.usedIn(s).size, change.size)
	u.blocks[s/wordSize].add(&ix.fleet, s, change)
	u.totals[ix.poolAt[s/wordSize].id].add(change)
}

func (ix *Index) projectZone(project, zone string) *projectZone {
	if p := ix.projects[project]; p != nil {
		return p.zones[zone]
	}
	return nil
}

func (ix *Index) network(region inventory.Region, name string) *network {
	if r := ix.regions[region]; r != nil {
		return r.networks[name]
	}
	return nil
}
