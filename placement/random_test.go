package placement_test

import (
	"fmt"
	"math/rand/v2"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// dice makes inventories and requests from so few tags and such small
// capacities that ties, near misses and full computes are all common.
type dice struct{ *rand.Rand }

func newDice(seed int) dice { return dice{rand.New(rand.NewPCG(uint64(seed), 0))} }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d dice) maybe(n int, choices ...int64) *int64 {
	if d.oneIn(n) {
		return new(pick(d, choices...))
	}
	return nil
}

func (d dice) tag() tag.Tag {
	if d.oneIn(12) {
		return tag.Tag{Key: "rare", Value: fmt.Sprint(d.IntN(30))}
	}
	return tag.Tag{Key: pick(d, "a", "b", "c"), Value: pick(d, "", "1", "2")}
}

func (d dice) tags(most int) tag.Set {
	var tags []tag.Tag
	for range d.IntN(most + 1) {
		tags = append(tags, d.tag())
	}
	return tag.NewSet(tags...)
}

func (d dice) capabilities(most int) inventory.Capabilities {
	return inventory.Capabilities{Tags: d.tags(most), ExternalTags: d.tags(most / 2)}
}

func (d dice) constraints(most int) (list tag.Constraints) {
	for range d.IntN(most + 1) {
		c := tag.Constraint{Form: pick(d, tag.Exact, tag.Exact, tag.Exact, tag.AnyOf, tag.Exists), Not: d.oneIn(3), Soft: d.oneIn(2)}
		switch c.Form {
		case tag.AnyOf:
			c.Choices = tag.NewSet(d.tag(), d.tag(), d.tag())
		case tag.Exists:
			c.Tag.Key = d.tag().Key
		default:
			c.Tag = d.tag()
		}
		if c.Soft {
			c.Weight = pick(d, 0, 1, 2, 3, 100)
		}
		list = append(list, c)
	}
	return list
}

func (d dice) availability() inventory.Availability {
	return inventory.Availability{Available: new(!d.oneIn(15))}
}

// inventory has numbers of computes on both sides of a word.
func (d dice) inventory() *inventory.Inventory { return d.inventoryOf(1, 3, 6, 64, 65, 200) }

func (d dice) inventoryOf(computes ...int) *inventory.Inventory {
	inv := &inventory.Inventory{}
	project := inventory.Project{Meta: named("p"), Policy: pick(d, "", inventory.PolicySpread, inventory.PolicySpreadMemory)}
	if d.oneIn(2) {
		project.Constraints = inventory.ProjectConstraints{Compute: d.constraints(2), Network: d.constraints(1), Storage: d.constraints(1)}
	}
	for a := range 1 + d.IntN(3) {
		account := inventory.Account{
			Meta: named(fmt.Sprint("cloud", a)), Regions: []string{"r"}, Capabilities: d.capabilities(1), Availability: d.availability(),
			Type: pick(d, inventory.VSphere, inventory.VSphere, inventory.VMC, inventory.AWS, inventory.AWS, inventory.NSX),
		}
		inv.Accounts = append(inv.Accounts, account)
		region := inventory.NewRegion(account.Name, "r")
		d.addComputes(inv, region, pick(d, computes...))
		d.addMappings(inv, region)
		d.addNetworks(inv, region)
		for i := range d.IntN(3) {
			z := inventory.KubernetesZone{Meta: named(fmt.Sprint("k", d.IntN(10), a, i)), Account: pick(d, "", account.Name), Capabilities: d.capabilities(4)}
			inv.KubernetesZones = append(inv.KubernetesZones, z)
			project.KubernetesZones = append(project.KubernetesZones, inventory.ProjectKubernetesZone{Name: z.Name, Priority: pick[int64](d, 0, 0, 1)})
		}
	}
	for _, z := range inv.Zones {
		listed := inventory.ProjectZone{Name: z.Name, Priority: pick[int64](d, 0, 0, 0, 1)}
		if d.oneIn(4) {
			listed.Limits = inventory.Quota{Machines: d.Int64N(12), CPU: d.Int64N(20), MemoryMB: 1000 * d.Int64N(9), StorageGB: 10 * d.Int64N(9)}
			listed.Used = inventory.Quota{Machines: d.Int64N(4), StorageGB: d.Int64N(30)}
		}
		project.Zones = append(project.Zones, listed)
	}
	inv.Projects = []inventory.Project{project}
	return inv
}

