package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
)

const maxVolumeGB = 64 << 10

// volumeTypeOf returns the profile's storagePolicy, or its name if that is a type, or "".
func volumeTypeOf(profile inventory.StorageProfile) types.VolumeType {
	if named := types.VolumeType(profile.Name); profile.StoragePolicy == "" && slices.Contains(named.Values(), named) {
		return named
	}
	return types.VolumeType(profile.StoragePolicy)
}

func checkStorage(profile inventory.StorageProfile) error {
	if t := volumeTypeOf(profile); t != "" && !slices.Contains(t.Values(), t) {
		return fmt.Errorf("the storagePolicy of %s must be an EBS volume type, such as gp3, not %q", profile.Name, t)
	}
	return nil
}

// diskType returns the template's type, or else the profile's, or else fallback.
func diskType(disk provider.DiskSpec, fallback types.VolumeType) types.VolumeType {
	return cmp.Or(types.VolumeType(disk.Options.VolumeType), volumeTypeOf(disk.Storage), fallback)
}

func diskOf(volume provider.VolumeSpec) provider.DiskSpec {
	return provider.DiskSpec{CapacityGB: volume.CapacityGB, Storage: volume.Storage, Encrypted: volume.Encrypted, Options: volume.Options}
}

func checkDisk(disk provider.DiskSpec, fallback types.VolumeType) error {
	volumeType := diskType(disk, fallback)
	switch {
	case disk.CapacityGB < 1 || disk.CapacityGB > maxVolumeGB:
		return fmt.Errorf("capacityGb must be from 1 to %d, not %d", maxVolumeGB, disk.CapacityGB)
	case disk.Options.IOPS > 0 && !needsIOPS(volumeType) && volumeType != types.VolumeTypeGp3:
		return errors.New("iops needs a volumeType of gp3, io1 or io2")
	}
	return checkStorage(disk.Storage)
}

func needsIOPS(volumeType types.VolumeType) bool {
	return volumeType == types.VolumeTypeIo1 || volumeType == types.VolumeTypeIo2
}

// iops returns the template's rate. Without one, the types that need a rate get
// the baseline of gp3, if their size allows it.
func iops(disk provider.DiskSpec, volumeType types.VolumeType) *int32 {
	if disk.Options.IOPS > 0 || !needsIOPS(volumeType) {
		return optional(int32(disk.Options.IOPS))
	}
	return new(int32(min(max(50*disk.CapacityGB, 100), 3000)))
}

// CreateVolume implements provider.Provisioner.
func (c *Cloud) CreateVolume(ctx context.Context, spec provider.VolumeSpec) (provider.Volume, error) {
	if err := c.CheckVolume(spec); err != nil {
		return provider.Volume{}, err
	}
	api := c.client(spec.Region.Name())
	h := spec.Handle
	volume, err := api.findVolume(ctx, h)
	if err == nil && volume == nil {
		h.CloudID, err = api.newVolume(ctx, spec)
	}
	if err != nil {
		return provider.Volume{}, err
	}
	err = c.env.Await(ctx, "volume "+h.Name, patience, func() (bool, error) {
		if volume, err = api.findVolume(ctx, h); volume != nil && volume.State == types.VolumeStateError {
			return false, provider.Refusef("AWS could not make the volume %s", text(volume.VolumeId))
		}
		return volume != nil && volume.State != types.VolumeStateCreating, err
	})
	if err != nil {
		return provider.Volume{}, err
	}
	return volumeOf(*volume), nil
}

func (c *client) newVolume(ctx context.Context, spec provider.VolumeSpec) (id string, err error) {
	zone, err := c.zoneOf(ctx, spec.Compute)
	if err != nil {
		return "", err
	}
	volumeType := diskType(diskOf(spec), types.VolumeTypeGp3)
	out, err := c.createVolume(ctx, &ec2.CreateVolumeInput{
		ClientToken: &spec.ID, AvailabilityZone: &zone, Size: new(int32(spec.CapacityGB)),
		VolumeType: volumeType, Iops: iops(diskOf(spec), volumeType), Encrypted: optional(spec.Encrypted),
		TagSpecifications: []types.TagSpecification{
			{ResourceType: types.ResourceTypeVolume, Tags: creationTags(spec.Handle, spec.Labels)},
		},
	})
	if err != nil {
		return "", rekind(err, provider.ErrRefused)
	}
	return text(out.VolumeId), nil
}

