package inventory

import "slices"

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
	Computes   []string `json:"computes,omitempty" ref:"computes"`
	CapacityGB int64    `json:"capacityGB,omitempty"`
	// FreeGB is nil when room is not enforced.
	FreeGB *int64 `json:"freeGB,omitempty"`
}