// manyZones adds a zone for each compute. Few have tags, which would stand for the computes'.
func (d dice) manyZones() *inventory.Inventory {
	inv := d.inventoryOf(40)
	for i, c := range inv.Computes {
		z := inventory.Zone{Meta: named(fmt.Sprint("y", i)), Region: c.Region, Computes: []string{c.Name}}
		if d.oneIn(40) {
			z.Capabilities = d.capabilities(1)
		}
		inv.Zones = append(inv.Zones, z)
		inv.Projects[0].Zones = append(inv.Projects[0].Zones, inventory.ProjectZone{Name: z.Name, Priority: pick[int64](d, -2, -2, -2, -1)})
	}
	return inv
}

func named(name string) inventory.Meta { return inventory.Meta{Name: name} }

func (d dice) addComputes(inv *inventory.Inventory, region inventory.Region, count int) {
	for _, i := range d.Perm(count) {
		inv.Computes = append(inv.Computes, inventory.Compute{
			Meta: named(fmt.Sprint("c", i)), Region: region, Capabilities: d.capabilities(4), Hosts: d.Int64N(3), Availability: d.availability(),
			Capacity: inventory.Size{CPU: pick[int64](d, 0, 4, 9, 16), MemoryMB: pick[int64](d, 0, 1000, 1000, 3000, 4096), GPU: pick[int64](d, 0, 0, 2)},
			Used:     inventory.Use{Machines: d.Int64N(3), Size: inventory.Size{CPU: d.Int64N(6), MemoryMB: 300 * d.Int64N(5)}},
		})
	}
	for i := range 1 + d.IntN(3) {
		z := inventory.Zone{
			Meta: named(fmt.Sprint("z", d.IntN(10), region.Account(), i)), Region: region, Capabilities: d.capabilities(1), Availability: d.availability(),
			Policy: pick(d, append(inventory.Policy("").Choices(), "")...), ComputeTags: d.tags(1),
			Overcommit: inventory.Overcommit{CPU: pick(d, nil, nil, new(0.0), new(1.5)), MemoryMB: pick(d, nil, nil, new(0.7), new(1.1))},
		}
		if d.oneIn(4) {
			z.Computes = []string{fmt.Sprint("c", d.IntN(count)), fmt.Sprint("c", d.IntN(count))}
		}
		inv.Zones = append(inv.Zones, z)
	}
}

func (d dice) addMappings(inv *inventory.Inventory, region inventory.Region) {
	if !d.oneIn(5) {
		inv.Flavors = append(inv.Flavors, inventory.Flavor{Meta: named("small"), Region: region, Size: inventory.Size{CPU: d.Int64N(3), MemoryMB: 100 * d.Int64N(9)}})
	}
	for _, i := range d.Perm(d.IntN(4)) {
		inv.Images = append(inv.Images, inventory.Image{Meta: named("linux"), Region: region, Image: fmt.Sprint("i", i), Constraints: d.constraints(2)})
	}
	for _, i := range d.Perm(d.IntN(4)) {
		meta := named(fmt.Sprint("s", i))
		inv.StorageProfiles = append(inv.StorageProfiles, inventory.StorageProfile{Meta: meta, Region: region, Capabilities: d.capabilities(4), Default: d.oneIn(2)})
		inv.SecurityGroups = append(inv.SecurityGroups, inventory.SecurityGroup{Meta: meta, Region: region, Capabilities: d.capabilities(5)})
		inv.LoadBalancers = append(inv.LoadBalancers, inventory.LoadBalancer{Meta: meta, Region: region, Capabilities: d.capabilities(5)})
	}
}

