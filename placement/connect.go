package placement

import "slices"

// connector splits requests into groups, reusing its memory.
type connector struct {
	sets    disjointSets
	members []member // one for each instance
	groups  []group
	items   []item
}

type member struct {
	kind       Kind
	startsItem bool
	group      int
	items      int   // in its group, if it is the first member
	addresses  int64 // that machines take from it
	networks   []int
}

// connect returns the groups of sorted instances, in the order of their first
// members. Instances of one resource stay together unless it is PerInstance.
func (c *connector) connect(instances []*Resource) []group {
	c.sets, c.members = resized(c.sets, len(instances)), resized(c.members, len(instances))
	for i, r := range instances {
		kind := r.Type.Kind()
		isUnit := kind == Machine || kind == ComputeHelper || kind == Kubernetes
		c.sets[i], c.members[i] = i, member{kind: kind, startsItem: !isUnit || !continues(instances, i), networks: c.members[i].networks[:0]}
		if continues(instances, i) {
			c.sets.join(i-1, i)
		}
	}
	for i, r := range instances {
		for _, id := range r.Networks {
			if to, ok := c.link(instances, i, id); ok && c.members[i].kind == Machine && c.members[to].kind.isNetwork() {
				c.members[to].addresses++
				c.members[i].networks = append(c.members[i].networks, to)
			}
		}
		for _, id := range r.Links {
			c.link(instances, i, id)
		}
	}
	c.makeGroups()
	for i, r := range instances {
		m := &c.members[i]
		g := &c.groups[m.group]
		if m.startsItem {
			g.items = g.items[:len(g.items)+1]
			g.items[len(g.items)-1].reset(r, m.kind, i, m.addresses)
		}
		it := &g.items[len(g.items)-1]
		it.addInstances(r, 1)
		it.networks = append(it.networks, m.networks...)
	}
	return c.groups
}

// link joins an instance to one that it names, if their kinds connect.
func (c *connector) link(instances []*Resource, from int, id ID) (to int, ok bool) {
	to, ok = slices.BinarySearchFunc(instances, id, func(r *Resource, id ID) int { return r.ID.Compare(id) })
	if ok = ok && c.members[from].kind.Connects(c.members[to].kind); ok {
		c.sets.join(from, to)
	}
	return to, ok
}

// makeGroups gives each set an empty group with just enough room for its items.
func (c *connector) makeGroups() {
	groups, items := 0, 0
	for i := range c.members {
		first := &c.members[c.sets.first(i)]
		if first == &c.members[i] {
			first.group = groups
			groups++
		}
		if c.members[i].group = first.group; c.members[i].startsItem {
			first.items++
			items++
		}
	}
	c.groups, c.items = resized(c.groups, groups), resized(c.items, items)
	free := c.items
	for _, m := range c.members {
		if m.items > 0 {
			c.groups[m.group].items, free = free[:0:m.items], free[m.items:]
		}
	}
}

// resized returns a list of n values, which may be left from an earlier use.
func resized[List ~[]T, T any](list List, n int) List { return slices.Grow(list[:0], n)[:n] }

// reset makes it an item of no instances, keeping its memory.
func (it *item) reset(r *Resource, kind Kind, first int, addresses int64) {
	it.Resource, it.kind, it.first, it.addresses = r, kind, first, addresses
	it.count, it.storageGB, it.networks, it.secured = 0, 0, it.networks[:0], it.secured[:0]
}

func (it *item) addInstances(r *Resource, count int) {
	it.count += count
	if it.kind == Machine || it.kind == Volume {
		it.storageGB += r.TotalStorageGB() * int64(count)
	}
}

// continues reports whether instance i goes wherever the one before it does.
func continues(instances []*Resource, i int) bool {
	return i > 0 && !instances[i].PerInstance && instances[i-1].ID.Name == instances[i].ID.Name
}

// disjointSets is a union-find whose representatives are the least members.
type disjointSets []int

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
