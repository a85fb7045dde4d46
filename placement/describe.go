package placement

import (
	"maps"
	"slices"

	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/tag"
)

// describe says why a trial failed.
func (e *explainer) describe(g *group, t *trial, v *ZoneVerdict) {
	z := t.projectZone.zone
	if t.cause == NoCommonProfile && (!e.index.limitedSecurityGroups || !e.blameSecurityGroup(g, t)) {
		e.blameNetwork(g, z, t)
	}
	it := &g.items[t.item]
	v.Verdict, v.Cause, v.Resource = t.cause.verdict(), t.cause, it.Resource
	switch t.cause {
	case NoFlavor:
		v.Nearest, _ = suggest.Nearest(it.Flavor, maps.Keys(z.region.flavors))
	case NoImage:
		v.Nearest, _ = suggest.Nearest(it.Image, maps.Keys(z.region.images))
	case NoMatchingNetwork, NoSecurityGroup, NoLoadBalancer, NoStorageProfile:
		v.Class = map[Cause]Class{
			NoMatchingNetwork: OnNetwork, NoSecurityGroup: OnSecurityGroup, NoLoadBalancer: OnLoadBalancer, NoStorageProfile: OnStorage,
		}[t.cause]
		v.count(it.constraints[v.Class], it.offers(v.Class, z.region, z.pool))
	case NoAddresses:
		v.Shortages = []Shortage{{Addresses, it.addresses, e.maxAddresses(it, z)}}
	case OverLimit:
		short, _ := overLimit(t.projectZone.Limits, e.draft.quota(t.projectZone), t.asked)
		v.Shortages = []Shortage{short}
	case NoMatchingCompute:
		v.Candidates = z.pool.computes
		e.countComputes(z, it.constraints[OnCompute], v)
		if mappings := it.mappings(z.region); len(mappings) == 1 || e.candidates(z, it.terms, nil, size{}) != nil {
			for _, m := range mappings {
				e.countComputes(z, m.constraints, v)
			}
		}
	case NoRoom:
		earlier := t.order[:slices.Index(t.order, t.item)]
		e.hold(t, earlier, 1)
		v.Matching, v.Shortages = t.choices[t.item].matching, e.maxRoom(z, it, t.choices[t.item].load.size)
		e.hold(t, earlier, -1)
	}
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
	e.index.tags.compile(&terms[0], c)
	return z.pool.computes - countBits(e.candidates(z, terms[:], nil, size{}))
}

func (e *explainer) maxAddresses(it *item, z *zone) (most int64) {
	for _, from := range z.region.profiles {
		for _, o := range from.networks {
			if _, ok := e.admits(it, o, z, 0, joined{}); ok {
				most = max(most, e.draft.freeAddresses(o.object))
			}
		}
	}
	return most
}

// maxRoom returns the dimensions in which no matching compute has enough. If
// some compute has enough of each, but none of all, it returns all that are asked for.
func (e *explainer) maxRoom(z *zone, it *item, ask size) []Shortage {
	var most size
	for bit := range setBits(e.matching(z, it)) {
		s := z.pool.from*wordSize + bit
		for d := range most {
			most[d] = max(most[d], e.index.slots[s].limit[d]-e.draft.usedIn(s).size[d])
		}
	}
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
