package vsphere

import (
	"context"
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// agentManager makes and moves vSphere's own machines, such as vCLS.
const agentManager = "com.vmware.vim.eam"

func machineProperties() []string {
	return []string{
		"name", "parent", "resourcePool", "customValue", "network", "datastore", "summary.storage",
		"summary.config.template", "summary.config.numCpu", "summary.config.memorySizeMB", "summary.config.managedBy",
	}
}

func isWorkload(vm *mo.VirtualMachine) bool {
	config := &vm.Summary.Config
	return !config.Template && (config.ManagedBy == nil || config.ManagedBy.ExtensionKey != agentManager)
}

// addMachines lists each machine, on or off, under the nearest compute above it.
func (s *datacenterImport) addMachines(ctx context.Context, datacenter ref) error {
	rules, err := s.antiAffinity(ctx, datacenter)
	if err != nil {
		return err
	}
	var workloads []*mo.VirtualMachine
	var refs []ref
	for i := range s.machines {
		if vm := &s.machines[i]; isWorkload(vm) && vm.ResourcePool != nil {
			workloads = append(workloads, vm)
			refs = append(refs, vm.Self)
		}
	}
	tags, err := s.tagsOf(ctx, refs)
	if err != nil {
		return err
	}
	names := s.namesByID()
	named := func(refs []ref) (found []string) {
		for _, r := range refs {
			if name, ok := names[r.Value]; ok {
				found = append(found, name)
			}
		}
		return found
	}
	var machines []inventory.Machine
	for _, vm := range workloads {
		s.tags[vm.Self] = tags[vm.Self]
		machine := inventory.Machine{
			Meta: inventory.Meta{Name: unescape(vm.Name), ID: vm.Self.Value}, Region: s.region,
			Compute:      names[s.computeAt(*vm.ResourcePool)],
			Size:         inventory.Size{CPU: int64(vm.Summary.Config.NumCpu), MemoryMB: int64(vm.Summary.Config.MemorySizeMB)},
			Networks:     named(vm.Network),
			Datastores:   named(vm.Datastore),
			Tags:         tag.Union(s.capabilities(vm.Self).ExternalTags, s.standard.tags(vm.CustomValue)),
			AntiAffinity: rules[vm.Self],
		}
		if storage := vm.Summary.Storage; storage != nil {
			machine.StorageGB = (max(storage.Committed+storage.Uncommitted, 0) + 1<<30 - 1) >> 30
		}
		if machine.Compute != "" {
			machines = append(machines, machine)
		}
	}
	provider.AddMachines(s.inv, machines)
	return nil
}

// namesByID returns the names that the import gave to computes, networks and datastores.
func (s *datacenterImport) namesByID() map[string]string {
	names := map[string]string{}
	for _, c := range s.inv.Computes {
		names[c.ID] = c.Name
	}
	for _, n := range s.inv.Networks {
		names[n.ID] = n.Name
	}
	for _, d := range s.inv.Datastores {
		names[d.ID] = d.Name
	}
	return names
}

// computeAt returns the id of the compute that a host or a pool is, or is in, or "".
func (s *datacenterImport) computeAt(r ref) string {
	for at := &r; at != nil; at = s.objects[*at].parent {
		if id, ok := s.computeIDs[*at]; ok {
			return id
		}
	}
	return ""
}

// addParts records the hosts and pools that are no compute here, as they may be one in Aria.
func (s *datacenterImport) addParts(within map[string]string) {
	for _, r := range s.sorted(kindHost, kindPool) {
		if id := s.computeAt(r); id != "" && id != r.Value && (r.Type == kindHost || !s.objects.isRootPool(r)) {
			within[r.Value] = id
		}
	}
}

// antiAffinity returns the names of the enabled rules that each machine is in.
// Where two clusters have a rule of one name, each gets its cluster's too.
func (s *datacenterImport) antiAffinity(ctx context.Context, datacenter ref) (map[ref][]string, error) {
	clusters, err := below[mo.ClusterComputeResource](ctx, s.conn, datacenter, kindCluster, "configurationEx")
	if err != nil {
		return nil, err
	}
	type rule struct {
		*types.ClusterAntiAffinityRuleSpec
		cluster ref
	}
	var rules []rule
	uses := map[string]int{}
	for i := range clusters {
		config, ok := clusters[i].ConfigurationEx.(*types.ClusterConfigInfoEx)
		if !ok {
			continue
		}
		for _, info := range config.Rule {
			if spec, ok := info.(*types.ClusterAntiAffinityRuleSpec); ok && spec.Enabled != nil && *spec.Enabled {
				rules = append(rules, rule{spec, clusters[i].Self})
				uses[spec.Name]++
			}
		}
	}
	names := map[ref][]string{}
	for _, r := range rules {
		name := r.Name
		if uses[name] > 1 {
			name = s.objects[r.cluster].name + "/" + name
		}
		for _, vm := range r.Vm {
			if !slices.Contains(names[vm], name) {
				names[vm] = append(names[vm], name)
			}
		}
	}
	return names, nil
}
