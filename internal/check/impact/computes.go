package impact

import (
	"slices"
	"sync"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// computeIndex says which zones hold each compute, and so which tags it has there.
type computeIndex struct {
	inv     *inventory.Inventory
	members map[string][]int // by zone
	byName  map[computeName]int
	zonesOf [][]*inventory.Zone
	// ruledOut caches each negation's computes in each zone.
	ruledOut sync.Map
}

type computeName struct {
	region inventory.Region
	name   string
}

func indexComputes(inv *inventory.Inventory) *computeIndex {
	x := &computeIndex{
		inv: inv, members: map[string][]int{},
		byName: make(map[computeName]int, len(inv.Computes)), zonesOf: make([][]*inventory.Zone, len(inv.Computes)),
	}
	for i := range inv.Computes {
		x.byName[computeName{inv.Computes[i].Region, inv.Computes[i].Name}] = i
	}
	for z, members := range inv.Members() {
		x.members[inv.Zones[z].Name] = members
		for _, i := range members {
			x.zonesOf[i] = append(x.zonesOf[i], &inv.Zones[z])
		}
	}
	return x
}

// tags returns a compute's tags in a zone, which may be nil.
func (x *computeIndex) tags(compute int, zone *inventory.Zone) tag.Set {
	c := &x.inv.Computes[compute]
	tags := c.AllTags()
	if account := x.inv.Account(c.Region.Account()); account != nil {
		tags = tag.Union(tags, account.AllTags(), tag.Set{account.Type.Tag()})
	}
	if zone != nil {
		tags = tag.Union(tags, zone.AllTags())
	}
	return tags
}

// excluded returns the computes of a zone that a constraint rules out, sorted.
func (x *computeIndex) excluded(c *tag.Constraint, zone string) []int {
	key := [2]string{c.String(), zone}
	if known, ok := x.ruledOut.Load(key); ok {
		return known.([]int)
	}
	z := x.inv.Zone(zone)
	computes := slices.DeleteFunc(slices.Clone(x.members[zone]), func(i int) bool { return c.Holds(x.tags(i, z)) })
	slices.Sort(computes)
	x.ruledOut.Store(key, computes)
	return computes
}
