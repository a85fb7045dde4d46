package vsphere

import (
	"maps"
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
)

func hostProperties() []string {
	return []string{"parent", "network", "datastore", "summary.hardware", "runtime.connectionState", "runtime.inMaintenanceMode"}
}

// inService reports whether a host can take machines.
func inService(host *mo.HostSystem) bool {
	return host.Runtime.ConnectionState == types.HostSystemConnectionStateConnected &&
		!host.Runtime.InMaintenanceMode && host.Summary.Hardware != nil
}

// addComputes adds clusters, lone hosts, and the resource pools that have tags.
// A pool shares its cluster's room, so one that nobody has marked as a target
// would only count that room twice.
func (s *datacenterImport) addComputes() {
	byRef := map[ref]*inventory.Compute{}
	for _, r := range s.sorted(kindCluster) {
		byRef[r] = s.compute(r, inventory.Cluster)
	}
	for i := range s.hosts {
		s.addHost(byRef, &s.hosts[i])
	}
	for i := range s.pools {
		s.addPool(byRef, &s.pools[i])
	}
	for i := range s.machines {
		s.countMachine(byRef, &s.machines[i])
	}

	var computes []inventory.Compute
	var owners []ref
	s.computeIDs = map[ref]string{}
	for _, r := range s.sorted(kindCluster, kindCompute, kindPool) {
		if compute := byRef[r]; compute != nil {
			if compute.Hosts == 0 {
				compute.Available = new(false)
			}
			computes = append(computes, *compute)
			owners = append(owners, s.objects.owner(r))
			s.computeIDs[r] = compute.ID
		}
	}
	provider.Distinguish(computes, func(c *inventory.Compute) *inventory.Meta { return &c.Meta })
	s.inv.Computes = append(s.inv.Computes, computes...)
	s.computes = make(map[string]ref, len(computes))
	for i, owner := range owners {
		s.computes[computes[i].Name] = owner
	}
}

// owner returns the cluster or lone host's compute resource that an object is, or is in.
func (t tree) owner(r ref) ref {
	for r.Type != kindCluster && r.Type != kindCompute && t[r].parent != nil {
		r = *t[r].parent
	}
	return r
}

// reachers returns, for each network and datastore, the names of the computes that
// have a host with it.
func (s *datacenterImport) reachers() map[ref][]string {
	reached := map[ref]map[ref]bool{}
	for i := range s.hosts {
		owner := s.objects.owner(s.hosts[i].Self)
		if reached[owner] == nil {
			reached[owner] = map[ref]bool{}
		}
		for _, r := range slices.Concat(s.hosts[i].Network, s.hosts[i].Datastore) {
			reached[owner][r] = true
		}
	}
	names := map[ref][]string{}
	for _, name := range slices.Sorted(maps.Keys(s.computes)) {
		for r := range reached[s.computes[name]] {
			names[r] = append(names[r], name)
		}
	}
	return names
}

func (s *datacenterImport) compute(r ref, kind inventory.ComputeType) *inventory.Compute {
	return &inventory.Compute{Meta: s.meta(r), Region: s.region, Type: kind, Capabilities: s.capabilities(r)}
}

func (s *datacenterImport) addHost(byRef map[ref]*inventory.Compute, host *mo.HostSystem) {
	if host.Parent == nil {
		return
	}
	if host.Parent.Type == kindCompute {
		byRef[*host.Parent] = s.compute(host.Self, inventory.Host)
	}
	if compute := byRef[*host.Parent]; compute != nil && inService(host) {
		compute.Hosts++
		compute.Capacity.CPU += int64(host.Summary.Hardware.NumCpuThreads)
		compute.Capacity.MemoryMB += host.Summary.Hardware.MemorySize >> 20
	}
}

func (s *datacenterImport) addPool(byRef map[ref]*inventory.Compute, pool *mo.ResourcePool) {
	owner := byRef[pool.Owner]
	reserved := s.isVMC() && s.objects[pool.Self].name == vmcManagementPool
	if owner == nil || pool.Self.Type != kindPool || len(s.tags[pool.Self]) == 0 || s.objects.isRootPool(pool.Self) || reserved {
		return
	}
	compute := s.compute(pool.Self, inventory.ResourcePool)
	compute.Name = s.objects.poolPath(pool.Self)
	compute.Hosts = owner.Hosts
	compute.Capacity = owner.Capacity
	if limit := pool.Config.MemoryAllocation.Limit; limit != nil && *limit > 0 {
		compute.Capacity.MemoryMB = min(compute.Capacity.MemoryMB, *limit)
	}
	byRef[pool.Self] = compute
}

// poolPath names a pool after its cluster and the pools above it, as in gold/web.
func (t tree) poolPath(pool ref) string {
	parent := t[pool].parent
	switch {
	case pool.Type != kindPool || parent == nil:
		return t[pool].name
	case t.isRootPool(pool):
		return t[*parent].name
	}
	return t.poolPath(*parent) + "/" + t[pool].name
}

// countMachine counts a machine, on or off, in every compute above it.
func (s *datacenterImport) countMachine(byRef map[ref]*inventory.Compute, vm *mo.VirtualMachine) {
	if vm.Summary.Config.Template {
		return
	}
	size := inventory.Size{CPU: int64(vm.Summary.Config.NumCpu), MemoryMB: int64(vm.Summary.Config.MemorySizeMB)}
	id := provider.ToMap(s.standard.tags(vm.CustomValue))[provider.IDKey]
	for at := vm.ResourcePool; at != nil; at = s.objects[*at].parent {
		if compute := byRef[*at]; compute != nil {
			provider.CountMachine(compute, size, id)
		}
	}
}
