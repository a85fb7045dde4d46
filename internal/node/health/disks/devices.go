package disks

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// diskName leaves out loop, RAM, optical, network, mapped and RAID devices, and
// the hidden paths of an NVMe drive (nvme0c0n1).
var diskName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^((sd|hd|vd|xvd)[a-z]+|nvme[0-9]+n[0-9]+)$`)
})

// devices returns the disks to ask: those that the kernel lists, and those of the settings.
func (c *Check) devices() ([]Device, error) {
	names, err := c.host.List("/sys/block")
	var devices []Device
	var virtual []string
	for _, name := range names {
		path := "/dev/" + name
		configured := slices.ContainsFunc(c.settings.Devices, func(d Device) bool { return d.Path == path })
		switch {
		case !diskName().MatchString(name), configured, c.settings.Ignore.Match(path), c.isEmptySlot(name):
		case c.isVirtual(name):
			virtual = append(virtual, name)
		default:
			devices = append(devices, Device{Path: path})
		}
	}
	devices = append(devices, c.settings.Devices...)
	switch {
	case err != nil, len(devices) > 0, len(virtual) > 0 && c.settings.AllowVirtual:
		return devices, err
	case len(virtual) > 0:
		return nil, fmt.Errorf("virtual disks (%s) have no SMART; disks.allowVirtual accepts that", strings.Join(virtual, ", "))
	}
	return nil, errors.New("/sys/block lists no disk to check")
}

// isEmptySlot recognises a card reader, or a management controller's virtual
// drive, without a medium. A fixed disk of size 0 is a broken one.
func (c *Check) isEmptySlot(name string) bool {
	removable, _ := c.host.Value("/sys/block/" + name + "/removable")
	size, _ := c.host.Value("/sys/block/" + name + "/size")
	return removable == "1" && size == "0"
}

// isVirtual recognises the disks of hypervisors and of iSCSI volumes. They come
// and go with Pods, and must not make the real disks beside them unknown.
func (c *Check) isVirtual(name string) bool {
	vendor, _ := c.host.Value("/sys/block/" + name + "/device/vendor")
	model, _ := c.host.Value("/sys/block/" + name + "/device/model")
	return strings.HasPrefix(name, "vd") || strings.HasPrefix(name, "xvd") ||
		slices.Contains([]string{"QEMU", "HC", "VMware", "Msft", "Google", "IET", "LIO-ORG"}, vendor) ||
		strings.HasPrefix(model, "QEMU ") || strings.HasPrefix(model, "VBOX ") || model == "Amazon Elastic Block Store"
}
