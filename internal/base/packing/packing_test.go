package packing

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// randomProblem is small and tight, and often has like variables and like bins.
func randomProblem(seed int, linked bool) *Problem {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	p := &Problem{}
	bins, alike := 2+random.IntN(3), random.IntN(2) == 0
	for b := range bins {
		for d := range 2 {
			capacity := int64(7)
			if !alike {
				capacity = 3 + random.Int64N(8)
			}
			p.AddResource(b, d, capacity)
		}
	}
	common := []Resource{p.AddResource(bins, 2, 2+random.Int64N(6)), p.AddResource(bins+1, 2, 2+random.Int64N(6))}
	for range 1 + random.IntN(4) {
		d := p.AddDomain()
		first, second, third := random.Int64N(6), random.Int64N(5), max(random.Int64N(6)-2, 0)
		for b := range bins {
			for range 1 + random.IntN(8)/7 {
				if alike || random.IntN(5) > 0 {
					uses := []Use{{Resource(2 * b), first}, {Resource(2*b + 1), second}, {common[b%2], third}}
					if !alike && random.IntN(4) == 0 {
						uses = append(uses, Use{common[random.IntN(2)], 1})
					}
					p.AddOption(d, uses...)
				}
			}
		}
	}
	for range 3 + random.IntN(5) {
		p.AddVariable(Domain(random.IntN(len(p.domains))))
	}
	for linked && random.IntN(4) > 0 {
		pair := random.Perm(len(p.variables))
		leader, follower := Variable(pair[0]), Variable(pair[1])
		relation := p.NewRelation(p.variables[leader], p.variables[follower])
		for i := range p.options(leader) {
			for j := range p.options(follower) {
				if random.IntN(3) > 0 {
					relation.Allow(i, j)
				}
			}
		}
		p.Link(leader, follower, relation)
	}
	return p
}

func (p *Problem) legal(chosen []int) bool {
	free := p.room()
	for v, option := range chosen {
		if option != None {
			free.take(p.options(Variable(v))[option], 1)
		}
	}
	return slices.Min(free) >= 0 && !slices.ContainsFunc(p.links, func(l link) bool {
		return int(max(l.leader, l.follower)) < len(chosen) && !l.holds(chosen)
	})
}

// each visits every solution, in order. A variable's options start at first.
func (p *Problem) each(chosen []int, first int, visit func([]int)) {
	switch {
	case !p.legal(chosen):
	case len(chosen) == len(p.variables):
		visit(chosen)
	default:
		for option := first; option < len(p.options(Variable(len(chosen)))); option++ {
			p.each(append(chosen, option), first, visit)
		}
	}
}

func plenty() *Budget { return &Budget{1e8} }

func TestAgreesWithBruteForce(t *testing.T) {
	solved := 0
	const problems = 3000
	for seed := range problems {
		p := randomProblem(seed, true)
		var first []int
		taken := map[[2]int]bool{}
		p.each(nil, 0, func(chosen []int) {
			if first == nil {
				first = slices.Clone(chosen)
			}
			for v, option := range chosen {
				taken[[2]int{v, option}] = true
			}
		})
		s, outcome := p.Solve(nil, plenty())
		if outcome == OutOfSteps || (outcome == Solved) != (first != nil) {
			t.Fatalf("seed %d: the outcome is %d, and brute force found %v", seed, outcome, first)
		}
		if outcome != Solved {
			continue
		}
		solved++
		support, _ := p.Support(plenty())
		for v := range Variable(len(first)) {
			for option := range p.options(v) {
				if got := support.options[v].has(option); got != taken[[2]int{int(v), option}] {
					t.Fatalf("seed %d: the support of option %d of variable %d is %v", seed, option, v, got)
				}
			}
			for option := 0; s.Move(v, option, plenty()) != Solved; {
				option++
			}
			if s.Fix(v); !p.legal(s.chosen) || s.Option(v) != first[v] {
				t.Fatalf("seed %d: got %v after variable %d, want %v", seed, s.chosen, v, first)
			}
		}
	}
	if solved < problems/5 || solved > problems*4/5 {
		t.Errorf("%d of %d have a solution, which is not a fair mix", solved, problems)
	}
}

func TestEncodingAndRegionsKeepTheSolutions(t *testing.T) {
	encodings := 0
	for seed := range 1500 {
		p := randomProblem(seed, true)
		r := p.reduce(nones(len(p.variables)), plenty())
		if r == nil {
			continue
		}
		if r.fold(); len(r.links) == 0 {
			continue
		}
		encodings++
		solutions := func(p *Problem) (all [][]int) {
			p.each(nil, 0, func(chosen []int) { all = append(all, slices.Clone(chosen)) })
			return all
		}
		hubs, _ := r.hubs()
		for _, changed := range []*Problem{r.encode(hubs), r.withRegions(hubs)} {
			if got, want := solutions(changed), solutions(p); !slices.EqualFunc(got, want, slices.Equal) {
				t.Fatalf("seed %d: got %d solutions, want %d", seed, len(got), len(want))
			}
		}
	}
	if encodings < 50 {
		t.Errorf("only %d were encoded", encodings)
	}
}

// Whichever method is first hides the others, so each is held to brute force alone.
func TestEachMethodIsSound(t *testing.T) {
	proofs := map[string]int{}
	for seed := range 4000 {
		p := randomProblem(seed, false)
		feasible := false
		p.each(nil, 0, func([]int) { feasible = true })
		r := p.reduce(nones(len(p.variables)), plenty())
		if r == nil {
			continue
		}
		f := r.fold()
		chosen := nones(len(p.variables))
		classes := r.settleHarmless(f.classes(), f, nones(len(chosen)), chosen)
		if len(classes) == 0 {
			continue
		}
		c := r.newCore(classes, nones(len(r.free)))
		c.local = newLocalSearch(c, nones(len(chosen)))
		c.layOutBins()
		tree := newTreeSearch(c).run(plenty())
		if (tree == Solved) != feasible {
			t.Fatalf("seed %d: the tree search's outcome is %d", seed, tree)
		}
		if feasible {
			if c.assign(f, chosen); !p.legal(chosen) {
				t.Fatalf("seed %d: %v is no solution", seed, chosen)
			}
		}
		for name, proved := range map[string]bool{
			"counting": !c.passesCounting(), "matching": !c.passesMatching(), "prices": newPriceSearch(c).run(&Budget{5000}) == Infeasible,
		} {
			if proved && feasible {
				t.Fatalf("seed %d: %s rules out a solution", seed, name)
			} else if proved && (name == "counting" || c.passesCounting()) {
				proofs[name]++
			}
		}
	}
	if proofs["counting"] < 100 || proofs["matching"] < 10 || proofs["prices"] < 10 {
		t.Errorf("the others prove too little that counting does not: %v", proofs)
	}
}

func TestSolveMostLeavesOutTheFewest(t *testing.T) {
	missing := func(chosen []int) int {
		return len(slices.DeleteFunc(slices.Clone(chosen), func(option int) bool { return option != None }))
	}
	for seed := range 500 {
		p := randomProblem(seed, false)
		fewest := len(p.variables)
		p.each(nil, None, func(chosen []int) { fewest = min(fewest, missing(chosen)) })
		if got, outcome := p.SolveMost(plenty()); outcome != Solved || !p.legal(got) || missing(got) != fewest {
			t.Fatalf("seed %d: got %v with the outcome %d, want %d left out", seed, got, outcome, fewest)
		}
	}
}
