package provider

import (
	"net/netip"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// Labels are the tags that a resource gets at creation, in its cloud's dialect.
type Labels struct {
	// Tags is all that is written as tags. Except on vSphere, that includes the
	// standard tags, and also goes on a machine's own disks, interfaces and addresses.
	Tags tag.Set
	// Standard is the standard tags alone. On vSphere they are custom attributes.
	Standard tag.Set
}

// MachineSpec is a machine to make, with its disks and interfaces.
type MachineSpec struct {
	Handle
	Labels
	Compute inventory.Compute
	// Flavor has the template's cpuCount, totalMemoryMB and gpuCount laid over
	// the mapping. Its Name is empty if the template names none, and a size of
	// 0 keeps the image's.
	Flavor inventory.Flavor
	// Image.Image is the mapping's image, or the template's imageRef.
	Image inventory.Image

	BootDisk DiskSpec
	// Disks are further disks that are made with the machine.
	Disks []DiskSpec
	// Volumes exist already, and are attached in this order after Disks.
	Volumes []Handle
	// VolumeOptions says, by a volume's Handle.ID, how it is attached.
	VolumeOptions map[string]DiskOptions
	// Interfaces is in device order. If it is empty, the image's or the cloud's
	// default network applies.
	Interfaces []InterfaceSpec

	// CloudConfig is user data for cloud-init, not encoded.
	CloudConfig  Secret
	RemoteAccess RemoteAccess
	// CustomizationSpec names a guest customization specification in vCenter.
	CustomizationSpec string
	// Dedicated asks AWS for hardware that no other customer shares.
	Dedicated bool
	// InstanceProfile names the IAM profile of an instance on AWS.
	InstanceProfile string
	// NeedsZone refuses a compute that is not one of Azure's availability zones.
	NeedsZone bool
}

// DiskSpec is a disk's size and class.
type DiskSpec struct {
	Name string
	// CapacityGB of 0 keeps the size of the image's boot disk.
	CapacityGB int64
	// Storage has an empty Name if no profile applies.
	Storage inventory.StorageProfile
	// Datastore has an empty Name if placement chose none.
	Datastore inventory.Meta
	Encrypted bool
	// Persistent keeps a further disk when its machine is deleted.
	Persistent bool
	Options    DiskOptions
}

// InterfaceSpec connects a machine to an existing network.
type InterfaceSpec struct {
	// Network gives a static address its prefix length, gateway and DNS servers.
	Network inventory.Network
	// Address is not valid if the cloud or DHCP is to assign one.
	Address        netip.Addr
	PublicAddress  bool
	SecurityGroups []inventory.SecurityGroup
	// Tags go on the cloud's interface. On vSphere they go to the Replicator instead.
	Tags tag.Set
}

// VolumeSpec is a disk to make that does not depend on any machine.
type VolumeSpec struct {
	Handle
	Labels
	// Compute is that of the first machine that attaches the volume, or else the
	// first of its zone. It gives the availability zone or the datastores.
	Compute    inventory.Compute
	CapacityGB int64
	Storage    inventory.StorageProfile
	// Datastore has an empty Name if placement chose none.
	Datastore inventory.Meta
	Encrypted bool
	Options   DiskOptions
}

// Authentication is how a user first logs in to a machine.
type Authentication string

// The kinds of authentication. Empty leaves the image as it is.
const (
	AuthPublicKey   Authentication = "publicPrivateKey"
	AuthPassword    Authentication = "usernamePassword"
	AuthKeyPairName Authentication = "keyPairName"
)

// RemoteAccess is a template's remoteAccess block.
type RemoteAccess struct {
	Authentication Authentication
	Username       string
	Password       Secret
	// SSHKey is a public key, and KeyPair the name of one that the cloud holds.
	SSHKey, KeyPair string
}

// Secret is text that prints and serialises as a mask.
type Secret string

const secretMask = "(secret)"

// Reveal returns the text, for the cloud's request and nothing else.
func (s Secret) Reveal() string { return string(s) }

// String returns the mask.
func (Secret) String() string { return secretMask }

// GoString returns the mask.
func (Secret) GoString() string { return secretMask }

// MarshalText returns the mask.
func (Secret) MarshalText() ([]byte, error) { return []byte(secretMask), nil }
