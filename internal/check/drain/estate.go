package drain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// estate is an inventory and its use, laid out once for any number of attempts.
type estate struct {
	Options
	// inv has the margins written into it, and given has not.
	inv, given *inventory.Inventory
	computes   []compute
	byName     map[regional]*compute
	members    map[string][]*compute // by zone
	projects   map[string]*inventory.Project
	// reach has the only computes that reach a network, or nil for all.
	reach      map[regional]map[*compute]bool
	datastores map[regional]*datastore
	resources  []resource

	groups   map[apartGroup][]*inventory.Machine
	asked    func() askedTags
	seats    map[regional][]*seat // by region and project
	profiles map[inventory.Region][]*inventory.StorageProfile
	classes  map[string]*class
}

type regional struct {
	region inventory.Region
	name   string
}

// resource is something that runs out: one measure of a compute, room on a
// datastore, or a place under an apart or an anti-affinity rule.
type resource struct {
	owner, dimension int
	free             int64
}

// The dimensions of a resource. The first are the measures of a compute.
const (
	cpu = iota
	memory
	gpu
	machines
	storage
	separation
)

// amounts is an inventory.Use that can be looped over.
type amounts [storage]int64

func amountsOf(u inventory.Use) amounts { return amounts{u.CPU, u.MemoryMB, u.GPU, u.Machines} }

func sizeOf(m *inventory.Machine) amounts { return amountsOf(inventory.Use{Machines: 1, Size: m.Size}) }

func (a amounts) public() inventory.Use {
	return inventory.Use{Machines: a[machines], Size: inventory.Size{CPU: a[cpu], MemoryMB: a[memory], GPU: a[gpu]}}
}

func (a amounts) plus(b amounts, sign int64) amounts {
	for d := range a {
		a[d] = max(a[d]+b[d]*sign, 0)
	}
	return a
}

type compute struct {
	*inventory.Compute
	index   int
	use     amounts
	visible bool
	// machines are those that may be planned for.
	machines []*inventory.Machine
	// A resource pool shares the room, and the loss, of its parent.
	parent *compute
	pools  []*compute
	seats  []*seat
	// Zones may overcommit it differently, so each measure has a resource for each
	// of its limits, ascending and ending before end. A machine counts against its
	// own zone's limit and the greater ones, as if the strictest moved first.
	end [storage]int
}

// seat is a compute in one zone, or in none.
type seat struct {
	compute *compute
	zone    *inventory.Zone
	open    bool
	tags    tag.Set
	limit   amounts
	first   [storage]int // its own limits' resources
}

type datastore struct {
	*inventory.Datastore
	mounts map[*compute]bool // nil for all
	// resource is -1 if room is not enforced.
	resource int
}

func (d *datastore) isMountedBy(c *compute) bool { return d.mounts == nil || d.mounts[c] }

func (c *compute) cluster() *compute {
	for c.parent != nil {
		c = c.parent
	}
	return c
}

func (c *compute) withPools() []*compute {
	all := []*compute{c}
	for _, pool := range c.pools {
		all = append(all, pool.withPools()...)
	}
	return all
}

func (c *compute) limit() inventory.Size {
	var most amounts
	for _, s := range c.seats {
		for d, limit := range s.limit {
			if limit != placement.Unlimited {
				most[d] = max(most[d], limit)
			}
		}
	}
	return most.public().Size
}

func newEstate(usage *placement.Usage, options Options) (*estate, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	given := usage.Index().Inventory()
	e := &estate{
		Options: options, given: given, inv: options.Apply(given), byName: map[regional]*compute{}, members: map[string][]*compute{},
		projects: map[string]*inventory.Project{}, seats: map[regional][]*seat{}, classes: map[string]*class{},
	}
	if e.Machines == nil {
		e.Machines = given.Machines
	}
	for i := range given.Projects {
		e.projects[given.Projects[i].Name] = &given.Projects[i]
	}
	for _, name := range e.Projects {
		if _, err := usage.Index().Project(name); err != nil {
			return nil, err
		}
	}
	e.addComputes(usage.OnComputes())
	e.addSeats()
	e.addStorage(usage)
	e.addMachines()
	return e, nil
}

func (e *estate) addComputes(use []inventory.Use) {
	e.computes = make([]compute, len(use))
	for i := range e.computes {
		c := &e.computes[i]
		*c = compute{Compute: &e.inv.Computes[i], index: i, use: amountsOf(use[i]), visible: e.Projects == nil}
		e.byName[regional{c.Region, c.Name}] = c
	}
	// Imports name a pool after its cluster and the pools above it, as in gold/web.
	for i := range e.computes {
		c := &e.computes[i]
		for path := c.Name; c.Type == inventory.ResourcePool && c.parent == nil && strings.Contains(path, "/"); {
			path = strings.TrimSpace(path[:strings.LastIndexByte(path, '/')])
			if c.parent = e.byName[regional{c.Region, path}]; c.parent != nil {
				c.parent.pools = append(c.parent.pools, c)
			}
		}
	}
	e.reach = map[regional]map[*compute]bool{}
	for i := range e.inv.Networks {
		n := &e.inv.Networks[i]
		e.reach[regional{n.Region, n.Name}] = e.setOf(n.Region, n.Computes)
	}
}

// setOf returns nil for no names, which means all.
func (e *estate) setOf(region inventory.Region, names []string) map[*compute]bool {
	if len(names) == 0 {
		return nil
	}
	set := make(map[*compute]bool, len(names))
	for _, name := range names {
		set[e.byName[regional{region, name}]] = true
	}
	return set
}

