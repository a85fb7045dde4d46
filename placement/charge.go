package placement

import "github.com/tagplane/tagplane/inventory"

// charge is something that is taken. All use is counted through it: by a Usage,
// by a request's draft, and as Claims. Any of its three parts may be empty.
type charge struct {
	// The load goes on the compute in slot, unless that is noSlot.
	slot int
	load load
	// The load and storageGB count against the project's limits in zone, unless that is nil.
	zone      *projectZone
	storageGB int64
	// The amount is taken from stock, unless that is nil.
	stock  *stock
	amount int64
}

const noSlot = -1

// stock is the free addresses of a network, or the free gigabytes of a datastore.
type stock struct {
	id   int
	free int64 // before any charge; unlimited if the inventory sets no limit
	// One of these says whose it is.
	network   *inventory.Network
	datastore *inventory.Datastore
}

func (ix *Index) newStock(free int64) *stock {
	s := &stock{id: len(ix.stocks), free: free}
	ix.stocks = append(ix.stocks, s)
	return s
}

// tally sums the parts of charges that are not on computes.
type tally struct {
	quotas []inventory.Quota // by projectZone.quota and project.quota
	stocks []int64           // taken, by stock.id
}

func (t *tally) add(c *charge, sign int64) {
	if c.zone != nil {
		asked := quotaOf(c.load, c.storageGB)
		addQuota(&t.quotas[c.zone.quota], asked, sign)
		addQuota(&t.quotas[c.zone.project.quota], asked, sign)
	}
	if c.stock != nil {
		t.stocks[c.stock.id] += c.amount * sign
	}
}

// charges yields all that a trial which has passed takes, but for its apart values.
func (t *trial) charges(g *group) func(yield func(charge) bool) {
	return func(yield func(charge) bool) {
		for i := range g.items {
			it := &g.items[i]
			c := &t.choices[i]
			next := charge{slot: noSlot, load: c.load, zone: t.projectZone, storageGB: it.storageGB}
			if c.load.machines > 0 {
				next.slot = c.slot
			}
			if c.network != nil && it.addresses > 0 {
				next.stock = c.network.stock
				next.amount = it.addresses
			}
			if !yield(next) {
				return
			}
			for n, got := range t.disksOf(it) {
				if taken := got.charge(it.disk(n)); taken.stock != nil && !yield(taken) {
					return
				}
			}
		}
	}
}
