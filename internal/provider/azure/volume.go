package azure

import (
	"context"
	"errors"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/azure/armclient"
	"github.com/tagplane/tagplane/inventory"
)

// CreateVolume implements provider.Provisioner. Azure encrypts every managed disk.
func (p *Provider) CreateVolume(ctx context.Context, spec provider.VolumeSpec) (provider.Volume, error) {
	if err := p.CheckVolume(spec); err != nil {
		return provider.Volume{}, err
	}
	id, err := p.placeFor(ctx, disks, spec.Handle)
	if err != nil {
		return provider.Volume{}, err
	}
	disk := emptyDisk(spec.CapacityGB, spec.Storage, spec.Options, spec.Compute)
	disk.Tags = tagsFor(spec.Handle, spec.Tags)
	if err := ensure(ctx, p, disks, spec.Handle, id, disk); err != nil {
		return provider.Volume{}, err
	}
	made, err := armclient.Get[envelope[identity]](ctx, p.client, disks.at(id))
	return provider.Volume{CloudID: id, Incarnation: made.Properties.UniqueID, Name: spec.Name}, err
}

func emptyDisk(gb int64, storage inventory.StorageProfile, options provider.DiskOptions, compute inventory.Compute) envelope[diskProperties] {
	disk := envelope[diskProperties]{SKU: sku{diskType(storage, options)}}
	if !isZoneRedundant(disk.SKU.Name) {
		disk.Zones = zonesOf(compute)
	}
	disk.Properties.SizeGB = gb
	disk.Properties.Tier = options.Tier
	disk.Properties.Creation.Option = "Empty"
	return disk
}

// FindVolume implements provider.Provisioner.
func (p *Provider) FindVolume(ctx context.Context, h provider.Handle) (provider.Volume, bool, error) {
	id, err := p.locate(ctx, disks, h)
	if err != nil {
		return provider.Volume{}, false, unlessGone(err)
	}
	return provider.Volume{CloudID: id, Name: h.Name}, true, nil
}

// RetagVolume implements provider.Provisioner.
func (p *Provider) RetagVolume(ctx context.Context, h provider.Handle, change provider.Retagging) error {
	id, err := p.locate(ctx, disks, h)
	if err != nil {
		return err
	}
	return p.retag(ctx, id, change.Change)
}

// DeleteVolume implements provider.Provisioner. Azure refuses while the disk is attached.
func (p *Provider) DeleteVolume(ctx context.Context, h provider.Handle) error {
	id, err := p.locate(ctx, disks, h)
	if err != nil {
		return unlessGone(err)
	}
	return p.remove(ctx, disks, id)
}

func unlessGone(err error) error {
	if errors.Is(err, provider.ErrGone) {
		return nil
	}
	return err
}
