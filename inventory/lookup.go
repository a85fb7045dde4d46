package inventory

import (
	"iter"

	"github.com/tagplane/tagplane/tag"
)

type named interface{ meta() *Meta }

func (m *Meta) meta() *Meta { return m }

func find[T any](list []T, match func(*T) bool) *T {
	for i := range list {
		if match(&list[i]) {
			return &list[i]
		}
	}
	return nil
}

// Account returns the account of that name, or nil.
func (inv *Inventory) Account(name string) *Account {
	return find(inv.Accounts, func(a *Account) bool { return a.Name == name })
}

// Zone returns the zone of that name, or nil.
func (inv *Inventory) Zone(name string) *Zone {
	return find(inv.Zones, func(z *Zone) bool { return z.Name == name })
}

// Project returns the project of that name, or nil.
func (inv *Inventory) Project(name string) *Project {
	return find(inv.Projects, func(p *Project) bool { return p.Name == name })
}

// PropertyGroup returns the property group of that name, or nil.
func (inv *Inventory) PropertyGroup(name string) *PropertyGroup {
	return find(inv.PropertyGroups, func(g *PropertyGroup) bool { return g.Name == name })
}

// Integration returns the integration of that name, or nil.
func (inv *Inventory) Integration(name string) *Integration {
	return find(inv.Integrations, func(i *Integration) bool { return i.Name == name })
}

// Compute returns a region's compute of that name, or nil.
func (inv *Inventory) Compute(region Region, name string) *Compute {
	return find(inv.Computes, func(c *Compute) bool { return c.Name == name && c.Region == region })
}

// Network returns a region's network of that name, or nil.
func (inv *Inventory) Network(region Region, name string) *Network {
	return find(inv.Networks, func(n *Network) bool { return n.Name == name && n.Region == region })
}

// Datastore returns a region's datastore of that name, or nil.
func (inv *Inventory) Datastore(region Region, name string) *Datastore {
	return find(inv.Datastores, func(d *Datastore) bool { return d.Name == name && d.Region == region })
}

// Carrier is an object that carries capability tags. It points into the inventory.
type Carrier struct {
	Kind Kind
	// Region is empty for an object that is in none.
	Region Region
	*Meta
	*Capabilities
	// Dedicated is a compute's, and empty for the other kinds.
	Dedicated tag.Set
}

// AllTags returns the internal, external and dedicated tags together.
func (c Carrier) AllTags() tag.Set { return withDedicated(c.Capabilities.AllTags(), c.Dedicated) }

// Carriers yields every object that can carry capability tags, kind by kind.
func (inv *Inventory) Carriers() iter.Seq[Carrier] {
	return func(yield func(Carrier) bool) {
		for _, kind := range Kind("").Choices() {
			for _, object := range inv.list(kind).Seq2() {
				carrier, ok := object.Addr().Interface().(interface {
					named
					capabilities() *Capabilities
				})
				if !ok {
					break
				}
				found := Carrier{Kind: kind, Meta: carrier.meta(), Capabilities: carrier.capabilities()}
				if field := get(object, "region"); field.IsValid() {
					found.Region = Region(field.String())
				}
				if compute, ok := carrier.(*Compute); ok {
					found.Dedicated = compute.Dedicated
				}
				if !yield(found) {
					return
				}
			}
		}
	}
}

func (c *Capabilities) capabilities() *Capabilities { return c }

func (c *Capabilities) has(t tag.Tag) bool { return c.Tags.Has(t) || c.ExternalTags.Has(t) }
