package provider

import (
	"context"
	"net/netip"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// IDKey is the standard tag by which a provisioned resource is found again.
const IDKey = tag.StandardPrefix + "id"

// Provisioner makes and removes machines and volumes in one account.
//
// The caller may die at any point in any call and then make the same call
// again, so each one converges: it looks for Handle.CloudID, or else for what
// carries Handle.ID, and does only what is left to do. Nothing else is ever
// changed or removed, even if it has the wanted name. What may or may not be the
// handle's is ErrUnsure, and never counts as gone.
type Provisioner interface {
	// Properties says which of a template's properties the cloud's specs carry out.
	Properties() Properties
	// CheckMachine and CheckVolume refuse, without a network call, what this
	// cloud cannot make. They run before anything is reserved, when texts that
	// depend on other resources are still empty and volumes have no CloudID.
	CheckMachine(spec MachineSpec) error
	CheckVolume(spec VolumeSpec) error

	// CreateMachine returns once the machine is tagged, has its disks and
	// volumes, and is powered on. It does not wait for the guest's addresses.
	CreateMachine(ctx context.Context, spec MachineSpec) (Machine, error)
	CreateVolume(ctx context.Context, spec VolumeSpec) (Volume, error)

	// FindMachine and FindVolume report false if the resource does not exist.
	FindMachine(ctx context.Context, h Handle) (Machine, bool, error)
	FindVolume(ctx context.Context, h Handle) (Volume, bool, error)

	// RetagMachine and RetagVolume return ErrGone if the resource does not exist.
	RetagMachine(ctx context.Context, h Handle, change Retagging) error
	RetagVolume(ctx context.Context, h Handle, change Retagging) error

	// SetPower returns once the machine is on or off, or ErrGone.
	SetPower(ctx context.Context, h Handle, on bool) error

	// DeleteMachine removes the machine with its own disks and interfaces, also
	// those that an interrupted CreateMachine left behind. Attached volumes
	// and persistent disks survive. For both calls, what is already gone is a success.
	DeleteMachine(ctx context.Context, h Handle) error
	DeleteVolume(ctx context.Context, h Handle) error
}

// Replicator copies a vSphere machine's tags to an NSX manager.
type Replicator interface {
	// ReplicateTags applies change to the machine and its ports, and leaves
	// their other tags alone. It returns ErrNotYet while NSX has not seen them.
	ReplicateTags(ctx context.Context, machine Machine, change Retagging) error
}

// GroupKeeper keeps a vSphere machine's interfaces in NSX groups, which are its
// security groups. Both calls converge, and leave other members alone.
type GroupKeeper interface {
	// JoinGroups adds each interface to its SecurityGroups. It returns
	// ErrNotYet while NSX has not seen the interfaces.
	JoinGroups(ctx context.Context, machine Machine, interfaces []InterfaceSpec) error
	// LeaveGroups undoes JoinGroups, and works after the machine is gone too.
	LeaveGroups(ctx context.Context, machine Machine, interfaces []InterfaceSpec) error
}

// Handle names a resource that tagplane made, or is about to make.
type Handle struct {
	// ID is the value of the tag IDKey: a random UUID.
	ID string `json:"id"`
	// Name is the resource's name in its cloud, the same in every call.
	Name   string           `json:"name"`
	Region inventory.Region `json:"region"`
	// ResourceGroup (Azure) and Folder (vSphere) are empty if the template gives none.
	ResourceGroup string `json:"resourceGroup,omitempty"`
	Folder        string `json:"folder,omitempty"`
	// CloudID is empty until creation has returned. From then on it finds the
	// resource, whatever has become of its tags.
	CloudID string `json:"cloudId,omitempty"`
	// Incarnation tells it from a namesake, where a CloudID is made of names.
	Incarnation string `json:"incarnation,omitempty"`
}

// ResourceID returns the ID by which a Tagger knows a machine or a volume that exists.
func (h Handle) ResourceID(cloud inventory.AccountType, machine bool) string {
	switch {
	case cloud == inventory.AWS:
		return h.Region.Name() + "/" + h.CloudID
	case cloud == inventory.VSphere && machine:
		return "VirtualMachine:" + h.CloudID
	}
	return h.CloudID
}

// Machine is what is known of a machine once it exists.
type Machine struct {
	// CloudID is a managed object id, an instance id or a resource id.
	CloudID string `json:"cloudId"`
	Name    string `json:"name"`
	// Incarnation is for the Handle.
	Incarnation string `json:"incarnation,omitempty"`
	// InstanceUUID is set on vSphere, where it is NSX's external id.
	InstanceUUID string `json:"instanceUuid,omitempty"`
	PoweredOn    bool   `json:"poweredOn"`
	// Interfaces are in the order of MachineSpec.Interfaces.
	Interfaces []Interface `json:"interfaces,omitempty"`
}

// Interface is what is known of a machine's network interface.
type Interface struct {
	CloudID string `json:"cloudId,omitempty"`
	MAC     string `json:"mac,omitempty"`
	// Address is not valid until the cloud or the guest reports one.
	Address       netip.Addr `json:"address,omitzero"`
	PublicAddress netip.Addr `json:"publicAddress,omitzero"`
}

// Volume is what is known of a volume once it exists.
type Volume struct {
	CloudID     string `json:"cloudId"`
	Incarnation string `json:"incarnation,omitempty"`
	Name        string `json:"name"`
}

// Retagging changes a resource's tags, which are already in its cloud's dialect.
// A tag is removed only if it still has that value.
type Retagging struct {
	Change
	// Interfaces is empty, or has an edit for each of a machine's interfaces. A
	// Provisioner gives Change to the machine's other parts: its own disks and
	// addresses, and the interfaces that have no edit.
	Interfaces []Change
	// OnRespelled, if set, hears of a key that the resource takes only in another spelling.
	OnRespelled func(given, written string)
}

// OfInterface returns the edit for a machine's interface.
func (r Retagging) OfInterface(index int) Change {
	if index < len(r.Interfaces) {
		return r.Interfaces[index]
	}
	return r.Change
}