// FindVolume implements provider.Provisioner.
func (c *Cloud) FindVolume(ctx context.Context, h provider.Handle) (provider.Volume, bool, error) {
	volume, err := c.client(h.Region.Name()).findVolume(ctx, h)
	if volume == nil {
		return provider.Volume{}, false, err
	}
	return volumeOf(*volume), true, nil
}

// RetagVolume implements provider.Provisioner.
func (c *Cloud) RetagVolume(ctx context.Context, h provider.Handle, change provider.Retagging) error {
	api := c.client(h.Region.Name())
	volume, err := api.findVolume(ctx, h)
	if volume == nil {
		return cmp.Or(err, fmt.Errorf("volume %s: %w", h.Name, provider.ErrGone))
	}
	return api.retag(ctx, text(volume.VolumeId), volume.Tags, change.Change)
}

// DeleteVolume returns ErrNotYet while the volume is attached.
func (c *Cloud) DeleteVolume(ctx context.Context, h provider.Handle) error {
	api := c.client(h.Region.Name())
	volume, err := settled(ctx, c.env, h, api.findVolume)
	if volume == nil {
		return err
	}
	if _, err := api.deleteVolume(ctx, &ec2.DeleteVolumeInput{VolumeId: volume.VolumeId}); !errors.Is(err, provider.ErrGone) {
		return err
	}
	return nil
}

// findVolume returns nil if the volume does not exist. One that was restored from
// a snapshot may have copies of our tags, but ours are made empty.
func (c *client) findVolume(ctx context.Context, h provider.Handle) (*types.Volume, error) {
	found, err := provider.All(c.volumes(ctx, locating(h, "volume-id")))
	for _, volume := range found {
		switch {
		case volume.State == types.VolumeStateDeleting || volume.State == types.VolumeStateDeleted:
		case text(volume.VolumeId) == h.CloudID:
			return unlessAnothers(h, &volume, volume.Tags)
		case h.CloudID == "" && text(volume.SnapshotId) == "" && valueOf(volume.Tags, provider.IDKey) == h.ID:
			return &volume, nil
		}
	}
	return nil, err
}

func volumeOf(volume types.Volume) provider.Volume {
	return provider.Volume{CloudID: text(volume.VolumeId), Name: cmp.Or(nameTag(volume.Tags), text(volume.VolumeId))}
}

func (c *Cloud) attachVolumes(ctx context.Context, api *client, instance types.Instance, volumes []provider.Handle) error {
	var taken []string
	for _, mapping := range instance.BlockDeviceMappings {
		taken = append(taken, text(mapping.DeviceName))
	}
	for _, h := range volumes {
		device, err := c.attach(ctx, api, h, text(instance.InstanceId), freeDevice(taken))
		if err != nil {
			return fmt.Errorf("attaching %s: %w", h.Name, err)
		}
		taken = append(taken, device)
	}
	return nil
}

// attach returns the device that the volume has, which an earlier attempt may have chosen.
func (c *Cloud) attach(ctx context.Context, api *client, h provider.Handle, instance, device string) (string, error) {
	asked := false
	err := c.env.Await(ctx, "the attachment", patience, func() (bool, error) {
		volume, err := api.findVolume(ctx, h)
		if volume == nil {
			return false, cmp.Or(err, provider.Refusef("the volume no longer exists"))
		}
		for _, attachment := range volume.Attachments {
			if text(attachment.InstanceId) != instance {
				return false, provider.Refusef("it is attached to %s", text(attachment.InstanceId))
			}
			device = text(attachment.Device)
			asked = true
			if attachment.State == types.VolumeAttachmentStateAttached {
				return true, nil
			}
		}
		if !asked {
			asked = true
			in := &ec2.AttachVolumeInput{VolumeId: volume.VolumeId, InstanceId: &instance, Device: &device}
			_, err = api.attachVolume(ctx, in)
		}
		return false, rekind(err, provider.ErrNotYet)
	})
	return device, err
}
