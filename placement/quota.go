package placement

import "github.com/tagplane/tagplane/inventory"

// Measure names something that is counted, as an inventory does.
type Measure string

// The measures.
const (
	Machines  Measure = "machines"
	CPU       Measure = "cpu"
	MemoryMB  Measure = "memoryMB"
	GPU       Measure = "gpu"
	StorageGB Measure = "storageGB"
	Addresses Measure = "addresses"
)

// Shortage says that more was asked for than is left.
type Shortage struct {
	Measure     Measure
	Asked, Left int64
}

func addQuota(total *inventory.Quota, q inventory.Quota, times int64) {
	total.Machines += q.Machines * times
	total.CPU += q.CPU * times
	total.MemoryMB += q.MemoryMB * times
	total.StorageGB += q.StorageGB * times
}

// overLimit returns the first limit that asked would pass. A limit of 0 is
// none, and what is not asked for is not checked.
func overLimit(limits, used, asked inventory.Quota) (Shortage, bool) {
	for _, m := range [...]struct {
		measure            Measure
		limit, used, asked int64
	}{
		{Machines, limits.Machines, used.Machines, asked.Machines},
		{CPU, limits.CPU, used.CPU, asked.CPU},
		{MemoryMB, limits.MemoryMB, used.MemoryMB, asked.MemoryMB},
		{StorageGB, limits.StorageGB, used.StorageGB, asked.StorageGB},
	} {
		if m.limit > 0 && m.asked > 0 && m.used+m.asked > m.limit {
			return Shortage{m.measure, m.asked, max(m.limit-m.used, 0)}, true
		}
	}
	return Shortage{}, false
}

func quotaOf(l load, storageGB int64) inventory.Quota {
	return inventory.Quota{Machines: l.machines, CPU: l.size[cpu], MemoryMB: l.size[memory], StorageGB: storageGB}
}
