package placement

import "slices"

// A network that lists its computes ties two choices together: a machine must
// run on a compute that its networks reach. The profile is chosen as always.
// Then each unit may take any compute that some network still open to it
// reaches, which closes the networks that do not, and the networks are chosen
// last from those that are left.

// reachesZone reports whether a compute of the pool is on the network.
func (n *network) reachesZone(p *pool) bool { return n.reach == nil || len(n.reach.within(p)) > 0 }

func (n *network) reaches(slot int) bool {
	if n.reach == nil {
		return true
	}
	_, found := slices.BinarySearch(n.reach.sparse, int32(slot))
	return found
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

// withinReach returns a unit's terms, and one more for each of its networks.
func (p *placer) withinReach(g *group, unit int, t *trial) []term {
	terms := slices.Clone(g.items[unit].terms)
	for _, i := range g.networksOf(unit) {
		it := &g.items[i]
		c := &t.choices[i]
		var reach term
		everywhere := it.isCreatedIn(c.profile)
		for _, o := range c.profile.networks {
			if _, open := p.admits(it, o, t.projectZone.zone, it.addresses, c.joined); open {
				reach.postings = append(reach.postings, o.object.reach)
				everywhere = everywhere || o.object.reach == nil
			}
		}
		if !everywhere {
			terms = append(terms, reach)
		}
	}
	return terms
}

// finishNetworks chooses again, now that it is known which computes must be reached.
func (p *placer) finishNetworks(g *group, t *trial) bool {
	for i := 0; i < len(g.items) && t.limitedReach; i++ {
		if it := &g.items[i]; it.leadsProfileSet() {
			if _, ok := p.serve(g, it.profileSet, t.choices[i].profile, t); !ok {
				return t.failAfter(true, OutOfReach, i)
			}
		}
	}
	return true
}

// attach records the compute that a unit got on each of its networks.
func (t *trial) attach(g *group, unit int) {
	for _, i := range g.networksOf(unit) {
		if with := &t.choices[i].joined; !slices.Contains(with.slots, t.choices[unit].slot) {
			with.slots = append(with.slots, t.choices[unit].slot)
		}
	}
}

// networksOf returns the items that choose a unit's networks: itself, if the
// project's constraints give it one.
func (g *group) networksOf(unit int) []int {
	if g.items[unit].needsNetwork {
		return []int{unit}
	}
	return g.items[unit].networks
}