func (d dice) addNetworks(inv *inventory.Inventory, region inventory.Region) {
	var names []string
	inZones := d.oneIn(3)
	for _, i := range d.Perm(4) {
		var reaching []string
		for _, c := range inv.Computes {
			if inZones && i > 0 && c.Region == region && d.oneIn(2) {
				reaching = append(reaching, c.Name)
			}
		}
		names = append(names, fmt.Sprint("n", i))
		inv.Networks = append(inv.Networks, inventory.Network{
			Meta: named(names[len(names)-1]), Region: region, Capabilities: d.capabilities(3), Computes: reaching,
			Public: d.oneIn(2), Default: d.oneIn(4), FreeIPs: pick(d, nil, new(d.Int64N(9)), new(d.Int64N(9))),
		})
	}
	for i, g := range inv.SecurityGroups {
		if g.Region == region && !d.oneIn(4) {
			inv.SecurityGroups[i].Networks = []string{pick(d, names...), pick(d, names...)}
		}
	}
	for _, i := range d.Perm(1 + d.IntN(3)) {
		inv.NetworkProfiles = append(inv.NetworkProfiles, inventory.NetworkProfile{
			Meta: named(fmt.Sprint("p", i)), Region: region, Capabilities: d.capabilities(2),
			Networks: names[d.IntN(4):], Isolation: pick(d, inventory.Isolation("").Choices()...),
		})
	}
}

func (d dice) machine() placement.Resource {
	return placement.Resource{
		Type: pick[placement.Type](d, "Cloud.Machine", "Cloud.Machine", "Cloud.Machine", "Cloud.vSphere.Machine"), Constraints: d.constraints(4),
		Flavor: pick(d, "", "small"), Image: pick(d, "", "", "linux"), BootDisk: d.constraints(d.IntN(2)), StorageGB: pick[int64](d, 0, 10),
		CPU: d.maybe(2, 0, 1, 3, 9), MemoryMB: d.maybe(2, 100, 400, 550, 700, 1100, 2900), GPU: d.maybe(8, 1),
	}
}

func (d dice) request() placement.Request {
	req := placement.Request{Project: "p"}
	// add gives a resource a random name and count, and returns its instances.
	add := func(next func() placement.Resource) (ids []placement.ID) {
		name, count, perInstance := fmt.Sprint("r", d.IntN(10), len(req.Resources)), pick(d, 1, 1, 2, 3), d.oneIn(2)
		r := next()
		for i := range count {
			if perInstance {
				r = next()
			}
			r.ID, r.PerInstance = placement.ID{Name: name, Counted: true, Index: i}, perInstance
			req.Resources, ids = append(req.Resources, r), append(ids, r.ID)
		}
		return ids
	}
	var networks, others, machines []placement.ID
	for range d.IntN(3) {
		of := pick[placement.Type](d, "Cloud.Network", "Cloud.Network", "Allocations.Network")
		networks = append(networks, add(func() placement.Resource {
			kind := pick(d, "", placement.NetworkExisting, placement.NetworkExisting, placement.NetworkPublic, placement.NetworkRouted)
			return placement.Resource{Type: of, NetworkType: kind, Constraints: d.constraints(1)}
		})...)
	}
	if d.oneIn(3) {
		others = add(func() placement.Resource {
			return placement.Resource{Type: "Cloud.Volume", StorageGB: 10, Constraints: d.constraints(1)}
		})
	}
	for range pick(d, 0, 0, 1, 2) {
		constraints := d.constraints(1)
		others = append(others, add(func() placement.Resource {
			return placement.Resource{Type: "Cloud.SecurityGroup", Existing: len(constraints) > 0, Constraints: constraints}
		})...)
	}
	some := func(ids []placement.ID) (chosen []placement.ID) {
		for range min(len(ids), d.IntN(3)) {
			chosen = append(chosen, pick(d, ids...))
		}
		return chosen
	}
	for range 1 + d.IntN(3) {
		machines = append(machines, add(func() placement.Resource {
			r := d.machine()
			r.Networks, r.Links = some(networks), some(others)
			return r
		})...)
	}
	if d.oneIn(4) {
		add(func() placement.Resource {
			return placement.Resource{Type: "Cloud.LoadBalancer", Constraints: d.constraints(1), Links: append(some(machines), some(networks)...)}
		})
	}
	if d.oneIn(2) {
		lone := pick(d,
			placement.Resource{Type: "Cloud.K8S.Namespace"}, placement.Resource{Type: "Allocations.Compute", CPU: new(int64(99))},
			placement.Resource{Type: "Allocations.Flavor", Flavor: "small"}, placement.Resource{Type: "Allocations.Image", Image: "linux"},
			placement.Resource{Type: "Custom.User"})
		add(func() placement.Resource {
			lone.Constraints = d.constraints(2)
			return lone
		})
	}
	d.Shuffle(len(req.Resources), func(i, j int) { req.Resources[i], req.Resources[j] = req.Resources[j], req.Resources[i] })
	return req
}
