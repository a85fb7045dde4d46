package packing

import "slices"

// reduction is a problem with some variables fixed, and all that follows from
// that without a search.
type reduction struct {
	problem *Problem
	budget  *Budget
	fixed   []int // an option or None, by variable
	free    room  // beside the fixed variables
	// open holds the options that each variable may still take.
	open []*optionSet
	// links are those that can still be broken.
	links []link
	// scarce says which resources could run out.
	scarce []bool

	sets map[Domain][]*optionSet // every distinct one, so that like variables stay alike
	uses slab[Use]
}

// optionSet is some of a domain's options. Equal sets are one object.
type optionSet struct {
	domain  Domain
	members bitset
	shape   *shape
}

// reduce returns nil if it finds that there is no solution.
func (p *Problem) reduce(fixed []int, budget *Budget) *reduction {
	r := &reduction{problem: p, budget: budget, fixed: fixed, free: p.room(), open: make([]*optionSet, len(p.variables))}
	budget.Spend(setupSteps + len(p.resources) + 4*len(p.variables))
	for v, option := range fixed {
		if option == None {
			continue
		}
		uses := p.options(Variable(v))[option]
		if !r.free.fits(uses) {
			return nil
		}
		r.free.take(uses, 1)
	}
	fitting := make([]*optionSet, len(p.domains))
	for v, d := range p.variables {
		if fixed[v] != None {
			continue
		}
		if fitting[d] == nil {
			fitting[d] = r.fitting(d)
		}
		if r.open[v] = fitting[d]; fitting[d].members.empty() {
			return nil
		}
	}
	if len(p.links) > 0 && !r.propagate(fitting) {
		return nil
	}
	return r
}

// setupSteps is the price of the allocations that any pass over a problem makes.
const setupSteps = 200

func (r *reduction) fitting(d Domain) *optionSet {
	options := r.problem.domains[d]
	r.budget.Spend(len(options))
	set := &optionSet{domain: d, members: make(bitset, wordsFor(len(options)))}
	for i, uses := range options {
		if r.free.fits(uses) {
			set.members.add(i)
		}
	}
	return set
}

func (r *reduction) intern(d Domain, members bitset) *optionSet {
	r.budget.Spend(len(r.sets[d]))
	for _, set := range r.sets[d] {
		if slices.Equal(set.members, members) {
			return set
		}
	}
	set := &optionSet{domain: d, members: members}
	r.sets[d] = append(r.sets[d], set)
	return set
}

// linkState is a link with the options that its ends have left.
type linkState struct {
	leader, follower *optionSet
	relation         *Relation
}

type revision struct {
	leader, follower *optionSet
	// settled is set if any two of their options go together.
	settled bool
}

// propagate takes out each option that a link leaves without a partner, until
// there is none. It reports false if a variable loses all.
func (r *reduction) propagate(fitting []*optionSet) bool {
	p := r.problem
	r.sets = make(map[Domain][]*optionSet, len(fitting))
	for _, set := range fitting {
		if set != nil {
			r.sets[set.domain] = []*optionSet{set}
		}
	}
	for _, l := range p.links {
		if r.fixed[l.leader] != None && r.fixed[l.follower] != None {
			if !l.holds(r.fixed) {
				return false
			}
			continue
		}
		r.links = append(r.links, l)
		for _, v := range [...]Variable{l.leader, l.follower} {
			if r.open[v] == nil {
				only := make(bitset, wordsFor(len(p.options(v))))
				only.add(r.fixed[v])
				r.open[v] = r.intern(p.variables[v], only)
			}
		}
	}
	known := map[linkState]revision{}
	for changed := true; changed; {
		changed = false
		r.budget.Spend(8 * len(r.links))
		unsettled := r.links[:0]
		for _, l := range r.links {
			state := linkState{r.open[l.leader], r.open[l.follower], l.relation}
			next, ok := known[state]
			if !ok {
				next = r.revise(state)
				known[state] = next
			}
			if next.leader.members.empty() {
				return false
			}
			changed = changed || next.leader != state.leader || next.follower != state.follower
			r.open[l.leader] = next.leader
			r.open[l.follower] = next.follower
			if !next.settled {
				unsettled = append(unsettled, l)
			}
		}
		r.links = unsettled
	}
	return true
}

