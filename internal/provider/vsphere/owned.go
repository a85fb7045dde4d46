package vsphere

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"github.com/tagplane/tagplane/tag"
)

// disksKey is the advanced setting that lists the disks which were made with the
// machine, and so may be deleted with it.
const disksKey = tag.StandardPrefix + "disks"

// persistentKey lists the slots of the persistent disks, from when they are made.
const persistentKey = tag.StandardPrefix + "persistent"

func fileOf(disk *types.VirtualDisk) string {
	if backing, ok := disk.Backing.(types.BaseVirtualDeviceFileBackingInfo); ok {
		return backing.GetVirtualDeviceFileBackingInfo().FileName
	}
	return ""
}

// identity survives a move to another datastore. The device key alone is only a
// slot, which someone else's disk may have taken since.
func identity(disk *types.VirtualDisk) string {
	var id string
	switch backing := disk.Backing.(type) {
	case *types.VirtualDiskFlatVer2BackingInfo:
		id = backing.Uuid
	case *types.VirtualDiskSeSparseBackingInfo: // under a snapshot
		id = backing.Uuid
	case *types.VirtualDiskSparseVer2BackingInfo:
		id = backing.Uuid
	}
	return fmt.Sprintf("%d:%s", disk.Key, strings.ReplaceAll(id, " ", ""))
}

// ownDisks returns the value of disksKey.
func (m *machine) ownDisks(volumes []volumeFile) string {
	own := []string{"v1"} // an empty value would delete the setting
	for _, disk := range m.virtualDisks() {
		if at, ok := slotOf(m.devices(), disk); ok && slices.Contains(strings.Fields(m.setting(persistentKey)), at.String()) {
			continue
		}
		if !slices.ContainsFunc(volumes, func(file volumeFile) bool { return file.path == fileOf(disk) }) {
			own = append(own, identity(disk))
		}
	}
	return strings.Join(own, " ")
}

// detachOtherDisks saves volumes, persistent disks and those that someone has
// added from being destroyed with the machine.
func (m *machine) detachOtherDisks(ctx context.Context, complete bool) error {
	own := strings.Fields(m.setting(disksKey))
	known := complete || m.setting(stageKey) == stageReady
	if disks := m.virtualDisks(); len(own) == 0 && len(disks) > 0 {
		own = []string{identity(disks[0])} // the setting was removed, and only the boot disk is sure
	}
	var r refit
	for _, disk := range m.virtualDisks() {
		firstClass := disk.VDiskId != nil && disk.VDiskId.Id != ""
		if firstClass || known && !slices.Contains(own, identity(disk)) {
			r.change(types.VirtualDeviceConfigSpecOperationRemove, disk)
		}
	}
	if len(r.changes) == 0 {
		return nil
	}
	// vCenter detaches no disk that a snapshot holds. The snapshots would go with the
	// machine anyway, and removing them merges the latest data into each disk.
	if m.state.Snapshot != nil && len(m.state.Snapshot.RootSnapshotList) > 0 {
		if err := m.wait(ctx)(m.vm.RemoveAllSnapshot(ctx, new(true))); err != nil {
			return fmt.Errorf("removing its snapshots, to detach the disks that are not its own: %w", err)
		}
		if err := m.refresh(ctx); err != nil {
			return err
		}
		m.state.Snapshot = nil
		return m.detachOtherDisks(ctx, complete) // the disks' files have changed
	}
	if err := m.reconfigure(ctx, types.VirtualMachineConfigSpec{DeviceChange: r.changes}); err != nil {
		return fmt.Errorf("detaching the disks that are not its own: %w", err)
	}
	return nil
}
