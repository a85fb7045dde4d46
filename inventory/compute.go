package inventory

import "github.com/tagplane/tagplane/tag"

// ComputeType says what a compute is in its cloud. Empty means Cluster.
type ComputeType string

// The types of compute.
const (
	Cluster          ComputeType = "cluster"
	ResourcePool     ComputeType = "resourcePool"
	AvailabilityZone ComputeType = "availabilityZone"
	Host             ComputeType = "host"
	Node             ComputeType = "node"
)

// Choices lists the types of compute.
func (ComputeType) Choices() []ComputeType {
	return []ComputeType{Cluster, ResourcePool, AvailabilityZone, Host, Node}
}

// Compute is somewhere that machines run.
type Compute struct {
	Meta
	Region Region      `json:"region"`
	Type   ComputeType `json:"type,omitempty"`
	Capabilities
	// Dedicated are tags that it has, and that a machine must ask for, each in a
	// positive hard constraint, to go there.
	Dedicated tag.Set `json:"dedicated,omitempty"`
	// Hosts is the number of hosts; 0 counts as 1.
	Hosts int64 `json:"hosts,omitempty"`
	// Capacity of 0 is not enforced, except that no GPUs means none.
	Capacity Size `json:"capacity,omitzero"`
	// MaxMachines is how many machines it can hold, as a node has room for so many pods; 0 means no limit.
	MaxMachines int64 `json:"maxMachines,omitempty"`
	// Used may be less than what its machines take; see Inventory.ComputeUse.
	Used Use `json:"used,omitzero"`
	// Managed lists the tagplane.id of each machine in Used that has one, so that
	// the control plane which holds its reservation does not count it twice.
	Managed []string `json:"managed,omitempty"`
	Availability
}

// AllTags returns its internal, external and dedicated tags together. The result
// may share memory with c.
func (c *Compute) AllTags() tag.Set { return withDedicated(c.Capabilities.AllTags(), c.Dedicated) }

func withDedicated(tags, dedicated tag.Set) tag.Set {
	if len(dedicated) == 0 {
		return tags
	}
	return tag.Union(tags, dedicated)
}

// Size is an amount of processors, memory and GPUs.
type Size struct {
	CPU      int64 `json:"cpu,omitempty"`
	MemoryMB int64 `json:"memoryMB,omitempty"`
	GPU      int64 `json:"gpu,omitempty"`
}

// Use is a number of machines and their total size.
type Use struct {
	Machines int64 `json:"machines,omitempty"`
	Size
}

// Policy chooses among zones or computes that are otherwise equal. Empty means
// PolicyDefault.
type Policy string

// The policies. A project cannot have PolicyBinpack.
const (
	PolicyDefault      Policy = "default"
	PolicySpread       Policy = "spread"
	PolicySpreadMemory Policy = "spreadMemory"
	PolicyBinpack      Policy = "binpack"
)

// Choices lists the policies.
func (Policy) Choices() []Policy {
	return []Policy{PolicyDefault, PolicySpread, PolicySpreadMemory, PolicyBinpack}
}

// Zone is a set of computes in one region; see Inventory.Members.
type Zone struct {
	Meta
	Region Region `json:"region"`
	Capabilities
	Computes    []string `json:"computes,omitempty" ref:"computes"`
	ComputeTags tag.Set  `json:"computeTags,omitempty"`
	// Empty makes it hold no compute, whatever else is said of it.
	Empty      bool       `json:"empty,omitempty"`
	Policy     Policy     `json:"policy,omitempty"`
	Overcommit Overcommit `json:"overcommit,omitzero"`
	Availability
}

// Overcommit multiplies capacities. Nil means 1, and 0 lifts the limit.
type Overcommit struct {
	CPU      *float64 `json:"cpu,omitempty"`
	MemoryMB *float64 `json:"memoryMB,omitempty"`
}

// Flavor maps a flavor's name to a size in one region.
type Flavor struct {
	Meta
	Region       Region `json:"region"`
	InstanceType string `json:"instanceType,omitempty"`
	Size
}

// Image maps an image's name to an image in one region. A name may have
// several mappings there, told apart by their constraints.
type Image struct {
	Meta
	Region      Region          `json:"region"`
	Image       string          `json:"image"`
	Constraints tag.Constraints `json:"constraints,omitempty"`
}

// KubernetesZone is somewhere that namespaces and clusters are made.
type KubernetesZone struct {
	Meta
	Account string `json:"account,omitempty" ref:"accounts"`
	Capabilities
}
