package packing

import (
	"slices"
	"sort"
)

// A follower with one link is folded into its leader: a machine and its disk
// become one variable, whose options are pairs of a compute and a datastore. The
// bounds then see both at once, and one move of the local search moves both.

// These bound the options that folding makes: of each of a leader's own, and in all.
const (
	maxFanOut = 48
	maxFolded = 2_000_000
)

// shape is the options of a variable together with those folded into it.
type shape struct {
	options []shapeOption // in order of own
	// A shape that was made by folding pairs the options of these two.
	leader, follower *shape
	class            int // its index in a list of classes, while that is made
}

type shapeOption struct {
	uses             []Use
	own              int32 // the option of the variable itself
	leader, follower int32
}

// span returns the range of the options in which the variable itself takes own.
func (s *shape) span(own int) (from, to int) {
	if own == None {
		return 0, 0
	}
	if from = own; own >= len(s.options) || int(s.options[own].own) != own || own > 0 && int(s.options[own-1].own) == own {
		from = sort.Search(len(s.options), func(i int) bool { return int(s.options[i].own) >= own })
	}
	for to = from; to < len(s.options) && int(s.options[to].own) == own; {
		to++
	}
	return from, to
}

// folding says what each variable of a reduction has become.
type folding struct {
	nodes []node
}

type node struct {
	shape  *shape // nil if the variable is fixed
	folded bool
	// last is the latest follower folded into this variable, and previous the one
	// that was folded into its leader before it.
	last, previous Variable
}

func (r *reduction) shapeOf(set *optionSet) *shape {
	if set.shape == nil {
		options := make([]shapeOption, 0, set.members.count())
		for i := range set.members.all() {
			options = append(options, shapeOption{uses: r.problem.domains[set.domain][i], own: int32(i)})
		}
		r.budget.Spend(16 + len(options))
		set.shape = &shape{options: options}
	}
	return set.shape
}

func (r *reduction) unfolded() *folding {
	f := &folding{make([]node, len(r.open))}
	for v, set := range r.open {
		if r.fixed[v] == None {
			f.nodes[v].shape = r.shapeOf(set)
		}
	}
	return f
}

// fold leaves in r.links those that it could not fold.
func (r *reduction) fold() *folding {
	f := r.unfolded()
	if len(r.links) == 0 {
		return f
	}
	r.markScarce(f.classes())
	degree := r.degrees()
	type pair struct {
		leader, follower *shape
		relation         *Relation
	}
	known := map[pair]*shape{}
	allowed := maxFolded
	// A leader takes all of its followers or none: some of them would only make it large.
	fanOut := make([]int, len(r.open))
	for _, l := range r.links {
		if degree[l.follower] == 1 && fanOut[l.leader] <= maxFanOut {
			fanOut[l.leader] = max(fanOut[l.leader], 1) * r.partners(l)
		}
	}
	for before := 0; before != len(r.links); {
		before = len(r.links)
		r.budget.Spend(8 * before)
		r.links = slices.DeleteFunc(r.links, func(l link) bool {
			if degree[l.follower] > 1 || fanOut[l.leader] > maxFanOut {
				return false
			}
			leader := &f.nodes[l.leader]
			follower := &f.nodes[l.follower]
			key := pair{leader.shape, follower.shape, l.relation}
			both, ok := known[key]
			if !ok {
				both = r.pairUp(key.leader, key.follower, l.relation, min(maxFanOut*r.open[l.leader].members.count(), allowed))
				if both != nil {
					allowed -= len(both.options)
				}
				known[key] = both
			}
			if both == nil {
				return false
			}
			follower.folded = true
			follower.previous = leader.last
			leader.last = l.follower
			leader.shape = both
			degree[l.leader]--
			return true
		})
	}
	return f
}

// partners estimates how many of a follower's options are worth pairing with one of its leader's.
func (r *reduction) partners(l link) (count int) {
	for option := range l.relation.row(r.open[l.leader].members.first()).all() {
		if !r.open[l.follower].members.has(option) {
			continue
		}
		if count++; r.harmless(r.problem.options(l.follower)[option]) {
			break
		}
	}
	return count
}

func (r *reduction) degrees() []int {
	degree := make([]int, len(r.open))
	for _, l := range r.links {
		degree[l.leader]++
		degree[l.follower]++
	}
	return degree
}

// pairUp returns nil if there would be more options than limit.
func (r *reduction) pairUp(leader, follower *shape, relation *Relation, limit int) *shape {
	both := &shape{options: make([]shapeOption, 0, min(4*len(leader.options), limit)), leader: leader, follower: follower}
	var leaders, uses []Use
	start := 0 // of the options in which the leader has the same own
	for i, first := range leader.options {
		if i > 0 && leader.options[i-1].own != first.own {
			start = len(both.options)
		}
		leaders = r.appendScarce(leaders[:0], first.uses)
	partners:
		for own := range relation.row(int(first.own)).all() {
			from, to := follower.span(own)
			for j := from; j < to; j++ {
				second := follower.options[j].uses
				uses = r.appendScarce(append(uses[:0], leaders...), second)
				r.budget.Spend(4 + len(both.options) - start)
				if r.free.fits(uses) && !slices.ContainsFunc(both.options[start:], func(o shapeOption) bool { return within(o.uses, uses) }) {
					both.options = append(both.options, shapeOption{append(r.uses.take(len(uses))[:0], uses...), first.own, int32(i), int32(j)})
				}
				if len(both.options) > limit {
					return nil
				}
				if r.harmless(second) {
					break partners
				}
			}
		}
	}
	return both
}

func (r *reduction) appendScarce(list, uses []Use) []Use {
	for _, use := range uses {
		if r.scarce[use.Resource] {
			list = addUse(list, use)
		}
	}
	return list
}

// within reports whether a takes no more of anything than b.
func within(a, b []Use) bool {
	for _, use := range a {
		if !slices.ContainsFunc(b, func(other Use) bool { return other.Resource == use.Resource && other.Amount >= use.Amount }) {
			return false
		}
	}
	return true
}

// classes groups the variables that are neither fixed nor folded.
func (f *folding) classes() []class {
	var classes []class
	var sizes []int
	for _, n := range f.nodes {
		if n.shape == nil || n.folded {
			continue
		}
		if at := n.shape.class; at >= len(classes) || classes[at].shape != n.shape {
			n.shape.class = len(classes)
			classes = append(classes, class{shape: n.shape})
			sizes = append(sizes, 0)
		}
		sizes[n.shape.class]++
	}
	variables := slab[Variable]{unused: make([]Variable, len(f.nodes))}
	for i := range classes {
		classes[i].variables = variables.take(sizes[i])[:0]
	}
	for v, n := range f.nodes {
		if n.shape != nil && !n.folded {
			c := &classes[n.shape.class]
			c.variables = append(c.variables, Variable(v))
		}
	}
	return classes
}

// assign gives v, and all that is folded into it, their parts of an option of its shape.
func (f *folding) assign(v Variable, option int, chosen []int) {
	s := f.nodes[v].shape
	chosen[v] = int(s.options[option].own)
	for follower := f.nodes[v].last; s.leader != nil; follower = f.nodes[follower].previous {
		f.assign(follower, int(s.options[option].follower), chosen)
		option = int(s.options[option].leader)
		s = s.leader
	}
}
