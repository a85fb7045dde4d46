package placement

import (
	"math"
	"math/bits"
)

// matcher matches terms against one zone's computes, 64 at a time. Its bitsets
// cover only that zone's pool, and last until the next start.
type matcher struct {
	zone *zone
	hard []operand
	soft []softOperand
	// floor is the penalty that every compute of the zone has.
	floor int
	// digits is the number of bits in the greatest penalty above the floor.
	digits int

	spare [][]uint64
	lent  int
	hits  []hit
}

type softOperand struct {
	operand
	cost int
}

func (s *matcher) start(z *zone) {
	s.zone = z
	s.hard = s.hard[:0]
	s.soft = s.soft[:0]
	s.floor = 0
	s.lent = 0
}

// borrow returns a bitset of the pool's length that holds anything.
func (s *matcher) borrow() []uint64 {
	if s.lent == len(s.spare) {
		s.spare = append(s.spare, nil)
	}
	words := s.zone.pool.to - s.zone.pool.from
	s.spare[s.lent] = resized(s.spare[s.lent], words)
	s.lent++
	return s.spare[s.lent-1]
}

func (s *matcher) part(words []uint64) []uint64 { return words[s.zone.pool.from:s.zone.pool.to] }

// resolve returns the computes that meet t. If that is all of them or none, it
// returns no words and says which.
func (s *matcher) resolve(t *term) (op operand, all bool) {
	if t.inherited(s.zone) {
		return operand{}, !t.not
	}
	if op.words = s.holders(t); t.not {
		op.flip = math.MaxUint64
	}
	return op, t.not
}

// holders returns the computes that have one of t's tags themselves, or nil.
func (s *matcher) holders(t *term) []uint64 {
	if len(t.postings) == 1 && t.postings[0].dense != nil {
		words := s.part(t.postings[0].dense)
		for _, word := range words {
			if word != 0 {
				return words
			}
		}
		return nil
	}
	var words []uint64
	pool := s.zone.pool
	first := pool.from * wordSize
	for _, p := range t.postings {
		slots := p.within(pool)
		if words == nil && (p.dense != nil || len(slots) > 0) {
			words = s.borrow()
			clear(words)
		}
		if p.dense != nil {
			union(words, s.part(p.dense))
		}
		for _, slot := range slots {
			setBit(words, int(slot)-first)
		}
	}
	return words
}

// require adds the hard terms. It reports false if one of them rules out the whole zone.
func (s *matcher) require(terms []term) bool {
	for i := range terms {
		if terms[i].cost > 0 {
			continue
		}
		if op, all := s.resolve(&terms[i]); op.words != nil {
			s.hard = append(s.hard, op)
		} else if !all {
			return false
		}
	}
	return true
}

// prefer adds the soft terms.
func (s *matcher) prefer(terms []term) {
	for i := range terms {
		if terms[i].cost == 0 {
			continue
		}
		if op, all := s.resolve(&terms[i]); op.words != nil {
			s.soft = append(s.soft, softOperand{op, terms[i].cost})
		} else if !all {
			s.floor += terms[i].cost
		}
	}
	total := 0
	for _, op := range s.soft {
		total += op.cost
	}
	s.digits = bits.Len(uint(total))
}

// passing returns the computes that are in every hard operand.
func (s *matcher) passing(f *fleet) []hit {
	occupied := s.part(f.occupied)
	s.hits = resized(s.hits, len(occupied))
	return intersect(s.hits, occupied, s.hard)
}

// bitset returns some hits as one.
func (s *matcher) bitset(hits []hit) []uint64 {
	words := s.borrow()
	clear(words)
	for _, h := range hits {
		words[h.at] = h.bits
	}
	return words
}

// cheapest returns those of a word's candidates that have the least penalty,
// and that penalty, if it is no more than ceiling.
func (s *matcher) cheapest(word int, candidates uint64, ceiling int) (set uint64, penalty int) {
	perfect := candidates
	for i := range s.soft {
		perfect &= s.soft[i].words[word] ^ s.soft[i].flip
	}
	if perfect != 0 || ceiling <= s.floor {
		return perfect, s.floor
	}
	// Add up all 64 penalties at once: sums[d] holds digit d of each.
	var sums [32]uint64
	for i := range s.soft {
		unmet := candidates &^ (s.soft[i].words[word] ^ s.soft[i].flip)
		for cost := uint(s.soft[i].cost); cost != 0; cost &= cost - 1 {
			for d, carry := bits.TrailingZeros(cost), unmet; carry != 0; d++ {
				sums[d], carry = sums[d]^carry, sums[d]&carry
			}
		}
	}
	penalty = s.floor
	for d := s.digits - 1; d >= 0; d-- {
		if lower := candidates &^ sums[d]; lower != 0 {
			candidates = lower
		} else {
			penalty += 1 << d
		}
	}
	if penalty > ceiling {
		return 0, 0
	}
	return candidates, penalty
}
