package reservations

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/engine/ipam"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/sqldb"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// Object names something in an inventory.
type Object = inventory.Ref

// Address is a static address in a network.
type Address struct {
	Region  inventory.Region `json:"region"`
	Network string           `json:"network"`
	Address netip.Addr       `json:"address"`
}

func (a Address) network() ipam.Network { return ipam.Network{Region: a.Region, Name: a.Network} }

// Holding is all that one deployment keeps from others.
type Holding struct {
	Claims    placement.Claims `json:"claims"`
	Addresses []Address        `json:"addresses,omitempty"`
	// Uses may not be removed from the inventory.
	Uses []Object `json:"uses"`
}

func (h Holding) addTo(usage *placement.Usage, addresses ipam.Held) {
	usage.Restore(h.Claims)
	for _, a := range h.Addresses {
		addresses.Hold(a.network(), a.Address)
	}
}

// Holdings are those of many deployments.
type Holdings []Holding

// All returns what every deployment holds now.
func All(ctx context.Context, q store.Queries) (all Holdings, _ error) {
	err := q.Changes(ctx, 0, func(r store.Reservation) error {
		holding, err := decodeHolding(r.Deployment, r.Holding)
		all = append(all, holding)
		return err
	})
	return all, err
}

// AddTo adds the holdings to a snapshot of any inventory, as far as it has their objects.
func (all Holdings) AddTo(s *engine.Snapshot) {
	s.Addresses = ipam.Held{}
	for _, h := range all {
		h.addTo(s.Usage, s.Addresses)
	}
}

func decodeHolding(deployment string, packed sqldb.Packed) (h Holding, err error) {
	if err := packed.Unpack(&h); err != nil {
		return h, fmt.Errorf("the reservation of deployment %s: %w", deployment, err)
	}
	return h, nil
}

// usedBy lists the objects that a placed request stands on. Mappings and
// network profiles only helped to choose, so they may come and go.
func usedBy(result *placement.Result) []Object {
	uses := []Object{{Kind: inventory.Projects, Name: result.Project.Name}}
	for i := range result.Resources {
		p := &result.Resources[i]
		for object := range p.Objects() {
			if object.Kind != inventory.NetworkProfiles {
				uses = append(uses, object)
			}
		}
		if p.Account != nil && p.Account.NSX != "" {
			uses = append(uses, Object{Kind: inventory.Accounts, Name: p.Account.NSX})
		}
	}
	slices.SortFunc(uses, Object.Compare)
	return slices.Compact(uses)
}

func objectsOf(inv *inventory.Inventory) map[Object]bool {
	objects := map[Object]bool{}
	for object := range inv.Refs() {
		objects[object] = true
	}
	return objects
}
