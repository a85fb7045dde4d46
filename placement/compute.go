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

// query is what a compute is looked for by.
type query struct {
	zone     *zone
	mappings []*mapping
	terms    []term
	ask      load
	// trial is not nil if computes differ in the storage that they reach. The
	// disks of this unit of this group must then find storage there.
	trial *trial
	group *group
	unit  int
	// admits, if not nil, has the last word on a slot.
	admits func(slot int) bool
}

// queryFor asks for all that a unit needs, after the choices of a trial so far.
func (p *placer) queryFor(g *group, unit int, t *trial) *query {
	z := t.projectZone.zone
	c := &t.choices[unit]
	q := p.newQuery(z, &g.items[unit], c.terms, c.load)
	if len(z.pool.mounts) > 1 {
		q.trial = t
		q.group = g
		q.unit = unit
	}
	return q
}

// newQuery returns one that lasts until the next call.
func (p *placer) newQuery(z *zone, it *item, terms []term, ask load) *query {
	q := &p.query
	q.zone = z
	q.mappings = it.mappings(z.region)
	q.terms = terms
	q.ask = p.needed(ask)
	q.trial = nil
	q.admits = nil
	return q
}

// needed returns the room that a load must find.
func (p *placer) needed(ask load) load {
	if p.draft.ignoresRoom {
		return load{}
	}
	return ask
}

// suits reports whether a slot that meets the terms, and has that use, will do.
func (p *placer) suits(q *query, slot int, used *load) bool {
	if !p.index.slots[slot].fits(used, q.ask) || q.admits != nil && !q.admits(slot) {
		return false
	}
	if q.trial == nil {
		return true
	}
	start := p.draft.mark()
	defer p.draft.undo(start)
	return p.storeAt(q.group, q.unit, q.trial, p.index.mountsAt(slot))
}

// chooseCompute fills in the best compute, and the image mapping to go with it,
// among those whose penalty is no more than ceiling.
func (p *placer) chooseCompute(q *query, c *choice, ceiling int) bool {
	best, image, ok := p.bestMapping(q, ceiling)
	if ok {
		c.hasCompute = true
		c.slot = best.slot
		c.penalty = best.penalty
		c.image = image
	}
	return ok
}

func (p *placer) bestMapping(q *query, ceiling int) (best find, image *mapping, ok bool) {
	for _, m := range q.mappings {
		if found, matched := p.bestCompute(q, m.terms, ceiling); matched && (image == nil || found.compare(best) < 0) {
			best = found
			image = m
			ceiling = found.penalty
		}
	}
	return best, image, image != nil
}

// bestCompute returns the one with the least penalty, then the best rank, then
// the first name, among those that meet the hard terms and suit the query.
func (p *placer) bestCompute(q *query, imageTerms []term, ceiling int) (best find, ok bool) {
	s := &p.matcher
	z := q.zone
	candidates := p.candidates(z, q.terms, imageTerms, q.ask.size)
	if len(candidates) == 0 || s.floor > ceiling {
		return find{}, false
	}
	for _, h := range candidates {
		for word, left := z.pool.from+h.at, h.bits; left != 0; {
			set, penalty := s.cheapest(h.at, left, ceiling)
			if set == 0 {
				break
			}
			b := p.draft.block(word)
			bit := b.best(set)
			if ok && penalty == best.penalty && b.ranks[bit].compare(best.rank) >= 0 {
				break
			}
			slot := word*wordSize + bit
			if !p.suits(q, slot, &b.used[bit]) {
				left &^= 1 << bit
				continue
			}
			best = find{slot, penalty, b.ranks[bit]}
			ok = true
			ceiling = penalty
			if z.pool.policy == inventory.PolicyDefault && penalty == s.floor {
				return best, true // all that follow have later names
			}
			break
		}
	}
	return best, ok
}

// candidates returns the computes that meet the hard terms and may have room.
// It leaves the matcher ready to say what each costs.
func (p *placer) candidates(z *zone, terms, imageTerms []term, ask size) []hit {
	s := &p.matcher
	if s.start(z); !s.require(terms) || !s.require(imageTerms) {
		return nil
	}
	for d, amount := range ask {
		if amount > 0 {
			s.hard = append(s.hard, operand{words: s.part(p.draft.capacity()[d].atLeast(amount))})
		}
	}
	hits := s.passing(&p.index.fleet)
	if len(hits) > 0 {
		s.prefer(terms)
		s.prefer(imageTerms)
	}
	return hits
}

// matching returns the computes of z that meet some hard terms with one of a
// unit's image mappings, room aside. It lasts until the next call.
func (p *placer) matching(z *zone, it *item, terms []term) []uint64 {
	return p.matchingWithRoom(z, it, terms, size{})
}

// matchingWithRoom leaves out those that plainly have no room.
func (p *placer) matchingWithRoom(z *zone, it *item, terms []term, ask size) []uint64 {
	p.matched = resized(p.matched, z.pool.to-z.pool.from)
	clear(p.matched)
	for _, m := range it.mappings(z.region) {
		for _, h := range p.candidates(z, terms, m.terms, ask) {
			p.matched[h.at] |= h.bits
		}
	}
	return p.matched
}
