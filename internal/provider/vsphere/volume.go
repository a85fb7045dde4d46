package vsphere

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"github.com/tagplane/tagplane/internal/provider"
)

// A volume is a first-class disk. Those have no custom attributes, and their
// names need not be unique, so the id ends the name.
func volumeSuffix(h provider.Handle) string { return "." + h.ID }

func volumeName(h provider.Handle) string {
	name := []rune(h.Name)
	return string(name[:min(len(name), max(maxName-len(volumeSuffix(h)), 0))]) + volumeSuffix(h)
}

var errNoPolicy = provider.Refusef("an encrypted disk needs a storage profile whose storagePolicy encrypts")

// CheckVolume implements provider.Provisioner.
func (*VCenter) CheckVolume(spec provider.VolumeSpec) error {
	if spec.Encrypted && spec.Storage.StoragePolicy == "" {
		return errNoPolicy
	}
	return provider.Mark(provider.ErrRefused, checkCapacity(spec.CapacityGB))
}

// CreateVolume implements provider.Provisioner.
func (v *VCenter) CreateVolume(ctx context.Context, spec provider.VolumeSpec) (provider.Volume, error) {
	if err := v.CheckVolume(spec); err != nil {
		return provider.Volume{}, err
	}
	return connected(ctx, v, func(c *conn) (provider.Volume, error) {
		if err := c.awaitEarlier(ctx, makingVolume, spec.Handle); err != nil {
			return provider.Volume{}, err
		}
		found, err := c.findVolumes(ctx, spec.Handle)
		if err == nil && len(found) == 0 {
			found = make([]namedDisk, 1)
			found[0], err = c.newVolume(ctx, spec)
		}
		if err != nil {
			return provider.Volume{}, err
		}
		return found[0].summary(), c.edit(ctx, found[0].disk, provider.Change{Add: spec.Tags})
	})
}

func (c *conn) newVolume(ctx context.Context, spec provider.VolumeSpec) (namedDisk, error) {
	s, err := c.findSite(ctx, spec.Region, spec.Compute)
	if err != nil {
		return namedDisk{}, err
	}
	place, err := s.storage(ctx, spec.Storage, spec.Datastore)
	if err == nil && spec.Encrypted {
		err = c.checkEncrypts(ctx, spec.Storage.StoragePolicy)
	}
	if err != nil {
		return namedDisk{}, err
	}
	request := types.VslmCreateSpec{
		Name: volumeName(spec.Handle), CapacityInMB: spec.CapacityGB << 10, KeepAfterDeleteVm: new(true), Profile: place.policy,
		BackingSpec: &types.VslmCreateSpecDiskFileBackingSpec{
			VslmCreateSpecBackingSpec: types.VslmCreateSpecBackingSpec{Datastore: place.datastore},
			ProvisioningType:          string(provisioningType(spec.Options.Provisioning)),
		},
	}
	for _, t := range spec.Standard {
		request.Metadata = append(request.Metadata, types.KeyValue{Key: t.Key, Value: t.Value})
	}
	task, err := c.disks().CreateDisk(labelled(ctx, spec.Handle), request)
	info, err := c.finish(ctx, task, err)
	made, ok := info.Result.(types.VStorageObject)
	if !ok {
		return namedDisk{}, fmt.Errorf("making the disk: %w", cmp.Or(err, errors.New("the task has no result")))
	}
	return namedDisk{disk{c, place.datastore, made.Config.Id.Id}, request.Name}, nil
}

func provisioningType(provisioning provider.Provisioning) types.BaseConfigInfoDiskFileBackingInfoProvisioningType {
	switch provisioning {
	case provider.Thick:
		return types.BaseConfigInfoDiskFileBackingInfoProvisioningTypeLazyZeroedThick
	case provider.EagerZeroedThick:
		return types.BaseConfigInfoDiskFileBackingInfoProvisioningTypeEagerZeroedThick
	default:
		return types.BaseConfigInfoDiskFileBackingInfoProvisioningTypeThin
	}
}

func (c *conn) checkEncrypts(ctx context.Context, policy string) error {
	if policy == "" {
		return errNoPolicy
	}
	client, err := c.policies(ctx)
	if err != nil {
		return err
	}
	id, err := policyID(ctx, client, policy)
	if err != nil {
		return err
	}
	if encrypts, err := client.SupportsEncryption(ctx, id.UniqueId); !encrypts {
		return cmp.Or(err, provider.Refusef("the disk is to be encrypted, but the storage policy %q does not encrypt", policy))
	}
	return nil
}

