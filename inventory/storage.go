package inventory

import (
	"slices"

	"github.com/tagplane/tagplane/internal/base/suggest"
)

// StorageProfile is a class of storage.
type StorageProfile struct {
	Meta
	Region Region `json:"region"`
	Capabilities
	// Priority ranks profiles that are otherwise equal. The lowest goes first.
	Priority int64 `json:"priority,omitempty"`
	Default  bool  `json:"default,omitempty"`
	// Computes are the only ones that it serves. Empty means all of the region's.
	Computes []string `json:"computes,omitempty" ref:"computes"`
	// Datastore and Datastores say where its disks go; see DatastoreNames. The
	// inventory need not list them, and then their reach and room are not checked.
	Datastore     string   `json:"datastore,omitempty"`
	Datastores    []string `json:"datastores,omitempty"`
	StoragePolicy string   `json:"storagePolicy,omitempty"`
	// SupportsEncryption is nil when it is not known; see MayEncrypt.
	SupportsEncryption *bool `json:"supportsEncryption,omitempty"`
	// DiskProperties are Aria's, such as provisioningType. They choose nothing.
	DiskProperties map[string]string `json:"diskProperties,omitempty"`
}

// DatastoreNames returns Datastore and Datastores together, sorted. The result
// may share memory with p.
func (p *StorageProfile) DatastoreNames() []string {
	if p.Datastore == "" {
		return p.Datastores
	}
	return sortedSet(append(slices.Clip(p.Datastores), p.Datastore))
}

// MayEncrypt reports whether an encrypted disk may take the profile.
func (p *StorageProfile) MayEncrypt() bool { return unlessFalse(p.SupportsEncryption) }

// Datastore is somewhere that disks are kept.
type Datastore struct {
	Meta
	Region Region `json:"region"`
	// Computes are the only ones that mount it. Empty means all of the region's.
	Computes []string `json:"computes,omitempty" ref:"computes"`
	// Local marks one that one host of a cluster mounts alone, so that a machine on
	// it cannot fail over. A disk takes it only by a profile or by name.
	Local      bool  `json:"local,omitempty"`
	CapacityGB int64 `json:"capacityGB,omitempty"`
	// FreeGB is nil when room is not enforced.
	FreeGB *int64 `json:"freeGB,omitempty"`
}

func (r *reader) checkStorage() {
	listed := map[Region][]string{}
	for _, d := range r.inv.Datastores {
		listed[d.Region] = append(listed[d.Region], d.Name)
		if d.FreeGB != nil && d.CapacityGB > 0 && *d.FreeGB > d.CapacityGB {
			pos := r.placeOf(identity{kind: Datastores, region: d.Region, name: d.Name}, "freeGB")
			r.problems.Errorf(pos, "the datastore %q has more freeGB than its capacityGB of %d", d.Name, d.CapacityGB)
		}
	}
	// A slip in a datastore's name would switch off the checks of its reach and room.
	for i := range r.inv.StorageProfiles {
		p := &r.inv.StorageProfiles[i]
		for _, name := range p.DatastoreNames() {
			if listed[p.Region] == nil || r.objects[identity{kind: Datastores, region: p.Region, name: name}] != nil {
				continue
			}
			key := "datastores"
			if name == p.Datastore {
				key = "datastore"
			}
			r.problems.Warningf(r.placeOf(identity{kind: StorageProfiles, region: p.Region, name: p.Name}, key),
				"%s lists no datastore %q, so its reach and room are not checked%s", p.Region, name, suggest.Hint(name, listed[p.Region]))
		}
	}
}
