package packing

import "slices"

// maxEncodedUses bounds what encoding may add to a problem.
const maxEncodedUses = 1_000_000

// encode returns a problem with the same solutions, in which the links that folding
// left have become resources, or nil if that would be too large. The local search
// can then break and mend a link like any capacity.
//
// Each option of a link's hub, the end with fewer, gets a resource. That option
// takes all of it, and the other end's options that do not go with it take 1.
func (r *reduction) encode() *Problem {
	p := r.problem
	encoded := &Problem{resources: slices.Clone(p.resources), domains: slices.Clone(p.domains), variables: slices.Clone(p.variables)}
	unfolded := map[link]bool{}
	spokes := make([][]link, len(p.variables)) // by hub
	size := 0
	for _, l := range r.links {
		unfolded[l] = true
		hub := l.follower
		if r.open[l.leader].members.count() < r.open[hub].members.count() {
			hub = l.leader
		}
		spokes[hub] = append(spokes[hub], l)
		size += r.open[hub].members.count() * len(p.options(l.other(hub)))
	}
	if size > maxEncodedUses {
		return nil
	}
	r.budget.Spend(setupSteps + size)
	encoded.links = slices.DeleteFunc(slices.Clone(p.links), func(l link) bool { return unfolded[l] })
	owner, dimension := 0, 0
	for _, known := range p.resources {
		owner = max(owner, known.owner+1)
		dimension = max(dimension, known.dimension+1)
	}
	chosen := make([]int, len(p.variables))
	for hub, links := range spokes {
		if len(links) == 0 {
			continue
		}
		hub, whole := Variable(hub), int64(len(links))
		first := Resource(len(encoded.resources))
		options := slices.Collect(r.open[hub].members.all())
		for range options {
			encoded.AddResource(owner+int(hub), dimension, whole)
		}
		// Nothing may use the options that were ruled out, as they have no resources.
		closed := encoded.AddResource(owner+int(hub), dimension, 0)
		encoded.variables[hub] = encoded.extend(encoded.variables[hub], func(uses []Use, option int) []Use {
			if i, ok := slices.BinarySearch(options, option); ok {
				return append(uses, Use{first + Resource(i), whole})
			}
			return append(uses, Use{closed, 1})
		})
		type spoke struct {
			domain   Domain
			relation *Relation
			leads    bool
		}
		known := map[spoke]Domain{}
		for _, l := range links {
			v := l.other(hub)
			key := spoke{encoded.variables[v], l.relation, v == l.leader}
			if _, ok := known[key]; !ok {
				known[key] = encoded.extend(key.domain, func(uses []Use, option int) []Use {
					for i, theirs := range options {
						if chosen[hub] = theirs; !l.allows(v, option, chosen) {
							uses = append(uses, Use{first + Resource(i), 1})
						}
					}
					return uses
				})
			}
			encoded.variables[v] = known[key]
		}
	}
	return encoded
}

// extend adds a domain whose options are another's, with more uses.
func (p *Problem) extend(d Domain, more func(uses []Use, option int) []Use) Domain {
	extended := p.AddDomain()
	var uses []Use
	for option, own := range p.domains[d] {
		uses = more(append(uses[:0], own...), option)
		p.AddOption(extended, uses...)
	}
	return extended
}
