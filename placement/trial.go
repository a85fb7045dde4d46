package placement

import (
	"cmp"
	"slices"

	"github.com/tagplane/tagplane/inventory"
)

// trial is one group tried in one zone.
type trial struct {
	projectZone *projectZone
	outcome     outcome
	choices     []choice  // one for each item
	disks       []storage // see item.firstDisk
	order       []int     // the units, in the order that they were placed
	penalty     int
	rank        ratio // the zone's standing under the project's policy
	// limitedReach is set if a profile that was chosen has a network that lists its computes.
	limitedReach bool

	// A trial that failed says why its first choices did, and which item, and
	// which of its disks, is at fault.
	cause      Cause
	item, disk int
	// searched is set if a search found the choices. One of that search's trials has its move.
	searched bool
	move     *move
}

// outcome is how a trial ended.
type outcome uint8

const (
	passed outcome = iota
	// infeasible means that no choices would do.
	infeasible
	// blocked means that the first choices failed, and that others might not.
	blocked
	// pruned means that the zone cannot beat the one that leads, and was left there.
	pruned
	// outOfSteps means that a search neither found choices nor showed that there are none.
	outOfSteps
)

// choice is what a trial picks for an item.
type choice struct {
	hasCompute    bool
	stored        bool // its disks have been chosen
	slot, penalty int
	matching      int // computes that meet the hard constraints, where it was needed
	each          size
	load          load
	flavor        *inventory.Flavor
	image         *mapping
	terms         []term // that the compute had to meet
	network       *network
	profile       *profile
	securityGroup *inventory.SecurityGroup
	loadBalancer  *inventory.LoadBalancer
	joined        joined
}

func (t *trial) reset(g *group, to *projectZone) {
	*t = trial{projectZone: to, choices: resized(t.choices, len(g.items)), disks: resized(t.disks, g.disks), order: t.order[:0]}
	clear(t.choices)
	clear(t.disks)
}

func (t *trial) disksOf(it *item) []storage { return t.disks[it.firstDisk:][:it.count*len(it.disks)] }

func (t *trial) fail(cause Cause, item int) bool { return t.failAfter(false, cause, item) }

// failAfter is fail where an earlier choice of the trial may be to blame.
func (t *trial) failAfter(choices bool, cause Cause, item int) bool {
	t.cause = cause
	t.item = item
	t.outcome = infeasible
	if choices {
		t.outcome = blocked
	}
	return false
}

// try puts a group through the filters in one zone, in order, with its first
// choices, and takes nothing. It gives up once their penalty passes ceiling.
func (p *placer) try(g *group, to *projectZone, t *trial, ceiling int) bool {
	t.reset(g, to)
	if !t.checkMappings(g) || !p.chooseNetworks(g, t) || !p.checkRest(g, t, p.explaining) || !p.orderUnits(g, t) {
		return false
	}
	start := p.draft.mark()
	ok := p.placeUnits(g, t, ceiling) && (g.simple || p.storeLooseVolumes(g, t)) && p.finishNetworks(g, t)
	if p.draft.mark() != start {
		p.draft.undo(start)
	}
	return ok
}

// checkMappings applies the filters that come before the networks.
func (t *trial) checkMappings(g *group) bool {
	z := t.projectZone.zone
	if z.closed != "" {
		return t.fail(z.closed, 0)
	}
	return t.checkCloud(g, z.region) && t.mapFlavors(g, z.region) && t.checkImages(g, z.region)
}

