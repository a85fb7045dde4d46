package vsphere

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
	"github.com/vmware/govmomi/vslm"

	"github.com/tagplane/tagplane/internal/provider"
)

const diskType = "VStorageObject"

// disk is a first-class disk: one that exists apart from any machine.
type disk struct {
	*conn
	datastore ref
	id        string
}

func (d disk) String() string { return diskType + ":" + d.datastore.Value + ":" + d.id }

func (c *conn) parseDisk(id string) (disk, bool) {
	rest, isDisk := strings.CutPrefix(id, diskType+":")
	datastore, diskID, ok := strings.Cut(rest, ":")
	return disk{c, ref{Type: kindDatastore, Value: datastore}, diskID}, isDisk && ok
}

func (c *conn) disks() *vslm.ObjectManager { return vslm.NewObjectManager(c.vim) }

func (d disk) config(ctx context.Context) (types.VStorageObjectConfigInfo, error) {
	object, err := d.disks().Retrieve(ctx, d.datastore, d.id)
	if isFault[*types.NotFound](err) || isFault[*types.ManagedObjectNotFound](err) {
		return types.VStorageObjectConfigInfo{}, fmt.Errorf("disk %s: %w", d.id, provider.ErrGone)
	} else if err != nil {
		return types.VStorageObjectConfigInfo{}, err
	}
	return object.Config, nil
}

func (d disk) describe(ctx context.Context) (provider.Resource, error) {
	config, err := d.config(ctx)
	if err != nil {
		return provider.Resource{}, err
	}
	t, err := d.lineage(ctx, d.datastore)
	return d.resource(config.Name, d.accountRegion(t), t[d.datastore].name), err
}

func (d disk) resource(name, region, datastore string) provider.Resource {
	return provider.Resource{
		ID: d.String(), Name: name, Type: provider.Disk, NativeType: diskType, Region: region, Scope: datastore,
	}
}

// accepts leaves the decision to vCenter.
func (disk) accepts(entry) bool { return true }

func (d disk) attached(ctx context.Context) ([]entry, error) {
	named, err := d.disks().ListAttachedTags(ctx, d.id)
	if err != nil {
		return nil, err
	}
	var entries []entry
	for _, n := range named {
		e, ok, err := d.entryNamed(ctx, n.ParentCategoryName, n.TagName)
		if err != nil {
			return nil, err
		} else if ok {
			entries = append(entries, e)
		}
	}
	return entries, nil
}

func (d disk) attach(ctx context.Context, e entry) error {
	return d.disks().AttachTag(ctx, d.id, types.VslmTagEntry{ParentCategoryName: e.category.Name, TagName: e.name})
}

func (d disk) detach(ctx context.Context, e entry) error {
	return d.disks().DetachTag(ctx, d.id, types.VslmTagEntry{ParentCategoryName: e.category.Name, TagName: e.name})
}

// namedDisk is a disk that was found by looking through a datastore.
type namedDisk struct {
	disk
	name string
}

// disksOn takes a request for each disk, since the listing has only ids.
func (c *conn) disksOn(ctx context.Context, datastore ref) ([]namedDisk, error) {
	ids, err := c.disks().List(ctx, datastore)
	if isFault[types.BaseInvalidDatastore](err) {
		return nil, nil // it is unmounted, or of a kind that cannot hold any
	} else if err != nil {
		return nil, fmt.Errorf("listing the disks of %s: %w", datastore.Value, err)
	}
	var found []namedDisk
	for _, id := range ids {
		d := disk{c, datastore, id.Id}
		config, err := d.config(ctx)
		if errors.Is(err, provider.ErrGone) {
			continue
		} else if err != nil {
			return nil, err
		}
		found = append(found, namedDisk{d, config.Name})
	}
	return found, nil
}

func (c *conn) listDisks(ctx context.Context) ([]provider.Resource, error) {
	_, regions, err := c.regions(ctx)
	if err != nil {
		return nil, err
	}
	var resources []provider.Resource
	for _, region := range regions {
		datastores, err := c.readTree(ctx, region.ref, kindDatastore)
		if err != nil {
			return nil, err
		}
		first := len(resources)
		for r, datastore := range datastores {
			found, err := c.diskResources(ctx, r, region.name, datastore.name)
			if err != nil {
				return nil, err
			}
			resources = append(resources, found...)
		}
		if err := c.findParents(ctx, region, resources[first:]); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(resources, func(a, b provider.Resource) int { return strings.Compare(a.ID, b.ID) })
	return resources, nil
}

// findParents gives each of a region's disks the machine that it is attached to.
func (c *conn) findParents(ctx context.Context, region region, disks []provider.Resource) error {
	if len(disks) == 0 {
		return nil
	}
	machines, err := below[mo.VirtualMachine](ctx, c, region.ref, kindVM, "config.hardware.device")
	parents := map[string]string{}
	for i := range machines {
		if machines[i].Config == nil {
			continue
		}
		for _, device := range machines[i].Config.Hardware.Device {
			if attached, ok := device.(*types.VirtualDisk); ok && attached.VDiskId != nil {
				parents[attached.VDiskId.Id] = machines[i].Self.String()
			}
		}
	}
	for i := range disks {
		d, _ := c.parseDisk(disks[i].ID)
		disks[i].Parent = parents[d.id]
	}
	return err
}

func (c *conn) diskResources(ctx context.Context, datastore ref, region, scope string) ([]provider.Resource, error) {
	disks, err := c.disksOn(ctx, datastore)
	var resources []provider.Resource
	for _, d := range disks {
		held, err := d.attached(ctx)
		if isFault[*types.NotFound](err) {
			continue
		} else if err != nil {
			return nil, err
		}
		resource := d.resource(d.name, region, scope)
		resource.Tags = setOf(held)
		resources = append(resources, resource)
	}
	return resources, err
}
