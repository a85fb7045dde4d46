package choices

import (
	"maps"
	"math/big"
	"math/bits"
	"slices"
)

// Set is a set of a Plan's cases, by index. The zero Set is empty; do not copy one.
type Set struct{ bits big.Int }

// Add puts a case in the set.
func (s *Set) Add(i int) { s.bits.SetBit(&s.bits, i, 1) }

// Has reports whether a case is in the set.
func (s *Set) Has(i int) bool { return s.bits.Bit(i) == 1 }

// Len counts the cases.
func (s *Set) Len() (n int) {
	for _, word := range s.bits.Bits() {
		n += bits.OnesCount(uint(word))
	}
	return n
}

// Pattern is some inputs that are enough to bring about an outcome.
type Pattern struct {
	When Inputs
	// Case is an example that, if there is one such, fits no other pattern: so
	// it shows this pattern's cause alone.
	Case int

	cases *big.Int
}

// Cover describes the cases that have an outcome by a few patterns, from none of
// which an input could be left out. Cases that are in neither set, since they
// could not be judged, speak neither for nor against a pattern.
func (p *Plan) Cover(with, without *Set) []Pattern {
	var patterns []Pattern
	for left := new(big.Int).Set(&with.bits); left.Sign() != 0; {
		i := int(left.TrailingZeroBits())
		when := p.generalize(p.Cases[i].Inputs, &without.bits)
		cases := p.fitting(when, &with.bits)
		left.AndNot(left, cases).SetBit(left, i, 0)
		patterns = append(patterns, Pattern{When: when, Case: i, cases: cases})
	}
	var once, twice big.Int
	for _, pattern := range patterns {
		twice.Or(&twice, new(big.Int).And(&once, pattern.cases))
		once.Or(&once, pattern.cases)
	}
	for i, pattern := range patterns {
		if own := new(big.Int).AndNot(pattern.cases, &twice); own.Sign() != 0 {
			patterns[i].Case = int(own.TrailingZeroBits())
		}
	}
	return patterns
}

// generalize leaves out each input that it can without fitting an unwanted case.
func (p *Plan) generalize(inputs Inputs, unwanted *big.Int) Inputs {
	when := Inputs{}
	maps.Copy(when, inputs)
	for _, path := range slices.Sorted(maps.Keys(inputs)) {
		if delete(when, path); p.fitting(when, unwanted).Sign() != 0 {
			when[path] = inputs[path]
		}
	}
	return when
}

type setting struct{ path, value string }

// fitting returns those of some cases that have the inputs. A case that does
// not set an input stands for every value of it.
func (p *Plan) fitting(inputs Inputs, among *big.Int) *big.Int {
	if p.differing == nil {
		p.indexCases()
	}
	cases := new(big.Int).Set(among)
	for path, value := range inputs {
		cases.AndNot(cases, p.differing[setting{path, string(value)}])
	}
	return cases
}

func (p *Plan) indexCases() {
	setsPath := map[string]*Set{}
	setsValue := map[setting]*Set{}
	for i, c := range p.Cases {
		for path, value := range c.Inputs {
			Mark(setsPath, path, i)
			Mark(setsValue, setting{path, string(value)}, i)
		}
	}
	for _, path := range p.sampled {
		for i := range p.Cases {
			Mark(setsPath, path, i) // those that do not set it have its default
		}
	}
	p.differing = map[setting]*big.Int{}
	for s, same := range setsValue {
		p.differing[s] = new(big.Int).AndNot(&setsPath[s.path].bits, &same.bits)
	}
}

// Mark adds a case to the set under a key.
func Mark[K comparable](sets map[K]*Set, key K, i int) {
	if sets[key] == nil {
		sets[key] = &Set{}
	}
	sets[key].Add(i)
}

// Without returns the cases of s that are not in other.
func (s *Set) Without(other *Set) *Set {
	var rest Set
	rest.bits.AndNot(&s.bits, &other.bits)
	return &rest
}
