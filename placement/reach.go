package placement

import "slices"

// A network that lists its computes ties two choices together: a machine must
// run on a compute that its networks reach. The profile is chosen as always.
// Then each unit may take any compute that some network still open to it
// reaches, which closes the networks that do not, and the networks are chosen
// last from those that are left.

// reachesZone reports whether a compute of the pool is on the network.
func (n *network) reachesZone(p *pool) bool { return n.reach == nil || len(n.reach.within(p)) > 0 }

func (n *network) reachesAll(slots []int) bool {
	return n.reach == nil || !slices.ContainsFunc(slots, func(s int) bool {
		_, found := slices.BinarySearch(n.reach.sparse, int32(s))
		return !found
	})
}

// indexReach runs once the computes have their slots.
func (ix *Index) indexReach() {
	for _, n := range ix.networks {
		if len(n.Computes) == 0 {
			continue
		}
		n.reach = &posting{}
		for _, name := range n.Computes {
			if s, ok := ix.slotOf(n.Region, name, nil); ok {
				for other := range ix.slotsOf(s) {
					n.reach.sparse = append(n.reach.sparse, int32(other))
				}
			}
		}
		slices.Sort(n.reach.sparse)
	}
}

// limitedReach reports whether the trial's profile has a network that lists its computes.
func (t *trial) limitedReach() bool { return t.profile != nil && t.profile.limitedReach }

// withinReach returns a unit's terms, and one more for each of its networks.
func (p *placer) withinReach(g *group, unit int, t *trial) []term {
	terms := slices.Clone(g.items[unit].terms)
	for _, i := range g.networksOf(unit) {
		var reach term
		everywhere := g.items[i].onDemand()
		for _, o := range t.profile.networks {
			if _, open := p.admits(&g.items[i], o, t.projectZone.zone, g.items[i].addresses, t.choices[i].joined); open {
				reach.postings, everywhere = append(reach.postings, o.object.reach), everywhere || o.object.reach == nil
			}
		}
		if !everywhere {
			terms = append(terms, reach)
		}
	}
	return terms
}

// attach records the compute that a unit got on each of its networks.
func (t *trial) attach(g *group, unit int) {
	for _, i := range g.networksOf(unit) {
		if c := &t.choices[i]; !slices.Contains(c.attached, t.choices[unit].slot) {
			c.attached = append(c.attached, t.choices[unit].slot)
		}
	}
}

// networksOf returns the items that choose a unit's networks: itself, if the
// project's constraints give it one.
func (g *group) networksOf(unit int) []int {
	if g.items[unit].needsNetwork {
		return []int{unit}
	}
	var networks []int
	for _, at := range g.items[unit].networks {
		i, _ := slices.BinarySearchFunc(g.items, at, func(it item, at int) int { return it.first - at })
		networks = append(networks, i)
	}
	return networks
}
