package deployment

import (
	"cmp"
	"slices"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// A resource names the objects that it stands on, and Apply keeps those in the
// inventory. Should one be missing all the same, its cloud gets the bare name.

// ComputeIn returns the compute that the resource is on.
func (r *Resource) ComputeIn(inv *inventory.Inventory) inventory.Compute {
	if compute := inv.Compute(r.Handle.Region, r.Compute); compute != nil {
		return *compute
	}
	return inventory.Compute{Meta: inventory.Meta{Name: r.Compute}, Region: r.Handle.Region}
}

// NetworkIn returns the network of one of its interfaces.
func (r *Resource) NetworkIn(inv *inventory.Inventory, nic Interface) *inventory.Network {
	if network := inv.Network(r.Handle.Region, nic.Network); network != nil {
		return network
	}
	return &inventory.Network{Meta: inventory.Meta{Name: nic.Network}, Region: r.Handle.Region}
}

// DiskIn returns one of its disks, with only where it goes. The template's rules
// hold also where the inventory lists nothing for placement to choose from.
func (r *Resource) DiskIn(inv *inventory.Inventory, place DiskPlace, rules placement.StorageRules) provider.DiskSpec {
	disk := provider.DiskSpec{
		Storage:   inventory.StorageProfile{Meta: inventory.Meta{Name: place.Storage}},
		Datastore: inventory.Meta{Name: cmp.Or(place.Datastore, rules.Datastore)},
	}
	for _, profile := range inv.StorageProfiles {
		if profile.Name == place.Storage && profile.Region == r.Handle.Region {
			disk.Storage = profile
		}
	}
	if datastore := inv.Datastore(r.Handle.Region, disk.Datastore.Name); datastore != nil {
		disk.Datastore = datastore.Meta
	}
	disk.Storage.StoragePolicy = cmp.Or(rules.StoragePolicy, disk.Storage.StoragePolicy)
	return disk
}

func (r *Resource) securityGroup(inv *inventory.Inventory, name string) inventory.SecurityGroup {
	for _, group := range inv.SecurityGroups {
		if group.Name == name && group.Region == r.Handle.Region {
			return group
		}
	}
	return inventory.SecurityGroup{Meta: inventory.Meta{Name: name}, Region: r.Handle.Region}
}

// HasSecurityGroups reports whether any interface is in one.
func (r *Resource) HasSecurityGroups() bool {
	return slices.ContainsFunc(r.Interfaces, func(nic Interface) bool { return len(nic.SecurityGroups) > 0 })
}

// InterfaceSpecs describes its interfaces to a provider.
func (r *Resource) InterfaceSpecs(inv *inventory.Inventory) []provider.InterfaceSpec {
	specs := make([]provider.InterfaceSpec, len(r.Interfaces))
	for i, nic := range r.Interfaces {
		specs[i] = provider.InterfaceSpec{
			Network: *r.NetworkIn(inv, nic), Address: nic.Address, PublicAddress: nic.Public, Tags: nic.Tags,
		}
		for _, name := range nic.SecurityGroups {
			specs[i].SecurityGroups = append(specs[i].SecurityGroups, r.securityGroup(inv, name))
		}
	}
	return specs
}
