package placement

import (
	"errors"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/tag"
)

// MaxSize is the greatest amount of anything that one instance may ask for.
const MaxSize = 1_000_000_000

// ErrNoProject means that a request's project is missing or unknown.
var ErrNoProject = errors.New("no project")

// sortInstances checks a request, and returns its instances by name and index.
func sortInstances(resources []Resource) ([]*Resource, error) {
	if len(resources) > MaxInstances {
		return nil, diag.Errorf(diag.Pos{}, "the request has %d instances, over the limit of 10,000", len(resources))
	}
	sorted := make([]*Resource, len(resources))
	for i := range resources {
		sorted[i] = &resources[i]
	}
	slices.SortFunc(sorted, func(a, b *Resource) int { return a.ID.Compare(b.ID) })
	var problems diag.List
	for i, r := range sorted {
		r.check(&problems)
		if i > 0 && sorted[i-1].ID.Compare(r.ID) == 0 {
			problems.Errorf(diag.Pos{}, "%s is in the request twice", r.ID)
		}
	}
	return sorted, problems.Err()
}

func (r *Resource) check(problems *diag.List) {
	for _, constraints := range [...]tag.Constraints{r.Constraints, r.BootDisk} {
		for i := range constraints {
			if err := constraints[i].Validate(); err != nil {
				problems.Errorf(constraints[i].Pos, "a constraint of %s: %v", r.ID.Name, err)
			}
		}
	}
	for _, amount := range [...]*int64{r.CPU, r.MemoryMB, r.GPU, &r.StorageGB} {
		if amount != nil && (*amount < 0 || *amount > MaxSize) {
			problems.Errorf(diag.Pos{}, "a size of %s is %d, but must be from 0 to 1,000,000,000", r.ID.Name, *amount)
		}
	}
	if r.Existing && r.Type.Kind() == SecurityGroup && len(r.Constraints) == 0 {
		problems.Errorf(diag.Pos{}, "the existing security group %s needs a constraint to find it by", r.ID.Name)
	}
}

// connect splits sorted instances into groups, in the order of their first
// members. Instances of one resource stay together unless it is PerInstance.
func connect(instances []*Resource) []group {
	sets := newDisjointSets(len(instances))
	kinds := make([]Kind, len(instances))
	for i, r := range instances {
		kinds[i] = r.Type.Kind()
		if continues(instances, i) {
			sets.join(i-1, i)
		}
	}
	addresses, networks := make([]int64, len(instances)), make([][]int, len(instances))
	for i, r := range instances {
		for n, id := range slices.Concat(r.Networks, r.Links) {
			to, found := slices.BinarySearchFunc(instances, id, func(r *Resource, id ID) int { return r.ID.Compare(id) })
			if found && connects(kinds[i], kinds[to]) {
				sets.join(i, to)
				if kinds[i] == Machine && n < len(r.Networks) && (kinds[to] == Network || kinds[to] == NetworkHelper) {
					addresses[to]++
					networks[i] = append(networks[i], to)
				}
			}
		}
	}

	startsItem := func(i int) bool {
		return !continues(instances, i) || kinds[i] != Machine && kinds[i] != ComputeHelper && kinds[i] != Kubernetes
	}
	groups, groupOf := sets.groups(startsItem)
	for i, r := range instances {
		g := &groups[groupOf[i]]
		if startsItem(i) {
			g.items = append(g.items, item{Resource: r, kind: kinds[i], first: i, addresses: addresses[i]})
		}
		it := &g.items[len(g.items)-1]
		it.addInstances(r, 1)
		it.networks = append(it.networks, networks[i]...)
	}
	return groups
}

// groups makes an empty group for each set, with just enough room for its
// items, and says which group each member is in.
func (s disjointSets) groups(startsItem func(int) bool) (groups []group, groupOf []int) {
	var sizes []int
	groupOf, total := make([]int, len(s)), 0
	for i := range s {
		if first := s.first(i); first == i {
			groupOf[i], sizes = len(sizes), append(sizes, 0)
		} else {
			groupOf[i] = groupOf[first]
		}
		if startsItem(i) {
			sizes[groupOf[i]]++
			total++
		}
	}
	groups, items := make([]group, len(sizes)), make([]item, total)
	for g, size := range sizes {
		groups[g].items, items = items[:0:size], items[size:]
	}
	return groups, groupOf
}

func (it *item) addInstances(r *Resource, count int) {
	it.count += count
	if it.kind == Machine || it.kind == Volume {
		it.storageGB += r.StorageGB * int64(count)
	}
	if it.kind == Machine && len(it.Networks) == 0 {
		it.addresses += int64(count) // if the project's constraints give it a network
	}
}

// continues reports whether instance i goes wherever the one before it does.
func continues(instances []*Resource, i int) bool {
	return i > 0 && !instances[i].PerInstance && instances[i-1].ID.Name == instances[i].ID.Name
}

func connects(from, to Kind) bool {
	switch to {
	case Network, NetworkHelper:
		return from == Machine || from == LoadBalancer
	case SecurityGroup, Volume:
		return from == Machine
	case Machine:
		return from == LoadBalancer
	}
	return false
}

// disjointSets is a union-find whose representatives are the least members.
type disjointSets []int

func newDisjointSets(n int) disjointSets {
	sets := make(disjointSets, n)
	for i := range sets {
		sets[i] = i
	}
	return sets
}

func (s disjointSets) first(i int) int {
	for s[i] != i {
		s[i] = s[s[i]]
		i = s[i]
	}
	return i
}

func (s disjointSets) join(i, j int) {
	i, j = s.first(i), s.first(j)
	s[max(i, j)] = min(i, j)
}
