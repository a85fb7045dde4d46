// Package margin says how much of the hardware a plan may count on. Hardware is
// finite even where a zone enforces nothing, and a host can fail.
package margin

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/inventory"
)

// The overcommit that is planned with where a zone enforces none.
const (
	DefaultCPU    = 4
	DefaultMemory = 1
)

// Margins are all optional.
type Margins struct {
	CPU        float64 `json:"cpuOvercommit,omitempty" doc:"For zones that enforce none, where it is 4 if left out, and for those that allow more."`
	Memory     float64 `json:"memoryOvercommit,omitempty" doc:"The same for memory, where it is 1 if left out."`
	SpareHosts int64   `json:"spareHosts,omitempty" doc:"How many hosts of each cluster to keep free."`
}

// Validate reports a margin that makes no sense.
func (m Margins) Validate() error {
	for _, factor := range [...]float64{m.CPU, m.Memory} {
		if factor < 0 || factor > 1000 || math.IsNaN(factor) {
			return errors.New("an overcommit is above 0 and at most 1,000")
		}
	}
	if m.SpareHosts < 0 {
		return errors.New("the number of spare hosts is 0 or more")
	}
	return nil
}

// Overcommit returns the overcommit to plan with, for a zone that has its own.
// It is never more than the zone would place.
func (m Margins) Overcommit(own inventory.Overcommit) inventory.Overcommit {
	pick := func(own *float64, given, fallback float64) *float64 {
		switch {
		case lifts(own):
			return new(cmp.Or(given, fallback))
		case given == 0:
			return own
		case own == nil:
			return new(min(given, 1))
		}
		return new(min(given, *own))
	}
	return inventory.Overcommit{CPU: pick(own.CPU, m.CPU, DefaultCPU), MemoryMB: pick(own.MemoryMB, m.Memory, DefaultMemory)}
}

func lifts(factor *float64) bool { return factor != nil && *factor == 0 }

// Apply returns inv with the margins written into its zones and computes. It has
// the same objects in the same order, and is inv itself if nothing changes.
func (m Margins) Apply(inv *inventory.Inventory) *inventory.Inventory {
	if m == (Margins{}) && !slices.ContainsFunc(inv.Zones, enforcesNothing) {
		return inv
	}
	planned := *inv
	planned.Zones = slices.Clone(inv.Zones)
	for i := range planned.Zones {
		planned.Zones[i].Overcommit = m.Overcommit(planned.Zones[i].Overcommit)
	}
	if m.SpareHosts > 0 {
		planned.Computes = slices.Clone(inv.Computes)
		for i := range planned.Computes {
			m.spare(&planned.Computes[i])
		}
	}
	return &planned
}

func enforcesNothing(z inventory.Zone) bool {
	return lifts(z.Overcommit.CPU) || lifts(z.Overcommit.MemoryMB)
}

func (m Margins) spare(c *inventory.Compute) {
	if kind := cmp.Or(c.Type, inventory.Cluster); kind != inventory.Cluster && kind != inventory.ResourcePool {
		return
	}
	hosts := max(c.Hosts, 1)
	if hosts <= m.SpareHosts {
		c.Available = new(false)
		return
	}
	c.Hosts = hosts - m.SpareHosts
	// Dividing first cannot overflow, and loses nothing where hosts are alike.
	share := func(total int64) int64 {
		return total/hosts*c.Hosts + int64(float64(total%hosts)*float64(c.Hosts)/float64(hosts))
	}
	// A capacity of 0 would not be enforced.
	c.Capacity.CPU = max(share(c.Capacity.CPU), min(c.Capacity.CPU, 1))
	c.Capacity.MemoryMB = max(share(c.Capacity.MemoryMB), min(c.Capacity.MemoryMB, 1))
	c.Capacity.GPU = share(c.Capacity.GPU)
}

// Notes says what was assumed of the zones that a plan concerns.
func (m Margins) Notes(inv *inventory.Inventory, concerns func(*inventory.Zone) bool) (notes []string) {
	var cpu, memory []string
	for i := range inv.Zones {
		zone := &inv.Zones[i]
		if lifts(zone.Overcommit.CPU) && concerns(zone) {
			cpu = append(cpu, zone.Name)
		}
		if lifts(zone.Overcommit.MemoryMB) && concerns(zone) {
			memory = append(memory, zone.Name)
		}
	}
	note := func(zones []string, what string, factor float64) {
		if len(zones) > 0 {
			notes = append(notes, fmt.Sprintf("no limit on %s is enforced in %s, so this plans with an overcommit of %g", what, words.Some(zones, 3), factor))
		}
	}
	note(cpu, "CPUs", cmp.Or(m.CPU, DefaultCPU))
	note(memory, "memory", cmp.Or(m.Memory, DefaultMemory))
	if m.SpareHosts > 0 {
		notes = append(notes, "each cluster keeps "+words.Count(m.SpareHosts, "host")+" free; one that has no more takes nothing")
	}
	return notes
}
