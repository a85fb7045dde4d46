package placement

import (
	"maps"
	"slices"

	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/tag"
)

// describe says why a trial's first choices failed.
func (e *explainer) describe(g *group, t *trial, v *ZoneVerdict) {
	z := t.projectZone.zone
	if t.cause == NoCommonProfile && !e.placer.blameNetwork(g, t) {
		e.placer.blameSecurityGroup(g, t)
	}
	it := &g.items[t.item]
	v.Cause = t.cause
	v.Resource = it.Resource
	switch t.cause {
	case NoFlavor:
		v.Nearest, _ = suggest.Nearest(it.Flavor, maps.Keys(z.region.flavors))
	case NoImage:
		v.Nearest, _ = suggest.Nearest(it.Image, maps.Keys(z.region.images))
	case NoMatchingNetwork:
		v.countOffers(it, OnNetwork, it.constraints[OnNetwork], z)
	case NoSecurityGroup:
		v.countOffers(it, OnSecurityGroup, it.constraints[OnSecurityGroup], z)
	case NoLoadBalancer:
		v.countOffers(it, OnLoadBalancer, it.constraints[OnLoadBalancer], z)
	case NoStorageProfile:
		v.countOffers(it, OnStorage, it.disks[t.disk].constraints, z)
		v.Storage = it.disks[t.disk].rules
	case StorageOutOfReach, NoDatastoreRoom:
		e.describeDisk(&it.disks[t.disk], v, z.pool.mounts)
	case NoMatchingZone:
		v.count(it.constraints[OnCompute], []tag.Set{z.tags})
	case NoAddresses:
		v.Shortages = []Shortage{{Addresses, it.addresses, e.maxAddresses(it, z)}}
		v.OwnUse = e.alone().servable(it, z, it.addresses)
	case OverLimit:
		short, projectWide, _ := e.placer.draft.overLimit(t.projectZone, t.asked(g))
		_, _, overAlone := e.alone().draft.overLimit(t.projectZone, t.asked(g))
		v.Shortages = []Shortage{short}
		v.ProjectWide = projectWide
		v.OwnUse = !overAlone
	case NoMatchingCompute:
		e.describeMismatch(it, z, v)
	case NoRoom:
		e.describeUnit(g, t, v)
	}
	v.Verdict = v.Cause.verdict()
}

// alone returns a placer for which the request has taken nothing.
func (e *explainer) alone() *placer {
	return &placer{index: e.placer.index, project: e.placer.project, admitsNetwork: e.placer.admitsNetwork, draft: draft{base: e.placer.draft.base}}
}

func (v *ZoneVerdict) countOffers(it *item, class Class, want constraints, z *zone) {
	v.Class = class
	v.count(want, it.offers(class, z.region, z.pool))
}

func (e *explainer) describeMismatch(it *item, z *zone, v *ZoneVerdict) {
	v.Candidates = z.pool.computes
	for bit := range setBits(e.placer.matching(z, it, it.terms[:it.tagged])) {
		v.Cause = OnlyDedicated
		v.Matching++
		for _, t := range e.placer.index.computeIn(z.pool.from*wordSize + bit).Dedicated {
			if !it.constraints[OnCompute].asksFor(t) && e.visible(t) && !v.Dedicated.Has(t) {
				v.Dedicated = tag.Union(v.Dedicated, tag.Set{t})
			}
		}
	}
	if v.Cause == OnlyDedicated {
		return
	}
	e.countComputes(z, it.constraints[OnCompute], v)
	if mappings := it.mappings(z.region); len(mappings) == 1 || len(e.placer.candidates(z, it.terms[:it.tagged], nil, size{})) > 0 {
		for _, m := range mappings {
			e.countComputes(z, m.constraints, v)
		}
	}
}

// describeUnit finds what a unit lacked, after those before it: computes that are
// apart, room on those, the reach of its networks, or storage.
func (e *explainer) describeUnit(g *group, t *trial, v *ZoneVerdict) {
	defer e.placer.draft.undo(e.placer.draft.mark())
	z := t.projectZone.zone
	it := &g.items[t.item]
	c := &t.choices[t.item]
	for unit := range e.placer.replayUnits(g, t) {
		if unit == t.item {
			break
		}
	}
	for n, m := range it.apart {
		if countBits(e.placer.matching(z, it, it.terms[:it.eligible+n+1])) == 0 {
			v.Cause = NotApart
			v.Apart = m.rule.constraint
			v.Matching = e.countValues(it, z, m.rule.key())
			return
		}
	}
	if len(e.placer.withRoom(z, it, it.terms, c.load)) == 0 {
		v.Matching = countBits(e.placer.matching(z, it, it.terms))
		v.Shortages = e.maxRoom(z, it, c.load)
		v.OwnUse = len(e.alone().withRoom(z, it, it.terms[:it.eligible], c.load)) > 0
		return
	}
	reached := e.placer.withRoom(z, it, c.terms, c.load)
	if len(reached) == 0 {
		v.Cause = OutOfReach
		return
	}
	// Its disks may be short of room only together, and then the last is.
	for _, i := range slices.Concat([]int{t.item}, it.volumes) {
		v.Resource = g.items[i].Resource
		for n := range g.items[i].count * len(g.items[i].disks) {
			d := g.items[i].disk(n)
			if t.choices[i].stored {
				continue
			}
			chosen, ok := e.placer.chooseStorage(d, reached...)
			if !ok {
				e.describeDisk(d, v, reached)
				return
			}
			e.placer.drawDisk(d, chosen)
		}
	}
	v.Cause = StorageOutOfReach // no one compute reaches all of them
	v.Resource = it.Resource
}

