package placement

import (
	"iter"
	"slices"

	"github.com/tagplane/tagplane/inventory"
)

// Objects yields the objects of the inventory that an instance got, apart from
// flavor and image mappings.
func (p *Placement) Objects() iter.Seq[inventory.Ref] {
	return func(yield func(inventory.Ref) bool) {
		var region inventory.Region
		if p.Zone != nil {
			region = p.Zone.Region
		}
		_ = yieldRef(yield, inventory.Accounts, "", p.Account) &&
			yieldRef(yield, inventory.Zones, "", p.Zone) &&
			yieldRef(yield, inventory.KubernetesZones, "", p.KubernetesZone) &&
			yieldRef(yield, inventory.Computes, region, p.Compute) &&
			yieldRef(yield, inventory.Networks, region, p.Network) &&
			yieldRef(yield, inventory.NetworkProfiles, region, p.NetworkProfile) &&
			yieldRef(yield, inventory.StorageProfiles, region, p.StorageProfile) &&
			yieldRef(yield, inventory.Datastores, region, p.Datastore) &&
			!slices.ContainsFunc(p.DataDisks, func(s Storage) bool {
				return !yieldRef(yield, inventory.StorageProfiles, region, s.Profile) || !yieldRef(yield, inventory.Datastores, region, s.Datastore)
			}) &&
			yieldRef(yield, inventory.SecurityGroups, region, p.SecurityGroup) &&
			yieldRef(yield, inventory.LoadBalancers, region, p.LoadBalancer)
	}
}

func yieldRef[T interface{ ObjectName() string }](yield func(inventory.Ref) bool, kind inventory.Kind, region inventory.Region, object *T) bool {
	return object == nil || yield(inventory.Ref{Kind: kind, Region: region, Name: (*object).ObjectName()})
}
