package packing

import (
	"maps"
	"slices"
)

// The option of a hub, such as the subnet that some machines share, keeps its
// spokes to a region: some of the resources of a dimension. All that hubs send to
// a region must fit in it. That follows from the rest, but saying it lets counting
// see that 21 pairs do not go into ten subnets with room for five machines each.

// maxRegions bounds those of one problem.
const maxRegions = 256

// hub is a variable with links that folding left, of which it is the end with fewer options.
type hub struct {
	variable Variable
	links    []link
}

// hubs also returns the work of looking at every pair of options on their links.
func (r *reduction) hubs() (hubs []hub, pairs int) {
	at := nones(len(r.open))
	for _, l := range r.links {
		v := l.follower
		if r.open[l.leader].members.count() < r.open[v].members.count() {
			v = l.leader
		}
		if at[v] == None {
			at[v] = len(hubs)
			hubs = append(hubs, hub{variable: v})
		}
		hubs[at[v]].links = append(hubs[at[v]].links, l)
		pairs += r.open[v].members.count() * len(r.problem.options(l.other(v)))
	}
	return hubs, pairs
}

// reach is what some variables must take of one dimension, and where.
type reach struct {
	dimension int
	resources bitset
	amounts   []int64 // the least of each variable
}

// region is counted twice: in whole units of the least that is sent there, and in volume.
type region struct {
	layer, dimension int
	resources        bitset
	units            [2]int64
	counted          [2]Resource
}

func (g *region) holds(layer int, sent *reach) bool {
	if g.layer != layer || g.dimension != sent.dimension {
		return false
	}
	for w, word := range sent.resources {
		if word&^g.resources[w] != 0 {
			return false
		}
	}
	return true
}

// withRegions returns a problem with the same solutions, in which each hub's option
// takes from the regions that it sends its spokes to.
func (r *reduction) withRegions(hubs []hub) *Problem {
	layers := r.layers(hubs)
	sent := make([][][]reach, len(hubs)) // by hub and option
	var regions []*region
	for i, h := range hubs {
		sent[i] = make([][]reach, len(r.problem.options(h.variable)))
		for option := range r.open[h.variable].members.all() {
			sent[i][option] = r.sentBy(h, option)
			for _, s := range sent[i][option] {
				known := slices.ContainsFunc(regions, func(g *region) bool { return g.holds(layers[i], &s) && slices.Equal(g.resources, s.resources) })
				if r.budget.Spend(len(regions) / 4); !known && len(regions) < maxRegions {
					regions = append(regions, &region{layer: layers[i], dimension: s.dimension, resources: s.resources, units: [2]int64{1, slices.Min(s.amounts)}})
				}
			}
		}
	}
	each := func(hub, option int, visit func(*region, *reach)) {
		for j := range sent[hub][option] {
			r.budget.Spend(len(regions) / 4)
			for _, g := range regions {
				if s := &sent[hub][option][j]; g.holds(layers[hub], s) {
					visit(g, s)
				}
			}
		}
	}
	for i := range hubs {
		for option := range sent[i] {
			each(i, option, func(g *region, s *reach) { g.units[1] = min(g.units[1], slices.Min(s.amounts)) })
		}
	}
	p := r.problem.copy()
	r.addRegions(p, regions)
	for i, h := range hubs {
		p.variables[h.variable] = p.extend(p.variables[h.variable], func(uses []Use, option int) []Use {
			each(i, option, func(g *region, s *reach) {
				for _, amount := range s.amounts {
					uses = append(uses, Use{g.counted[0], amount}, Use{g.counted[1], amount / g.units[1]})
				}
			})
			return uses
		})
	}
	return p
}

// addRegions gives regions that share no resource dimensions in common, so that counting can add them up.
func (r *reduction) addRegions(p *Problem, regions []*region) {
	owner, dimension := p.unusedNumbers()
	type kind struct{ layer, dimension, overlaps int }
	kinds := map[kind]int{}
	for i, g := range regions {
		key := kind{layer: g.layer, dimension: g.dimension}
		for _, earlier := range regions[:i] {
			if earlier.layer == g.layer && earlier.resources.meets(g.resources) {
				key.overlaps++
			}
		}
		if _, known := kinds[key]; !known {
			kinds[key] = dimension + 2*len(kinds)
		}
		for n, unit := range g.units {
			var capacity int64
			for resource := range g.resources.all() {
				capacity = min(capacity+r.problem.resources[resource].capacity/unit, 1<<62)
			}
			g.counted[n] = p.AddResource(owner+i, kinds[key]+n, capacity)
		}
	}
}

// layers numbers hubs so that two with a spoke in common differ, or it would be counted twice.
func (r *reduction) layers(hubs []hub) []int {
	layers := make([]int, len(hubs))
	next := make([]int, len(r.open))
	for i, h := range hubs {
		for _, l := range h.links {
			layers[i] = max(layers[i], next[l.other(h.variable)])
		}
		for _, l := range h.links {
			next[l.other(h.variable)] = layers[i] + 1
		}
	}
	return layers
}

// sentBy returns what a hub's spokes must take if it has an option.
func (r *reduction) sentBy(h hub, option int) (sent []reach) {
	p := r.problem
	chosen := make([]int, h.variable+1)
	chosen[h.variable] = option
	seen := map[Variable]bool{}
	for _, l := range h.links {
		v := l.other(h.variable)
		if seen[v] {
			continue
		}
		seen[v] = true
		var options [][]Use
		for own := range r.open[v].members.all() {
			if l.allows(v, own, chosen) {
				options = append(options, p.options(v)[own])
			}
		}
		r.budget.Spend(16 + len(p.options(v)) + 4*len(options))
		least := p.leastOf(options)
		for _, d := range slices.Sorted(maps.Keys(least)) {
			at := slices.IndexFunc(sent, func(s reach) bool { return s.dimension == d })
			if at < 0 {
				at = len(sent)
				sent = append(sent, reach{dimension: d, resources: make(bitset, wordsFor(len(p.resources)))})
			}
			sent[at].amounts = append(sent[at].amounts, least[d])
			for _, use := range slices.Concat(options...) {
				if p.resources[use.Resource].dimension == d {
					sent[at].resources.add(int(use.Resource))
				}
			}
		}
	}
	return sent
}

// leastOf returns an amount that every option takes of one resource, by dimension.
func (p *Problem) leastOf(options [][]Use) map[int]int64 {
	least := map[int]int64{}
	if len(options) == 0 {
		return least
	}
	for _, use := range options[0] {
		d := p.resources[use.Resource].dimension
		amount := use.Amount
		for _, uses := range options {
			var most int64
			for _, other := range uses {
				if p.resources[other.Resource].dimension == d {
					most = max(most, other.Amount)
				}
			}
			amount = min(amount, most)
		}
		if amount > 0 {
			least[d] = amount
		}
	}
	return least
}
