package vsphere

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/provider"
)

const maxDiskGB = 62 << 10

func checkCapacity(capacityGB int64) error {
	if capacityGB < 1 || capacityGB > maxDiskGB {
		return fmt.Errorf("capacityGb must be from 1 to %d, not %d", maxDiskGB, capacityGB)
	}
	return nil
}

// devicesOf returns a machine's devices of one type, in the order of their keys.
func devicesOf[T any](m *machine) (found []T) {
	byKey := func(a, b types.BaseVirtualDevice) int {
		return cmp.Compare(a.GetVirtualDevice().Key, b.GetVirtualDevice().Key)
	}
	for _, device := range slices.SortedFunc(slices.Values(m.devices()), byKey) {
		if typed, ok := device.(T); ok {
			found = append(found, typed)
		}
	}
	return found
}

func (m *machine) cards() []types.BaseVirtualEthernetCard {
	return devicesOf[types.BaseVirtualEthernetCard](m)
}

func (m *machine) virtualDisks() []*types.VirtualDisk { return devicesOf[*types.VirtualDisk](m) }

func (m *machine) checkBootDisk(capacityGB int64) error {
	switch disks := m.virtualDisks(); {
	case capacityGB == 0:
	case len(disks) == 0:
		return provider.Refusef("the template %s has no boot disk to resize", m.state.Name)
	case capacityGB<<20 < disks[0].CapacityInKB:
		return provider.Refusef("the boot disk cannot shrink from the template's %d GB to %d",
			disks[0].CapacityInKB>>20, capacityGB)
	}
	return nil
}

// checkGPUs requires them of the template. A flavor only counts them, and cannot
// say which vGPU profile or card the guest has a driver for.
func (m *machine) checkGPUs(wanted int64) error {
	if has := len(devicesOf[*types.VirtualPCIPassthrough](m)); int64(has) < wanted {
		return provider.Refusef("the machine needs %s, and the template %s has %d; map the image to one with vGPU or Dynamic DirectPath devices",
			words.Count(int(wanted), "GPU"), m.state.Name, has)
	}
	return nil
}

// planDisks starts with the volumes, which cannot move to suit the others.
func (p *plan) planDisks(ctx context.Context) (err error) {
	for _, h := range p.spec.Volumes {
		file, err := p.volumeFile(ctx, h)
		if err != nil {
			return err
		}
		if p.reach(file.datastore) == 0 {
			return provider.Refusef("%s cannot reach the volume %s, at %s", p.name, h.Name, file.path)
		}
		p.require(file.datastore)
		p.volumes = append(p.volumes, file)
	}
	if p.boot, err = p.planDisk(ctx, p.spec.BootDisk); err != nil {
		return err
	}
	for _, disk := range p.spec.Disks {
		place := p.boot
		if disk.Datastore.Name != "" || len(disk.Storage.DatastoreNames()) > 0 || disk.Storage.StoragePolicy != "" || disk.Encrypted {
			if place, err = p.planDisk(ctx, disk); err != nil {
				return err
			}
		}
		p.disks = append(p.disks, place)
	}
	return nil
}

func (p *plan) planDisk(ctx context.Context, disk provider.DiskSpec) (storage, error) {
	place, err := p.storage(ctx, disk.Storage, disk.Datastore)
	if err == nil && disk.Encrypted {
		err = p.checkEncrypts(ctx, disk.Storage.StoragePolicy)
	}
	return place, err
}

// refit collects changes to a machine's devices.
type refit struct {
	devices object.VirtualDeviceList
	changes []types.BaseVirtualDeviceConfigSpec
}

func (r *refit) change(
	operation types.VirtualDeviceConfigSpecOperation, device types.BaseVirtualDevice,
) *types.VirtualDeviceConfigSpec {
	change := &types.VirtualDeviceConfigSpec{Operation: operation, Device: device}
	r.changes = append(r.changes, change)
	return change
}

func (r *refit) add(device types.BaseVirtualDevice) *types.VirtualDeviceConfigSpec {
	device.GetVirtualDevice().Key = r.devices.NewKey()
	r.devices = append(r.devices, device)
	return r.change(types.VirtualDeviceConfigSpecOperationAdd, device)
}

