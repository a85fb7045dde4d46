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

// intersect sets into to the bits of start that are in every operand, and
// reports whether there are any. It takes three operands a pass, which is as
// many as fit in registers, and has no branch that depends on the data.
func intersect(into, start []uint64, operands []operand) bool {
	if len(operands) == 0 {
		return copy(into, start) > 0
	}
	last := len(operands) - 1
	for i := 0; i <= last; i += 3 {
		if intersect3(into, start, operands[i], operands[min(i+1, last)], operands[min(i+2, last)]) == 0 {
			return false
		}
		start = into
	}
	return true
}

func intersect3(into, start []uint64, a, b, c operand) (seen uint64) {
	start, x, y, z := start[:len(into)], a.words[:len(into)], b.words[:len(into)], c.words[:len(into)]
	for i := range into {
		word := start[i] & (x[i] ^ a.flip) & (y[i] ^ b.flip) & (z[i] ^ c.flip)
		into[i] = word
		seen |= word
	}
	return seen
}
