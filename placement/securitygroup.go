package placement

import (
	"slices"

	"github.com/tagplane/tagplane/inventory"
)

// A security group that lists its networks ties two choices together: it must
// serve the networks of each machine that joins it. In each profile the security
// groups are chosen first, in order. Each leaves a matching network open to its
// machines and closes those that it does not serve.

// pairSecurityGroups notes which networks each existing security group must serve.
func (g *group) pairSecurityGroups(instances []*Resource) {
	find := func(id ID) (int, bool) {
		return slices.BinarySearchFunc(g.items, id, func(it item, id ID) int { return it.ID.Compare(id) })
	}
	paired := map[[2]int]bool{}
	for unit := range g.items {
		it := &g.items[unit]
		if it.kind != Machine {
			continue
		}
		for _, machine := range instances[it.first : it.first+it.count] {
			var networks []int
			if len(it.networks) == 0 {
				networks = append(networks, unit) // the project's constraints may give it one
			}
			for _, id := range machine.Networks {
				if i, ok := find(id); ok && g.items[i].kind.isNetwork() && !g.items[i].onDemand() {
					networks = append(networks, i)
				}
			}
			for _, id := range machine.Links {
				securityGroup, ok := find(id)
				if !ok || g.items[securityGroup].kind != SecurityGroup || !g.items[securityGroup].Existing {
					continue
				}
				for _, i := range networks {
					if pair := [2]int{securityGroup, i}; !paired[pair] {
						paired[pair], g.items[securityGroup].secured = true, append(g.items[securityGroup].secured, i)
					}
				}
			}
		}
	}
}

// chooseSecurityGroups chooses the security groups that must serve networks from a
// profile. If it cannot, it returns the item that has none.
func (p *placer) chooseSecurityGroups(g *group, from *profile, t *trial) (total, unserved int, ok bool) {
	t.clearSecurityGroups()
	for i := range g.items {
		it, c := &g.items[i], &t.choices[i]
		if len(it.secured) == 0 {
			continue
		}
		least, matched := 0, false
		for _, o := range t.projectZone.zone.region.securityGroups {
			penalty, ok := it.constraints[OnSecurityGroup].penalty(o.tags)
			matched = matched || ok
			if ok && (c.securityGroup == nil || penalty < least) && p.leavesNetworks(g, it, o.object, from, t) {
				c.securityGroup, least = o.object, penalty
			}
		}
		switch {
		case !matched: // chooseExisting says so
		case c.securityGroup == nil:
			return 0, i, false
		case len(c.securityGroup.Networks) > 0:
			for _, n := range it.secured {
				t.choices[n].securityGroups = append(t.choices[n].securityGroups, c.securityGroup)
			}
		}
		total += least
	}
	return total, 0, true
}

func (t *trial) clearSecurityGroups() {
	for i := range t.choices {
		t.choices[i].securityGroup, t.choices[i].securityGroups = nil, nil
	}
}

// leavesNetworks reports whether each network that an item must serve could
// still be chosen, were the item to get the candidate.
func (p *placer) leavesNetworks(g *group, securityGroup *item, candidate *inventory.SecurityGroup, from *profile, t *trial) bool {
	return len(candidate.Networks) == 0 || !slices.ContainsFunc(securityGroup.secured, func(i int) bool {
		it := &g.items[i]
		return it.needsNetwork && !slices.ContainsFunc(from.networks, func(o offer[network]) bool {
			if !o.object.servedBy[candidate] {
				return false
			}
			_, ok := p.admits(it, o, t.projectZone.zone, it.addresses, t.choices[i].joined)
			return ok
		})
	})
}

func (n *network) servedByAll(securityGroups []*inventory.SecurityGroup) bool {
	return !slices.ContainsFunc(securityGroups, func(g *inventory.SecurityGroup) bool { return !n.servedBy[g] })
}

// blameSecurityGroup finds the security group at fault, if some profile would serve
// the networks but for the security groups.
func (p *placer) blameSecurityGroup(g *group, t *trial) (found bool) {
	for _, from := range t.projectZone.zone.region.profiles {
		t.clearSecurityGroups()
		if _, ok := p.serve(g, from, t); !ok {
			continue
		}
		_, securityGroup, ok := p.chooseSecurityGroups(g, from, t)
		if ok { // Each leaves a network, but together those have too few addresses.
			securityGroup = slices.IndexFunc(t.choices, func(c choice) bool { return c.securityGroup != nil && len(c.securityGroup.Networks) > 0 })
		}
		t.fail(NoServingSecurityGroup, securityGroup)
		return true
	}
	return false
}