// equip gives a fresh clone its cards and disks, all in one task.
func (m *machine) equip(ctx context.Context, p *plan) error {
	r := &refit{devices: slices.Clone(m.devices())}
	if err := r.matchCards(ctx, m, p.networks); err != nil {
		return err
	}
	slots, err := assignSlots(attachments(p.spec), m.takenSlots())
	if err != nil {
		return err
	}
	for i, disk := range m.virtualDisks() {
		capacity := p.spec.BootDisk.CapacityGB << 20
		grows := i == 0 && capacity > disk.CapacityInKB
		if grows {
			disk.CapacityInKB = capacity
			disk.CapacityInBytes = capacity << 10
		}
		if grows || p.boot.policy != nil && (i == 0 || p.spec.BootDisk.Encrypted) {
			r.change(types.VirtualDeviceConfigSpecOperationEdit, disk).Profile = p.boot.policy
		}
	}
	var persistent []string
	for i, place := range p.disks {
		disk := p.spec.Disks[i]
		// A path with no file lets vCenter name it, in the machine's folder on that datastore.
		change := r.addDisk(slots[i], backing(place.datastore, "["+place.name+"]", disk.Options.Provisioning), disk.CapacityGB<<20)
		change.FileOperation = types.VirtualDeviceConfigSpecFileOperationCreate
		change.Profile = place.policy
		if disk.Persistent {
			persistent = append(persistent, slots[i].String())
		}
	}
	for i, file := range p.volumes {
		provisioning := p.spec.VolumeOptions[p.spec.Volumes[i].ID].Provisioning
		r.addDisk(slots[len(p.disks)+i], backing(file.datastore, file.path, provisioning), file.capacityMB<<10)
	}
	values := map[string]string{stageKey: stageEquipped, persistentKey: strings.Join(persistent, " ")}
	return m.reconfigure(ctx, types.VirtualMachineConfigSpec{DeviceChange: r.changes, ExtraConfig: settings(values)})
}

// rewire moves the template's cards, for which the guest has drivers, to the first networks.
func (r *refit) rewire(ctx context.Context, image *machine, networks []ref) error {
	cards := image.cards()
	for i := range min(len(cards), len(networks)) {
		if err := image.plugIn(ctx, cards[i].GetVirtualEthernetCard(), networks[i]); err != nil {
			return err
		}
		r.change(types.VirtualDeviceConfigSpecOperationEdit, cards[i].(types.BaseVirtualDevice))
	}
	return nil
}

// matchCards adds or removes cards until there is one for each network, if any is wanted.
func (r *refit) matchCards(ctx context.Context, m *machine, networks []ref) error {
	cards := m.cards()
	for i := len(cards); i < len(networks); i++ {
		card := &types.VirtualVmxnet3{}
		if err := m.plugIn(ctx, card.GetVirtualEthernetCard(), networks[i]); err != nil {
			return err
		}
		r.add(card)
	}
	for i := len(networks); i > 0 && i < len(cards); i++ {
		r.change(types.VirtualDeviceConfigSpecOperationRemove, cards[i].(types.BaseVirtualDevice))
	}
	return nil
}

func (c *conn) plugIn(ctx context.Context, card *types.VirtualEthernetCard, network ref) (err error) {
	card.Backing, err = object.NewReference(c.vim, network).(object.NetworkReference).EthernetCardBackingInfo(ctx)
	card.Connectable = &types.VirtualDeviceConnectInfo{StartConnected: true, AllowGuestControl: true}
	card.AddressType = string(types.VirtualEthernetCardMacTypeGenerated)
	card.MacAddress = ""
	card.ExternalId = ""
	return err
}

func (r *refit) addDisk(at slot, file *types.VirtualDiskFlatVer2BackingInfo, capacityKB int64) *types.VirtualDeviceConfigSpec {
	return r.add(&types.VirtualDisk{
		CapacityInKB:  capacityKB,
		VirtualDevice: types.VirtualDevice{ControllerKey: r.controllerOn(at.bus), UnitNumber: &at.unit, Backing: file},
	})
}

// backing describes a disk's file, which is thin unless provisioning says otherwise.
func backing(datastore ref, path string, provisioning provider.Provisioning) *types.VirtualDiskFlatVer2BackingInfo {
	return &types.VirtualDiskFlatVer2BackingInfo{
		VirtualDeviceFileBackingInfo: types.VirtualDeviceFileBackingInfo{FileName: path, Datastore: &datastore},
		DiskMode:                     string(types.VirtualDiskModePersistent),
		ThinProvisioned:              new(provisioning == "" || provisioning == provider.Thin),
		EagerlyScrub:                 new(provisioning == provider.EagerZeroedThick),
	}
}

// copiedDisks says how a clone copies the template's disks, if not as they are.
func (p *plan) copiedDisks() (locators []types.VirtualMachineRelocateSpecDiskLocator) {
	boot := p.spec.BootDisk
	if boot.Options.Provisioning == "" && !boot.Encrypted {
		return nil
	}
	for _, disk := range p.image.virtualDisks() {
		locator := types.VirtualMachineRelocateSpecDiskLocator{DiskId: disk.Key, Datastore: p.boot.datastore, Profile: p.boot.policy}
		if boot.Options.Provisioning != "" {
			locator.DiskBackingInfo = backing(p.boot.datastore, "["+p.boot.name+"]", boot.Options.Provisioning)
		}
		locators = append(locators, locator)
	}
	return locators
}
