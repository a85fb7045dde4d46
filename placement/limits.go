package placement

import (
	"cmp"

	"github.com/tagplane/tagplane/inventory"
)

// Unlimited stands for a limit that is not enforced.
const Unlimited = unlimited

// ComputeLimits returns a function that gives the most that a compute may hold
// under an overcommit. That function is not safe for concurrent use.
func ComputeLimits(overcommit inventory.Overcommit) func(*inventory.Compute) inventory.Use {
	cpus := newFactor(overcommit.CPU)
	memory := newFactor(overcommit.MemoryMB)
	return func(c *inventory.Compute) inventory.Use {
		size := inventory.Size{CPU: cpus.times(c.Capacity.CPU), MemoryMB: memory.times(c.Capacity.MemoryMB), GPU: c.Capacity.GPU}
		return inventory.Use{Machines: cmp.Or(c.MaxMachines, Unlimited), Size: size}
	}
}
