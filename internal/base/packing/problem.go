// Package packing decides exactly whether things fit.
//
// A [Problem] has variables, each of which takes one option of its domain.
// Options use resources, which have capacities, and links say which options of
// two variables go together. The package knows nothing of machines or tags.
//
// Solving first shrinks the problem (reduce.go) to independent cores, which have
// no links. Four methods then take turns at each core, with twice the steps in
// each round: local search finds packings, counting and prices prove that there
// is none, and a tree search does either in the end. Links that could not be
// folded away are branched on (branch.go), counted by (regions.go), or made
// resources (encode.go).
//
// Work is counted in steps, and nothing is left to chance, so one problem
// with one budget has one answer.
package packing

import "slices"

// Resource is something of a Problem's that runs out.
type Resource int32

// Domain is one of a Problem's lists of options.
type Domain int32

// Variable is something in a Problem that takes an option.
type Variable int32

// None stands for no option.
const None = -1

// Use is an amount of a resource.
type Use struct {
	Resource Resource
	Amount   int64
}

// Outcome is what a search found out.
type Outcome uint8

// The outcomes. OutOfSteps proves nothing either way.
const (
	OutOfSteps Outcome = iota
	Solved
	Infeasible
)

// Budget is the number of steps left. A step is about as much work as trying one
// option. A search may overdraw it a little.
type Budget struct{ Steps int64 }

// Spend takes some steps, and reports whether there were as many.
func (b *Budget) Spend(steps int) bool {
	b.Steps -= int64(steps)
	return b.Steps >= 0
}

// Lend runs work on a budget of at most so many of b's steps.
func (b *Budget) Lend(steps int64, work func(*Budget)) {
	steps = min(steps, b.Steps)
	loan := Budget{steps}
	work(&loan)
	b.Steps -= steps - loan.Steps
}

// Problem is empty as the zero value. It must not change once it has been solved.
type Problem struct {
	resources []resource
	domains   [][][]Use // the options of each
	variables []Domain
	links     []link
	uses      slab[Use]
	extended  Domain // the latest that extend added
}

type resource struct {
	owner, dimension int
	capacity         int64
}

// AddResource adds something that runs out. Its owner is what holds it, such as
// a compute, and its dimension what it measures, such as memory. Both are any
// numbers from 0 up. They guide the search, and change no outcome.
func (p *Problem) AddResource(owner, dimension int, capacity int64) Resource {
	p.resources = append(p.resources, resource{owner, dimension, max(capacity, 0)})
	return Resource(len(p.resources) - 1)
}

// AddDomain adds an empty list of options. Like variables should share one, so
// that they are tried once.
func (p *Problem) AddDomain() Domain {
	p.domains = append(p.domains, nil)
	return Domain(len(p.domains) - 1)
}

// Grow makes room in a domain for so many more options.
func (p *Problem) Grow(d Domain, options int) { p.domains[d] = slices.Grow(p.domains[d], options) }

// AddOption adds an option to a domain, and returns its index there. The first
// use should be of the owner that the option chiefly fills.
func (p *Problem) AddOption(d Domain, uses ...Use) int {
	merged := p.uses.take(len(uses))[:0]
	for _, use := range uses {
		if use.Amount > 0 {
			merged = addUse(merged, use)
		}
	}
	p.domains[d] = append(p.domains[d], merged)
	return len(p.domains[d]) - 1
}

// AddVariable adds something that must take one of a domain's options.
func (p *Problem) AddVariable(d Domain) Variable {
	p.variables = append(p.variables, d)
	return Variable(len(p.variables) - 1)
}

// Variables returns how many there are.
func (p *Problem) Variables() int { return len(p.variables) }

func (p *Problem) options(v Variable) [][]Use { return p.domains[p.variables[v]] }

// Relation says which options of a leader's domain go with which of a follower's.
type Relation struct {
	words int
	rows  []uint64
}

// NewRelation returns a relation that allows nothing, between two domains that
// have all of their options. Like links should share one.
func (p *Problem) NewRelation(leader, follower Domain) *Relation {
	words := wordsFor(len(p.domains[follower]))
	return &Relation{words, make([]uint64, words*len(p.domains[leader]))}
}

// Allow lets two options go together.
func (r *Relation) Allow(leader, follower int) { r.row(leader).add(follower) }

func (r *Relation) row(leader int) bitset { return r.rows[leader*r.words : (leader+1)*r.words] }

type link struct {
	leader, follower Variable
	relation         *Relation
}

// Link ties two variables together. The follower is the lesser of them, as a
// disk is to its machine.
func (p *Problem) Link(leader, follower Variable, r *Relation) {
	p.links = append(p.links, link{leader, follower, r})
}

func (l link) holds(chosen []int) bool {
	return l.relation.row(chosen[l.leader]).has(chosen[l.follower])
}

// allows reports whether one end may take an option while the other has its own.
func (l link) allows(v Variable, option int, chosen []int) bool {
	if v == l.leader {
		return l.relation.row(option).has(chosen[l.follower])
	}
	return l.relation.row(chosen[l.leader]).has(option)
}

func (l link) other(v Variable) Variable { return l.leader + l.follower - v }

func addUse(uses []Use, use Use) []Use {
	for i := range uses {
		if uses[i].Resource == use.Resource {
			uses[i].Amount += use.Amount
			return uses
		}
	}
	return append(uses, use)
}

// room is what is left of each resource. It is negative where one is overdrawn.
type room []int64

func (p *Problem) room() room {
	free := make(room, len(p.resources))
	for r := range free {
		free[r] = p.resources[r].capacity
	}
	return free
}

func (free room) fits(uses []Use) bool {
	for _, use := range uses {
		if free[use.Resource] < use.Amount {
			return false
		}
	}
	return true
}

// times returns how often uses fit, up to a limit.
func (free room) times(uses []Use, limit int64) int64 {
	for _, use := range uses {
		if left := free[use.Resource]; left < use.Amount {
			return 0
		} else if left < use.Amount*limit {
			limit = left / use.Amount
		}
	}
	return limit
}

// take gives back if times is negative.
func (free room) take(uses []Use, times int64) {
	for _, use := range uses {
		free[use.Resource] -= use.Amount * times
	}
}
