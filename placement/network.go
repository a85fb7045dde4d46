package placement

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// joined is what has been chosen so far for the machines on a network.
type joined struct {
	slots          []int                      // that it must reach
	securityGroups []*inventory.SecurityGroup // that must list it
	neighbours     []*network                 // whose VPC it must be in
}

func (it *item) leadsProfileSet() bool { return it.needsNetwork && len(it.profileSet) > 0 }

// chooseNetworks gives each set of networks that machines join the profile which
// serves it with the least total penalty. It takes nothing.
func (p *placer) chooseNetworks(g *group, t *trial) bool {
	if !g.networked {
		return true
	}
	defer p.draft.undo(p.draft.mark())
	for i := range g.items {
		if it := &g.items[i]; it.leadsProfileSet() && !p.chooseProfile(g, it.profileSet, t) {
			return t.failAfter(p.eachServable(g, t.projectZone.zone), NoCommonProfile, i) // blameNetwork looks closer
		}
	}
	return true
}

func (p *placer) chooseProfile(g *group, set []int, t *trial) bool {
	var best *profile
	least := 0
	start := p.draft.mark()
	unsecured := p.unsecured(g, set, t)
	for _, candidate := range t.projectZone.zone.region.profiles {
		penalty, ok := p.serveSecured(g, set, unsecured, candidate, t)
		if ok && (best == nil || penalty < least) {
			best = candidate
			if least = penalty; penalty == 0 {
				return true
			}
		}
		p.draft.undo(start)
		t.unsecure(g, unsecured)
	}
	if best != nil {
		p.serveSecured(g, set, unsecured, best, t)
	}
	return best != nil
}

// serveSecured is serve after choosing some security groups, whose penalty it adds.
func (p *placer) serveSecured(g *group, set, securityGroups []int, from *profile, t *trial) (total int, ok bool) {
	securing, _, ok := p.chooseSecurityGroups(g, set, securityGroups, from, t)
	if !ok {
		return 0, false
	}
	total, ok = p.serve(g, set, from, t)
	return total + securing, ok
}

// serve fills in the networks of a set from one profile, and takes their addresses.
func (p *placer) serve(g *group, set []int, from *profile, t *trial) (total int, ok bool) {
	for _, i := range set {
		it := &g.items[i]
		c := &t.choices[i]
		with := c.joined
		for _, j := range it.neighbours {
			if n := t.choices[j].network; n != nil && n.VPC != "" {
				with.neighbours = append(with.neighbours, n)
			}
		}
		best, ok := p.chooseNetwork(it, from, t.projectZone.zone, it.addresses, with)
		if !ok {
			return 0, false
		}
		p.takeNetwork(it, c, best)
		total += best.penalty
	}
	t.limitedReach = t.limitedReach || from.limitedReach
	return total, true
}

// networkOption is a network of a profile or, with no network, one that the profile makes.
type networkOption struct {
	profile *profile
	network *network
	penalty int
}

func (p *placer) takeNetwork(it *item, c *choice, chosen networkOption) {
	c.profile = chosen.profile
	if c.network = chosen.network; c.network != nil {
		p.draft.draw(c.network.stock, it.addresses)
	}
}

// networkOptions yields what a profile has for an item that needs so many addresses.
func (p *placer) networkOptions(it *item, from *profile, z *zone, addresses int64, with joined) func(yield func(networkOption) bool) {
	return func(yield func(networkOption) bool) {
		if it.isCreatedIn(from) {
			if penalty, ok := it.constraints[OnNetwork].penalty(from.tags); ok && from.isolates() {
				yield(networkOption{from, nil, penalty})
			}
			return
		}
		for _, o := range from.networks {
			if penalty, ok := p.admits(it, o, z, addresses, with); ok && !yield(networkOption{from, o.object, penalty}) {
				return
			}
		}
	}
}

func (p *placer) chooseNetwork(it *item, from *profile, z *zone, addresses int64, with joined) (best networkOption, ok bool) {
	for option := range p.networkOptions(it, from, z, addresses, with) {
		if !ok || p.compareNetworks(option, best) < 0 {
			best = option
			ok = true
		}
	}
	return best, ok
}

// compareNetworks orders the options of one profile.
func (p *placer) compareNetworks(a, b networkOption) int {
	if a.penalty != b.penalty || a.network == nil || b.network == nil {
		return a.penalty - b.penalty
	}
	x := a.network
	y := b.network
	return cmp.Or(trueFirst(x.Default, y.Default), cmp.Compare(p.draft.free(y.stock), p.draft.free(x.stock)), cmp.Compare(x.Name, y.Name))
}