// checkRest applies those that come between the networks and the computes.
func (p *placer) checkRest(g *group, t *trial, thorough bool) bool {
	return (g.simple || p.chooseExisting(g, t)) && (g.simple && !thorough || p.checkStorage(g, t, thorough)) &&
		(!t.projectZone.limited || p.checkLimits(g, t)) && (g.simple || t.checkZoneHelpers(g))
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
		it := &g.items[i]
		c := &t.choices[i]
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
func (p *placer) chooseExisting(g *group, t *trial) bool {
	r := t.projectZone.zone.region
	for i := range g.items {
		switch it, c := &g.items[i], &t.choices[i]; {
		case c.securityGroup != nil: // chosen with its networks
		case it.findsSecurityGroup():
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

// asked is what a group counts against the project's limits.
func (t *trial) asked(g *group) (total inventory.Quota) {
	for i := range g.items {
		addQuota(&total, quotaOf(t.choices[i].load, g.items[i].storageGB), 1)
	}
	return total
}

func (p *placer) checkLimits(g *group, t *trial) bool {
	if _, _, over := p.draft.overLimit(t.projectZone, t.asked(g)); over {
		return t.fail(OverLimit, 0)
	}
	return true
}

func (t *trial) checkZoneHelpers(g *group) bool {
	for i := range g.items {
		if it := &g.items[i]; it.kind == ZoneHelper {
			penalty, ok := it.constraints[OnCompute].penalty(t.projectZone.zone.tags)
			if !ok {
				return t.fail(NoMatchingZone, i)
			}
			t.choices[i].penalty = penalty
			t.penalty += penalty
		}
	}
	return true
}

// orderUnits puts the units with the fewest computes to choose from first.
func (p *placer) orderUnits(g *group, t *trial) bool {
	t.order = append(t.order, g.units...)
	if len(g.units) == 1 && !p.explaining {
		return true // only the verdict would need the count
	}
	for _, i := range g.units {
		it := &g.items[i]
		c := &t.choices[i]
		if c.matching = countBits(p.matching(t.projectZone.zone, it, it.terms[:it.eligible])); c.matching == 0 {
			return t.fail(NoMatchingCompute, i)
		}
	}
	slices.SortFunc(t.order, func(i, j int) int { return cmp.Or(t.choices[i].matching-t.choices[j].matching, i-j) })
	return true
}

// placeUnits gives each unit a compute and its disks their storage, with the room
// of those before it taken.
func (p *placer) placeUnits(g *group, t *trial, ceiling int) bool {
	for n, i := range t.order {
		it := &g.items[i]
		c := &t.choices[i]
		if c.terms = it.terms; t.limitedReach {
			c.terms = p.withinReach(g, i, t)
		}
		// With several disks, the first one's choice may have left the next nothing.
		afterChoices := n > 0 || t.limitedReach || t.projectZone.zone.region.limitedStorage && it.count*len(it.disks)+len(it.volumes) > 1
		if !p.chooseCompute(p.queryFor(g, i, t), c, ceiling-t.penalty) {
			if t.failAfter(afterChoices, NoRoom, i); ceiling != noCeiling && !afterChoices {
				t.outcome = pruned
			}
			return false
		}
		if !p.storeAt(g, i, t, p.index.mountsAt(c.slot)) {
			return t.failAfter(afterChoices, NoRoom, i)
		}
		t.penalty += c.penalty
		if n+1 < len(t.order) {
			p.holdUnit(g, i, t)
		}
		if t.limitedReach {
			t.attach(g, i)
		}
	}
	return true
}

// holdUnit makes the units that follow see one that has its compute and storage.
func (p *placer) holdUnit(g *group, unit int, t *trial) {
	it := &g.items[unit]
	c := &t.choices[unit]
	if c.load.machines > 0 {
		p.draft.charge(charge{slot: c.slot, load: c.load})
	}
	p.takeApart(it, t.projectZone.zone, c.slot)
	for _, i := range it.volumes {
		t.choices[i].stored = true
	}
}

// take makes a trial that has passed part of what later groups see.
func (p *placer) take(g *group, t *trial) {
	for c := range t.charges(g) {
		if !t.projectZone.limited {
			c.zone = nil
		}
		p.draft.charge(c)
	}
	for _, i := range g.units {
		p.takeApart(&g.items[i], t.projectZone.zone, t.choices[i].slot)
	}
}
