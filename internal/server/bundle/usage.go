package bundle

import (
	"cmp"
	"slices"

	"github.com/tagplane/tagplane/inventory"
)

// Import is the use that the server's own import found in an account. It outlasts
// the file that the import wrote, which the next `apply` may replace with an older one.
type Import struct {
	Account  string       `json:"account"`
	Computes []ComputeUse `json:"computes,omitempty"`
	// Addresses and Datastores are what is left in networks and datastores.
	Addresses  []Room `json:"addresses,omitempty"`
	Datastores []Room `json:"datastores,omitempty"`
}

// Place names an object of a region.
type Place struct {
	Region inventory.Region `json:"region"`
	Name   string           `json:"name"`
}

// ComputeUse is what was found on one compute.
type ComputeUse struct {
	Place
	Capacity inventory.Size `json:"capacity,omitzero"`
	Used     inventory.Use  `json:"used,omitzero"`
	Managed  []string       `json:"managed,omitempty"`
	// Stated is what people's files said before. Any other figure in them is newer than the import.
	Stated inventory.Use `json:"stated,omitzero"`
}

// Room is what was found free in one network or datastore.
type Room struct {
	Place
	Free   int64  `json:"free"`
	Stated *int64 `json:"stated,omitempty"`
}

// WithImport records the use that an import of an account has found. current is
// the bundle's inventory.
func (b Bundle) WithImport(account string, current, found *inventory.Inventory) Bundle {
	isEarlier := func(i Import) bool { return i.Account == account }
	var earlier Import
	if at := slices.IndexFunc(b.Imports, isEarlier); at >= 0 {
		earlier = b.Imports[at]
	}
	// Where the inventory shows an earlier import's figure, that import knows what was stated.
	stated := map[Place]inventory.Use{}
	for i := range current.Computes {
		stated[Place{current.Computes[i].Region, current.Computes[i].Name}] = current.Computes[i].Used
	}
	for _, c := range earlier.Computes {
		if stated[c.Place] == c.Used {
			stated[c.Place] = c.Stated
		}
	}
	next := Import{
		Account:    account,
		Addresses:  rooms(freeAddresses(found), freeAddresses(current), earlier.Addresses),
		Datastores: rooms(freeStorage(found), freeStorage(current), earlier.Datastores),
	}
	for i := range found.Computes {
		c := &found.Computes[i]
		place := Place{c.Region, c.Name}
		next.Computes = append(next.Computes, ComputeUse{place, c.Capacity, c.Used, c.Managed, stated[place]})
	}
	b.Imports = append(slices.DeleteFunc(slices.Clone(b.Imports), isEarlier), next)
	slices.SortFunc(b.Imports, func(x, y Import) int { return cmp.Compare(x.Account, y.Account) })
	return b
}

// freeFields points at the field of each object that says what is free, if it is known.
type freeFields map[Place]**int64

func freeAddresses(inv *inventory.Inventory) freeFields {
	fields := freeFields{}
	for i := range inv.Networks {
		fields[Place{inv.Networks[i].Region, inv.Networks[i].Name}] = &inv.Networks[i].FreeIPs
	}
	return fields
}

func freeStorage(inv *inventory.Inventory) freeFields {
	fields := freeFields{}
	for i := range inv.Datastores {
		fields[Place{inv.Datastores[i].Region, inv.Datastores[i].Name}] = &inv.Datastores[i].FreeGB
	}
	return fields
}

func rooms(found, current freeFields, earlier []Room) []Room {
	stated := map[Place]*int64{}
	for place, field := range current {
		stated[place] = *field
	}
	for _, room := range earlier {
		if now := stated[room.Place]; now != nil && *now == room.Free {
			stated[room.Place] = room.Stated
		}
	}
	var all []Room
	for place, field := range found {
		if *field != nil {
			all = append(all, Room{place, **field, stated[place]})
		}
	}
	slices.SortFunc(all, func(a, b Room) int { return cmp.Or(cmp.Compare(a.Region, b.Region), cmp.Compare(a.Name, b.Name)) })
	return all
}

// layOver gives inv the imported figures, wherever its own are missing or older.
func (i Import) layOver(inv *inventory.Inventory) {
	found := make(map[Place]*ComputeUse, len(i.Computes))
	for n := range i.Computes {
		found[i.Computes[n].Place] = &i.Computes[n]
	}
	for n := range inv.Computes {
		c := &inv.Computes[n]
		use := found[Place{c.Region, c.Name}]
		if use == nil {
			continue
		}
		if c.Used == (inventory.Use{}) || c.Used == use.Stated {
			c.Used = use.Used
			c.Managed = use.Managed
		}
		c.Capacity.CPU = cmp.Or(c.Capacity.CPU, use.Capacity.CPU)
		c.Capacity.MemoryMB = cmp.Or(c.Capacity.MemoryMB, use.Capacity.MemoryMB)
	}
	freeAddresses(inv).take(i.Addresses)
	freeStorage(inv).take(i.Datastores)
}

func (fields freeFields) take(found []Room) {
	for _, room := range found {
		if field := fields[room.Place]; field != nil && (*field == nil || room.Stated != nil && **field == *room.Stated) {
			*field = new(room.Free)
		}
	}
}
