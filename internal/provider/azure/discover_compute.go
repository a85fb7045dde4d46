package azure

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/azure/armclient"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// offer is a machine size or a disk type that a region has.
type offer struct {
	Type         string `json:"resourceType"`
	Name         string `json:"name"`
	Capabilities []struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	} `json:"capabilities"`
	Restrictions []restriction `json:"restrictions"`
}

// restriction keeps a subscription from an offer, in a whole Location or in a Zone.
type restriction struct {
	Type string `json:"type"`
}

// sizesOf returns the machine sizes that the subscription may use in some part of the region.
func sizesOf(offers []offer) map[string]inventory.Size {
	sizes := map[string]inventory.Size{}
	for _, o := range offers {
		if o.Type == "virtualMachines" && !slices.Contains(o.Restrictions, restriction{"Location"}) {
			sizes[o.Name] = o.size()
		}
	}
	return sizes
}

func (o offer) size() (size inventory.Size) {
	for _, capability := range o.Capabilities {
		amount, _ := strconv.ParseFloat(capability.Value, 64) // most capabilities are not numbers
		switch capability.Name {
		case "vCPUs":
			size.CPU = int64(amount)
		case "MemoryGB":
			size.MemoryMB = int64(amount * 1024)
		case "GPUs":
			size.GPU = int64(amount)
		}
	}
	return size
}

type usage struct {
	Name struct {
		Value string `json:"value"`
	} `json:"name"`
	Current int64 `json:"currentValue"`
	Limit   int64 `json:"limit"`
}

func (d *discovery) subscriptionTags(ctx context.Context) (tag.Set, error) {
	path := d.client.Subscription + "/providers/Microsoft.Resources/tags/default"
	target := armclient.Target{Path: path, Version: armclient.ResourcesVersion}
	answer, err := armclient.Get[envelope[struct{ Tags map[string]string }]](ctx, d.client, target)
	return provider.FromMap(answer.Properties.Tags), d.tolerate(err, "the subscription's tags", "")
}

// addComputes adds a region's computes, its machine sizes as flavors, and its disk
// types as storage profiles.
func (d *discovery) addComputes(ctx context.Context, region inventory.Region, l location) error {
	service := d.client.Subscription + "/providers/Microsoft.Compute"
	offers, err := armclient.All[offer](ctx, d.client,
		armclient.Target{Path: service + "/skus", Version: "2021-07-01", Filter: "location eq " + armclient.Quote(l.Name)})
	for _, kind := range []inventory.Kind{inventory.Flavors, inventory.StorageProfiles} {
		if err := d.tolerate(err, "", kind); err != nil {
			return err
		}
	}
	usages, err := armclient.All[usage](ctx, d.client, machines.at(service+"/locations/"+l.Name+"/usages"))
	if err := d.tolerate(err, "the quotas of "+l.Name, ""); err != nil {
		return err
	}
	computes, running := d.computesOf(region, l, offers)
	provider.AddMachines(d.inv, running)
	applyQuota(computes, usages)
	d.inv.Computes = append(d.inv.Computes, computes...)
	d.inv.Flavors = append(d.inv.Flavors, provider.Flavors(region, sizesOf(offers))...)
	d.inv.StorageProfiles = append(d.inv.StorageProfiles, diskTypes(region, offers)...)
	return nil
}

// computesOf returns the region itself, for machines in no zone, and its
// zones, with the machines on them.
func (d *discovery) computesOf(region inventory.Region, l location, offers []offer) (computes []inventory.Compute, running []inventory.Machine) {
	byZone := map[string]*inventory.Compute{"": {Meta: inventory.Meta{Name: l.Name}, Region: region}}
	for _, zone := range l.Zones {
		meta := inventory.Meta{Name: l.Name + "-" + zone.Logical, ID: zone.Logical}
		byZone[zone.Logical] = &inventory.Compute{Meta: meta, Region: region, Type: inventory.AvailabilityZone}
	}
	sizes := map[string]inventory.Size{}
	for _, o := range offers {
		if o.Type == "virtualMachines" {
			sizes[strings.ToLower(o.Name)] = o.size()
		}
	}
	for _, vm := range distinct(within(l, d.machines)) {
		compute := cmp.Or(byZone[strings.Join(vm.Zones, "")], byZone[""])
		size := sizes[strings.ToLower(vm.Properties.Hardware.Size)]
		provider.CountMachine(compute, size, vm.tag(provider.IDKey))
		machine := inventory.Machine{Meta: vm.meta(), Region: region, Compute: compute.Name, Size: size, Tags: vm.external().ExternalTags}
		for _, disk := range append([]attachedDisk{vm.Properties.Storage.OSDisk}, vm.Properties.Storage.DataDisks...) {
			machine.StorageGB += disk.SizeGB
		}
		for _, card := range vm.Properties.Network.Interfaces {
			machine.Networks = append(machine.Networks, d.subnetsOf[strings.ToLower(card.ID)]...)
		}
		running = append(running, machine)
	}
	for _, zone := range slices.Sorted(maps.Keys(byZone)) {
		computes = append(computes, *byZone[zone])
	}
	return computes, running
}

// applyQuota lets each compute grow by what is left of the region's quota of
// processors. That is an upper bound, since they all draw on the same quota.
func applyQuota(computes []inventory.Compute, usages []usage) {
	i := slices.IndexFunc(usages, func(u usage) bool { return u.Name.Value == "cores" })
	if i < 0 {
		return
	}
	for j := range computes {
		compute := &computes[j]
		compute.Capacity.CPU = compute.Used.CPU + max(usages[i].Limit-usages[i].Current, 0)
		if compute.Capacity.CPU == 0 { // which would mean no limit
			compute.Available = new(false)
		}
	}
}

func diskTypes(region inventory.Region, offers []offer) (profiles []inventory.StorageProfile) {
	names := map[string]bool{}
	for _, o := range offers {
		if o.Type == "disks" {
			names[o.Name] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		profiles = append(profiles, inventory.StorageProfile{Meta: inventory.Meta{Name: name}, Region: region, StoragePolicy: name})
	}
	return profiles
}
