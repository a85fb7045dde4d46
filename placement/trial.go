package placement

import (
	"cmp"
	"slices"

	"github.com/tagplane/tagplane/inventory"
)

// trial is one group tried in one zone.
type trial struct {
	projectZone *projectZone
	choices     []choice // one for each item
	order       []int    // the units, in the order that they were placed
	profile     *profile
	asked       inventory.Quota
	penalty     int
	rank        ratio // the zone's standing under the project's policy

	// A failed trial says why, and which item is at fault.
	cause Cause
	item  int
}

// choice is what a trial picks for an item.
type choice struct {
	hasCompute    bool
	slot, penalty int
	matching      int // computes that meet the hard constraints, where it was needed
	each          size
	load          load
	flavor        *inventory.Flavor
	image         *mapping
	network       *network
	terms         []term // that the compute had to meet
	profile       *profile
	storage       *inventory.StorageProfile
	securityGroup *inventory.SecurityGroup
	loadBalancer  *inventory.LoadBalancer
	joined
}

// joined is what has been chosen so far for the machines on a network.
type joined struct {
	attached       []int                      // the slots that it must reach
	securityGroups []*inventory.SecurityGroup // that must list it
}

func (t *trial) fail(cause Cause, item int) bool {
	t.cause, t.item = cause, item
	return false
}

// try puts a group through the filters in one zone, in order, and takes
// nothing. It gives up, as if for lack of room, once the penalty passes ceiling.
func (p *placer) try(g *group, to *projectZone, t *trial, ceiling int) bool {
	*t = trial{projectZone: to, choices: resized(t.choices, len(g.items)), order: t.order[:0]}
	clear(t.choices)
	z := to.zone
	if cause := z.closed(); cause != "" {
		return t.fail(cause, 0)
	}
	return t.checkCloud(g, z.region) && t.mapFlavors(g, z.region) && t.checkImages(g, z.region) &&
		p.chooseNetworks(g, t) && p.chooseExisting(g, z.region, t) && t.chooseStorage(g, z.region) &&
		p.checkLimits(g, t) && p.orderUnits(g, z, t) && p.placeUnits(g, z, t, ceiling)
}

// closed says why a zone can take nothing, or returns "".
func (z *zone) closed() Cause {
	switch {
	case !z.region.account.IsAvailable():
		return AccountUnavailable
	case !z.IsAvailable():
		return ZoneUnavailable
	case z.pool.computes == 0:
		return NoComputes
	}
	return ""
}

func (t *trial) checkCloud(g *group, r *region) bool {
	for i := range g.items {
		if !g.items[i].runsOn(r.account.Type) {
			return t.fail(WrongCloud, i)
		}
	}
	return true
}

// mapFlavors also works out each unit's size, which depends on the region.
func (t *trial) mapFlavors(g *group, r *region) bool {
	for i := range g.items {
		it, c := &g.items[i], &t.choices[i]
		if it.Flavor != "" && (it.kind == Machine || it.kind == FlavorHelper) {
			if c.flavor = r.flavors[it.Flavor]; c.flavor == nil {
				return t.fail(NoFlavor, i)
			}
			c.each = sizeOf(c.flavor.Size)
		}
		if it.kind != Machine {
			continue
		}
		for d, override := range [...]*int64{cpu: it.CPU, memory: it.MemoryMB, gpu: it.GPU} {
			if override != nil {
				c.each[d] = *override
			}
		}
		c.load = load{1, c.each}.times(int64(it.count))
	}
	return true
}

func (t *trial) checkImages(g *group, r *region) bool {
	for i := range g.items {
		if it := &g.items[i]; it.Image != "" && (it.kind == Machine || it.kind == ImageHelper) {
			mappings := r.images[it.Image]
			if len(mappings) == 0 {
				return t.fail(NoImage, i)
			}
			// A machine's goes with its compute. A helper has none, so it gets the least demanding.
			t.choices[i].image = slices.MinFunc(mappings, func(a, b *mapping) int { return len(a.constraints) - len(b.constraints) })
		}
	}
	return true
}

