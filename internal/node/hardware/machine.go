package hardware

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/host"
)

var errNoMachineType = errors.New("the machine type is not known")

func findMachineType(h *host.Host, cpu processor, cpuErr error) Finding[catalog.MachineType] {
	firmware, dmiErr := readDMI(h)
	flag := hypervisorFlag(cpu)
	bit := smbiosSaysVM(h)
	// These own their hardware, though they show a sign of a hypervisor. Another sign means that they are nested.
	switch dom0 := xenControlDomain(h); {
	case dom0 != "" && bit == "" && firmware.hypervisor() == "":
		return found(catalog.BareMetal, "%s", dom0)
	case flag != "" || bit != "":
	case firmware.isEC2Metal():
		return found(catalog.BareMetal, "%s", firmware.quote("product_name"))
	case firmware.isGoogle() && cpuErr != nil:
		return Finding[catalog.MachineType]{Err: cpuErr}
	case firmware.isGoogle() && cpu.x86: // on ARM nothing tells Google's bare metal from its VMs
		return found(catalog.BareMetal, "%s, but %s has no hypervisor flag", firmware.quote("product_name"), cpuInfo)
	}

	tree := deviceTree(h)
	sign := cmp.Or(flag, deviceTreeHypervisor(h, tree), bit, firmware.hypervisor(), kernelSaysGuest(h), qemuHostBridge(h))
	vendor := firmware.vendorFile()
	switch {
	case sign != "" && (dmiErr == nil || vendor == "sys_vendor"):
		return virtualMachine(sign, firmware)
	case cpuErr != nil || dmiErr != nil:
		return Finding[catalog.MachineType]{Err: cmp.Or(cpuErr, dmiErr)}
	case cpu.x86:
		return found(catalog.BareMetal, "%s has no hypervisor flag", cpuInfo)
	case vendor != "":
		return found(catalog.BareMetal, "%s, and nothing shows a hypervisor", firmware.quote(vendor))
	case len(firmware.values) > 0:
		return found(catalog.BareMetal, "%s shows no hypervisor", firmware.folder)
	case tree != "":
		return found(catalog.BareMetal, "%s has no hypervisor node", tree)
	}
	return Finding[catalog.MachineType]{Err: errors.New(
		"this processor does not show a hypervisor, and there is neither DMI nor a device tree; give --machine-type")}
}

func virtualMachine(sign string, firmware dmi) Finding[catalog.MachineType] {
	vendor := firmware.vendorFile()
	if vendor == "" {
		return found(catalog.HetznerCloud, "%s, and DMI names no vendor", sign)
	}
	if maker := firmware.quote(vendor); maker != sign {
		sign += ", and " + maker
	}
	if beginsWith(firmware.values[vendor], "Hetzner") {
		return found(catalog.HetznerCloud, "%s", sign)
	}
	return found(catalog.Virtual, "%s", sign)
}

func hypervisorFlag(cpu processor) string {
	if cpu.has("hypervisor") {
		return cpuInfo + " has the flag hypervisor"
	}
	if cpu.userMode {
		return cpuInfo + " names User Mode Linux"
	}
	return ""
}

// deviceTree returns the folder of the device tree, or "".
func deviceTree(h *host.Host) string {
	for _, folder := range []string{"/sys/firmware/devicetree/base", "/proc/device-tree"} {
		if names, _ := h.List(folder); len(names) > 0 {
			return folder
		}
	}
	return ""
}

func deviceTreeHypervisor(h *host.Host, tree string) string {
	if tree == "" {
		return ""
	}
	if h.Exists(tree + "/hypervisor") {
		return tree + "/hypervisor exists"
	}
	// QEMU's boards have no hypervisor node.
	board, _ := h.Value(tree + "/compatible")
	if strings.Contains(board, "linux,dummy-virt") || strings.Contains(board, "riscv-virtio") || strings.Contains(board, "qemu,") {
		return tree + "/compatible names a virtual board"
	}
	if nodes, _ := h.Glob(tree + "/*fw-cfg*"); len(nodes) > 0 {
		return nodes[0] + " is QEMU's"
	}
	if h.Exists(tree+"/ibm,partition-name") && h.Exists(tree+"/hmc-managed?") {
		return tree + " describes a PowerVM partition"
	}
	return ""
}

func xenControlDomain(h *host.Host) string {
	const (
		capabilities = "/proc/xen/capabilities"
		features     = "/sys/hypervisor/properties/features"
		dom0         = 1 << 11 // XENFEAT_dom0
	)
	text, _ := h.Value(features)
	if bits, err := strconv.ParseUint(text, 16, 64); err == nil {
		if bits&dom0 == 0 {
			return ""
		}
		return features + " says that this is Xen's dom0"
	}
	if text, _ := h.Value(capabilities); strings.Contains(text, "control_d") {
		return capabilities + " says that this is Xen's dom0"
	}
	return ""
}

// kernelSaysGuest recognises the guests that have no firmware: Xen's paravirtual ones, and a mainframe's.
func kernelSaysGuest(h *host.Host) string {
	const hypervisor, xen, mainframe = "/sys/hypervisor/type", "/proc/xen", "/proc/sysinfo"
	if name, _ := h.Value(hypervisor); name != "" {
		return fmt.Sprintf("%s is %q", hypervisor, name)
	}
	if h.Exists(xen) {
		return xen + " exists"
	}
	if text, _ := h.Value(mainframe); strings.Contains(text, "VM00 Control Program") {
		return mainframe + " names a control program"
	}
	return ""
}

// qemuHostBridge recognises an ARM guest whose cloud has put its own name in DMI.
func qemuHostBridge(h *host.Host) string {
	const bridge = pciDevices + "/0000:00:00.0"
	vendor, _ := h.Value(bridge + "/vendor")
	if device, _ := h.Value(bridge + "/device"); vendor == "0x1b36" && device == "0x0008" {
		return bridge + " is QEMU's host bridge"
	}
	return ""
}
