package vsphere

import (
	"fmt"
	"slices"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/tagplane/tagplane/internal/provider"
)

const (
	scsiBuses = 4
	scsiUnits = 16
	// controllerUnit is the SCSI controller's own.
	controllerUnit = 7
)

// slot is where a disk is attached.
type slot struct{ bus, unit int32 }

func (s slot) String() string { return fmt.Sprintf("%d:%d", s.bus, s.unit) }

// slotOf reports false for a disk that is not on a SCSI controller.
func slotOf(devices object.VirtualDeviceList, disk *types.VirtualDisk) (slot, bool) {
	controller, ok := devices.FindByKey(disk.ControllerKey).(types.BaseVirtualSCSIController)
	if !ok || disk.UnitNumber == nil {
		return slot{}, false
	}
	return slot{controller.GetVirtualSCSIController().BusNumber, *disk.UnitNumber}, true
}

func (m *machine) takenSlots() (taken []slot) {
	for _, disk := range m.virtualDisks() {
		if s, ok := slotOf(m.devices(), disk); ok {
			taken = append(taken, s)
		}
	}
	return taken
}

// attachments returns the options of a machine's further disks, and then of its volumes.
func attachments(spec provider.MachineSpec) []provider.DiskOptions {
	var all []provider.DiskOptions
	for _, disk := range spec.Disks {
		all = append(all, disk.Options)
	}
	for _, volume := range spec.Volumes {
		all = append(all, spec.VolumeOptions[volume.ID])
	}
	return all
}

// assignSlots gives each disk the first free slot that it allows. Those that ask
// for most go first, so that no other takes their place.
func assignSlots(disks []provider.DiskOptions, taken []slot) ([]slot, error) {
	allows := func(wanted *int32, number int32) bool { return wanted == nil || *wanted == number }
	freedom := func(d provider.DiskOptions) (n int) {
		if d.Unit == nil {
			n += 2
		}
		if d.Controller == nil {
			n++
		}
		return n
	}
	order := make([]int, len(disks))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return freedom(disks[a]) - freedom(disks[b]) })

	var free []slot
	for n := range int32(scsiBuses * scsiUnits) {
		if s := (slot{n / scsiUnits, n % scsiUnits}); s.unit != controllerUnit && !slices.Contains(taken, s) {
			free = append(free, s)
		}
	}
	assigned := make([]slot, len(disks))
	for _, i := range order {
		d := disks[i]
		at := slices.IndexFunc(free, func(s slot) bool { return allows(d.Controller, s.bus) && allows(d.Unit, s.unit) })
		if at < 0 {
			return nil, provider.Refusef("no SCSI slot is free for further disk %d, as its SCSIController and unitNumber ask; "+
				"the template's disks have their own, and unit %d is the controller's", i+1, controllerUnit)
		}
		assigned[i] = free[at]
		free = slices.Delete(free, at, at+1)
	}
	return assigned, nil
}

// controllerOn returns the key of a bus's SCSI controller, which it adds if need be.
func (r *refit) controllerOn(bus int32) int32 {
	for _, device := range r.devices {
		if controller, ok := device.(types.BaseVirtualSCSIController); ok && controller.GetVirtualSCSIController().BusNumber == bus {
			return device.GetVirtualDevice().Key
		}
	}
	added, _ := r.devices.CreateSCSIController("pvscsi") // fails only for an unknown name
	added.(types.BaseVirtualSCSIController).GetVirtualSCSIController().BusNumber = bus
	r.add(added)
	return added.GetVirtualDevice().Key
}
