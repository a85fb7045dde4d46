package placement_test

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// tight makes estates that are small enough for brute force, with every hard rule
// in play and little room to spare. Each estate uses some of the rules, so that
// enough of them have a place.
type tight struct {
	dice
	storage, networks, apart, limits bool
}

func newTight(seed int) tight {
	d := newDice(seed)
	return tight{d, d.oneIn(2), d.oneIn(2), d.oneIn(3), d.oneIn(4)}
}

func (d tight) colours() inventory.Capabilities {
	return inventory.Capabilities{Tags: tag.NewSet(tag.Tag{Key: pick(d.dice, "red", "blue")}, tag.Tag{Key: pick(d.dice, "red", "blue", "pci")})}
}

// wish has a constraint once in so many times.
func (d tight) wish(times int) tag.Constraints {
	if !d.oneIn(times) {
		return nil
	}
	return tag.Constraints{{Tag: tag.Tag{Key: pick(d.dice, "red", "red", "blue", "blue", "pci")}, Not: d.oneIn(5), Soft: d.oneIn(3)}}
}

// some returns nil, which stands for all, or about two thirds of the names.
func (d tight) some(names []string) []string {
	if d.oneIn(3) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(names), func(string) bool { return d.oneIn(3) })
}

func (d tight) quota() (q inventory.Quota) {
	if d.limits {
		q = inventory.Quota{Machines: pick[int64](d.dice, 0, 3, 5), CPU: pick[int64](d.dice, 0, 0, 8, 14), StorageGB: pick[int64](d.dice, 0, 0, 90)}
	}
	return q
}

func (d tight) estate() *inventory.Inventory {
	inv := &inventory.Inventory{Projects: []inventory.Project{{Meta: named("p"), Limits: d.quota(), Policy: pick(d.dice, "", inventory.PolicySpread)}}}
	inv.Projects[0].Constraints = inventory.ProjectConstraints{Compute: d.wish(12), Storage: d.wish(12)}
	if d.networks {
		inv.Projects[0].Constraints.Network = d.wish(8)
	}
	regions := pick(d.dice, 1, 1, 2)
	for a := range regions {
		account := inventory.Account{Meta: named(fmt.Sprint("cloud", a)), Regions: []string{"r"}, Type: []inventory.AccountType{inventory.VSphere, inventory.AWS}[a]}
		inv.Accounts = append(inv.Accounts, account)
		region := inventory.NewRegion(account.Name, "r")
		computes := d.addTightComputes(inv, region, (3+d.IntN(2))/regions+d.IntN(regions))
		inv.Flavors = append(inv.Flavors, inventory.Flavor{Meta: named("small"), Region: region, Size: inventory.Size{CPU: 1 + d.Int64N(3)}})
		for i := range 1 + d.IntN(2) {
			inv.Images = append(inv.Images, inventory.Image{Meta: named("linux"), Region: region, Image: fmt.Sprint("i", i), Constraints: d.wish(2)})
		}
		if d.storage {
			d.addStorage(inv, region, computes)
		}
		if d.networks {
			d.addTightNetworks(inv, region, computes)
		}
	}
	return inv
}

