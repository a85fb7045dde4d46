package packing

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// priceSearch looks for a proof that there is no solution: a reward for each
// class, and a toll on each shared resource, such that the bins, each filled as
// profitably as it can be, earn less than a solution would. Such prices exist
// exactly when even mixtures of whole bins' fillings cannot hold the variables,
// which is nearly always so when there is no solution.
//
// They are the duals of a linear program, which leaves as few variables unplaced
// as it can, and gains a column whenever the prices make a new filling worth it.
// If it places them all, its fillings are a good start for the local search.
type priceSearch struct {
	core    *core
	program *simplex
	columns []*column
	// The rows are the classes, then the shared resources that have one, then the blocks.
	rowOf    []int // by resource
	blocks   []block
	knapsack knapsack
	// done is set once no prices can prove anything.
	done bool
	sums []float64 // by row
}

// block is some bins that share a row. Each list has bins that are just alike.
type block struct {
	row   int
	alike [][]int
}

// filling is what each of some like bins holds.
type filling struct {
	bins  []int
	picks []pick // the options of the first of them
}

// With more rows than these, a step of the simplex method costs too much. Bins
// then share rows, which slows it, and resources go without, which weakens it.
const (
	maxRows   = 500
	maxBlocks = 64
)

func newPriceSearch(c *core) *priceSearch {
	s := &priceSearch{core: c, rowOf: nones(len(c.capacity)), knapsack: newKnapsack(c)}
	if s.done = len(c.classes)+maxBlocks > maxRows; s.done {
		return s
	}
	var bounds, costs []float64
	for i := range c.classes {
		bounds = append(bounds, float64(c.classes[i].count))
		costs = append(costs, 1)
	}
	for r, capacity := range c.capacity {
		if c.bin[r] == shared && len(bounds)+maxBlocks < maxRows {
			s.rowOf[r] = len(bounds)
			bounds = append(bounds, s.scaled(Use{Resource(r), capacity}))
		}
	}
	for i, alike := range c.likeBins() {
		if i < maxBlocks {
			s.blocks = append(s.blocks, block{row: len(bounds)})
			bounds = append(bounds, 1)
		}
		s.blocks[i%maxBlocks].alike = append(s.blocks[i%maxBlocks].alike, alike)
	}
	c.budget.Spend(setupSteps + len(bounds)*len(bounds)/16)
	s.program, s.columns = newSimplex(bounds, append(costs, make([]float64, len(bounds)-len(costs))...))
	for i := range c.classes {
		s.columns = append(s.columns, &column{entries: []entry{{i, -1}}}) // to place more than there are
	}
	s.sums = make([]float64, len(bounds))
	return s
}

// likeBins lists the bins by their makes and capacities.
func (c *core) likeBins() (lists [][]int) {
	known := map[string]int{}
	var key []byte
	for i := range c.layout {
		if len(c.layout[i].options) == 0 {
			continue
		}
		key = binary.AppendUvarint(key[:0], uint64(c.layout[i].make))
		for _, r := range c.layout[i].own {
			key = binary.AppendVarint(key, c.capacity[r])
		}
		at, ok := known[string(key)]
		if !ok {
			at = len(lists)
			known[string(key)] = at
			lists = append(lists, nil)
		}
		lists[at] = append(lists[at], i)
	}
	return lists
}

func (s *priceSearch) scaled(use Use) float64 {
	return float64(use.Amount) / s.core.scale[s.core.dimension[use.Resource]]
}

func (s *priceSearch) reward(class int) float64 { return max(s.program.duals[class], 0) }

func (s *priceSearch) toll(use Use) float64 {
	if row := s.rowOf[use.Resource]; row != None {
		return float64(max(-s.program.duals[row], 0) * s.scaled(use))
	}
	return 0
}

func (s *priceSearch) profit(o *option) float64 {
	profit := s.reward(int(o.class))
	for _, use := range o.uses {
		profit -= s.toll(use)
	}
	return profit
}

// due is the least that a solution would earn, less a margin for rounding.
func (s *priceSearch) due() (due float64) {
	const margin = 1e-9
	for i := range s.core.classes {
		due += float64(s.reward(i) * float64(s.core.classes[i].count) * (1 - margin))
	}
	for r, capacity := range s.core.capacity {
		due -= float64(s.toll(Use{Resource(r), capacity}) * (1 + margin))
	}
	return due - margin
}

func (s *priceSearch) run(budget *Budget) Outcome {
	for !s.done && budget.Steps > 0 {
		budget.Spend(len(s.columns))
		var best *column
		most := epsilon
		for _, c := range s.columns {
			if gain := s.program.gain(c); gain > most {
				best = c
				most = gain
			}
		}
		if best != nil {
			s.done = !s.program.enter(best, budget)
			continue
		}
		if s.done = s.program.cost() < 1e-4; s.done {
			s.core.local.restartFrom(s.rounded())
			break
		}
		before := len(s.columns)
		if s.addColumns(budget) < s.due() {
			return Infeasible
		}
		s.done = len(s.columns) == before
	}
	return OutOfSteps
}

// addColumns adds each block's best fillings if they gain, and returns the most that all bins can earn.
func (s *priceSearch) addColumns(budget *Budget) (earned float64) {
	c := s.core
	for _, b := range s.blocks {
		next := &column{}
		for _, bins := range b.alike {
			earned += float64(s.knapsack.fill(&c.layout[bins[0]], s.profit, budget) * float64(len(bins)))
			next.fillings = append(next.fillings, filling{bins, slices.Clone(s.knapsack.best)})
			for _, p := range s.knapsack.best {
				o := &c.options[p.option]
				times := float64(p.times) * float64(len(bins))
				s.sums[o.class] += times
				for _, use := range o.uses {
					if row := s.rowOf[use.Resource]; row != None {
						s.sums[row] += float64(times * s.scaled(use))
					}
				}
			}
		}
		s.sums[b.row] = 1
		budget.Spend(16 + len(s.sums)/8)
		for row, sum := range s.sums {
			if sum != 0 {
				next.entries = append(next.entries, entry{row, sum})
			}
		}
		if clear(s.sums); s.program.gain(next) > epsilon {
			s.columns = append(s.columns, next)
		}
	}
	return earned
}

// rounded returns the options of whole fillings, those that the program takes most
// of first. It skips one that needs more variables, or more room, than is left.
func (s *priceSearch) rounded() (options []int) {
	type share struct {
		filling
		bins float64
	}
	var shares []share
	for row, column := range s.program.basis {
		for _, f := range column.fillings {
			shares = append(shares, share{f, s.program.value[row] * float64(len(f.bins))})
		}
	}
	slices.SortStableFunc(shares, func(a, b share) int { return cmp.Compare(b.bins, a.bins) })
	c := s.core
	left := slices.Clone(s.knapsack.left)
	filled := make([]bool, len(c.layout))
	for _, share := range shares {
		for _, b := range share.filling.bins {
			if filled[b] || share.bins <= epsilon || slices.ContainsFunc(share.picks, func(p pick) bool { return left[c.options[p.option].class] < p.times }) {
				continue
			}
			filled[b] = true
			share.bins--
			for _, p := range share.picks {
				options = append(options, slices.Repeat([]int{c.layout[b].options[c.position[p.option]]}, int(p.times))...)
				left[c.options[p.option].class] -= p.times
			}
		}
	}
	return options
}
