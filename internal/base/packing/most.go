package packing

import "slices"

// leftOut is the owner and the dimension of the resource that counts the
// variables which go without an option.
const leftOut = -1

// SolveMost gives options to as many variables as it can, and None to the rest.
// The outcome is Solved if no more can have one, and otherwise OutOfSteps. The
// problem must have no links.
func (p *Problem) SolveMost(budget *Budget) (chosen []int, outcome Outcome) {
	budget.Lend(budget.Steps/2, func(b *Budget) {
		chosen, outcome = p.solve(nones(len(p.variables)), nones(len(p.variables)), b)
	})
	if outcome == Solved {
		return chosen, Solved
	}
	// So many are known to go without, at the least.
	least := 0
	if outcome == Infeasible {
		least = 1
	}
	relaxed := p.withWayOut()
	spare := &relaxed.resources[len(p.resources)].capacity
	chosen = nones(len(p.variables))
	// Most of the gap closes quickly, so it is halved for as long as that is so.
	for missing, stride := p.fillIn(chosen), len(chosen); missing > least; {
		stride = max(min(stride, (missing-least)/2), 1)
		*spare = int64(missing - stride)
		steps := budget.Steps
		if stride > 1 {
			steps /= 32
		}
		var better []int
		budget.Lend(steps, func(b *Budget) { better, outcome = relaxed.solve(nones(len(chosen)), chosen, b) })
		switch {
		case outcome == Solved:
			for v, option := range better {
				if chosen[v] = option; option == len(p.options(Variable(v))) {
					chosen[v] = None
				}
			}
			missing = p.fillIn(chosen)
		case outcome == Infeasible:
			least = missing - stride + 1
		case stride == 1:
			return chosen, OutOfSteps
		default:
			stride /= 2
		}
	}
	return chosen, Solved
}

// withWayOut returns p with one more option in each domain, which takes 1 of one more resource.
func (p *Problem) withWayOut() *Problem {
	relaxed := &Problem{resources: slices.Clone(p.resources), variables: p.variables}
	without := []Use{{relaxed.AddResource(leftOut, leftOut, 0), 1}}
	for _, options := range p.domains {
		relaxed.domains = append(relaxed.domains, append(slices.Clip(options), without))
	}
	return relaxed
}

// fillIn gives each variable that has no option the first that fits, and returns
// how many still have none.
func (p *Problem) fillIn(chosen []int) (missing int) {
	free := p.room()
	for v, option := range chosen {
		if option != None {
			free.take(p.options(Variable(v))[option], 1)
		}
	}
	for v := range chosen {
		if chosen[v] != None {
			continue
		}
		options := p.options(Variable(v))
		if chosen[v] = slices.IndexFunc(options, free.fits); chosen[v] == None {
			missing++
		} else {
			free.take(options[chosen[v]], 1)
		}
	}
	return missing
}