// withRoom returns the mounts of the computes that meet some terms and have room.
func (p *placer) withRoom(z *zone, it *item, terms []term, ask load) (reached []*mounts) {
	seen := map[*mounts]bool{}
	for bit := range setBits(p.matching(z, it, terms)) {
		s := z.pool.from*wordSize + bit
		if m := p.index.mountsAt(s); p.index.slots[s].fits(p.draft.usedIn(s), p.needed(ask)) && !seen[m] {
			seen[m] = true
			if reached = append(reached, m); len(reached) == len(z.pool.mounts) {
				break
			}
		}
	}
	return reached
}

func (e *explainer) describeDisk(d *disk, v *ZoneVerdict, from []*mounts) {
	v.Class = OnStorage
	v.Storage = d.rules
	v.Cause = StorageOutOfReach
	if most, reached := e.placer.maxStorage(d, unlimited, from...); reached {
		alone, _ := e.alone().maxStorage(d, d.sizeGB, from...)
		v.Cause = NoDatastoreRoom
		v.Shortages = []Shortage{{StorageGB, d.sizeGB, min(most, d.sizeGB)}}
		v.OwnUse = alone >= d.sizeGB
	}
}

// countValues counts the values of a key, or the computes, that a unit could have were it alone.
func (e *explainer) countValues(it *item, z *zone, key string) int {
	eligible := e.placer.matching(z, it, it.terms[:it.eligible])
	if key == "" {
		return countBits(eligible)
	}
	values := map[string]bool{}
	for bit := range setBits(eligible) {
		for _, value := range e.placer.index.appendValues(nil, key, z, z.pool.from*wordSize+bit) {
			values[value] = true
		}
	}
	return len(values)
}

// count notes how many of a few candidates each hard constraint rules out.
func (v *ZoneVerdict) count(want constraints, candidates []tag.Set) {
	v.Candidates = len(candidates)
	for _, c := range want {
		v.addRuledOut(c, failing(&c.Constraint, candidates))
	}
}

func (e *explainer) countComputes(z *zone, want constraints, v *ZoneVerdict) {
	for _, c := range want {
		if !c.Constraint.Soft {
			v.addRuledOut(c, e.failingComputes(z, &c.Constraint))
		}
	}
}

func (v *ZoneVerdict) addRuledOut(c tag.Combined, count int) {
	listed := slices.ContainsFunc(v.RuledOut, func(r RuledOut) bool { return r.Constraint.Same(c.Constraint) })
	if count > 0 && !c.Constraint.Soft && c.OverriddenBy == nil && !listed {
		v.RuledOut = append(v.RuledOut, RuledOut{c.Constraint, c.Source, count})
	}
}

func failing(c *tag.Constraint, candidates []tag.Set) (count int) {
	for _, tags := range candidates {
		if !c.Holds(tags) {
			count++
		}
	}
	return count
}

// failingComputes counts the computes of z that do not meet a hard constraint.
func (e *explainer) failingComputes(z *zone, c *tag.Constraint) int {
	var terms [1]term
	e.placer.index.tags.compile(&terms[0], c)
	return z.pool.computes - countBits(e.placer.matcher.bitset(e.placer.candidates(z, terms[:], nil, size{})))
}

func (e *explainer) maxAddresses(it *item, z *zone) (most int64) {
	for _, from := range z.region.profiles {
		for option := range e.placer.networkOptions(it, from, z, 0, joined{}) {
			if option.network != nil {
				most = max(most, e.placer.draft.free(option.network.stock))
			}
		}
	}
	return most
}

// maxRoom returns the dimensions in which no matching compute has enough. If
// some compute has enough of each, but none of all, it returns all that are asked for.
func (e *explainer) maxRoom(z *zone, it *item, want load) []Shortage {
	var most size
	var machines int64
	for bit := range setBits(e.placer.matching(z, it, it.terms)) {
		s := z.pool.from*wordSize + bit
		machines = max(machines, e.placer.index.slots[s].maxMachines-e.placer.draft.usedIn(s).machines)
		for d := range most {
			most[d] = max(most[d], e.placer.index.slots[s].limit[d]-e.placer.draft.usedIn(s).size[d])
		}
	}
	if machines < want.machines {
		return []Shortage{{Machines, want.machines, machines}}
	}
	ask := want.size
	var asked, short []Shortage
	for d, measure := range [...]Measure{cpu: CPU, memory: MemoryMB, gpu: GPU} {
		if ask[d] > 0 {
			asked = append(asked, Shortage{measure, ask[d], min(most[d], ask[d])})
		}
		if ask[d] > most[d] {
			short = append(short, Shortage{measure, ask[d], most[d]})
		}
	}
	if short == nil {
		return asked
	}
	return short
}
