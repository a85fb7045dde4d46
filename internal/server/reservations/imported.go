package reservations

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// Footprint is what one machine was reserved. A stored resource has it under
// the key "footprint".
type Footprint struct {
	Compute string         `json:"compute"`
	Size    inventory.Size `json:"size,omitzero"`
	// Networks has a name for each interface, in the machine's region.
	Networks []string `json:"networks,omitempty"`
	// DiskGB is the size of its disks and volumes on each datastore.
	DiskGB map[string]int64 `json:"diskGB,omitempty"`
	// Removed is set once the machine is known to be gone.
	Removed bool `json:"removed,omitempty"`
}

// discountOurs takes the machines that this database reserved out of the use
// that an import counted. Their reservations count them while they last, so
// their room is free as soon as they are deleted, and not at the next import.
//
// Two kinds stay counted: one that has moved to a compute which its reservation
// does not cover, and one that had outlived its reservation when the inventory
// was applied, at seq. The others also leave the inventory's list of machines.
//
// It returns what that list had of our machines, by their tagplane.id.
func discountOurs(ctx context.Context, q store.Queries, inv *inventory.Inventory, seq int64) (map[string]inventory.Machine, error) {
	seenOn := map[string]*inventory.Compute{}
	var ids []string
	for i := range inv.Computes {
		for _, id := range inv.Computes[i].Managed {
			seenOn[id] = &inv.Computes[i]
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	ours, err := q.ResourcesByID(ctx, slices.Compact(ids))
	if err != nil || len(ours) == 0 {
		return nil, err
	}
	imported := map[string]inventory.Machine{}
	discounted := map[string]bool{}
	for _, resource := range ours {
		var machine struct {
			Footprint Footprint `json:"footprint"`
		}
		if err := json.Unmarshal(resource.State, &machine); err != nil {
			return nil, err
		}
		f := machine.Footprint
		compute := seenOn[resource.ID]
		outlived := resource.Released != 0 && resource.Released < seq && !f.Removed
		discounted[resource.ID] = compute.Name == f.Compute && !outlived
		if discounted[resource.ID] {
			f.discount(inv, compute)
		}
	}
	// A listed machine would count again, as part of its compute's sum.
	inv.Machines = slices.DeleteFunc(inv.Machines, func(m inventory.Machine) bool {
		at := slices.IndexFunc(m.Tags, func(t tag.Tag) bool { return strings.EqualFold(t.Key, provider.IDKey) })
		if at < 0 {
			return false
		}
		// A copy of one of our machines has its id too, and is another machine.
		id := m.Tags[at].Value
		covered, isOurs := discounted[id]
		if _, seen := imported[id]; seen || !isOurs || seenOn[id].Name != m.Compute {
			return false
		}
		imported[id] = m
		return covered
	})
	return imported, nil
}

func (f Footprint) discount(inv *inventory.Inventory, compute *inventory.Compute) {
	used := &compute.Used
	used.Machines = max(used.Machines-1, 0)
	used.CPU = max(used.CPU-f.Size.CPU, 0)
	used.MemoryMB = max(used.MemoryMB-f.Size.MemoryMB, 0)
	used.GPU = max(used.GPU-f.Size.GPU, 0)

	for name, sizeGB := range f.DiskGB {
		// Only an imported datastore, which has an id, has our disks in its figure.
		if d := inv.Datastore(compute.Region, name); d != nil && d.ID != "" && d.FreeGB != nil {
			d.FreeGB = new(min(*d.FreeGB+sizeGB, cmp.Or(d.CapacityGB, inventory.MaxAmount)))
		}
	}

	// Only these clouds tell an import how many addresses are left.
	if cloud := inv.Account(compute.Region.Account()).Type; cloud != inventory.AWS && cloud != inventory.Azure {
		return
	}
	for _, name := range f.Networks {
		if network := inv.Network(compute.Region, name); network != nil && network.FreeIPs != nil {
			network.FreeIPs = new(*network.FreeIPs + 1)
		}
	}
}
