package packing

import "slices"

// encode returns a problem with the same solutions, in which the links that folding
// left have become resources. The local search
// can then break and mend a link like any capacity.
//
// Each option of a hub gets a resource. That option
// takes all of it, and its spokes' options that do not go with it take 1.
func (r *reduction) encode(hubs []hub) *Problem {
	encoded := r.problem.copy()
	unfolded := map[link]bool{}
	for _, l := range r.links {
		unfolded[l] = true
	}
	encoded.links = slices.DeleteFunc(slices.Clone(encoded.links), func(l link) bool { return unfolded[l] })
	owner, dimension := encoded.unusedNumbers()
	chosen := make([]int, len(r.open))
	for _, h := range hubs {
		hub := h.variable
		links := h.links
		whole := int64(len(links))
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

// copy returns a problem that can be added to.
func (p *Problem) copy() *Problem {
	return &Problem{resources: slices.Clone(p.resources), domains: slices.Clone(p.domains), variables: slices.Clone(p.variables), links: p.links}
}

// unusedNumbers returns an owner and a dimension above all that resources have.
func (p *Problem) unusedNumbers() (owner, dimension int) {
	for _, known := range p.resources {
		owner = max(owner, known.owner+1)
		dimension = max(dimension, known.dimension+1)
	}
	return owner, dimension
}

// extend returns a domain whose options are another's, with more uses. If the
// latest that it added is just like that, it returns that one.
func (p *Problem) extend(d Domain, more func(uses []Use, option int) []Use) Domain {
	extended := p.AddDomain()
	var uses []Use
	for option, own := range p.domains[d] {
		uses = more(append(uses[:0], own...), option)
		p.AddOption(extended, uses...)
	}
	if p.extended > 0 && slices.EqualFunc(p.domains[extended], p.domains[p.extended], slices.Equal) {
		p.domains = p.domains[:extended]
		return p.extended
	}
	p.extended = extended
	return extended
}
