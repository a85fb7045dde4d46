package packing

import (
	"cmp"
	"slices"
)

// core is a problem without links, in which every option takes something scarce.
// Its resources and options have numbers of their own.
type core struct {
	budget   *Budget
	capacity room
	// dimension and bin are by resource. A bin is an owner, which its options chiefly fill.
	dimension, bin []int
	dimensions     int
	bins           int
	// scale is the mean amount that options take in each dimension.
	scale []float64
	// split marks the dimensions in which an option takes two resources, as two
	// disks may. Each part could fill a remainder, so larger units prove nothing.
	split   []bool
	classes []coreClass // the hardest to place first
	options []option    // those of a class together, by bin
	// leftOut counts the variables that may go without, if it is not None; see SolveMost.
	leftOut Resource

	local    *localSearch
	prices   *priceSearch
	tree     *treeSearch
	layout   []bin
	position []int // of each option in its bin
	solution []int // an option for each variable, by class
}

type coreClass struct {
	class
	count    int64
	from, to int // in core.options
	// least is what one variable takes in each dimension, whatever its option.
	least []int64
	size  float64
}

type option struct {
	uses       []Use
	class, bin int32
	source     int32 // its index in the class's shape
}

// newCore records in numbers what it calls each of the problem's resources.
func (r *reduction) newCore(classes []class, numbers []int) *core {
	c := &core{budget: r.budget, classes: make([]coreClass, len(classes)), leftOut: None}
	total := 0
	for _, source := range classes {
		total += len(source.shape.options)
	}
	r.budget.Spend(setupSteps + 4*total)
	c.options = make([]option, 0, total)
	// alone is the latest option that takes only that resource.
	var alone []int
	var uses []Use
	for i, source := range classes {
		from := len(c.options)
		for j, o := range source.shape.options {
			uses = uses[:0]
			for _, use := range o.uses {
				if !r.scarce[use.Resource] {
					continue
				}
				if numbers[use.Resource] == None {
					numbers[use.Resource] = len(c.capacity)
					c.addResource(r.problem.resources[use.Resource], r.free[use.Resource])
					alone = append(alone, None)
				}
				uses = append(uses, Use{Resource(numbers[use.Resource]), use.Amount})
			}
			// Where only racks are scarce, the computes of one rack are one option.
			first := uses[0].Resource
			if alone[first] >= from && within(c.options[alone[first]].uses, uses) {
				continue
			}
			if len(uses) == 1 {
				alone[first] = len(c.options)
			}
			c.options = append(c.options, option{uses: append(r.uses.take(len(uses))[:0], uses...), source: int32(j)})
		}
		c.classes[i] = coreClass{class: source, count: int64(len(source.variables)), from: from, to: len(c.options)}
	}
	c.dimensions = renumber(c.dimension)
	c.mergeSmallOwners()
	c.bins = renumber(c.bin)
	c.measure()
	c.sortClasses()
	return c
}

// maxMerged is the most resources that several owners may have, to count as one bin.
const maxMerged = 6

// mergeSmallOwners makes one bin of owners that options tie only to each other, as
// they do a compute and its local datastores. Their resources are then its own.
func (c *core) mergeSmallOwners() {
	owners := renumber(c.bin)
	sets := newDisjointSets(owners)
	for _, o := range c.options {
		for _, use := range o.uses[1:] {
			if a, b := c.bin[o.uses[0].Resource], c.bin[use.Resource]; sets[a] != sets[b] {
				sets.join(a, b)
			}
		}
	}
	sizes := make([]int, owners)
	for _, owner := range c.bin {
		sizes[sets.root(owner)]++
	}
	for r, owner := range c.bin {
		if root := sets.root(owner); sizes[root] <= maxMerged && sizes[root] < len(c.bin) {
			c.bin[r] = root
		}
	}
}