func (e *estate) showsZone(name string) bool {
	return e.Projects == nil || slices.ContainsFunc(e.Projects, func(project string) bool { return hasZone(e.projects[project], name) })
}

func hasZone(p *inventory.Project, name string) bool {
	return slices.ContainsFunc(p.Zones, func(z inventory.ProjectZone) bool { return z.Name == name })
}

func (e *estate) addSeats() {
	accounts := map[string]*inventory.Account{}
	for i := range e.inv.Accounts {
		accounts[e.inv.Accounts[i].Name] = &e.inv.Accounts[i]
	}
	seatIn := func(c *compute, zone *inventory.Zone, limits func(*inventory.Compute) inventory.Use) {
		account := accounts[c.Region.Account()]
		s := &seat{compute: c, zone: zone, open: c.IsAvailable() && account.IsAvailable(), limit: amountsOf(limits(c.Compute))}
		var inherited tag.Set
		if zone != nil {
			inherited = zone.AllTags()
			s.open = s.open && zone.IsAvailable()
		}
		s.tags = tag.Union(c.AllTags(), inherited, account.AllTags(), tag.Set{account.Type.Tag()})
		c.seats = append(c.seats, s)
	}
	for z, members := range e.inv.Members() {
		zone := &e.inv.Zones[z]
		limits := placement.ComputeLimits(zone.Overcommit)
		shown := e.showsZone(zone.Name)
		for _, i := range members {
			c := &e.computes[i]
			c.visible = c.visible || shown
			e.members[zone.Name] = append(e.members[zone.Name], c)
			seatIn(c, zone, limits)
		}
	}
	unzoned := placement.ComputeLimits(e.Overcommit(inventory.Overcommit{CPU: new(0.0), MemoryMB: new(0.0)}))
	for i := range e.computes {
		c := &e.computes[i]
		if len(c.seats) == 0 {
			seatIn(c, nil, unzoned)
		}
		e.addLimits(c)
		everyone := regional{region: c.Region}
		e.seats[everyone] = append(e.seats[everyone], c.seats...)
	}
}

func (e *estate) addLimits(c *compute) {
	for d := range c.end {
		var limits []int64
		for _, s := range c.seats {
			if s.limit[d] != placement.Unlimited {
				limits = append(limits, s.limit[d])
			}
		}
		slices.Sort(limits)
		limits = slices.Compact(limits)
		for _, s := range c.seats {
			at, _ := slices.BinarySearch(limits, s.limit[d])
			s.first[d] = len(e.resources) + at
		}
		for _, limit := range limits {
			e.resources = append(e.resources, resource{c.index, d, limit - c.use[d]})
		}
		c.end[d] = len(e.resources)
	}
}

func (e *estate) addStorage(usage *placement.Usage) {
	e.datastores = map[regional]*datastore{}
	for i := range e.inv.Datastores {
		d := &datastore{Datastore: &e.inv.Datastores[i], resource: -1}
		d.mounts = e.setOf(d.Region, d.Computes)
		if d.FreeGB != nil {
			free := *d.FreeGB - usage.OnDatastore(d.Region, d.Name)
			d.resource = len(e.resources)
			e.resources = append(e.resources, resource{len(e.computes) + i, storage, free})
		}
		e.datastores[regional{d.Region, d.Name}] = d
	}
	e.profiles = map[inventory.Region][]*inventory.StorageProfile{}
	for i := range e.inv.StorageProfiles {
		p := &e.inv.StorageProfiles[i]
		e.profiles[p.Region] = append(e.profiles[p.Region], p)
	}
}

func (e *estate) addMachines() {
	e.groups = map[apartGroup][]*inventory.Machine{}
	for i := range e.Machines {
		m := &e.Machines[i]
		c := e.byName[regional{m.Region, m.Compute}]
		if c == nil || e.Projects != nil && !slices.Contains(e.Projects, m.Project) {
			continue
		}
		c.machines = append(c.machines, m)
		c.visible = true
		for _, group := range groupsOf(m, e.claimsOf(m, c)) {
			e.groups[group] = append(e.groups[group], m)
		}
	}
	e.asked = onceAsked(e)
}

func (e *estate) visible() (all []*compute) {
	for i := range e.computes {
		if e.computes[i].visible {
			all = append(all, &e.computes[i])
		}
	}
	return all
}

// find returns the computes that a selection names, in the inventory's order.
func (e *estate) find(selection Selection) ([]*compute, error) {
	var found []*compute
	for _, name := range selection.Zones {
		if e.inv.Zone(name) == nil || !e.showsZone(name) {
			var names []string
			for i := range e.inv.Zones {
				if e.showsZone(e.inv.Zones[i].Name) {
					names = append(names, e.inv.Zones[i].Name)
				}
			}
			return nil, fmt.Errorf("there is no zone %q%s", name, suggest.HintOrList(name, names))
		}
		found = append(found, e.members[name]...)
	}
	named := map[string][]*compute{}
	var names []string
	for _, c := range e.visible() {
		named[c.Name] = append(named[c.Name], c)
		named[c.fullName()] = append(named[c.fullName()], c)
		names = append(names, c.Name)
	}
	for _, name := range selection.Computes {
		switch matches := named[name]; len(matches) {
		case 0:
			return nil, fmt.Errorf("there is no compute %q%s", name, suggest.HintOrList(name, names))
		case 1:
			found = append(found, matches[0])
		default:
			return nil, fmt.Errorf("%d regions have a compute %q; write it with its region, as in %s", len(matches), name, matches[0].fullName())
		}
	}
	slices.SortFunc(found, func(a, b *compute) int { return a.index - b.index })
	return slices.Compact(found), nil
}

func (c *compute) fullName() string { return string(c.Region) + "/" + c.Name }
