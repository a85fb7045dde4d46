package placement

import (
	"slices"

	"github.com/tagplane/tagplane/inventory"
)

// A security group that lists its networks ties two choices together: it must
// serve the networks of each machine that joins it. In each profile the security
// groups are chosen first, in order. Each leaves a matching network open to its
// machines and closes those that it does not serve.

func (n *network) isServedBy(g *inventory.SecurityGroup) bool {
	return n == nil || g == nil || len(g.Networks) == 0 || n.servedBy[g]
}

// unsecured lists the security groups that must serve a network of a set, and
// were not chosen with an earlier set.
func (p *placer) unsecured(g *group, set []int, t *trial) (securityGroups []int) {
	for i := 0; i < len(g.items) && p.index.limitedSecurityGroups; i++ {
		if t.choices[i].securityGroup == nil && slices.ContainsFunc(g.items[i].secured, func(n int) bool { return slices.Contains(set, n) }) {
			securityGroups = append(securityGroups, i)
		}
	}
	return securityGroups
}

// chooseSecurityGroups chooses some that must serve a set of networks from a
// profile. If it cannot, it returns the item that has none.
func (p *placer) chooseSecurityGroups(g *group, set, securityGroups []int, from *profile, t *trial) (total, unserved int, ok bool) {
	for _, i := range securityGroups {
		it := &g.items[i]
		c := &t.choices[i]
		least := 0
		matched := false
		for _, o := range t.projectZone.zone.region.securityGroups {
			penalty, ok := it.constraints[OnSecurityGroup].penalty(o.tags)
			matched = matched || ok
			if ok && (c.securityGroup == nil || penalty < least) && p.leavesNetworks(g, set, it, o.object, from, t) {
				c.securityGroup = o.object
				least = penalty
			}
		}
		if !matched {
			continue // chooseExisting says so
		}
		if c.securityGroup == nil {
			return 0, i, false
		}
		for _, n := range it.secured {
			with := &t.choices[n].joined
			with.securityGroups = append(with.securityGroups, c.securityGroup)
		}
		total += least
	}
	return total, 0, true
}

// unsecure takes back the latest chooseSecurityGroups.
func (t *trial) unsecure(g *group, securityGroups []int) {
	for _, i := range securityGroups {
		if t.choices[i].securityGroup == nil {
			continue
		}
		t.choices[i].securityGroup = nil
		for _, n := range g.items[i].secured {
			with := &t.choices[n].joined
			with.securityGroups = with.securityGroups[:len(with.securityGroups)-1]
		}
	}
}

// leavesNetworks reports whether each network that an item must serve could still
// be chosen, were the item to get the candidate: from the profile if it is of the
// set, and else from any.
func (p *placer) leavesNetworks(g *group, set []int, it *item, candidate *inventory.SecurityGroup, from *profile, t *trial) bool {
	z := t.projectZone.zone
	return len(candidate.Networks) == 0 || !slices.ContainsFunc(it.secured, func(i int) bool {
		network := &g.items[i]
		with := t.choices[i].joined
		with.securityGroups = append(slices.Clip(with.securityGroups), candidate)
		serves := func(from *profile) bool {
			_, ok := p.chooseNetwork(network, from, z, network.addresses, with)
			return ok
		}
		if slices.Contains(set, i) {
			return !serves(from)
		}
		return network.needsNetwork && !slices.ContainsFunc(z.region.profiles, serves)
	})
}

// blameSecurityGroup finds the security group at fault, if some profile would
// serve the set that failed but for the security groups.
func (p *placer) blameSecurityGroup(g *group, t *trial) {
	set := g.items[t.item].profileSet
	start := p.draft.mark()
	clear(t.choices)
	securityGroups := p.unsecured(g, set, t)
	if len(securityGroups) == 0 {
		return
	}
	for _, from := range t.projectZone.zone.region.profiles {
		_, served := p.serve(g, set, from, t)
		if p.draft.undo(start); !served {
			continue
		}
		_, culprit, ok := p.chooseSecurityGroups(g, set, securityGroups, from, t)
		if ok { // Each leaves a network, but together those have too few addresses.
			culprit = securityGroups[0]
		}
		t.fail(NoServingSecurityGroup, culprit)
		return
	}
}
