package inventory

import "github.com/tagplane/tagplane/tag"

// Machine is a machine that runs today.
type Machine struct {
	Meta
	Region  Region `json:"region"`
	Compute string `json:"compute" ref:"computes"`
	// Zone is the one that it was placed through, where that is known.
	Zone string `json:"zone,omitempty"`

	// Project, Deployment, Template and Resource say which request made it.
	// Resource is its name in the template, without an index.
	Project    string `json:"project,omitempty" ref:"projects"`
	Deployment string `json:"deployment,omitempty"`
	Template   string `json:"template,omitempty"`
	Resource   string `json:"resource,omitempty"`
	// Type, Flavor and Image are as the template gave them, where that is known.
	Type   string `json:"type,omitempty"`
	Flavor string `json:"flavor,omitempty"`
	Image  string `json:"image,omitempty"`

	Size
	StorageGB  int64    `json:"storageGB,omitempty"`
	Networks   []string `json:"networks,omitempty" ref:"networks"`
	Datastores []string `json:"datastores,omitempty" ref:"datastores"`
	// StorageProfiles are those that its disks were placed by, where that is known.
	StorageProfiles []string `json:"storageProfiles,omitempty"`

	// Tags are metadata: they meet no constraint.
	Tags tag.Set `json:"tags,omitempty"`
	// Constraints and StorageConstraints are what its request asked for, without
	// the project's. An apart holds among the machines of its deployment.
	Constraints        tag.Constraints `json:"constraints,omitempty"`
	StorageConstraints tag.Constraints `json:"storageConstraints,omitempty"`
	// Interfaces are the networks that its request asked for, one for each.
	Interfaces []Interface `json:"interfaces,omitempty"`
	// ConstraintsUnknown says that its request could not be read, so that empty
	// lists do not mean that it asked for nothing.
	ConstraintsUnknown bool `json:"constraintsUnknown,omitempty"`
	// AntiAffinity names the rules of its cluster that keep it off the hosts of
	// their other machines.
	AntiAffinity []string `json:"antiAffinity,omitempty"`
}

// Interface is what a machine's request asked of one of its networks.
type Interface struct {
	// NetworkType is the template's networkType.
	NetworkType string          `json:"networkType"`
	Constraints tag.Constraints `json:"constraints,omitempty"`
}

// MachineComputes returns, for each of inv.Machines, the index of its compute in
// inv.Computes, or -1 if there is none.
func (inv *Inventory) MachineComputes() []int {
	if len(inv.Machines) == 0 {
		return nil
	}
	type key struct {
		region Region
		name   string
	}
	indexOf := make(map[key]int, len(inv.Computes))
	for i := range inv.Computes {
		indexOf[key{inv.Computes[i].Region, inv.Computes[i].Name}] = i
	}
	computes := make([]int, len(inv.Machines))
	for i := range inv.Machines {
		compute, found := indexOf[key{inv.Machines[i].Region, inv.Machines[i].Compute}]
		if !found {
			compute = -1
		}
		computes[i] = compute
	}
	return computes
}

// ComputeUse returns the use of each of inv.Computes: field by field, the larger
// of its Used and the sum of its machines.
func (inv *Inventory) ComputeUse() []Use {
	use := make([]Use, len(inv.Computes))
	for m, c := range inv.MachineComputes() {
		if c < 0 {
			continue
		}
		size := inv.Machines[m].Size
		use[c].Machines++
		use[c].CPU = min(use[c].CPU+size.CPU, MaxAmount)
		use[c].MemoryMB = min(use[c].MemoryMB+size.MemoryMB, MaxAmount)
		use[c].GPU = min(use[c].GPU+size.GPU, MaxAmount)
	}
	for c := range use {
		used := &inv.Computes[c].Used
		use[c].Machines = max(use[c].Machines, used.Machines)
		use[c].CPU = max(use[c].CPU, used.CPU)
		use[c].MemoryMB = max(use[c].MemoryMB, used.MemoryMB)
		use[c].GPU = max(use[c].GPU, used.GPU)
	}
	return use
}
