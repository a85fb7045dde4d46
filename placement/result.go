package placement

import (
	"reflect"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/inventory"
)

// Status is the outcome for one instance.
type Status string

// The outcomes. An instance is Placed if its own group is, even where another
// group fails the request.
const (
	Placed  Status = "placed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// The codes of placement's warnings.
const (
	OverriddenConstraint diag.Code = "overridden-constraint"
	UnusedConstraint     diag.Code = "unused-constraint"
	NotChecked           diag.Code = "not-checked"
)

// Result says where a request goes. It points into the inventory, so nothing
// in it may be changed.
type Result struct {
	Project *inventory.Project
	// Placed is false if any instance failed.
	Placed bool
	// Complete is false if the request failed because the search ran out of steps,
	// so that a place may exist.
	Complete bool
	// Searched is set if the request was placed, but not by first choices alone:
	// Moved had to leave its own to make room for MovedFor.
	Searched        bool
	Moved, MovedFor ID
	// Resources has one entry for each instance, by name, then index.
	Resources []Placement
	// Claims are what to commit. They are empty unless Placed is true.
	Claims   Claims
	Warnings diag.List
}

// Placement is where one instance goes. What does not apply is nil.
type Placement struct {
	ID     ID
	Type   Type
	Status Status

	Account *inventory.Account
	Zone    *inventory.Zone
	Compute *inventory.Compute
	Flavor  *inventory.Flavor
	Image   *inventory.Image
	// Size is one machine's: its flavor's, with its own figures overriding.
	Size inventory.Size
	// Network is nil for a network that is made on demand. A machine has one
	// only where the project's constraints gave it one.
	Network        *inventory.Network
	NetworkProfile *inventory.NetworkProfile
	// StorageProfile and Datastore are a volume's, or those of a machine's boot disk.
	StorageProfile *inventory.StorageProfile
	Datastore      *inventory.Datastore
	// DataDisks has an entry for each of a machine's Resource.DataDisks.
	DataDisks      []Storage
	SecurityGroup  *inventory.SecurityGroup
	LoadBalancer   *inventory.LoadBalancer
	KubernetesZone *inventory.KubernetesZone
}

// Equal reports whether p and other say the same.
func (p Placement) Equal(other Placement) bool { return reflect.DeepEqual(p, other) }

// Storage is where one disk goes. Either field may be nil.
type Storage struct {
	Profile   *inventory.StorageProfile
	Datastore *inventory.Datastore
}
