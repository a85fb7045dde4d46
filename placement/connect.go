package placement

import "slices"

// connector splits requests into groups, reusing its memory.
type connector struct {
	instances []*Resource
	members   []member // one for each instance
	// zones joins the instances that must share a zone, and profiles the networks
	// that must share a profile.
	zones, profiles disjointSets
	groups          []group
	items           []item
}

type member struct {
	kind       Kind
	startsItem bool
	group      int
	item       int // in its group
	items      int // of its group, if it is the first member
	// networks and links are the instances that it names, and connects to.
	networks, links []int
}

// connect returns the groups of sorted instances, in the order of their first
// members. Instances of one resource stay together unless it is PerInstance, or apart.
func (c *connector) connect(instances []*Resource) []group {
	c.instances = instances
	c.members = resized(c.members, len(instances))
	c.zones = resized(c.zones, len(instances))
	c.profiles = resized(c.profiles, len(instances))
	for i, r := range instances {
		m := &c.members[i]
		*m = member{kind: r.Type.Kind(), networks: m.networks[:0], links: m.links[:0]}
		c.zones[i] = i
		c.profiles[i] = i
		together := continues(instances, i)
		if together {
			c.zones.join(i-1, i)
		}
		m.startsItem = !together || m.kind != Machine && m.kind != ComputeHelper && m.kind != Kubernetes
	}
	c.linkAll()
	c.makeGroups()
	for i, r := range instances {
		m := &c.members[i]
		g := &c.groups[m.group]
		if m.startsItem {
			g.items = g.items[:len(g.items)+1]
			g.items[len(g.items)-1].reset(r, m.kind, i, len(g.items)-1)
		}
		m.item = len(g.items) - 1
		g.items[m.item].count++
	}
	c.wireItems()
	return c.groups
}

func (c *connector) find(id ID) (int, bool) {
	return slices.BinarySearchFunc(c.instances, id, func(r *Resource, id ID) int { return r.ID.Compare(id) })
}

func (c *connector) linkAll() {
	var firstWithID map[string]int
	for i, r := range c.instances {
		m := &c.members[i]
		m.networks = c.link(m.networks, i, r.Networks)
		m.networks = slices.DeleteFunc(m.networks, func(to int) bool { return m.kind != Machine || !c.members[to].kind.isNetwork() })
		m.links = c.link(m.links, i, r.Links)
		c.linkHelpers(i)
		if r.GroupID == "" || !m.kind.IsHelper() {
			continue
		}
		if firstWithID == nil {
			firstWithID = map[string]int{}
		}
		if first, ok := firstWithID[r.GroupID]; ok {
			c.zones.join(first, i)
		} else {
			firstWithID[r.GroupID] = i
		}
	}
}

// link joins an instance to those that it names whose kinds connect, and appends them.
func (c *connector) link(linked []int, from int, ids []ID) []int {
	for _, id := range ids {
		if to, ok := c.find(id); ok && c.members[from].kind.Connects(c.members[to].kind) {
			c.zones.join(from, to)
			linked = append(linked, to)
		}
	}
	return linked
}

// linkHelpers joins the helpers that an instance reads, and it too if it takes a zone.
func (c *connector) linkHelpers(reader int) {
	anchor := reader
	if kind := c.members[reader].kind; kind == Other || kind == Kubernetes {
		anchor = -1
	}
	for _, id := range c.instances[reader].Helpers {
		switch helper, ok := c.find(id); {
		case !ok || !c.members[helper].kind.IsHelper():
		case anchor < 0:
			anchor = helper
		default:
			c.zones.join(anchor, helper)
		}
	}
}

// makeGroups gives each set an empty group with just enough room for its items.
func (c *connector) makeGroups() {
	groups := 0
	items := 0
	for i := range c.members {
		first := &c.members[c.zones.first(i)]
		if first == &c.members[i] {
			first.group = groups
			groups++
		}
		if c.members[i].group = first.group; c.members[i].startsItem {
			first.items++
			items++
		}
	}
	c.groups = resized(c.groups, groups)
	c.items = resized(c.items, items)
	free := c.items
	for i := range c.members {
		if m := &c.members[i]; m.items > 0 {
			c.groups[m.group].items = free[:0:m.items]
			free = free[m.items:]
		}
	}
}

func (c *connector) itemOf(instance int) *item {
	m := &c.members[instance]
	return &c.groups[m.group].items[m.item]
}

// wireItems tells each item of the others that its choice depends on.
func (c *connector) wireItems() {
	wired := false
	for i := range c.members {
		if m := &c.members[i]; m.kind == Machine && len(m.networks)+len(m.links) > 0 {
			c.wireMachine(i)
			wired = true
		}
	}
	if !wired {
		return
	}
	for i := range c.members {
		if !c.members[i].startsItem {
			continue
		}
		it := c.itemOf(i)
		if first := c.profiles.first(i); first != i {
			it.profileSet = it.profileSet[:0]
			c.itemOf(first).profileSet = append(c.itemOf(first).profileSet, c.members[i].item)
		}
		for _, list := range [...]*[]int{&it.networks, &it.volumes, &it.neighbours, &it.secured} {
			if len(*list) > 1 {
				slices.Sort(*list)
				*list = slices.Compact(*list)
			}
		}
	}
}

func (c *connector) wireMachine(instance int) {
	m := &c.members[instance]
	unit := c.itemOf(instance)
	for _, to := range m.networks {
		network := c.itemOf(to)
		network.addresses++
		unit.networks = append(unit.networks, c.members[to].item)
		c.profiles.join(m.networks[0], to)
		for _, other := range m.networks {
			if other < to {
				network.neighbours = append(network.neighbours, c.members[other].item)
			}
		}
	}
	for _, static := range c.instances[instance].Addresses {
		if to, ok := c.find(static.Network); ok && slices.Contains(m.networks, to) {
			c.itemOf(to).static = append(c.itemOf(to).static, static.Addr)
		}
	}
	for _, to := range m.links {
		switch linked := c.itemOf(to); {
		case linked.kind == Volume:
			linked.attached = true
			unit.volumes = append(unit.volumes, c.members[to].item)
		case !linked.findsSecurityGroup():
		case len(m.networks) == 0:
			linked.secured = append(linked.secured, m.item) // the project's constraints may give it a network
		default:
			for _, network := range m.networks {
				linked.secured = append(linked.secured, c.members[network].item)
			}
		}
	}
}

// resized returns a list of n values, which may be left from an earlier use.
func resized[List ~[]T, T any](list List, n int) List { return slices.Grow(list[:0], n)[:n] }

// continues reports whether instance i goes wherever the one before it does.
func continues(instances []*Resource, i int) bool {
	return i > 0 && !instances[i].PerInstance && instances[i-1].ID.Name == instances[i].ID.Name &&
		!instances[i].standsApart() && !instances[i-1].standsApart()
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
	i = s.first(i)
	j = s.first(j)
	s[max(i, j)] = min(i, j)
}
