// Package placement chooses where resources go: zone, compute, network and
// storage. It is a pure function of an inventory, its use and a request, and
// every tie ends in a comparison of names, so one question has one answer.
//
// An [Index] is an inventory prepared for searching, and never changes. A [Usage]
// is what has been taken from it. [Usage.Place] and [Usage.Explain] change
// neither: they return [Claims], and [Usage.Commit] takes those if they still fit.
//
// Later releases may add fields, kinds, verdicts and causes, so name the fields
// in a struct literal, and give a switch its default.
package placement

import (
	"cmp"
	"net/netip"
	"strconv"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// MaxInstances is the most instances that one request may hold.
const MaxInstances = 10_000

// Request is a set of resources to place for one project, all or nothing.
type Request struct {
	// Project may be empty if the inventory has only one.
	Project string
	// Resources has one entry for each instance, in any order, each with an ID
	// of its own. They are only read.
	Resources []Resource
	// Visible, if not nil, says which of the inventory's tags an explanation's
	// hints may tell of. A key is asked about without a value. It changes no decision.
	Visible func(tag.Tag) bool
	// Admits, if not nil, is a further hard rule on the existing network that an
	// instance takes. The instance is a network, or a machine that names none.
	Admits func(instance ID, network *inventory.Network) bool
	// IgnoreRoom sets aside the room on computes, datastores and networks, and the
	// project's limits. The result then has no Claims.
	IgnoreRoom bool
	// Budget, if not nil, pays for the search. Otherwise it has MaxSteps of its own.
	Budget *Budget
}

// ID names one instance of a resource.
type ID struct {
	Name string
	// Counted is set if the resource has a count; Index then says which
	// instance this is.
	Counted bool
	Index   int
}

// String returns "name", or "name[i]" for a counted resource.
func (id ID) String() string {
	if !id.Counted {
		return id.Name
	}
	return id.Name + "[" + strconv.Itoa(id.Index) + "]"
}

// Compare orders instances by name, then index.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Name, other.Name), cmp.Compare(id.Index, other.Index))
}

// Resource is one instance to place. Fields that its kind has no use for are
// ignored, and so is a link to an ID that is not in the request or is of a kind
// that does not connect. Sizes are from 0 to MaxSize.
type Resource struct {
	ID ID
	// Type is of the same Kind for all instances of one name.
	Type Type
	// Constraints choose what the kind takes: a machine's compute, a network, a
	// volume's storage profile, and so on. The project's are laid over them.
	// A machine's may hold tag.Apart, which makes each instance a unit.
	Constraints tag.Constraints
	// PerInstance makes each instance of a machine a unit of its own. Otherwise
	// all go to one compute, and the first speaks for their constraints, flavor,
	// image, size and disks.
	PerInstance bool

	// Flavor and Image are names of mappings, or empty.
	Flavor, Image string
	// CPU, MemoryMB and GPU override the flavor's when they are not nil.
	CPU, MemoryMB, GPU *int64
	// StorageGB is the size of a volume, or of a machine's boot disk.
	StorageGB int64
	// BootDisk chooses the storage profile of a machine's boot disk.
	BootDisk tag.Constraints
	// Storage holds for a volume, or for a machine's boot disk.
	Storage StorageRules
	// DataDisks are a machine's other disks, without its attached volumes.
	DataDisks []Disk

	// NetworkType is empty for NetworkExisting.
	NetworkType NetworkType
	// Existing makes a security group one to find, not one to create.
	Existing bool

	// Networks names a network instance for each of a machine's interfaces,
	// which takes one address from it.
	Networks []ID
	// Addresses are the static addresses that a machine's interfaces ask for.
	Addresses []StaticAddress
	// Links are the other instances that must share this one's zone: a machine's
	// security groups and volumes, a load balancer's machines and network.
	Links []ID

	// AccountType, if not empty, keeps a helper to that cloud.
	AccountType inventory.AccountType
	// GroupID, if not empty, connects the helpers that have it.
	GroupID string
	// Helpers are the allocation helpers that this instance reads, whatever its
	// kind. They are connected to each other, and to it if it is placed in a zone.
	Helpers []ID
}

// TotalStorageGB is the size of a volume, or of all of a machine's own disks.
func (r *Resource) TotalStorageGB() int64 {
	total := r.StorageGB
	for i := range r.DataDisks {
		total += r.DataDisks[i].SizeGB
	}
	return total
}

// Disk is one of a machine's own disks.
type Disk struct {
	SizeGB int64
	// Constraints choose its storage profile. The project's are laid over them.
	Constraints tag.Constraints
	StorageRules
}

// StorageRules are the hard rules that a disk has beside its constraints.
type StorageRules struct {
	// Datastore and StoragePolicy, if not empty, name the only ones it may take.
	Datastore     string
	StoragePolicy string
	// Encrypted rules out a storage profile that cannot encrypt.
	Encrypted bool
}

// StaticAddress is an address that an interface must have. Only a network whose
// CIDR, where given, holds it qualifies.
type StaticAddress struct {
	// Network is one of the machine's Networks.
	Network ID
	Addr    netip.Addr
	Pos     diag.Pos
}

// NetworkType says whether a network is found or created.
type NetworkType string

// The types of network. The last three are created on demand. Any other is an error.
const (
	NetworkExisting NetworkType = "existing"
	NetworkPublic   NetworkType = "public"
	NetworkPrivate  NetworkType = "private"
	NetworkOutbound NetworkType = "outbound"
	NetworkRouted   NetworkType = "routed"
)

func (t NetworkType) known() bool {
	return t == "" || t == NetworkExisting || t == NetworkPublic || t.OnDemand()
}

// OnDemand reports whether such a network is created for the deployment.
func (t NetworkType) OnDemand() bool {
	return t == NetworkPrivate || t == NetworkOutbound || t == NetworkRouted
}
