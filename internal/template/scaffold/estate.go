package scaffold

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// estate writes down the objects that serve a plan.
type estate struct {
	*inventory.Inventory
	generous bool
}

var regions = map[inventory.AccountType]string{
	inventory.VSphere: "dc1", inventory.VMC: "sddc1", inventory.AWS: "us-east-1",
	inventory.Azure: "eastus", inventory.GCP: "us-east1", inventory.Hetzner: "fsn1",
}

func (p *plan) inventory(groups []inventory.PropertyGroup) *inventory.Inventory {
	e := estate{&inventory.Inventory{Org: orgName, PropertyGroups: groups}, p.generous}
	project := inventory.Project{Meta: meta(projectName)}
	if len(p.sites) == 0 && len(p.kubernetes.list) == 0 {
		p.site(clouds[0]) // something to start from
	}
	for _, cloud := range clouds {
		if s := p.sites[cloud]; s != nil {
			project.Zones = append(project.Zones, inventory.ProjectZone{Name: e.addSite(cloud, s)})
		}
	}
	for _, b := range e.pack(&p.kubernetes, ifPlausible, "kubernetes") {
		e.KubernetesZones = append(e.KubernetesZones, inventory.KubernetesZone{Meta: meta(b.name), Capabilities: b.capabilities()})
		project.KubernetesZones = append(project.KubernetesZones, inventory.ProjectKubernetesZone{Name: b.name})
	}
	e.Projects = []inventory.Project{project}
	return e.Inventory
}

func (e estate) pack(ds *demands, level sharing, prefix string) []*bin {
	if e.generous {
		level = ifPossible
	}
	return ds.pack(level, prefix)
}

func (b *bin) capabilities() inventory.Capabilities { return inventory.Capabilities{Tags: b.tags} }

// addSite adds an account with one zone, and returns the zone's name.
func (e estate) addSite(cloud inventory.AccountType, s *site) string {
	region := inventory.NewRegion(string(cloud), regions[cloud])
	zone := string(cloud) + "-zone"
	e.Accounts = append(e.Accounts, inventory.Account{Meta: meta(string(cloud)), Type: cloud, Regions: []string{regions[cloud]}})
	e.Zones = append(e.Zones, inventory.Zone{Meta: meta(zone), Region: region, Capabilities: inventory.Capabilities{Tags: tag.NewSet(s.zoneTags...)}})
	for _, b := range e.pack(&s.computes, ifPlausible, "compute") {
		e.addComputes(region, b)
	}
	for _, name := range given(s.flavors) {
		e.Flavors = append(e.Flavors, inventory.Flavor{Meta: meta(name), Region: region, Size: sizeOf(name)})
	}
	for _, name := range given(s.images) {
		e.Images = append(e.Images, inventory.Image{Meta: meta(name), Region: region, Image: name + "-image"})
	}
	for _, b := range e.pack(&s.storage, ifCovered, "storage") {
		e.StorageProfiles = append(e.StorageProfiles, inventory.StorageProfile{Meta: meta(b.name), Region: region, Capabilities: b.capabilities()})
	}
	for _, b := range e.pack(&s.securityGroups, ifCovered, "security") {
		e.SecurityGroups = append(e.SecurityGroups, inventory.SecurityGroup{Meta: meta(b.name), Region: region, Capabilities: b.capabilities()})
	}
	for _, b := range e.pack(&s.loadBalancers, ifCovered, "balancer") {
		e.LoadBalancers = append(e.LoadBalancers, inventory.LoadBalancer{Meta: meta(b.name), Region: region, Capabilities: b.capabilities()})
	}
	e.addNetworks(region, s)
	return zone
}

// addComputes adds one for a bin, or as many as its machines need to be apart.
func (e estate) addComputes(region inventory.Region, b *bin) {
	var gpus int64
	copies := 1
	for _, d := range b.demands {
		gpus = max(gpus, d.gpus)
		copies = max(copies, d.copies)
	}
	for i := range copies {
		compute := inventory.Compute{Meta: meta(b.name), Region: region, Capacity: inventory.Size{GPU: gpus}}
		if copies > 1 {
			compute.Name += "_" + strconv.Itoa(i+1)
		}
		compute.Tags = slices.Clone(b.tags)
		for n, t := range compute.Tags {
			if t.Value == ownValue {
				compute.Tags[n].Value = t.Key + "-" + strconv.Itoa(len(e.Computes)+1)
			}
		}
		e.Computes = append(e.Computes, compute)
	}
}

func (e estate) addNetworks(region inventory.Region, s *site) {
	for _, b := range e.pack(&s.networks, ifCovered, "network") {
		e.Networks = append(e.Networks, inventory.Network{Meta: meta(b.name), Region: region, Capabilities: b.capabilities()})
	}
	for _, b := range e.pack(&s.publicNetworks, ifCovered, "public") {
		e.Networks = append(e.Networks, inventory.Network{Meta: meta(b.name), Region: region, Capabilities: b.capabilities(), Public: true})
	}
	for _, b := range e.pack(&s.profiles, ifPlausible, "profile") {
		profile := inventory.NetworkProfile{Meta: meta(b.name), Region: region, Capabilities: b.capabilities()}
		listed := map[string]bool{}
		for _, d := range b.demands {
			if d.isolated {
				profile.Isolation = inventory.IsolationSubnet
			}
			for _, network := range d.networks {
				listed[network.bin.name] = true
			}
		}
		profile.Networks = given(listed)
		e.NetworkProfiles = append(e.NetworkProfiles, profile)
	}
}

// given returns the names that are not empty, sorted.
func given(names map[string]bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(names)), func(name string) bool { return name == "" })
}

// sizeOf guesses a size from a flavor's name.
func sizeOf(flavor string) inventory.Size {
	cpu := int64(2)
	switch name := strings.ReplaceAll(slug(flavor), "-", ""); {
	case strings.Contains(name, "xlarge"), strings.Contains(name, "extralarge"):
		cpu = 8
	case strings.Contains(name, "large"):
		cpu = 4
	case strings.Contains(name, "small"), strings.Contains(name, "tiny"), strings.Contains(name, "micro"):
		cpu = 1
	}
	return inventory.Size{CPU: cpu, MemoryMB: cpu * 2048}
}