// admits reports whether an existing network will do for an item, given what its
// machines have got so far.
func (p *placer) admits(it *item, o offer[network], z *zone, addresses int64, with joined) (penalty int, ok bool) {
	n := o.object
	if penalty, ok = it.constraints[OnNetwork].penalty(o.tags); !ok {
		return 0, false
	}
	return penalty, it.takesType(n) && p.draft.free(n.stock) >= addresses && n.reachesZone(z.pool) && n.suits(with) && p.holdsStatic(it, n)
}

func (n *network) suits(with joined) bool {
	return !slices.ContainsFunc(with.slots, func(s int) bool { return !n.reaches(s) }) &&
		!slices.ContainsFunc(with.securityGroups, func(g *inventory.SecurityGroup) bool { return !n.isServedBy(g) }) &&
		!slices.ContainsFunc(with.neighbours, func(other *network) bool { return !n.sharesVPC(other) })
}

// sharesVPC takes a network that names none, or is made on demand, to be in any.
func (n *network) sharesVPC(other *network) bool {
	return n == nil || other == nil || n.VPC == "" || other.VPC == "" || n.VPC == other.VPC
}

func (p *placer) holdsStatic(it *item, n *network) bool {
	outside := func(a netip.Addr) bool { return n.CIDR.IsValid() && !n.CIDR.Contains(a) }
	return !slices.ContainsFunc(it.static, outside) && (p.admitsNetwork == nil || p.admitsNetwork(it.ID, n.Network))
}

// isCreatedIn reports whether a profile would make the item's network, rather than find it.
func (it *item) isCreatedIn(from *profile) bool {
	return it.kind != Machine && it.NetworkType.OnDemand() &&
		(it.NetworkType != NetworkPrivate || from.Isolation != inventory.IsolationSecurityGroup)
}

func (it *item) takesType(n *network) bool {
	return n.Public || it.kind == Machine || it.NetworkType != NetworkPublic
}

func (p *profile) isolates() bool { return p.Isolation != "" && p.Isolation != inventory.IsolationNone }

// networkOffers returns the tags of everything in a region that could be the
// item's network, constraints and addresses aside. Reaching may be nil.
func (it *item) networkOffers(r *region, reaching *pool) []tag.Set {
	var offers []tag.Set
	for _, from := range r.profiles {
		if it.isCreatedIn(from) {
			if from.isolates() {
				offers = append(offers, from.tags)
			}
			continue
		}
		for _, o := range from.networks {
			if it.takesType(o.object) && (reaching == nil || o.object.reachesZone(reaching)) {
				offers = append(offers, o.tags)
			}
		}
	}
	return offers
}

// servable reports whether some profile serves an item on its own.
func (p *placer) servable(it *item, z *zone, addresses int64) bool {
	for _, from := range z.region.profiles {
		for range p.networkOptions(it, from, z, addresses, joined{}) {
			return true
		}
	}
	return false
}

// eachServable reports whether each of a group's networks could be had on its
// own, were there addresses enough.
func (p *placer) eachServable(g *group, z *zone) bool {
	for i := range g.items {
		if it := &g.items[i]; it.needsNetwork && !p.servable(it, z, 0) {
			return false
		}
	}
	return true
}

// blameNetwork finds an item that no profile serves even on its own. If there is
// none, the fault is with the set that fits in no one profile.
func (p *placer) blameNetwork(g *group, t *trial) (found bool) {
	z := t.projectZone.zone
	for i := range g.items {
		it := &g.items[i]
		if !it.needsNetwork || p.servable(it, z, it.addresses) {
			continue
		}
		offers := it.networkOffers(z.region, z.pool)
		meets := func(tags tag.Set) bool { _, ok := it.constraints[OnNetwork].penalty(tags); return ok }
		switch {
		case len(z.region.profiles) == 0:
			t.fail(NoNetworkProfile, i)
		case len(offers) == 0:
			t.fail(NoNetworkOfType, i)
		case !slices.ContainsFunc(offers, meets):
			t.fail(NoMatchingNetwork, i)
		case !p.servable(it, z, 0):
			t.fail(NoNetworkForAddress, i)
		default:
			t.fail(NoAddresses, i)
		}
		return true
	}
	return false
}
