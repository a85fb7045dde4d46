package placement

import (
	"cmp"
	"slices"

	"github.com/tagplane/tagplane/tag"
)

// apartRule keeps the machines of one group off each other's values of one key
// or, with no key, off each other's computes.
//
// The members of a group may name different keys. Two of them then obey a rule
// if either names it.
type apartRule struct {
	id         int
	constraint *tag.Constraint // the first that names it
	// mixed is set if some member of the group does not name it.
	mixed bool
	// ofAll holds the computes and zones that have a value which a member has
	// taken, and ofNamers those for the members that name the rule.
	ofAll, ofNamers posting
}

func (r *apartRule) key() string { return r.constraint.Tag.Key }

// membership says that a rule holds for a unit.
type membership struct {
	rule  *apartRule
	names bool
}

// closed returns where the unit may no longer go.
func (m membership) closed() *posting {
	if m.names {
		return &m.rule.ofAll
	}
	return &m.rule.ofNamers
}

func (r *Resource) standsApart() bool {
	return slices.ContainsFunc(r.Constraints, func(c tag.Constraint) bool { return c.Form == tag.Apart })
}

func (it *item) apartGroup(c *tag.Constraint) string { return cmp.Or(c.Group, it.ID.Name) }

// collectApartRules lists the rules of each of a request's apart groups.
func (p *placer) collectApartRules(groups []group) {
	rules := 0
	for n := range groups {
		for i := range groups[n].items {
			it := &groups[n].items[i]
			for j := range it.Constraints {
				c := &it.Constraints[j]
				if c.Form != tag.Apart || it.kind != Machine {
					continue
				}
				if p.apart == nil {
					p.apart = map[string][]*apartRule{}
				}
				known := p.apart[it.apartGroup(c)]
				if !slices.ContainsFunc(known, func(r *apartRule) bool { return r.key() == c.Tag.Key }) {
					p.apart[it.apartGroup(c)] = append(known, &apartRule{id: rules, constraint: c, ofAll: p.index.emptyPosting()})
					rules++
				}
			}
		}
	}
}

func (ix *Index) emptyPosting() posting {
	return posting{dense: make([]uint64, len(ix.occupied)), zones: make([]uint64, len(ix.inventory.Zones)/wordSize+1)}
}

// joinApartRules works out which rules hold for a unit, by its constraints in force.
func (p *placer) joinApartRules(it *item) {
	it.apart = it.apart[:0]
	if p.apart == nil || it.kind != Machine {
		return
	}
	for i := range it.constraints[OnCompute] {
		c := &it.constraints[OnCompute][i].Constraint
		if c.Form != tag.Apart {
			continue
		}
		for _, rule := range p.apart[it.apartGroup(c)] {
			at := slices.IndexFunc(it.apart, func(m membership) bool { return m.rule == rule })
			if at < 0 {
				at = len(it.apart)
				it.apart = append(it.apart, membership{rule: rule})
			}
			it.apart[at].names = it.apart[at].names || rule.key() == c.Tag.Key
		}
	}
	for _, m := range it.apart {
		if !m.names && !m.rule.mixed {
			m.rule.mixed = true
			m.rule.ofNamers = p.index.emptyPosting()
		}
	}
}

// takeApart closes to the rest of its groups what a unit on a compute has.
func (p *placer) takeApart(it *item, z *zone, slot int) {
	for _, m := range it.apart {
		p.closeValues(&m.rule.ofAll, m.rule.key(), z, slot)
		if m.names && m.rule.mixed {
			p.closeValues(&m.rule.ofNamers, m.rule.key(), z, slot)
		}
	}
}

func (p *placer) closeValues(closed *posting, key string, z *zone, slot int) {
	closeSlot := func(s int) { p.draft.setBits(&closed.dense[s/wordSize], 1<<(s%wordSize)) }
	if key == "" {
		for s := range p.index.slotsOf(slot) {
			closeSlot(s)
		}
		return
	}
	for _, value := range p.index.appendValues(nil, key, z, slot) {
		holders := p.index.tags.find(tag.Tag{Key: key, Value: value})
		for w, word := range holders.dense {
			p.draft.setBits(&closed.dense[w], word)
		}
		for _, s := range holders.sparse {
			closeSlot(int(s))
		}
		for w, word := range holders.zones {
			p.draft.setBits(&closed.zones[w], word)
		}
	}
}

// appendValues appends each value of a key that a compute has in a zone, once.
func (ix *Index) appendValues(values []string, key string, z *zone, slot int) []string {
	compute := ix.computeIn(slot)
	for _, tags := range [...]tag.Set{compute.Tags, compute.ExternalTags, compute.Dedicated, z.tags} {
		for _, t := range tags {
			if t.Key == key && !slices.Contains(values, t.Value) {
				values = append(values, t.Value)
			}
		}
	}
	return values
}
