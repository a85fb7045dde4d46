package placement

import (
	"math/bits"
	"slices"
)

// capacityIndex makes room in one dimension a bitset like any tag's. Bucket r holds the
// slots whose free room reaches the amounts of level r.
//
// A level covers several amounts, so a bucket may hold slots that are a little
// short, and a search must check the one that it picks. For the sizes that
// machines usually have (1 to 8, 12, 24, 3072, 4096...) it is exact.
type capacityIndex struct {
	words   int
	top     int // the level of an amount that only an unlimited slot has room for
	buckets []uint64
}

func newCapacityIndex(words int, largest int64) capacityIndex {
	top := level(largest) + 1
	return capacityIndex{words, top, make([]uint64, words*top)}
}

// level keeps an amount's three leading bits: four levels to each doubling.
func level(amount int64) int {
	shift := max(bits.Len64(uint64(max(amount, 0)))-3, 0)
	return shift*4 + int(max(amount, 0)>>shift)
}

// atLeast returns the slots that may have room for an amount above 0.
func (l *capacityIndex) atLeast(amount int64) []uint64 {
	from := (min(level(amount), l.top) - 1) * l.words
	return l.buckets[from : from+l.words]
}

// move records that the free room of slot s has changed.
func (l *capacityIndex) move(s int, before, after int64) {
	from := min(level(before), l.top)
	to := min(level(after), l.top)
	for bucket := min(from, to); bucket < max(from, to); bucket++ {
		l.buckets[bucket*l.words+s/wordSize] ^= 1 << (s % wordSize)
	}
}

// capacityIndexes has a capacityIndex for each dimension.
type capacityIndexes [dimensions]capacityIndex

// add records that slot s, which had some use, has taken more.
func (all *capacityIndexes) add(f *fleet, s int, used, more size) {
	for d, amount := range more {
		free := f.slots[s].limit[d] - used[d]
		all[d].move(s, free, free-amount)
	}
}

func (all *capacityIndexes) clone() capacityIndexes {
	clone := *all
	for d := range clone {
		clone[d].buckets = slices.Clone(all[d].buckets)
	}
	return clone
}
