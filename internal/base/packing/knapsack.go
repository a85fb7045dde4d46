package packing

import (
	"cmp"
	"slices"
)

// knapsack finds the most profitable filling of one bin, by branch and bound.
type knapsack struct {
	core *core
	free room
	left []int64 // by class
	// best is the best filling found.
	best   []pick
	profit float64

	stack []candidate // the candidates of each level
	path  []pick
	steps int
}

type candidate struct {
	option int
	profit float64
	// weight is the sum of its shares of the bin's own resources, and yield its profit for each.
	weight, yield float64
	times         int64
}

type pick struct {
	option int
	times  int64
}

// maxKnapsackSteps bounds the work on one bin.
const maxKnapsackSteps = 20_000

func newKnapsack(c *core) knapsack {
	k := knapsack{core: c, free: slices.Clone(c.capacity), left: make([]int64, len(c.classes))}
	for i := range c.classes {
		k.left[i] = c.classes[i].count
	}
	return k
}

// fill returns a profit that no filling of the bin passes. It is that of the
// best one, unless finding that took too long.
func (k *knapsack) fill(b *bin, profit func(*option) float64, budget *Budget) float64 {
	c := k.core
	k.stack = k.stack[:0]
	for _, i := range b.options {
		o := &c.options[i]
		next := candidate{option: i, profit: profit(o)}
		if next.profit <= 0 {
			continue
		}
		for _, use := range o.uses {
			if c.bin[use.Resource] != shared {
				next.weight += float64(use.Amount) / float64(c.capacity[use.Resource])
			}
		}
		next.yield = next.profit / next.weight
		next.times = k.free.times(o.uses, k.left[o.class])
		k.stack = append(k.stack, next)
	}
	slices.SortStableFunc(k.stack, func(a, b candidate) int { return cmp.Compare(b.yield, a.yield) })
	k.profit = 0
	k.steps = 0
	k.best = k.best[:0]
	weight := float64(len(b.own))
	k.search(k.stack, 0, weight)
	budget.Spend(k.steps + 4*len(b.options))
	if k.steps > maxKnapsackSteps {
		return bound(k.stack, weight)
	}
	return k.profit
}

// bound is the profit of the candidates if they could be cut to fit.
func bound(candidates []candidate, weight float64) (profit float64) {
	for _, next := range candidates {
		all := float64(next.weight * float64(next.times))
		if all > 0 && all > weight {
			return profit + float64(max(weight, 0)*next.yield)
		}
		weight -= all
		profit += float64(next.profit * float64(next.times))
	}
	return profit
}

func (k *knapsack) search(candidates []candidate, profit, weight float64) {
	if profit > k.profit {
		k.profit = profit
		k.best = append(k.best[:0], k.path...)
	}
	for i, next := range candidates {
		if k.steps > maxKnapsackSteps || profit+bound(candidates[i:], weight) <= k.profit {
			return
		}
		o := &k.core.options[next.option]
		for times := next.times; times > 0 && k.steps <= maxKnapsackSteps; times-- {
			k.free.take(o.uses, times)
			k.left[o.class] -= times
			k.path = append(k.path, pick{next.option, times})
			level := len(k.stack)
			k.steps += 2 + len(candidates) - i
			for _, later := range candidates[i+1:] {
				other := &k.core.options[later.option]
				if later.times = k.free.times(other.uses, k.left[other.class]); later.times > 0 {
					k.stack = append(k.stack, later)
				}
			}
			k.search(k.stack[level:], profit+float64(next.profit*float64(times)), weight-float64(next.weight*float64(times)))
			k.stack = k.stack[:level]
			k.path = k.path[:len(k.path)-1]
			k.left[o.class] += times
			k.free.take(o.uses, -times)
		}
	}
}
