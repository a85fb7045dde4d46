package provider

import (
	"slices"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// OverlayNSX adds to what was discovered in a vCenter what its NSX manager
// knows. Placement looks only inside a machine's region, so every datacenter
// gets the groups and load balancers, and a network gets the subnet and tags of
// the segment of its name.
func OverlayNSX(vsphere, nsx *inventory.Inventory) {
	segments := map[string]inventory.Network{}
	for _, segment := range nsx.Networks {
		segments[segment.Name] = segment
	}
	for i := range vsphere.Networks {
		network := &vsphere.Networks[i]
		if segment, ok := segments[network.Name]; ok {
			network.CIDR = segment.CIDR
			network.Gateway = segment.Gateway
			network.Capabilities = Discovered(tag.Union(network.ExternalTags, segment.ExternalTags))
		}
	}
	account := vsphere.Accounts[0]
	for _, name := range account.Regions {
		for _, group := range nsx.SecurityGroups {
			group.Region = inventory.NewRegion(account.Name, name)
			vsphere.SecurityGroups = append(vsphere.SecurityGroups, group)
		}
		for _, balancer := range nsx.LoadBalancers {
			balancer.Region = inventory.NewRegion(account.Name, name)
			vsphere.LoadBalancers = append(vsphere.LoadBalancers, balancer)
		}
	}
	for _, kind := range nsx.NotImported {
		if !slices.Contains(vsphere.NotImported, kind) {
			vsphere.NotImported = append(vsphere.NotImported, kind)
		}
	}
	vsphere.Warnings.Add(nsx.Warnings...)
}
