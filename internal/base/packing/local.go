package packing

import (
	"math"
	"slices"
)

// localSearch gives every variable an option, though that overdraws resources,
// and then moves and swaps variables until none is overdrawn. Where no move
// helps, the resource at fault grows dearer, which opens other moves.
//
// Products are converted before they are added, which keeps a processor from
// fusing the two and so from taking another path than other processors do.
type localSearch struct {
	core  *core
	picks uint64 // the state of pick
	free  room
	// price is the cost of overdrawing each resource by 1.
	price []float64
	// at is the option of each variable, by class, and holders lists those that take each resource.
	at        []int
	holders   [][]int32
	overdrawn []Resource
	stuck     int // how often no move has helped
}

// A move looks at no more than so many options, and so many variables to swap
// with in each, from a random start.
const (
	maxTargets  = 48
	maxPartners = 6
)

func newLocalSearch(c *core, hint []int) *localSearch {
	s := &localSearch{
		core: c, free: slices.Clone(c.capacity),
		price: make([]float64, len(c.capacity)), holders: make([][]int32, len(c.capacity)),
	}
	var lists slab[int32]
	for r := range s.price {
		s.price[r] = 1 / c.scale[c.dimension[r]]
		s.holders[r] = lists.take(8)[:0]
	}
	for i := range c.classes {
		s.follow(&c.classes[i], hint)
	}
	s.complete()
	return s
}

// restartFrom begins again, with variables at some options and the rest where they fit best.
func (s *localSearch) restartFrom(options []int) {
	c := s.core
	for variable := range s.at {
		s.leave(variable)
		s.at[variable] = None
	}
	for r := range s.price {
		s.price[r] = 1 / c.scale[c.dimension[r]]
	}
	c.sortByClass(options)
	first := 0
	for i := range c.classes {
		for n := 0; len(options) > 0 && int(c.options[options[0]].class) == i; n++ {
			if n < int(c.classes[i].count) {
				s.enter(first+n, options[0])
			}
			options = options[1:]
		}
		first += int(c.classes[i].count)
	}
	s.complete()
}

// complete gives an option to each variable that has none.
func (s *localSearch) complete() {
	c := s.core
	variable := 0
	for i := range c.classes {
		k := &c.classes[i]
		for range k.count {
			if s.at[variable] == None {
				s.enter(variable, s.bestFit(k))
			}
			variable++
		}
	}
}

// follow adds a class's variables, each at its hint if that fits.
func (s *localSearch) follow(k *coreClass, hint []int) {
	var bySource []int
	for _, v := range k.variables {
		s.at = append(s.at, None)
		if hint[v] == None {
			continue
		}
		if bySource == nil {
			bySource = nones(len(k.shape.options))
			for i := k.from; i < k.to; i++ {
				bySource[s.core.options[i].source] = i
			}
		}
		from, to := k.shape.span(hint[v])
		for _, i := range bySource[from:to] {
			if i != None && s.free.fits(s.core.options[i].uses) {
				s.enter(len(s.at)-1, i)
				break
			}
		}
	}
}

// bestFit returns an option that fits and leaves its resources the most room or,
// failing that, the one that overdraws least.
func (s *localSearch) bestFit(k *coreClass) (best int) {
	least := math.Inf(1)
	fitting := 0
	count := k.to - k.from
	next := s.start(count, maxTargets)
	for n := 0; n < count && fitting < maxTargets && (n < maxTargets || s.core.budget.Steps > 0); n++ {
		i := k.from + next
		if next++; next == count {
			next = 0
		}
		s.core.budget.Steps--
		uses := s.core.options[i].uses
		cost := s.cost(uses)
		if cost == 0 && !s.core.leavesOut(&s.core.options[i]) {
			fitting++
			cost = math.Inf(-1)
			for _, use := range uses {
				cost = max(cost, -float64(s.free[use.Resource])/float64(use.Amount))
			}
		}
		if cost < least {
			best = i
			least = cost
		}
	}
	return best
}

// pick returns a number below n, from a sequence that looks random and is always the same.
func (s *localSearch) pick(n int) int {
	s.picks = s.picks*6364136223846793005 + 1442695040888963407
	return int(s.picks >> 32 * uint64(n) >> 32)
}

// start returns where to begin in a list of which only some will be looked at.
func (s *localSearch) start(count, some int) int {
	if count <= some {
		return 0
	}
	return s.pick(count)
}

// cost is what taking uses would add to the price of all that is overdrawn.
func (s *localSearch) cost(uses []Use) (cost float64) {
	for _, use := range uses {
		if over := use.Amount - max(s.free[use.Resource], 0); over > 0 {
			cost += float64(s.price[use.Resource] * float64(over))
		}
	}
	return cost
}

func (s *localSearch) enter(variable, option int) {
	s.at[variable] = option
	for _, use := range s.core.options[option].uses {
		r := use.Resource
		if s.free[r] >= 0 && s.free[r] < use.Amount {
			s.overdrawn = append(s.overdrawn, r)
		}
		s.free[r] -= use.Amount
		s.holders[r] = append(s.holders[r], int32(variable))
	}
}