func (r *reduction) revise(state linkState) revision {
	r.budget.Spend(32 + state.leader.members.count()*(1+state.relation.words/4))
	leader := make(bitset, len(state.leader.members))
	// Some of the leader's options go with each of "some", and all with each of "every".
	some := make(bitset, len(state.follower.members))
	every := slices.Clone(state.follower.members)
	for i := range state.leader.members.all() {
		row := state.relation.row(i)
		var partners uint64
		for w, word := range state.follower.members {
			some[w] |= row[w] & word
			partners |= row[w] & word
		}
		if partners != 0 {
			leader.add(i)
			for w := range every {
				every[w] &= row[w]
			}
		}
	}
	return revision{r.intern(state.leader.domain, leader), r.intern(state.follower.domain, some), slices.Equal(some, every)}
}

// class is a number of variables that nothing tells apart.
type class struct {
	shape     *shape
	variables []Variable
}

// markScarce finds the resources of which the classes could ask for more than is free.
func (r *reduction) markScarce(classes []class) {
	type tally struct {
		total, most int64 // most is what one variable of the class may ask for
		class       int
	}
	asked := make([]tally, len(r.free))
	for i, c := range classes {
		r.budget.Spend(len(c.shape.options))
		for _, o := range c.shape.options {
			for _, use := range o.uses {
				t := &asked[use.Resource]
				if t.class != i {
					t.class = i
					t.most = 0
				}
				if use.Amount > t.most {
					t.total += (use.Amount - t.most) * int64(len(c.variables))
					t.most = use.Amount
				}
			}
		}
	}
	r.scarce = make([]bool, len(r.free))
	for i := range asked {
		r.scarce[i] = asked[i].total > r.free[i]
	}
}

func (r *reduction) harmless(uses []Use) bool {
	return !slices.ContainsFunc(uses, func(use Use) bool { return r.scarce[use.Resource] })
}

// settleHarmless gives each class that has one an option which takes nothing
// that is scarce, and returns the other classes. With less asked for, more
// resources cease to be scarce.
func (r *reduction) settleHarmless(classes []class, f *folding, hint, chosen []int) []class {
	for before := -1; before != len(classes) && len(classes) > 0; {
		before = len(classes)
		r.markScarce(classes)
		classes = slices.DeleteFunc(classes, func(c class) bool {
			first := slices.IndexFunc(c.shape.options, func(o shapeOption) bool { return r.harmless(o.uses) })
			if first < 0 {
				return false
			}
			for _, v := range c.variables {
				option := first
				from, to := c.shape.span(hint[v])
				for i := from; i < to; i++ {
					if r.harmless(c.shape.options[i].uses) {
						option = i
						break
					}
				}
				f.assign(v, option, chosen)
			}
			return true
		})
	}
	return classes
}

// components splits classes into lists that share no scarce resource.
func (r *reduction) components(classes []class) [][]class {
	sets := newDisjointSets(len(classes))
	user := nones(len(r.free))
	for i, c := range classes {
		for _, o := range c.shape.options {
			for _, use := range o.uses {
				if other := user[use.Resource]; r.scarce[use.Resource] && other != None && sets[other] != i {
					sets.join(i, other)
				}
				user[use.Resource] = i
			}
		}
	}
	var parts [][]class
	part := nones(len(classes))
	for i, c := range classes {
		at := &part[sets.root(i)]
		if *at == None {
			*at = len(parts)
			parts = append(parts, nil)
		}
		parts[*at] = append(parts[*at], c)
	}
	return parts
}