// renumber replaces numbers by their ranks, and returns how many differ.
func renumber(numbers []int) int {
	distinct := slices.Clone(numbers)
	slices.Sort(distinct)
	distinct = slices.Compact(distinct)
	for i, number := range numbers {
		numbers[i], _ = slices.BinarySearch(distinct, number)
	}
	return len(distinct)
}

func (c *core) addResource(source resource, free int64) {
	if source.dimension == leftOut {
		c.leftOut = Resource(len(c.capacity))
	}
	c.capacity = append(c.capacity, free)
	c.dimension = append(c.dimension, source.dimension)
	c.bin = append(c.bin, source.owner)
}

func (c *core) leavesOut(o *option) bool { return o.uses[0].Resource == c.leftOut }

// measure works out the scale of each dimension, and the size of each class.
func (c *core) measure() {
	c.scale = make([]float64, c.dimensions)
	c.split = make([]bool, c.dimensions)
	users := make([]float64, c.dimensions)
	least := make([]int64, c.dimensions*len(c.classes))
	taken := make([]int64, c.dimensions)
	for i := range c.classes {
		k := &c.classes[i]
		k.least = least[i*c.dimensions:][:c.dimensions]
		counted := 0
		for j := k.from; j < k.to; j++ {
			o := &c.options[j]
			share := 0.0
			for _, use := range o.uses {
				d := c.dimension[use.Resource]
				c.split[d] = c.split[d] || taken[d] > 0
				taken[d] += use.Amount
				c.scale[d] += float64(use.Amount)
				users[d]++
				share += float64(use.Amount) / float64(c.capacity[use.Resource])
			}
			if !c.leavesOut(o) {
				k.size += share
				for d, amount := range taken {
					if counted == 0 || amount < k.least[d] {
						k.least[d] = amount
					}
				}
				counted++
			}
			clear(taken)
		}
		// The mean share of a bin, over the number of bins: its share of all that is open to it.
		k.size /= float64(max(counted*counted, 1))
	}
	for d := range c.scale {
		c.scale[d] /= users[d]
	}
}

func (c *core) sortClasses() {
	slices.SortStableFunc(c.classes, func(a, b coreClass) int { return cmp.Compare(b.size, a.size) })
	for i := range c.classes {
		k := &c.classes[i]
		sorted := true
		for j := k.from; j < k.to; j++ {
			o := &c.options[j]
			o.class = int32(i)
			o.bin = int32(c.bin[o.uses[0].Resource])
			sorted = sorted && (j == k.from || c.options[j-1].bin <= o.bin)
		}
		if !sorted {
			slices.SortStableFunc(c.options[k.from:k.to], func(a, b option) int { return int(a.bin - b.bin) })
		}
	}
}

func (c *core) sortByClass(options []int) {
	slices.SortStableFunc(options, func(a, b int) int { return int(c.options[a].class - c.options[b].class) })
}

// run gives each method a turn, twice as long as in the round before.
func (c *core) run(round int, hint []int) (outcome Outcome) {
	steps := int64(1000+16*len(c.options)) << min(round, 30)
	turn := func(steps int64, method func(*Budget) Outcome) {
		if outcome == OutOfSteps && c.budget.Steps > 0 {
			c.budget.Lend(steps, func(b *Budget) { outcome = method(b) })
		}
	}
	if round == 0 {
		c.local = newLocalSearch(c, hint)
		if len(c.local.overdrawn) == 0 {
			return c.local.run(c.budget)
		}
	}
	turn(2*steps, c.local.run)
	if round == 0 && outcome == OutOfSteps {
		if !c.passesMatching() {
			return Infeasible
		}
		c.layOutBins()
		c.tree = newTreeSearch(c)
		c.prices = newPriceSearch(c)
	}
	turn(steps, c.tree.run)
	turn(steps, c.prices.run)
	return outcome
}

func (c *core) assign(f *folding, chosen []int) {
	next := c.solution
	for _, k := range c.classes {
		for i, v := range k.variables {
			f.assign(v, int(c.options[next[i]].source), chosen)
		}
		next = next[len(k.variables):]
	}
}
