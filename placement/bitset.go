package placement

import (
	"iter"
	"math/bits"
	"slices"
)

func setBit(words []uint64, i int) { words[uint(i)/wordSize] |= 1 << (uint(i) % wordSize) }

func clearBit(words []uint64, i int) { words[uint(i)/wordSize] &^= 1 << (uint(i) % wordSize) }

// hasBit takes a set that is too short to hold i as not holding it.
func hasBit(words []uint64, i int) bool {
	w := uint(i) / wordSize
	return w < uint(len(words)) && words[w]>>(uint(i)%wordSize)&1 != 0
}

func countBits(words []uint64) (count int) {
	for _, word := range words {
		count += bits.OnesCount64(word)
	}
	return count
}

// setBits yields the indexes of the bits that are set, in order.
func setBits(words []uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for w, word := range words {
			for ; word != 0; word &= word - 1 {
				if !yield(w*wordSize + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

func union(into, other []uint64) {
	for i, word := range other[:len(into)] {
		into[i] |= word
	}
}

// difference returns the bits of words that are not in other, which may be empty.
func difference(words, other []uint64) []uint64 {
	left := slices.Clone(words)
	for i := range min(len(left), len(other)) {
		left[i] &^= other[i]
	}
	return left
}

// operand is a bitset or, if flip is all ones, its complement.
type operand struct {
	words []uint64
	flip  uint64
}

// hit is a word of a bitset that is not 0, with its index.
type hit struct {
	at   int
	bits uint64
}

// intersect returns the bits of start that are in every operand. Hits is its memory,
// and as long as start. The first pass takes three operands, which is as many as fit in
// registers, and the others see only what it left. No branch depends on the data.
func intersect(hits []hit, start []uint64, operands []operand) []hit {
	first := [3]operand{{words: start}, {words: start}, {words: start}}
	rest := operands[copy(first[:], operands):]
	hits = intersect3(hits, start, &first)
	for _, op := range rest {
		n := 0
		for _, h := range hits {
			h.bits &= op.words[h.at] ^ op.flip
			hits[n] = h
			n += isSet(h.bits)
		}
		hits = hits[:n]
	}
	return hits
}

func intersect3(hits []hit, start []uint64, operands *[3]operand) []hit {
	a := operands[0]
	b := operands[1]
	c := operands[2]
	n := 0
	x := a.words[:len(start)]
	y := b.words[:len(start)]
	z := c.words[:len(start)]
	for i, word := range start {
		word &= (x[i] ^ a.flip) & (y[i] ^ b.flip) & (z[i] ^ c.flip)
		hits[n] = hit{i, word}
		n += isSet(word)
	}
	return hits[:n]
}

// isSet is 1 if any bit of a word is.
func isSet(word uint64) int { return int((word | -word) >> (wordSize - 1)) }