// chooseExisting finds security groups and load balancers.
func (p *placer) chooseExisting(g *group, r *region, t *trial) bool {
	for i := range g.items {
		switch it, c := &g.items[i], &t.choices[i]; {
		case c.securityGroup != nil: // chosen with its networks
		case it.kind == SecurityGroup && it.Existing:
			c.securityGroup = cheapest(r.securityGroups, it.constraints[OnSecurityGroup])
			if c.securityGroup == nil && p.index.knows(r.account.Name, inventory.SecurityGroups) {
				return t.fail(NoSecurityGroup, i)
			}
		case it.kind == LoadBalancer && len(it.constraints[OnLoadBalancer]) > 0:
			c.loadBalancer = cheapest(r.loadBalancers, it.constraints[OnLoadBalancer])
			if c.loadBalancer == nil && it.constraints[OnLoadBalancer].anyHard() && p.index.knows(r.account.Name, inventory.LoadBalancers) {
				return t.fail(NoLoadBalancer, i)
			}
		}
	}
	return true
}

func (t *trial) chooseStorage(g *group, r *region) bool {
	for i := range g.items {
		it, c := &g.items[i], &t.choices[i]
		switch want := it.constraints[OnStorage]; {
		case len(want) > 0:
			if c.storage = cheapest(r.storage, want); c.storage == nil && want.anyHard() {
				return t.fail(NoStorageProfile, i)
			}
		case (it.kind == Machine || it.kind == Volume) && len(r.storage) > 0 && r.storage[0].object.Default:
			c.storage = r.storage[0].object
		}
	}
	return true
}

func (p *placer) checkLimits(g *group, t *trial) bool {
	for i := range g.items {
		addQuota(&t.asked, quotaOf(t.choices[i].load, g.items[i].storageGB), 1)
	}
	if t.projectZone.Limits == (inventory.Quota{}) {
		return true
	}
	if _, over := overLimit(t.projectZone.Limits, p.draft.quota(t.projectZone), t.asked); over {
		return t.fail(OverLimit, 0)
	}
	return true
}

// orderUnits puts the units with the fewest computes to choose from first.
func (p *placer) orderUnits(g *group, z *zone, t *trial) bool {
	t.order = append(t.order, g.units...)
	if len(g.units) == 1 && !p.explaining {
		return true // only the verdict would need the count
	}
	for _, i := range g.units {
		if t.choices[i].matching = countBits(p.matching(z, &g.items[i])); t.choices[i].matching == 0 {
			return t.fail(NoMatchingCompute, i)
		}
	}
	slices.SortFunc(t.order, func(i, j int) int { return cmp.Or(t.choices[i].matching-t.choices[j].matching, i-j) })
	return true
}

// placeUnits gives each unit a compute, with the room of those before it taken.
func (p *placer) placeUnits(g *group, z *zone, t *trial, ceiling int) bool {
	taken := 0
	defer func() { p.hold(t, t.order[:taken], -1) }()
	for n, i := range t.order {
		if cause := p.placeUnit(g, i, z, t, ceiling-t.penalty); cause != "" {
			return t.fail(cause, i)
		}
		t.penalty += t.choices[i].penalty
		if n+1 < len(t.order) {
			p.hold(t, t.order[n:n+1], 1)
			taken++
		}
	}
	if t.limitedReach() {
		if _, ok := p.serve(g, t.profile, t); !ok {
			return t.fail(OutOfReach, t.order[len(t.order)-1])
		}
	}
	return true
}

func (p *placer) placeUnit(g *group, unit int, z *zone, t *trial, ceiling int) Cause {
	it, c := &g.items[unit], &t.choices[unit]
	if c.terms = it.terms; t.limitedReach() {
		c.terms = p.withinReach(g, unit, t)
	}
	if p.chooseCompute(z, it, c, ceiling) {
		if t.limitedReach() {
			t.attach(g, unit)
		}
		return ""
	}
	if p.explaining && len(c.terms) > len(it.terms) {
		if c.terms = it.terms; p.chooseCompute(z, it, c, ceiling) {
			return OutOfReach
		}
	}
	return NoRoom
}

// hold takes the room of some of a trial's units or, with a sign of -1, gives it back.
func (p *placer) hold(t *trial, units []int, sign int64) {
	for _, i := range units {
		p.draft.addToCompute(t.choices[i].slot, t.choices[i].load.times(sign))
	}
}
