package placement

import (
	"cmp"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// chooseNetworks takes all of a group's networks from the one profile that
// serves them with the least total penalty.
func (p *placer) chooseNetworks(g *group, t *trial) bool {
	if !g.networked {
		return true
	}
	var best *profile
	least := 0
	for _, candidate := range t.projectZone.zone.region.profiles {
		if penalty, ok := p.serveSecured(g, candidate, t); ok && (best == nil || penalty < least) {
			if best, least = candidate, penalty; penalty == 0 {
				return true
			}
		}
	}
	if best == nil {
		return t.fail(NoCommonProfile, 0) // blameNetwork looks closer
	}
	p.serveSecured(g, best, t)
	return true
}

// serveSecured is serve after choosing the security groups, whose penalty it adds.
func (p *placer) serveSecured(g *group, from *profile, t *trial) (total int, ok bool) {
	securing := 0
	if p.index.limitedSecurityGroups {
		if securing, _, ok = p.chooseSecurityGroups(g, from, t); !ok {
			return 0, false
		}
	}
	total, ok = p.serve(g, from, t)
	return total + securing, ok
}

// serve fills in each item's network from one profile, and takes nothing.
func (p *placer) serve(g *group, from *profile, t *trial) (total int, ok bool) {
	t.profile = from
	served := 0
	defer func() {
		for i := range served {
			p.draft.takeAddresses(t.choices[i].network, -g.items[i].addresses)
		}
	}()
	for i := range g.items {
		if it, c := &g.items[i], &t.choices[i]; it.needsNetwork {
			n, penalty, ok := p.chooseNetwork(it, from, t.projectZone.zone, it.addresses, c.joined)
			if !ok {
				return 0, false
			}
			c.network, c.profile, total = n, from, total+penalty
			p.draft.takeAddresses(n, it.addresses)
		}
		served++
	}
	return total, true
}

// chooseNetwork returns no network for one that is made on demand.
func (p *placer) chooseNetwork(it *item, from *profile, z *zone, addresses int64, with joined) (best *network, least int, ok bool) {
	if it.onDemand() {
		least, ok = it.constraints[OnNetwork].penalty(from.tags)
		return nil, least, ok && from.isolates()
	}
	for _, o := range from.networks {
		n := o.object
		penalty, ok := p.admits(it, o, z, addresses, with)
		if !ok {
			continue
		}
		if best == nil || cmp.Or(penalty-least, trueFirst(n.Default, best.Default),
			cmp.Compare(p.draft.freeAddresses(best), p.draft.freeAddresses(n))) < 0 {
			best, least = n, penalty
		}
	}
	return best, least, best != nil
}

// admits reports whether an existing network will do for an item, given what its
// machines have got so far.
func (p *placer) admits(it *item, o offer[network], z *zone, addresses int64, with joined) (penalty int, ok bool) {
	n := o.object
	if !it.takesType(n) || p.draft.freeAddresses(n) < addresses || !n.reachesZone(z.pool) || !n.reachesAll(with.attached) || !n.servedByAll(with.securityGroups) {
		return 0, false
	}
	return it.constraints[OnNetwork].penalty(o.tags)
}

func (it *item) onDemand() bool { return it.kind != Machine && it.NetworkType.OnDemand() }

func (it *item) takesType(n *network) bool {
	return n.Public || it.kind == Machine || it.NetworkType != NetworkPublic
}

func (p *profile) isolates() bool { return p.Isolation != "" && p.Isolation != inventory.IsolationNone }

// networkOffers returns the tags of everything in a region that could be the
// item's network, constraints and addresses aside. Reaching may be nil.
func (it *item) networkOffers(r *region, reaching *pool) []tag.Set {
	var offers []tag.Set
	for _, from := range r.profiles {
		if it.onDemand() && from.isolates() {
			offers = append(offers, from.tags)
		}
		for _, o := range from.networks {
			if !it.onDemand() && it.takesType(o.object) && (reaching == nil || o.object.reachesZone(reaching)) {
				offers = append(offers, o.tags)
			}
		}
	}
	return offers
}

// blameNetwork finds an item that no profile serves even on its own. If there
// is none, it is the group that fits in no one profile.
func (p *placer) blameNetwork(g *group, z *zone, t *trial) {
	r := z.region
	servable := func(it *item, addresses int64) bool {
		for _, from := range r.profiles {
			if _, _, ok := p.chooseNetwork(it, from, z, addresses, joined{}); ok {
				return true
			}
		}
		return false
	}
	for i := len(g.items) - 1; i >= 0; i-- {
		it := &g.items[i]
		switch {
		case !it.needsNetwork:
		case len(r.profiles) == 0:
			t.fail(NoNetworkProfile, i)
		case len(it.networkOffers(r, z.pool)) == 0:
			t.fail(NoNetworkOfType, i)
		case !servable(it, 0):
			t.fail(NoMatchingNetwork, i)
		case !servable(it, it.addresses):
			t.fail(NoAddresses, i)
		case t.cause == NoCommonProfile:
			t.item = i
		}
	}
}
