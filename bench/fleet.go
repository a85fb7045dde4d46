package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// valuesPerKey is how many values each of a compute's 19 keys can have.
var valuesPerKey = [...]int{2, 2, 3, 3, 4, 5, 6, 8, 10, 12, 16, 20, 25, 32, 50, 64, 100, 150, 200}

const (
	project   = "p"
	uniqueKey = "serial"
)

// fleet describes a made-up inventory.
type fleet struct {
	computes int
	zones    int // 0 means 10
	// policy is every zone's. If it is empty, the three take turns.
	policy inventory.Policy
	// nearlyFull leaves room on one compute in a hundred.
	nearlyFull bool
}

func tagOf(key, value int) tag.Tag {
	return tag.Tag{Key: fmt.Sprintf("key%02d", key), Value: fmt.Sprint("v", value)}
}

// inventory gives each zone a region of its own. Compute i has its keys in
// order, then its unique tag.
func (f fleet) inventory() *inventory.Inventory {
	random := rand.New(rand.NewPCG(1, 0))
	zones := cmp.Or(f.zones, 10)
	inv := &inventory.Inventory{
		Accounts: []inventory.Account{{Meta: inventory.Meta{Name: "vc"}, Type: inventory.VSphere}},
		Projects: []inventory.Project{{Meta: inventory.Meta{Name: project}}},
	}
	policies := []inventory.Policy{inventory.PolicySpread, inventory.PolicyBinpack, inventory.PolicySpreadMemory}
	for z := range zones {
		name := fmt.Sprintf("zone%04d", z)
		inv.Accounts[0].Regions = append(inv.Accounts[0].Regions, name)
		inv.Projects[0].Zones = append(inv.Projects[0].Zones, inventory.ProjectZone{Name: name})
		inv.Zones = append(inv.Zones, inventory.Zone{
			Meta: inventory.Meta{Name: name}, Region: inventory.NewRegion("vc", name), Policy: cmp.Or(f.policy, policies[z%3]),
		})
	}
	for i := range f.computes {
		c := inventory.Compute{Meta: inventory.Meta{Name: fmt.Sprintf("node%07d", i)}, Region: inv.Zones[i*zones/f.computes].Region}
		for key, values := range valuesPerKey {
			c.Tags = append(c.Tags, tagOf(key, random.IntN(values)))
		}
		c.Tags = append(c.Tags, tag.Tag{Key: uniqueKey, Value: fmt.Sprint("s", i)})
		c.Capacity.CPU = 64 << random.IntN(3)
		c.Capacity.MemoryMB = c.Capacity.CPU * 4096
		c.Used.CPU = random.Int64N(c.Capacity.CPU / 2)
		c.Used.MemoryMB = random.Int64N(c.Capacity.MemoryMB / 2)
		if f.nearlyFull && random.IntN(100) > 0 {
			c.Used.CPU = c.Capacity.CPU - random.Int64N(8)
			c.Used.MemoryMB = c.Capacity.MemoryMB - random.Int64N(1024)
		}
		c.Used.Machines = c.Used.CPU / 3
		inv.Computes = append(inv.Computes, c)
	}
	return inv
}