func (d namedDisk) summary() provider.Volume {
	return provider.Volume{CloudID: d.String(), Name: d.name}
}

// findVolumes returns the disk that has the handle's CloudID, whatever its name
// is now, or else searches.
func (c *conn) findVolumes(ctx context.Context, h provider.Handle) ([]namedDisk, error) {
	if d, ok := c.parseDisk(h.CloudID); ok {
		config, err := d.config(ctx)
		if err == nil {
			return []namedDisk{{d, config.Name}}, nil
		} else if !errors.Is(err, provider.ErrGone) {
			return nil, err
		}
	}
	return c.searchVolumes(ctx, h)
}

// searchVolumes looks through the datacenter, where a disk may have moved, and
// where two overlapping attempts may have made one each.
func (c *conn) searchVolumes(ctx context.Context, h provider.Handle) ([]namedDisk, error) {
	datacenter, err := c.datacenter(ctx, h.Region)
	if err != nil {
		return nil, err
	}
	datastores, err := c.entities(ctx, datacenter, kindDatastore)
	made, _ := c.parseDisk(h.CloudID)
	var found []namedDisk
	for _, datastore := range datastores {
		disks, err := c.disksOn(ctx, datastore.Self)
		if err != nil {
			return nil, err
		}
		for _, d := range disks {
			if d.id == made.id || strings.HasSuffix(d.name, volumeSuffix(h)) {
				found = append(found, d)
			}
		}
	}
	return found, err
}

// FindVolume implements provider.Provisioner.
func (v *VCenter) FindVolume(ctx context.Context, h provider.Handle) (provider.Volume, bool, error) {
	found, err := connected(ctx, v, func(c *conn) ([]namedDisk, error) { return c.findVolumes(ctx, h) })
	if len(found) == 0 {
		return provider.Volume{}, false, err
	}
	return found[0].summary(), true, err
}

// RetagVolume implements provider.Provisioner.
func (v *VCenter) RetagVolume(ctx context.Context, h provider.Handle, change provider.Retagging) error {
	return v.do(ctx, func(c *conn) error {
		found, err := c.findVolumes(ctx, h)
		if len(found) == 0 {
			return cmp.Or(err, fmt.Errorf("volume %s: %w", h.Name, provider.ErrGone))
		}
		return c.edit(ctx, found[0].disk, change.Change)
	})
}

// DeleteVolume returns ErrNotYet while the volume is attached.
func (v *VCenter) DeleteVolume(ctx context.Context, h provider.Handle) error {
	return v.do(ctx, func(c *conn) error {
		if err := c.checkNoneComing(ctx, makingVolume, h); err != nil {
			return err
		}
		// A search passes over a datastore that is out of reach, so ask it directly first.
		found, err := c.findVolumes(ctx, h)
		if err != nil {
			return err
		}
		if len(found) == 1 && found[0].String() == h.CloudID { // an overlapping attempt may have made a twin
			var twins []namedDisk
			twins, err = c.searchVolumes(ctx, h)
			found = append(found, slices.DeleteFunc(twins, func(d namedDisk) bool { return d.id == found[0].id })...)
		}
		for _, d := range found {
			switch err := c.wait(ctx)(c.disks().Delete(ctx, d.datastore, d.id)); {
			case isFault[*types.InvalidState](err):
				return provider.Mark(provider.ErrNotYet, fmt.Errorf("volume %s is still attached: %w", h.Name, err))
			case err != nil && !isFault[*types.NotFound](err):
				return err
			}
		}
		return err
	})
}

// volumeFile is what attaching a volume takes.
type volumeFile struct {
	datastore  ref
	path       string
	capacityMB int64
}

func (c *conn) volumeFile(ctx context.Context, h provider.Handle) (volumeFile, error) {
	found, err := c.findVolumes(ctx, h)
	if len(found) == 0 {
		return volumeFile{}, cmp.Or(err, provider.Refusef("the volume %s no longer exists", h.Name))
	}
	config, err := found[0].config(ctx)
	backing, ok := config.Backing.(types.BaseBaseConfigInfoFileBackingInfo)
	if !ok {
		return volumeFile{}, cmp.Or(err, provider.Refusef("the volume %s is not a file", h.Name))
	}
	return volumeFile{found[0].datastore, backing.GetBaseConfigInfoFileBackingInfo().FilePath, config.CapacityInMB}, nil
}
