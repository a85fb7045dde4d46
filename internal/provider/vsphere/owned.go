package vsphere

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"github.com/tagplane/tagplane/tag"
)

// disksKey is the advanced setting that lists the device keys of the disks which
// were made with the machine, and so may be deleted with it.
const disksKey = tag.StandardPrefix + "disks"

func fileOf(disk *types.VirtualDisk) string {
	if backing, ok := disk.Backing.(types.BaseVirtualDeviceFileBackingInfo); ok {
		return backing.GetVirtualDeviceFileBackingInfo().FileName
	}
	return ""
}

// ownDisks returns the value of disksKey.
func (m *machine) ownDisks(volumes []volumeFile) string {
	keys := []string{"keys"} // an empty value would delete the setting
	for _, disk := range m.virtualDisks() {
		if !slices.ContainsFunc(volumes, func(file volumeFile) bool { return file.path == fileOf(disk) }) {
			keys = append(keys, strconv.Itoa(int(disk.Key)))
		}
	}
	return strings.Join(keys, " ")
}

// detachOtherDisks saves volumes, and disks that someone has added, from being
// destroyed with the machine.
func (m *machine) detachOtherDisks(ctx context.Context) error {
	own, listed := strings.Fields(m.setting(disksKey)), m.setting(stageKey) == stageReady
	var r refit
	for _, disk := range m.virtualDisks() {
		firstClass := disk.VDiskId != nil && disk.VDiskId.Id != ""
		if firstClass || listed && !slices.Contains(own, strconv.Itoa(int(disk.Key))) {
			r.change(types.VirtualDeviceConfigSpecOperationRemove, disk)
		}
	}
	if len(r.changes) == 0 {
		return nil
	}
	if err := m.reconfigure(ctx, types.VirtualMachineConfigSpec{DeviceChange: r.changes}); err != nil {
		return fmt.Errorf("detaching the disks that are not its own: %w", err)
	}
	return nil
}
