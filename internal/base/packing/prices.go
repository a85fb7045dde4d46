package packing

import "slices"

// priceSearch looks for a proof that there is no solution: a reward for each
// class, and a toll on each shared resource, such that the bins, each filled as
// profitably as it can be, earn less than a solution would. Such prices exist
// exactly when even mixtures of whole bins' fillings cannot hold the variables,
// which is nearly always so when there is no solution.
//
// It keeps such a mixture, and moves each bin in turn towards its most profitable
// filling (the Frank-Wolfe method). What the mixture leaves unplaced, or
// overdraws, gives the prices.
type priceSearch struct {
	core *core
	// mixture is how many variables take each option. It leaves missing of each
	// class, and takes excess of each shared resource, in units of its scale.
	mixture, missing, excess []float64
	knapsack                 knapsack
	// A pass over the bins either moves them, or holds the prices still to check them.
	checking  bool
	bin       int
	shortfall float64 // so far in this pass, against the mixture's own earnings
	passes    int

	classChange, resourceChange []float64
}

func newPriceSearch(c *core) *priceSearch {
	s := &priceSearch{
		core: c, mixture: make([]float64, len(c.options)), missing: make([]float64, len(c.classes)), excess: make([]float64, len(c.capacity)),
		knapsack: newKnapsack(c), checking: true,
		classChange: make([]float64, len(c.classes)), resourceChange: make([]float64, len(c.capacity)),
	}
	for i := range c.classes {
		s.missing[i] = float64(c.classes[i].count)
	}
	for r, capacity := range c.capacity {
		s.excess[r] = -s.scaled(Use{Resource(r), capacity})
	}
	s.shortfall = s.due()
	return s
}

func (s *priceSearch) scaled(use Use) float64 {
	return float64(use.Amount) / s.core.scale[s.core.dimension[use.Resource]]
}

// due is the least that a solution would earn, less a margin for rounding.
func (s *priceSearch) due() (due float64) {
	const margin = 1e-9
	for i, missing := range s.missing {
		due += float64(max(missing, 0) * float64(s.core.classes[i].count) * (1 - margin))
	}
	for r, excess := range s.excess {
		due -= float64(max(excess, 0) * s.scaled(Use{Resource(r), s.core.capacity[r]}) * (1 + margin))
	}
	return due - margin
}

func (s *priceSearch) profit(o *option) float64 {
	profit := max(s.missing[o.class], 0)
	for _, use := range o.uses {
		if excess := s.excess[use.Resource]; excess > 0 {
			profit -= float64(excess * s.scaled(use))
		}
	}
	return profit
}

func (s *priceSearch) run(budget *Budget) Outcome {
	for budget.Steps > 0 {
		b := &s.core.layout[s.bin]
		most := s.knapsack.fill(b, s.profit, budget)
		if s.checking {
			s.shortfall -= most
		} else {
			s.shift(b, budget)
		}
		if s.bin++; s.bin < len(s.core.layout) && (!s.checking || s.shortfall > 0) {
			continue
		}
		if s.checking && s.shortfall > 0 {
			return Infeasible
		}
		s.bin = 0
		s.passes++
		s.checking = s.passes%checkEvery == 0
		budget.Spend(len(s.missing) + len(s.excess))
		s.shortfall = s.due()
	}
	return OutOfSteps
}

var checkEvery = 4

// shift moves a bin's mixture towards the knapsack's filling, as far as lessens
// the squares of what is missing and of what is in excess.
func (s *priceSearch) shift(b *bin, budget *Budget) {
	c := s.core
	budget.Spend(8 * len(b.options))
	var classes []int32
	var resources []Resource
	for _, i := range b.options {
		change := float64(s.knapsack.best[i]) - s.mixture[i]
		o := &c.options[i]
		if len(classes) == 0 || classes[len(classes)-1] != o.class {
			classes = append(classes, o.class)
		}
		s.classChange[o.class] -= change
		for _, use := range o.uses {
			if c.bin[use.Resource] == shared {
				if !slices.Contains(resources, use.Resource) {
					resources = append(resources, use.Resource)
				}
				s.resourceChange[use.Resource] += float64(change * s.scaled(use))
			}
		}
	}
	// Newton's method, on a function that is quadratic in pieces.
	share := 0.0
	for range 3 {
		var slope, curve float64
		add := func(value, change float64) {
			if value += float64(share * change); value > 0 {
				slope += float64(value * change)
				curve += float64(change * change)
			}
		}
		for _, k := range classes {
			add(s.missing[k], s.classChange[k])
		}
		for _, r := range resources {
			add(s.excess[r], s.resourceChange[r])
		}
		if curve > 0 {
			share = min(max(share-slope/curve, 0), 1)
		}
	}
	for _, i := range b.options {
		s.mixture[i] += float64(share * (float64(s.knapsack.best[i]) - s.mixture[i]))
	}
	for _, k := range classes {
		s.missing[k] += float64(share * s.classChange[k])
		s.classChange[k] = 0
	}
	for _, r := range resources {
		s.excess[r] += float64(share * s.resourceChange[r])
		s.resourceChange[r] = 0
	}
}
