package placement

import (
	"cmp"
	"math"
	"slices"

	"github.com/tagplane/tagplane/inventory"
)

// Repeats returns how many times over the claims of a placement on u fit. It
// reports false if nothing that they take is bounded.
func (u *Usage) Repeats(claims Claims) (times int64, bounded bool) {
	// More than this could overflow the sums of what is not bounded.
	const maxTaken = 100 * inventory.MaxAmount
	times = math.MaxInt64
	for _, d := range u.balances(claims) {
		times = min(times, max(min(d.left, maxTaken), 0)/d.asked)
		bounded = bounded || d.left < unlimited/2
	}
	return times, bounded
}

// Times returns the claims of n placements like c's.
func (c Claims) Times(n int64) Claims {
	c.Zones = slices.Clone(c.Zones)
	for i := range c.Zones {
		addQuota(&c.Zones[i].Quota, c.Zones[i].Quota, n-1)
	}
	c.Computes = slices.Clone(c.Computes)
	for i := range c.Computes {
		for _, amount := range useMeasures(&c.Computes[i].Use) {
			*amount *= n
		}
	}
	c.Addresses = slices.Clone(c.Addresses)
	for i := range c.Addresses {
		c.Addresses[i].Count *= n
	}
	c.Datastores = slices.Clone(c.Datastores)
	for i := range c.Datastores {
		c.Datastores[i].StorageGB *= n
	}
	return c
}

// measures yields the fields of an amount.
type measures func(yield func(Measure, *int64) bool)

func useMeasures(u *inventory.Use) measures {
	return func(yield func(Measure, *int64) bool) {
		_ = yield(Machines, &u.Machines) && yield(CPU, &u.CPU) && yield(MemoryMB, &u.MemoryMB) && yield(GPU, &u.GPU)
	}
}

func quotaMeasures(q *inventory.Quota) measures {
	return func(yield func(Measure, *int64) bool) {
		_ = yield(Machines, &q.Machines) && yield(CPU, &q.CPU) && yield(MemoryMB, &q.MemoryMB) && yield(StorageGB, &q.StorageGB)
	}
}

// balance is what is asked of one measure of one object, and what it has left.
type balance struct{ asked, left int64 }

// balances sums up the claims of a placement on u's index. Its keys have no Amount.
func (u *Usage) balances(claims Claims) map[Shortfall]balance {
	all := map[Shortfall]balance{}
	take := func(object inventory.Ref, measure Measure, amount, left int64) {
		key := Shortfall{Object: object, Measure: measure}
		if earlier, seen := all[key]; seen {
			// Under several overcommits, the strictest is taken for all.
			all[key] = balance{earlier.asked + amount, min(earlier.left, left)}
		} else if amount > 0 {
			all[key] = balance{amount, left}
		}
	}
	limit := func(object inventory.Ref, asked, limits, used inventory.Quota) {
		left := map[Measure]int64{}
		for measure, amount := range quotaMeasures(&limits) {
			left[measure] = cmp.Or(*amount, unlimited)
		}
		for measure, amount := range quotaMeasures(&used) {
			left[measure] -= *amount
		}
		for measure, amount := range quotaMeasures(&asked) {
			take(object, measure, *amount, left[measure])
		}
	}
	for c := range u.index.charges(claims) {
		switch z, s := c.zone, c.stock; {
		case c.slot != noSlot:
			compute := u.index.computeIn(c.slot)
			used := u.usedIn(c.slot)
			object := inventory.Ref{Kind: inventory.Computes, Region: compute.Region, Name: compute.Name}
			take(object, Machines, c.load.machines, cmp.Or(compute.MaxMachines, unlimited)-used.machines)
			for d, measure := range [...]Measure{cpu: CPU, memory: MemoryMB, gpu: GPU} {
				take(object, measure, c.load.size[d], u.index.slots[c.slot].limit[d]-used.size[d])
			}
		case z != nil:
			asked := quotaOf(c.load, c.storageGB)
			limit(inventory.Ref{Kind: inventory.Zones, Name: z.Name}, asked, z.Limits, u.tally.quotas[z.quota])
			limit(inventory.Ref{Kind: inventory.Projects, Name: claims.Project}, asked, z.project.Limits, u.tally.quotas[z.project.quota])
		case s != nil && s.network != nil:
			take(inventory.Ref{Kind: inventory.Networks, Region: s.network.Region, Name: s.network.Name}, Addresses, c.amount, s.free-u.tally.stocks[s.id])
		case s != nil:
			take(inventory.Ref{Kind: inventory.Datastores, Region: s.datastore.Region, Name: s.datastore.Name}, StorageGB, c.amount, s.free-u.tally.stocks[s.id])
		}
	}
	return all
}
