package placement

import (
	"slices"
	"strings"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// tagIndex interns every tag of the inventory, by key and then value.
type tagIndex map[string]*keyPostings

type keyPostings struct {
	name     string
	anyValue posting
	values   map[string]*posting
}

// posting says who has a tag. A common tag has a bitset over the slots and a
// rare one a sorted list: a bitset for each unique tag of a large fleet would
// take gigabytes.
type posting struct {
	dense  []uint64
	sparse []int32
	zones  []uint64 // those in which every compute inherits it
	// carriers are the kinds of object, other than computes, that have it.
	carriers []inventory.Kind
}

func (ix *Index) indexTags() {
	ix.tags = tagIndex{}
	// Computes mostly have the same keys in the same order, which saves looking them up.
	var previous [64]*keyPostings
	for s := range setBits(ix.occupied) {
		compute := ix.computeIn(s)
		n := 0
		for _, tags := range [...]tag.Set{compute.Tags, compute.ExternalTags, compute.Dedicated} {
			for _, t := range tags {
				key := &previous[n%len(previous)]
				if n++; *key == nil || (*key).name != t.Key {
					*key = ix.tags.internKey(t.Key)
				}
				(*key).anyValue.addSlot(s, len(ix.occupied))
				(*key).intern(t.Value).addSlot(s, len(ix.occupied))
			}
		}
	}
	for _, z := range ix.zones {
		for _, t := range z.tags {
			key, value := ix.tags.intern(t)
			key.addZone(z.id)
			value.addZone(z.id)
		}
	}
	for carrier := range ix.inventory.Carriers() {
		if carrier.Kind == inventory.Computes {
			continue
		}
		for _, t := range carrier.AllTags() {
			key, value := ix.tags.intern(t)
			key.addCarrier(carrier.Kind)
			value.addCarrier(carrier.Kind)
		}
	}
	for _, r := range ix.regions {
		for _, mappings := range r.images {
			for _, m := range mappings {
				m.terms = ix.tags.appendTerms(nil, m.constraints)
			}
		}
	}
}

func (ti tagIndex) intern(t tag.Tag) (key, value *posting) {
	postings := ti.internKey(t.Key)
	return &postings.anyValue, postings.intern(t.Value)
}

// internKey, like intern, keeps a copy of the text: scattered over a large
// file, each comparison with it would miss the cache.
func (ti tagIndex) internKey(key string) *keyPostings {
	postings := ti[key]
	if postings == nil {
		postings = &keyPostings{name: strings.Clone(key), values: map[string]*posting{}}
		ti[postings.name] = postings
	}
	return postings
}

func (k *keyPostings) intern(value string) *posting {
	p := k.values[value]
	if p == nil {
		p = &posting{}
		k.values[strings.Clone(value)] = p
	}
	return p
}

// find returns nil for a tag that no object has.
func (ti tagIndex) find(t tag.Tag) *posting {
	if postings := ti[t.Key]; postings != nil {
		return postings.values[t.Value]
	}
	return nil
}

// addSlot takes slots in ascending order. A bitset is quicker to read, so the list
// becomes one as soon as that takes no more than 32 bytes for each slot.
func (p *posting) addSlot(s, words int) {
	if p.dense == nil && 4*len(p.sparse) >= words {
		p.dense = make([]uint64, words)
		for _, earlier := range p.sparse {
			setBit(p.dense, int(earlier))
		}
		p.sparse = nil
	}
	if p.dense != nil {
		setBit(p.dense, s)
	} else if n := len(p.sparse); n == 0 || p.sparse[n-1] != int32(s) {
		p.sparse = append(p.sparse, int32(s))
	}
}

func (p *posting) addZone(id int) {
	for len(p.zones) <= id/wordSize {
		p.zones = append(p.zones, 0)
	}
	setBit(p.zones, id)
}

func (p *posting) addCarrier(kind inventory.Kind) {
	if !slices.Contains(p.carriers, kind) {
		p.carriers = append(p.carriers, kind)
	}
}

// within returns the part of a sparse posting that is in a pool.
func (p *posting) within(pl *pool) []int32 {
	return p.sparse[p.seek(pl.from*wordSize):p.seek(pl.to*wordSize)]
}

// seek returns the number of the posting's slots that are below s. It starts
// where an even spread would put s, and widens from there: that is usually one
// cache line, where halving the whole list reads ten.
func (p *posting) seek(s int) int {
	list := p.sparse
	if len(list) == 0 || int(list[len(list)-1]) < s {
		return len(list)
	}
	low := int(int64(s) * int64(len(list)-1) / (int64(list[len(list)-1]) + 1))
	high := low
	for step := 8; low > 0 && int(list[low-1]) >= s; step *= 2 {
		low, high = max(low-step, 0), low
	}
	for step := 8; int(list[high]) < s; step *= 2 {
		low = high
		high = min(high+step, len(list)-1)
	}
	at, _ := slices.BinarySearch(list[low:high], int32(s))
	return low + at
}

// term is a constraint with its tags looked up.
type term struct {
	postings []*posting // a compute needs one of them
	not      bool
	cost     int // 0 if hard
}

// appendTerms compiles the constraints that are in force. It reuses the memory
// of earlier terms in the capacity of the list.
func (ti tagIndex) appendTerms(terms []term, want constraints) []term {
	for i := range want {
		if want[i].OverriddenBy == nil {
			terms = slices.Grow(terms, 1)[:len(terms)+1]
			ti.compile(&terms[len(terms)-1], &want[i].Constraint)
		}
	}
	return terms
}

// appendNegation appends the hard term of being in none of the postings.
func appendNegation(terms []term, postings ...*posting) []term {
	terms = slices.Grow(terms, 1)[:len(terms)+1]
	last := &terms[len(terms)-1]
	*last = term{postings: append(last.postings[:0], postings...), not: true}
	return terms
}

func (ti tagIndex) compile(t *term, c *tag.Constraint) {
	*t = term{postings: t.postings[:0], not: c.Not, cost: c.Cost()}
	add := func(p *posting) {
		if p != nil {
			t.postings = append(t.postings, p)
		}
	}
	switch c.Form {
	case tag.Exact:
		add(ti.find(c.Tag))
	case tag.Exists, tag.Apart:
		t.not = t.not || c.Tag.Key == "" // any compute is one to be apart on
		if postings := ti[c.Tag.Key]; postings != nil {
			add(&postings.anyValue)
		}
	case tag.AnyOf:
		for _, choice := range c.Choices {
			add(ti.find(choice))
		}
	}
}

// inherited reports whether every compute has one of the term's tags in z.
func (t *term) inherited(z *zone) bool {
	for _, p := range t.postings {
		if hasBit(p.zones, z.id) {
			return true
		}
	}
	return false
}
