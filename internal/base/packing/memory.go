package packing

import (
	"iter"
	"math/bits"
	"slices"
)

// slab cuts many short lists from few allocations.
type slab[T any] struct {
	unused []T
	size   int
}

func (s *slab[T]) take(n int) []T {
	if len(s.unused) < n {
		s.size = min(max(2*s.size, 32), 4096)
		s.unused = make([]T, max(s.size, n))
	}
	list := s.unused[:n:n]
	s.unused = s.unused[n:]
	return list
}

// bitset is a set of a domain's options.
type bitset []uint64

func wordsFor(n int) int { return (n + 63) / 64 }

func (s bitset) has(i int) bool { return s[i/64]>>(i%64)&1 != 0 }
func (s bitset) add(i int)      { s[i/64] |= 1 << (i % 64) }
func (s bitset) remove(i int)   { s[i/64] &^= 1 << (i % 64) }

func (s bitset) empty() bool { return s.first() == None }

// first returns None for an empty set.
func (s bitset) first() int {
	for i := range s.all() {
		return i
	}
	return None
}

func (s bitset) meets(other bitset) bool {
	for w, word := range s {
		if word&other[w] != 0 {
			return true
		}
	}
	return false
}

func (s bitset) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for w, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(w*64 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

func (s bitset) count() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

func nones(n int) []int { return slices.Repeat([]int{None}, n) }

// disjointSets is a union-find.
type disjointSets []int

func newDisjointSets(n int) disjointSets {
	s := make(disjointSets, n)
	for i := range s {
		s[i] = i
	}
	return s
}

func (s disjointSets) root(i int) int {
	for s[i] != i {
		s[i] = s[s[i]]
		i = s[i]
	}
	return i
}

// join makes the root of a that of b's set too.
func (s disjointSets) join(a, b int) { s[s.root(b)] = s.root(a) }
