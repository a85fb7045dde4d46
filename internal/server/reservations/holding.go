package reservations

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// Object names something in an inventory.
type Object struct {
	Kind   inventory.Kind   `json:"kind"`
	Region inventory.Region `json:"region,omitempty"`
	Name   string           `json:"name"`
}

func (o Object) String() string {
	if o.Region == "" {
		return fmt.Sprintf("%s %q", o.Kind.Noun(), o.Name)
	}
	return fmt.Sprintf("%s %q of %s", o.Kind.Noun(), o.Name, o.Region)
}

// Compare orders objects by kind, region and name.
func (o Object) Compare(p Object) int {
	return cmp.Or(cmp.Compare(o.Kind, p.Kind), cmp.Compare(o.Region, p.Region), cmp.Compare(o.Name, p.Name))
}

// Address is a static address in a network.
type Address struct {
	Region  inventory.Region `json:"region"`
	Network string           `json:"network"`
	Address netip.Addr       `json:"address"`
}

// Holding is all that one deployment keeps from others.
type Holding struct {
	Claims    placement.Claims `json:"claims"`
	Addresses []Address        `json:"addresses,omitempty"`
	// Uses may not be removed from the inventory.
	Uses []Object `json:"uses"`
}

func decodeHolding(deployment string, data json.RawMessage) (h Holding, err error) {
	if err := json.Unmarshal(data, &h); err != nil {
		return h, fmt.Errorf("the reservation of deployment %s: %s", deployment, err)
	}
	return h, nil
}

// usedBy lists the objects that a placed request stands on. Mappings and
// network profiles only helped to choose, so they may come and go.
func usedBy(result *placement.Result) []Object {
	uses := []Object{{Kind: inventory.Projects, Name: result.Project.Name}}
	use := func(kind inventory.Kind, region inventory.Region, name string) {
		uses = append(uses, Object{kind, region, name})
	}
	for i := range result.Resources {
		p := &result.Resources[i]
		if p.Account != nil {
			use(inventory.Accounts, "", p.Account.Name)
			if p.Account.NSX != "" {
				use(inventory.Accounts, "", p.Account.NSX)
			}
		}
		if p.Zone != nil {
			use(inventory.Zones, "", p.Zone.Name)
		}
		if p.Compute != nil {
			use(inventory.Computes, p.Compute.Region, p.Compute.Name)
		}
		if p.Network != nil {
			use(inventory.Networks, p.Network.Region, p.Network.Name)
		}
		if p.StorageProfile != nil {
			use(inventory.StorageProfiles, p.StorageProfile.Region, p.StorageProfile.Name)
		}
		if p.SecurityGroup != nil {
			use(inventory.SecurityGroups, p.SecurityGroup.Region, p.SecurityGroup.Name)
		}
		if p.LoadBalancer != nil {
			use(inventory.LoadBalancers, p.LoadBalancer.Region, p.LoadBalancer.Name)
		}
		if p.KubernetesZone != nil {
			use(inventory.KubernetesZones, "", p.KubernetesZone.Name)
		}
	}
	slices.SortFunc(uses, Object.Compare)
	return slices.Compact(uses)
}

// objectsOf returns the objects of an inventory that usedBy can name.
func objectsOf(inv *inventory.Inventory) map[Object]bool {
	objects := map[Object]bool{}
	for carrier := range inv.Carriers() {
		object := Object{carrier.Kind, carrier.Region, carrier.Name}
		if carrier.Kind == inventory.Zones {
			object.Region = ""
		}
		objects[object] = true
	}
	for i := range inv.Projects {
		objects[Object{Kind: inventory.Projects, Name: inv.Projects[i].Name}] = true
	}
	return objects
}
