package packing

import (
	"cmp"
	"iter"
	"slices"
)

// The bounds here look at one dimension at a time, and count it in whole units.
// In units of 1 that compares volumes. In units of 3, a compute with 8 CPUs holds
// two machines of 3, however much is left over.

// maxUnits bounds the units that are tried in each dimension.
const maxUnits = 12

// units yields each dimension with the units that are worth counting it in.
func (c *core) units() iter.Seq2[int, int64] {
	return func(yield func(int, int64) bool) {
		var units []int64
		for d := range c.dimensions {
			units = units[:0]
			var common int64
			for i := range c.classes {
				if amount := c.classes[i].least[d]; amount > 0 {
					units = append(units, amount)
					common = gcd(common, amount)
				}
			}
			if common == 0 {
				continue
			}
			units = append(units, common)
			if c.split[d] {
				units = append(units[:0], 1)
			}
			slices.Sort(units)
			units = slices.Compact(units)
			for i := 0; i < len(units); i += 1 + len(units)/maxUnits {
				if !yield(d, units[i]) {
					return
				}
			}
		}
	}
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// need returns the units of a dimension that the variables must take.
func (c *core) need(d int, unit int64) (need int64) {
	for i := range c.classes {
		need += c.classes[i].count * (c.classes[i].least[d] / unit)
	}
	if c.leftOut == None {
		return need
	}
	spare := c.capacity[c.leftOut]
	largestFirst := func(a, b coreClass) int { return cmp.Compare(b.least[d], a.least[d]) }
	for _, k := range slices.SortedFunc(slices.Values(c.classes), largestFirst) {
		n := min(spare, k.count)
		need -= n * (k.least[d] / unit)
		spare -= n
	}
	return need
}

// passesCounting reports false if more is needed of a dimension than there is.
func (c *core) passesCounting() bool {
	for d, unit := range c.units() {
		c.budget.Spend(len(c.classes) + len(c.capacity))
		need := c.need(d, unit)
		for r := 0; r < len(c.capacity) && need > 0; r++ {
			if c.dimension[r] == d {
				need -= c.capacity[r] / unit
			}
		}
		if need > 0 {
			return false
		}
	}
	return true
}

// passesMatching is passesCounting for every set of classes, against the
// resources that they can take. It finds a maximum flow from the one to the other.
func (c *core) passesMatching() bool {
	var f flow
	latest := make([]int, len(c.capacity)) // the edge to each resource from the class in hand
	for d, unit := range c.units() {
		if !c.budget.Spend(len(c.options)) {
			break
		}
		f.reset(len(c.classes), len(c.capacity))
		for r, capacity := range c.capacity {
			f.room[r] = capacity / unit
			latest[r] = None
		}
		for i := range c.classes {
			k := &c.classes[i]
			each := k.least[d] / unit
			f.supply[i] = k.count * each
			f.first[i] = len(f.edges)
			for j := k.from; j < k.to && each > 0; j++ {
				o := &c.options[j]
				limit := c.capacity.times(o.uses, k.count) * each
				for _, use := range o.uses {
					r := int(use.Resource)
					switch {
					case c.dimension[r] != d:
					case latest[r] >= f.first[i]:
						f.edges[latest[r]].limit += limit
					default:
						latest[r] = f.addEdge(i, r, limit)
					}
				}
			}
		}
		if !f.carries(c.budget, c.forgiven(d, unit)) {
			return false
		}
	}
	return true
}

// forgiven returns the most units that the variables which go without could have taken.
func (c *core) forgiven(d int, unit int64) (units int64) {
	if c.leftOut == None {
		return 0
	}
	for i := range c.classes {
		units += c.classes[i].count * (c.classes[i].least[d] / unit)
	}
	return units - c.need(d, unit)
}