func (d tight) addTightComputes(inv *inventory.Inventory, region inventory.Region, count int) (names []string) {
	for i := range count {
		c := inventory.Compute{
			Meta: named(fmt.Sprint("c", i)), Region: region, Capabilities: d.colours(), Availability: d.availability(), MaxMachines: pick[int64](d.dice, 0, 0, 0, 2),
			Capacity: inventory.Size{CPU: pick[int64](d.dice, 3, 4, 5, 6, 6, 8), MemoryMB: pick[int64](d.dice, 0, 5, 8), GPU: d.Int64N(2)},
			Used:     inventory.Use{Machines: d.Int64N(2), Size: inventory.Size{CPU: d.Int64N(2)}},
		}
		for range pick(d.dice, 0, 1, 1, 1, 1, 1, 1, 2) {
			c.ExternalTags = tag.Union(c.ExternalTags, tag.Set{{Key: "rack", Value: fmt.Sprint(d.IntN(4))}})
		}
		if d.oneIn(12) {
			c.Dedicated = tag.Set{{Key: pick(d.dice, "pci", "red")}}
		}
		inv.Computes = append(inv.Computes, c)
		names = append(names, c.Name)
	}
	for i := range pick(d.dice, 1, 1, 2) {
		z := inventory.Zone{
			Meta: named(fmt.Sprint("z", d.IntN(10), region.Account(), i)), Region: region, Availability: d.availability(), Computes: d.some(names),
			Policy: pick(d.dice, inventory.Policy("").Choices()...), Overcommit: inventory.Overcommit{CPU: pick(d.dice, nil, nil, nil, new(1.5))},
		}
		if d.oneIn(6) {
			z.Tags = tag.Set{pick(d.dice, tag.Tag{Key: "red"}, tag.Tag{Key: "rack", Value: "0"})}
		}
		inv.Zones = append(inv.Zones, z)
		inv.Projects[0].Zones = append(inv.Projects[0].Zones, inventory.ProjectZone{
			Name: z.Name, Priority: d.Int64N(2), Limits: d.quota(), Used: inventory.Quota{Machines: d.Int64N(2)},
		})
	}
	return names
}

func (d tight) addStorage(inv *inventory.Inventory, region inventory.Region, computes []string) {
	names := []string{"unlisted"}
	for i := range d.IntN(4) {
		inv.Datastores = append(inv.Datastores, inventory.Datastore{
			Meta: named(fmt.Sprint("d", i)), Region: region, Computes: d.some(computes), Local: d.oneIn(8),
			FreeGB: pick(d.dice, nil, new(int64(30)), new(int64(50)), new(int64(60)), new(int64(80))),
		})
		names = append(names, fmt.Sprint("d", i))
	}
	for i := range d.IntN(4) {
		p := inventory.StorageProfile{
			Meta: named(fmt.Sprint("s", i)), Region: region, Capabilities: d.colours(), Default: d.oneIn(2), Priority: d.Int64N(2), Datastores: d.some(names),
			StoragePolicy: pick(d.dice, "", "raid1", "raid5"), SupportsEncryption: pick(d.dice, nil, new(true), new(false)),
		}
		if d.oneIn(3) {
			p.Computes = d.some(computes)
		}
		inv.StorageProfiles = append(inv.StorageProfiles, p)
	}
}

func (d tight) addTightNetworks(inv *inventory.Inventory, region inventory.Region, computes []string) {
	var names []string
	for i := range 3 {
		n := inventory.Network{
			Meta: named(fmt.Sprint("n", i)), Region: region, Capabilities: d.colours(), Computes: d.some(computes), Public: !d.oneIn(3), Default: d.oneIn(4),
			FreeIPs: pick(d.dice, nil, new(int64(2)), new(int64(4))), VPC: pick(d.dice, "", "", "a", "b"),
		}
		if !d.oneIn(4) {
			n.CIDR = netip.MustParsePrefix(fmt.Sprintf("10.%d.0.0/24", d.IntN(2)))
		}
		inv.Networks = append(inv.Networks, n)
		names = append(names, n.Name)
	}
	for i := range 2 {
		meta := named(fmt.Sprint("p", i))
		p := inventory.NetworkProfile{Meta: meta, Region: region, Networks: d.some(names), Isolation: pick(d.dice, inventory.Isolation("").Choices()...)}
		if p.Networks == nil {
			p.Networks = names
		}
		inv.NetworkProfiles = append(inv.NetworkProfiles, p)
		inv.SecurityGroups = append(inv.SecurityGroups, inventory.SecurityGroup{Meta: meta, Region: region, Capabilities: d.colours(), Networks: d.some(names)})
	}
}

func (d tight) rules() placement.StorageRules {
	if !d.oneIn(5) {
		return placement.StorageRules{}
	}
	return pick(d.dice, placement.StorageRules{Datastore: pick(d.dice, "d0", "d1", "unlisted")}, placement.StorageRules{StoragePolicy: "raid1"}, placement.StorageRules{Encrypted: true})
}

