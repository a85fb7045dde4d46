package packing

import "slices"

// flow is a network from classes, which have a supply, to resources, which have room.
type flow struct {
	supply, room []int64
	edges        []edge // by class
	first        []int  // each class's first edge
	into         []int  // the latest edge into each resource
	// seen marks the classes, then the resources, that one search has been to.
	seen []bool
}

type edge struct {
	class, resource int
	limit, carried  int64
	earlier         int // the edge before it into the same resource
}

func (f *flow) reset(classes, resources int) {
	if f.supply == nil {
		f.supply = make([]int64, classes)
		f.room = make([]int64, resources)
		f.first = make([]int, classes)
		f.into = make([]int, resources)
		f.seen = make([]bool, classes+resources)
	}
	f.edges = f.edges[:0]
	for r := range f.into {
		f.into[r] = None
	}
}

func (f *flow) addEdge(class, resource int, limit int64) int {
	f.edges = append(f.edges, edge{class: class, resource: resource, limit: limit, earlier: f.into[resource]})
	f.into[resource] = len(f.edges) - 1
	return len(f.edges) - 1
}

// carries reports whether all but some of the supply can reach room. It says
// that it can if the steps run out.
func (f *flow) carries(budget *Budget, spare int64) bool {
	for class := range f.supply {
		for f.supply[class] > 0 {
			if !budget.Spend(1 + len(f.seen)/32) {
				return true
			}
			clear(f.seen)
			pushed := f.push(class, f.supply[class], budget)
			if pushed == 0 {
				break
			}
			f.supply[class] -= pushed
		}
		if spare -= f.supply[class]; spare < 0 {
			return false
		}
	}
	return true
}

// push sends up to amount from a class, into free room if it can, and else by
// sending another class's flow elsewhere.
func (f *flow) push(class int, amount int64, budget *Budget) (pushed int64) {
	f.seen[class] = true
	edges := f.edges[f.first[class]:]
	if end := slices.IndexFunc(edges, func(e edge) bool { return e.class != class }); end >= 0 {
		edges = edges[:end]
	}
	budget.Spend(len(edges))
	for i := 0; i < len(edges) && pushed < amount; i++ {
		e := &edges[i]
		n := min(amount-pushed, e.limit-e.carried, f.room[e.resource])
		e.carried += n
		f.room[e.resource] -= n
		pushed += n
	}
	for i := 0; i < len(edges) && pushed < amount; i++ {
		e := &edges[i]
		seen := &f.seen[len(f.supply)+e.resource]
		if *seen || e.carried == e.limit {
			continue
		}
		*seen = true
		for j := f.into[e.resource]; j != None && pushed < amount && e.carried < e.limit; j = f.edges[j].earlier {
			budget.Steps--
			if other := &f.edges[j]; other.carried > 0 && !f.seen[other.class] {
				n := f.push(other.class, min(amount-pushed, e.limit-e.carried, other.carried), budget)
				other.carried -= n
				e.carried += n
				pushed += n
			}
		}
	}
	return pushed
}
