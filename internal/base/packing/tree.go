package packing

import "slices"

// treeSearch is the method that always ends in an answer. At each node one more
// variable of a class takes an option or, if that fails, no more of them do. So
// like variables are never tried in another order, and an option that has failed
// is ruled out in every bin that is just like its own.
//
// It fills one bin before it opens the next, so that room which goes to waste
// counts against the rest at once.
type treeSearch struct {
	core *core
	free room
	left []int64 // by class
	// taken is the path to this node. ruledOut lists the options that no more
	// variables can take, in the order that this was proved.
	taken    []step
	ruledOut []int
	isOut    []bool

	// The rest is what looking at one node works out.
	asked, smallest []int64 // by resource
	totals          []dimensionTotal
	states          []binState
}

type step struct {
	option   int
	ruledOut int // how many there were before it
}

type dimensionTotal struct{ amount, variables, largest int64 }

type binState struct {
	open bool // some option in it can be taken
	// passedOver is set if an option that is ruled out fits, in the bin's own resources.
	passedOver bool
}

func newTreeSearch(c *core) *treeSearch {
	s := &treeSearch{
		core: c, free: slices.Clone(c.capacity), left: make([]int64, len(c.classes)), isOut: make([]bool, len(c.options)),
		asked: make([]int64, len(c.capacity)), smallest: make([]int64, len(c.capacity)),
		totals: make([]dimensionTotal, c.dimensions), states: make([]binState, c.bins),
	}
	for i := range c.classes {
		s.left[i] = c.classes[i].count
	}
	return s
}

// run goes on from where it last stopped.
func (s *treeSearch) run(budget *Budget) Outcome {
	for budget.Steps > 0 {
		next, viable := s.look(budget)
		switch {
		case viable && next == None:
			s.finish()
			return Solved
		case viable:
			s.taken = append(s.taken, step{next, len(s.ruledOut)})
			s.take(next, 1)
		case len(s.taken) == 0:
			return Infeasible
		default:
			s.back(budget)
		}
	}
	return OutOfSteps
}

func (s *treeSearch) take(option int, times int64) {
	o := &s.core.options[option]
	s.free.take(o.uses, times)
	s.left[o.class] -= times
}

// back undoes the last step, and rules its option out.
func (s *treeSearch) back(budget *Budget) {
	last := s.taken[len(s.taken)-1]
	s.taken = s.taken[:len(s.taken)-1]
	s.take(last.option, -1)
	for _, option := range s.ruledOut[last.ruledOut:] {
		s.isOut[option] = false
	}
	s.ruledOut = s.ruledOut[:last.ruledOut]

	bins := s.core.layout
	own := &bins[s.core.options[last.option].bin]
	position := s.core.position[last.option]
	for b := own; ; {
		budget.Steps--
		if option := b.options[position]; !s.isOut[option] && b.alike(own, s.free) {
			s.isOut[option] = true
			s.ruledOut = append(s.ruledOut, option)
		}
		if b = &bins[b.next]; b == own {
			return
		}
	}
}

func (s *treeSearch) finish() {
	s.core.solution = make([]int, len(s.taken))
	for i, step := range s.taken {
		s.core.solution[i] = step.option
	}
	s.core.sortByClass(s.core.solution)
}

// look returns the option to try next, or None if every variable has one. It
// reports false if the node can have no solution.
func (s *treeSearch) look(budget *Budget) (next int, viable bool) {
	c := s.core
	budget.Spend(8 + len(c.capacity) + len(c.classes))
	clear(s.asked)
	clear(s.totals)
	clear(s.states)
	filling := int32(None)
	if len(s.taken) > 0 {
		filling = c.options[s.taken[len(s.taken)-1].option].bin
	}
	inBin := None
	tightest := None
	var fewest, fewestLeft int64 // the places and the variables of the tightest class
	for i, left := range s.left {
		if left == 0 {
			continue
		}
		k := &c.classes[i]
		budget.Spend(k.to - k.from)
		first := None
		var places int64
		for j := k.from; j < k.to; j++ {
			times := s.offer(j, left)
			if times == 0 {
				continue
			}
			if places += times; first == None {
				first = j
			}
			if inBin == None && c.options[j].bin == filling {
				inBin = j
			}
		}
		if places < left {
			return None, false
		}
		if tightest == None || places*fewestLeft < fewest*left {
			tightest = first
			fewest = places
			fewestLeft = left
		}
		for d, amount := range k.least {
			if t := &s.totals[d]; amount > 0 {
				t.amount += amount * left
				t.variables += left
				t.largest = max(t.largest, amount)
			}
		}
	}
	// A solution with a full bin would stay one if the variable that was passed
	// over moved there, and that has been ruled out.
	if slices.Contains(s.states, binState{open: false, passedOver: true}) || !s.hasRoom() {
		return None, false
	}
	if inBin == None || fewest == fewestLeft {
		return tightest, true
	}
	return inBin, true
}

// offer returns how many more variables could take an option, and notes what they would ask for.
func (s *treeSearch) offer(option int, left int64) int64 {
	o := &s.core.options[option]
	times := s.free.times(o.uses, left)
	if times == 0 {
		return 0
	}
	if s.isOut[option] {
		if !slices.ContainsFunc(o.uses, func(use Use) bool { return s.core.bin[use.Resource] == shared }) {
			s.states[o.bin].passedOver = true
		}
		return 0
	}
	s.states[o.bin].open = true
	for _, use := range o.uses {
		r := use.Resource
		if s.asked[r] == 0 || use.Amount < s.smallest[r] {
			s.smallest[r] = use.Amount
		}
		s.asked[r] += use.Amount * times
	}
	return times
}

// hasRoom reports whether the room that can still be used is enough, in each
// dimension, for the amount and for the number of the variables that are left.
func (s *treeSearch) hasRoom() bool {
	c := s.core
	if c.leftOut != None {
		for d := range s.totals {
			s.totals[d].amount -= s.free[c.leftOut] * s.totals[d].largest
			s.totals[d].variables -= s.free[c.leftOut]
		}
	}
	for r, asked := range s.asked {
		if usable := min(asked, s.free[r]); usable > 0 {
			t := &s.totals[c.dimension[r]]
			t.amount = max(t.amount-usable, 0)
			t.variables = max(t.variables-usable/s.smallest[r], 0)
		}
	}
	return !slices.ContainsFunc(s.totals, func(t dimensionTotal) bool { return t.amount > 0 || t.variables > 0 })
}
