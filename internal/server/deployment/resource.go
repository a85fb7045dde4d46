package deployment

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"time"

	"github.com/tagplane/tagplane/internal/hook"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server/reservations"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// Stage is how far a resource has come. Each is stored before the step that
// leads out of it begins.
type Stage string

// The stages, in order.
const (
	// Planned has nothing in its cloud.
	Planned Stage = "planned"
	// Creating may or may not exist.
	Creating Stage = "creating"
	// Hooking exists, and awaits its compute.provision.post hooks.
	Hooking Stage = "hooking"
	// Finishing awaits the tags that those changed, and NSX.
	Finishing Stage = "finishing"
	Active    Stage = "active"
	// Removing has had its compute.removal.pre hooks.
	Removing Stage = "removing"
	Removed  Stage = "removed"
	// Kept is a persistent volume that has outlived its deployment.
	Kept Stage = "kept"
	// Abandoned may still exist: a forced deletion could not remove it.
	Abandoned Stage = "abandoned"
)

// Resource is one machine or volume of a deployment, as it is now.
type Resource struct {
	// Name is the template's, such as "app[0]". Handle has the cloud's.
	Name       string          `json:"name"`
	Type       placement.Type  `json:"type"`
	Stage      Stage           `json:"stage"`
	Handle     provider.Handle `json:"handle"`
	Zone       string          `json:"zone"`
	Compute    string          `json:"compute,omitempty"`
	Interfaces []Interface     `json:"interfaces,omitempty"`
	Tags       Tags            `json:"tags"`
	// Cloud is the one that it was made in, or last found in. It is zero for a
	// resource from before that was recorded.
	Cloud provider.Identity `json:"cloud,omitzero"`
	// Gone is set once its cloud has confirmed that someone else removed it.
	Gone bool `json:"gone,omitempty"`
	// DeleteSent is set before its cloud is asked to remove it.
	DeleteSent bool `json:"deleteSent,omitempty"`
	// Machine is what the cloud last said of a machine.
	Machine *provider.Machine `json:"machine,omitempty"`
	// Persistent is set for a volume that deleting the deployment keeps.
	Persistent bool `json:"persistent,omitempty"`
	// PersistentDisks counts those of a machine's own disks that deleting it keeps.
	PersistentDisks int `json:"persistentDisks,omitempty"`
	// Suspended is set if the lease has powered it off.
	Suspended bool `json:"suspended,omitempty"`

	Instance  Instance               `json:"instance"`
	Footprint reservations.Footprint `json:"footprint,omitzero"`
	// NSX names the account that a vSphere machine is also known to.
	NSX string `json:"nsx,omitempty"`
	// Wave is greater than that of every resource that this one depends on.
	Wave int `json:"wave,omitempty"`

	// DiskPlace is that of a volume or a boot disk, and DataDisks those of storage.disks.
	DiskPlace
	DataDisks []DiskPlace `json:"dataDisks,omitempty"`

	// The mappings are copied, since the inventory may change them.
	Flavor    inventory.Flavor `json:"flavor,omitzero"`
	Image     string           `json:"image,omitempty"`
	ImageID   string           `json:"imageId,omitempty"`
	Encrypted bool             `json:"encrypted,omitempty"`
	Payload   *hook.Payload    `json:"payload,omitempty"`
	// Origin is nil for a volume, and for a machine that was placed before origins were kept.
	Origin *Origin `json:"origin,omitempty"`

	// Unwritten is nil when the cloud has the Tags.
	Unwritten *Unwritten `json:"unwritten,omitempty"`
	// UnansweredAt is when a call to create it last went without a clear answer.
	UnansweredAt time.Time `json:"unansweredAt,omitzero"`
	// Calling is set for as long as such a call lasts, and stays if its worker dies.
	Calling bool `json:"calling,omitempty"`
}

// Interface is a machine's connection to a network, in device order.
type Interface struct {
	// Entry is its index in the template's networks, without the null ones.
	Entry   int    `json:"entry"`
	Network string `json:"network"`
	// Address is set if it is static.
	Address        netip.Addr `json:"address,omitzero"`
	Public         bool       `json:"public,omitempty"`
	SecurityGroups []string   `json:"securityGroups,omitempty"`
	// Tags are in the dialect of the cloud, or of NSX on vSphere.
	Tags tag.Set `json:"tags,omitempty"`
}

// DiskPlace names the storage profile and the datastore that a disk was given, if any.
type DiskPlace struct {
	Storage   string `json:"storage,omitempty"`
	Datastore string `json:"datastore,omitempty"`
}

// NewDiskPlace is the stored form of a disk's placement.
func NewDiskPlace(placed placement.Storage) (place DiskPlace) {
	if placed.Profile != nil {
		place.Storage = placed.Profile.Name
	}
	if placed.Datastore != nil {
		place.Datastore = placed.Datastore.Name
	}
	return place
}

// MarkInterrupted ends the call of a worker that died. Nobody knows when, and the call may
// have begun long before, so it counts as unanswered now.
func (r *Resource) MarkInterrupted(now time.Time) {
	if r.Calling {
		r.Calling = false
		r.UnansweredAt = now
	}
}

// Instance is the stored form of a placement.ID.
type Instance struct {
	Name    string `json:"name"`
	Counted bool   `json:"counted,omitempty"`
	Index   int    `json:"index,omitempty"`
}

// ID returns the instance as placement names it.
func (i Instance) ID() placement.ID { return placement.ID(i) }

// IsMachine tells a machine from a volume.
func (r *Resource) IsMachine() bool { return r.Type.Kind() == placement.Machine }

// Exists reports whether the resource is known to have been made, and is to stay.
func (r *Resource) Exists() bool {
	return r.Stage == Hooking || r.Stage == Finishing || r.Stage == Active
}

// Address returns the address of an interface, if it is known yet.
func (r *Resource) Address(index int) netip.Addr {
	if index < len(r.Interfaces) && r.Interfaces[index].Address.IsValid() {
		return r.Interfaces[index].Address
	}
	if r.Machine != nil && index < len(r.Machine.Interfaces) {
		return r.Machine.Interfaces[index].Address
	}
	return netip.Addr{}
}

// AwaitsAddress reports whether a machine has yet to get one of its addresses.
func (r *Resource) AwaitsAddress() bool {
	if r.Machine == nil || !r.Exists() {
		return false
	}
	for i := range r.Machine.Interfaces {
		wantsPublic := i < len(r.Interfaces) && r.Interfaces[i].Public
		if !r.Address(i).IsValid() || wantsPublic && !r.Machine.Interfaces[i].PublicAddress.IsValid() {
			return true
		}
	}
	return false
}

// DecodeResources reads rows, as a query returns them.
func DecodeResources(rows []store.Resource, err error) ([]*Resource, error) {
	if err != nil {
		return nil, err
	}
	resources := make([]*Resource, len(rows))
	for i, row := range rows {
		resources[i] = &Resource{}
		if err := json.Unmarshal(row.State, resources[i]); err != nil {
			return nil, fmt.Errorf("resource %s: %w", row.ID, err)
		}
	}
	return resources, nil
}

// Encode returns the row to store.
func (r *Resource) Encode() (store.Resource, error) {
	state, err := json.Marshal(r)
	return store.Resource{ID: r.Handle.ID, State: state}, err
}

// Save stores the resource. Lock its deployment first.
func (r *Resource) Save(ctx context.Context, tx *store.Tx) error {
	row, err := r.Encode()
	if err != nil {
		return err
	}
	return tx.UpdateResource(ctx, row)
}
