package placement

import (
	"cmp"
	"math/bits"

	"github.com/tagplane/tagplane/inventory"
)

// load is a number of machines and their total size.
type load struct {
	machines int64
	size     size
}

func loadOf(use inventory.Use) load { return load{use.Machines, sizeOf(use.Size)} }

func (l load) public() inventory.Use {
	return inventory.Use{Machines: l.machines, Size: l.size.public()}
}

func (l load) times(n int64) load {
	return load{l.machines * n, size{l.size[cpu] * n, l.size[memory] * n, l.size[gpu] * n}}
}

func (l *load) add(other load) {
	l.machines += other.machines
	for d := range l.size {
		l.size[d] += other.size[d]
	}
}

// ratio is a fraction that is compared exactly.
type ratio struct{ above, below uint64 }

// newRatio takes a fraction of nothing as 0.
func newRatio(above, below int64) ratio {
	if below <= 0 {
		return ratio{0, 1}
	}
	return ratio{uint64(max(above, 0)), uint64(below)}
}

func (r ratio) compare(other ratio) int {
	hi, lo := bits.Mul64(r.above, other.below)
	otherHi, otherLo := bits.Mul64(other.above, r.below)
	if hi != otherHi {
		return cmp.Compare(hi, otherHi)
	}
	return cmp.Compare(lo, otherLo)
}

// rank is a compute's standing under a policy: the lowest is preferred.
func rank(policy inventory.Policy, s *slot, used *load) ratio {
	switch policy {
	case inventory.PolicySpread:
		return newRatio(used.machines, 1)
	case inventory.PolicySpreadMemory:
		return newRatio(used.size[memory], s.memoryMB)
	case inventory.PolicyBinpack:
		// Turned over, the fullest is the lowest, and an empty one is infinite.
		share := newRatio(used.size[memory], s.memoryMB)
		return ratio{share.below, share.above}
	}
	return ratio{0, 1}
}

// block is the use of one word's slots, and their order under the pool's policy.
type block struct {
	// better[i] is the set of slots that the policy prefers to slot i. With it,
	// the best of any subset is found without comparing anything.
	better [wordSize]uint64
	ranks  [wordSize]ratio
	used   [wordSize]load
}

// best returns the slot that the policy prefers among a set that is not empty,
// and of equals the lowest.
func (b *block) best(set uint64) int {
	for {
		i := bits.TrailingZeros64(set) % wordSize
		if set&(set-1) == 0 {
			return i
		}
		if set &= b.better[i]; set == 0 {
			return i
		}
	}
}

// add changes the use of slot s, which this block holds, and moves it in the order.
func (b *block) add(f *fleet, s int, change load) {
	i := s % wordSize
	b.used[i].add(change)
	policy := f.poolAt[s/wordSize].policy
	own := rank(policy, &f.slots[s], &b.used[i])
	if own == b.ranks[i] {
		return
	}
	b.ranks[i] = own
	if policy == inventory.PolicyDefault {
		return
	}
	var better uint64
	for j := range bits.Len64(f.occupied[s/wordSize]) {
		beats, loses := order(own, b.ranks[j%wordSize])
		b.better[j%wordSize] = b.better[j%wordSize]&^(1<<i) | beats<<i
		better |= loses << j
	}
	b.better[i] = better
}

// order returns 1 as less if a < b, and as more if a > b, without branching.
func order(a, b ratio) (less, more uint64) {
	aHi, aLo := bits.Mul64(a.above, b.below)
	bHi, bLo := bits.Mul64(b.above, a.below)
	_, borrow := bits.Sub64(aLo, bLo, 0)
	_, less = bits.Sub64(aHi, bHi, borrow)
	_, borrow = bits.Sub64(bLo, aLo, 0)
	_, more = bits.Sub64(bHi, aHi, borrow)
	return less, more
}

// fits reports whether a slot with that use has room. What is not asked for is
// not checked, so an overbooked compute still takes a machine of no size.
func (s *slot) fits(used *load, ask load) bool {
	if ask.machines > 0 && used.machines+ask.machines > s.maxMachines {
		return false
	}
	for d, amount := range ask.size {
		if amount > 0 && used.size[d]+amount > s.limit[d] {
			return false
		}
	}
	return true
}
