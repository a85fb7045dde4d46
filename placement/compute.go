package placement

import (
	"cmp"
	"math"

	"github.com/tagplane/tagplane/inventory"
)

// noCeiling lets a search take any penalty.
const noCeiling = math.MaxInt32

// noImage is the one mapping of a unit that names no image.
var noImage = []*mapping{{}}

// find is a compute that a search settled on.
type find struct {
	slot    int
	penalty int
	rank    ratio
}

func (f find) compare(other find) int {
	return cmp.Or(f.penalty-other.penalty, f.rank.compare(other.rank), f.slot-other.slot)
}

// mappings returns the image mappings that a unit can use in a region.
func (it *item) mappings(r *region) []*mapping {
	if it.kind != Machine || it.Image == "" {
		return noImage
	}
	return r.images[it.Image]
}

// chooseCompute fills in the best compute of z, and the image mapping to go
// with it, among those whose penalty is no more than ceiling.
func (p *placer) chooseCompute(z *zone, it *item, c *choice, ceiling int) (ok bool) {
	var best find
	for _, m := range it.mappings(z.region) {
		found, matched := p.search(z, c.terms, m.terms, c.load.size, ceiling)
		if matched && (!ok || found.compare(best) < 0) {
			best, ok, ceiling = found, true, found.penalty
			c.hasCompute, c.slot, c.penalty, c.image = true, found.slot, found.penalty, m
		}
	}
	return ok
}

// search returns the compute with the least penalty, then the best rank, then
// the first name, among those that meet the hard terms and have room.
func (p *placer) search(z *zone, terms, imageTerms []term, ask size, ceiling int) (best find, ok bool) {
	s, ix := &p.matcher, p.index
	candidates := p.candidates(z, terms, imageTerms, ask)
	if candidates == nil || s.floor > ceiling {
		return find{}, false
	}
	for w, left := range candidates {
		for word := z.pool.from + w; left != 0; {
			set, penalty := s.cheapest(w, left, ceiling)
			if set == 0 {
				break
			}
			b := p.draft.block(word)
			bit := b.best(set)
			if ok && penalty == best.penalty && b.ranks[bit].compare(best.rank) >= 0 {
				break
			}
			slot := word*wordSize + bit
			if !ix.slots[slot].fits(&b.used[bit], ask) {
				left &^= 1 << bit
				continue
			}
			best, ok, ceiling = find{slot, penalty, b.ranks[bit]}, true, penalty
			if z.pool.policy == inventory.PolicyDefault && penalty == s.floor {
				return best, true // all that follow have later names
			}
			break
		}
	}
	return best, ok
}

// candidates returns the computes that meet the hard terms and may have room,
// or nil. It leaves the matcher ready to say what each costs.
func (p *placer) candidates(z *zone, terms, imageTerms []term, ask size) []uint64 {
	s := &p.matcher
	if s.start(z); !s.require(terms) || !s.require(imageTerms) {
		return nil
	}
	for d, amount := range ask {
		if amount > 0 {
			s.hard = append(s.hard, operand{words: s.part(p.draft.capacity()[d].atLeast(amount))})
		}
	}
	words := s.passing(&p.index.fleet)
	if words != nil {
		s.prefer(terms)
		s.prefer(imageTerms)
	}
	return words
}

// matching returns the computes of z that meet a unit's hard constraints with
// some image mapping, room aside. It lasts until the next call.
func (p *placer) matching(z *zone, it *item) []uint64 {
	p.matched = resized(p.matched, z.pool.to-z.pool.from)
	clear(p.matched)
	for _, m := range it.mappings(z.region) {
		if words := p.candidates(z, it.terms, m.terms, size{}); words != nil {
			union(p.matched, words)
		}
	}
	return p.matched
}