func (d tight) tightMachine() placement.Resource {
	r := placement.Resource{Type: "Cloud.Machine", Constraints: d.wish(4), Flavor: "small", Image: pick(d.dice, "", "", "linux")}
	r.MemoryMB = d.maybe(2, 1, 2, 3, 4)
	r.GPU = d.maybe(20, 1)
	if !d.oneIn(4) {
		r.CPU = new(1 + d.Int64N(5))
	}
	if d.apart && !d.oneIn(3) {
		r.Constraints = append(r.Constraints, tag.Constraint{Form: tag.Apart, Tag: tag.Tag{Key: pick(d.dice, "", "rack", "rack")}, Group: pick(d.dice, "", "g")})
	}
	if d.storage {
		r.StorageGB = 10 * d.Int64N(4)
		r.BootDisk = d.wish(6)
		r.Storage = d.rules()
		if d.oneIn(8) {
			r.DataDisks = []placement.Disk{{SizeGB: 20, Constraints: d.wish(4), StorageRules: d.rules()}}
		}
	}
	return r
}

func (d tight) request() placement.Request {
	req := placement.Request{Project: "p"}
	add := func(count int, r placement.Resource) (ids []placement.ID) {
		name := fmt.Sprint("r", d.IntN(10), len(req.Resources))
		for i := range count {
			r.ID = placement.ID{Name: name, Counted: true, Index: i}
			req.Resources = append(req.Resources, r)
			ids = append(ids, r.ID)
		}
		return ids
	}
	var networks, links, helpers []placement.ID
	for range pick(d.dice, 1, 1, 2) {
		if d.networks {
			of := pick(d.dice, "", "", "", placement.NetworkPublic, placement.NetworkPrivate, placement.NetworkRouted)
			networks = append(networks, add(1, placement.Resource{Type: "Cloud.Network", NetworkType: of, Constraints: d.wish(3)})...)
		}
	}
	if d.networks && d.oneIn(2) {
		links = add(1, placement.Resource{Type: "Cloud.SecurityGroup", Existing: true, Constraints: d.wish(1)})
	} else if d.oneIn(3) {
		links = add(1, placement.Resource{Type: "Cloud.SecurityGroup"})
	}
	if d.storage && d.oneIn(2) {
		links = append(links, add(1, placement.Resource{Type: "Cloud.Volume", StorageGB: 10 * d.Int64N(5), Constraints: d.wish(4), Storage: d.rules()})...)
	}
	for d.oneIn(8) && len(helpers) < 2 {
		helper := pick(d.dice,
			placement.Resource{Type: "Allocations.CloudZone", Constraints: d.wish(3)}, placement.Resource{Type: "Allocations.Compute", Constraints: d.wish(2)},
			placement.Resource{Type: "Allocations.Image", Image: "linux"}, placement.Resource{Type: "Allocations.Storage", Constraints: d.wish(3)})
		helper.GroupID = pick(d.dice, "", "g")
		helper.AccountType = pick(d.dice, "", "", inventory.VSphere)
		helpers = append(helpers, add(1, helper)...)
	}
	half := func(ids []placement.ID) []placement.ID {
		return slices.DeleteFunc(slices.Clone(ids), func(placement.ID) bool { return d.oneIn(2) })
	}
	for machines := 2 + d.IntN(3); machines > 0; {
		r, count := d.tightMachine(), min(pick(d.dice, 1, 1, 1, 2), machines)
		r.PerInstance = !d.oneIn(3)
		r.Networks = half(networks)
		r.Links = half(links)
		r.Helpers = half(helpers)
		if len(r.Networks) > 0 && d.oneIn(6) {
			r.Addresses = []placement.StaticAddress{{Network: r.Networks[0], Addr: netip.MustParseAddr("10.1.0.9")}}
		}
		machines -= len(add(count, r))
	}
	return req
}