func (s *localSearch) leave(variable int) {
	for _, use := range s.core.options[s.at[variable]].uses {
		r := use.Resource
		if s.free[r] < 0 && s.free[r]+use.Amount >= 0 {
			s.overdrawn = without(s.overdrawn, r)
		}
		s.free[r] += use.Amount
		s.holders[r] = without(s.holders[r], int32(variable))
	}
}

// without takes a member out of a list whose order does not matter.
func without[T comparable](list []T, member T) []T {
	last := len(list) - 1
	list[slices.Index(list, member)] = list[last]
	return list[:last]
}

func (s *localSearch) run(budget *Budget) Outcome {
	for len(s.overdrawn) > 0 {
		if budget.Steps <= 0 {
			return OutOfSteps
		}
		r := s.overdrawn[s.pick(len(s.overdrawn))]
		budget.Spend(16 + len(s.holders[r])/8)
		variable := int(s.holders[r][s.pick(len(s.holders[r]))])
		m := s.bestMove(variable, budget)
		if m.change > -tolerance {
			s.raise(r, budget)
		}
		if m.change > tolerance {
			continue
		}
		s.leave(variable)
		s.enter(variable, m.to)
		if m.partner != None {
			s.leave(m.partner)
			s.enter(m.partner, m.partnerTo)
		}
	}
	s.core.solution = s.at
	return Solved
}

// tolerance is the change of cost that rounding could explain.
const tolerance = 1e-9

// A price rises by a part of its first, and all fall back once each could have risen so often.
const (
	raiseBy    = 0.5
	decayEvery = 4
)

// raise makes a resource dearer. Now and then all prices fall back, or old
// trouble would outweigh new.
func (s *localSearch) raise(r Resource, budget *Budget) {
	c := s.core
	s.price[r] += raiseBy / c.scale[c.dimension[r]]
	if s.stuck++; s.stuck%(decayEvery*len(s.price)) == 0 {
		budget.Spend(len(s.price))
		for r := range s.price {
			s.price[r] = (s.price[r] + 1/c.scale[c.dimension[r]]) / 2
		}
	}
}

// move takes a variable to an option, and perhaps a partner out of its way.
type move struct {
	to                 int
	partner, partnerTo int
	change             float64 // in cost
}

func (s *localSearch) bestMove(variable int, budget *Budget) move {
	c := s.core
	from := &c.options[s.at[variable]]
	k := &c.classes[from.class]
	s.free.take(from.uses, -1)
	defer s.free.take(from.uses, 1)
	saved := s.cost(from.uses)

	best := move{change: math.Inf(1)}
	count := k.to - k.from
	first := s.pick(count)
	targets := min(count, maxTargets)
	budget.Spend(targets)
	for n := range targets {
		to := k.from + wrap(first+n, count)
		if change := s.cost(c.options[to].uses) - saved; to != s.at[variable] && change < best.change {
			best = move{to: to, partner: None, change: change}
		}
	}
	// Nothing beats a move that costs nothing, short of luck.
	for n := 0; n < targets && best.change > tolerance-saved; n++ {
		if to := k.from + wrap(first+n, count); to != s.at[variable] {
			s.trySwaps(variable, to, saved, &best, budget)
		}
	}
	return best
}

func wrap(i, count int) int {
	if i >= count {
		return i - count
	}
	return i
}

// trySwaps looks for a partner to leave the option that a variable, which has
// left its own, would take. The partner goes to the variable's bin or stays in its own.
func (s *localSearch) trySwaps(variable, to int, saved float64, best *move, budget *Budget) {
	c := s.core
	from := &c.options[s.at[variable]]
	target := &c.options[to]
	short := slices.IndexFunc(target.uses, func(use Use) bool { return s.free[use.Resource] < use.Amount })
	if short < 0 {
		return
	}
	blocked := target.uses[short].Resource
	holders := s.holders[blocked]
	change := s.cost(target.uses) - saved
	s.free.take(target.uses, 1)
	first := s.start(len(holders), maxPartners)
	for n := range min(len(holders), maxPartners) {
		partner := int(holders[wrap(first+n, len(holders))])
		held := &c.options[s.at[partner]]
		if held.class == from.class {
			continue
		}
		budget.Steps -= 2
		s.free.take(held.uses, -1)
		if change := change - s.cost(held.uses); change < best.change {
			k := &c.classes[held.class]
			for _, bin := range [...]int32{from.bin, held.bin} {
				for i := c.firstIn(k, bin); i < k.to && c.options[i].bin == bin; i++ {
					budget.Steps--
					if change := change + s.cost(c.options[i].uses); change < best.change && i != s.at[partner] {
						*best = move{to, partner, i, change}
					}
				}
				if short == 0 {
					break // its own bin is what is full
				}
			}
		}
		s.free.take(held.uses, 1)
	}
	s.free.take(target.uses, -1)
}

// firstIn returns a class's first option in a bin or after it.
func (c *core) firstIn(k *coreClass, bin int32) int {
	// A class often has one option in every bin.
	if i := k.from + int(bin); i < k.to && c.options[i].bin == bin && (bin == 0 || c.options[i-1].bin < bin) {
		return i
	}
	low := k.from
	high := k.to
	for low < high {
		if middle := (low + high) / 2; c.options[middle].bin < bin {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}
