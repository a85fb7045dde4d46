package hardware

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/host/hosttest"
)

type files = hosttest.Files

func all(parts ...files) files {
	merged := files{}
	for _, part := range parts {
		maps.Copy(merged, part)
	}
	return merged
}

func firmware(namesAndValues ...string) files {
	f := files{}
	for i := 0; i < len(namesAndValues); i += 2 {
		f["/sys/class/dmi/id/"+namesAndValues[i]] = namesAndValues[i+1] + "\n"
	}
	return f
}

// answer is a finding's value, or "?" if the probe failed.
func answer[T any](f Finding[T]) string {
	if f.Err != nil {
		return "?"
	}
	return fmt.Sprint(f.Value)
}

var (
	metal  = hosttest.CPU("vmx")
	guest  = hosttest.CPU("vmx hypervisor")
	google = firmware("sys_vendor", "Google", "product_name", "Google Compute Engine")
	arm    = files{cpuInfo: "processor\t: 0\nFeatures\t: fp asimd\n"}
)

// Two SMBIOS structures.
var (
	system      = "\x01\x08\x00\x01\x01\x00\x00\x00Acme\x00\x00"
	virtualBIOS = "\x00\x14" + strings.Repeat("\x00", 0x11) + "\x10\x00\x00"
)

func TestMachineType(t *testing.T) {
	smbios := func(length, extension byte) files {
		raw := make([]byte, 0x20)
		raw[1], raw[0x13] = length, extension
		return files{"/sys/firmware/dmi/entries/0-0/raw": string(raw)}
	}
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"no sign":                     {metal, "baremetal"},
		"flag alone":                  {guest, "hcloud"},
		"Hetzner's dedicated server":  {all(metal, firmware("sys_vendor", "Hetzner")), "baremetal"},
		"Hetzner's ARM VM":            {all(arm, firmware("sys_vendor", "Hetzner", "product_name", "vServer")), "hcloud"},
		"a Mac's VM":                  {all(arm, firmware("sys_vendor", "Apple Inc.", "product_name", "Apple Virtualization Generic Platform")), "virtual"},
		"hidden flag":                 {all(metal, firmware("sys_vendor", "QEMU")), "virtual"},
		"Hyper-V":                     {all(arm, firmware("sys_vendor", "Microsoft Corporation", "product_name", "Virtual Machine")), "virtual"},
		"Microsoft's hardware":        {all(arm, firmware("sys_vendor", "Microsoft Corporation", "product_name", "Surface")), "baremetal"},
		"VirtualBox":                  {all(metal, firmware("board_vendor", "Oracle Corporation", "product_name", "VirtualBox")), "virtual"},
		"Oracle's server":             {all(metal, firmware("sys_vendor", "Oracle Corporation", "product_name", "ORACLE SERVER X8-2")), "baremetal"},
		"VMware's model":              {all(arm, firmware("sys_vendor", "Acme", "product_name", "VMware20,1")), "virtual"},
		"a serial number":             {all(metal, firmware("product_serial", "VMware-56 4d")), "baremetal"},
		"a longer word":               {all(metal, firmware("sys_vendor", "Xenon Systems")), "baremetal"},
		"not at the start":            {all(metal, firmware("product_name", "Server with KVM")), "baremetal"},
		"Graviton":                    {all(arm, firmware("sys_vendor", "Amazon EC2", "product_name", "m7g.large")), "virtual"},
		"Graviton metal":              {all(arm, smbios(0x18, 0), firmware("sys_vendor", "Amazon EC2", "product_name", "m7g.metal")), "baremetal"},
		"a VM on Graviton metal":      {all(arm, smbios(0x18, 0x10), firmware("sys_vendor", "Amazon EC2", "product_name", "m7g.metal")), "virtual"},
		"a VM on x86 metal":           {all(guest, firmware("sys_vendor", "Amazon EC2", "product_name", "m5.metal")), "virtual"},
		"Google's x86 metal":          {all(metal, google), "baremetal"},
		"Google's x86 VM":             {all(guest, google), "virtual"},
		"Google's ARM":                {all(arm, google), "virtual"},
		"Google without cpuinfo":      {google, "?"},
		"Alibaba's ARM VM":            {all(arm, firmware("sys_vendor", "Alibaba Cloud", "product_name", "Alibaba Cloud ECS")), "virtual"},
		"Alibaba's own server":        {all(arm, firmware("sys_vendor", "Alibaba Cloud", "product_name", "AliServer")), "baremetal"},
		"Hyper-V by its version":      {all(arm, firmware("sys_vendor", "Acme", "product_version", "Hyper-V UEFI Release v4.1")), "virtual"},
		"VMware's short name":         {all(arm, firmware("sys_vendor", "Acme", "bios_vendor", "VMW")), "virtual"},
		"VirtualBox in disguise":      {all(metal, firmware("sys_vendor", "LENOVO", "board_vendor", "Oracle Corporation")), "virtual"},
		"Oracle's ARM server":         {all(arm, firmware("sys_vendor", "Oracle Corporation", "board_vendor", "Oracle Corporation")), "baremetal"},
		"a cloud's name on QEMU":      {all(arm, firmware("sys_vendor", "Acme"), hosttest.PCI("0000:00:00.0", "1b36", "0008", "060000")), "virtual"},
		"QEMU's fw-cfg":               {all(arm, files{"/proc/device-tree/fw-cfg@9020000/name": "fw-cfg"}), "hcloud"},
		"PowerVM":                     {files{cpuInfo: "cpu\t: POWER9\n", "/proc/device-tree/ibm,partition-name": "a", "/proc/device-tree/hmc-managed?": ""}, "hcloud"},
		"z/VM":                        {files{cpuInfo: "features\t: zarch\n", "/proc/sysinfo": "VM00 Control Program: z/VM    7.3.0\n"}, "hcloud"},
		"User Mode Linux":             {files{cpuInfo: "vendor_id\t: User Mode Linux\nflags\t: fpu\n"}, "hcloud"},
		"Xen's paravirtual guest":     {all(metal, files{"/proc/xen/": ""}), "hcloud"},
		"Xen dom0 in a VM":            {all(guest, firmware("sys_vendor", "QEMU"), files{"/proc/xen/capabilities": "control_d\n"}), "virtual"},
		"SMBIOS bit":                  {all(arm, smbios(0x18, 0x10), firmware("sys_vendor", "Acme")), "virtual"},
		"a string past a short table": {all(metal, smbios(0x13, 'P')), "baremetal"},
		"SMBIOS bit in the table":     {all(arm, firmware("sys_vendor", "Acme"), files{"/sys/firmware/dmi/tables/DMI": system + virtualBIOS}), "virtual"},
		"QEMU's RISC-V board":         {files{cpuInfo: "hart\t: 0\nisa\t: rv64imafdc\n", "/proc/device-tree/compatible": "riscv-virtio\x00"}, "hcloud"},
		"Xen dom0":                    {all(guest, files{"/proc/xen/capabilities": "control_d\n"}), "baremetal"},
		"Xen dom0 without xenfs":      {all(guest, files{"/sys/hypervisor/properties/features": "000028f0\n"}), "baremetal"},
		"Xen guest":                   {all(guest, firmware("sys_vendor", "Xen"), files{"/sys/hypervisor/properties/features": "00002705\n"}), "virtual"},
		"a board":                     {all(arm, files{"/proc/device-tree/compatible": "raspberrypi,5\x00"}), "baremetal"},
		"a hypervisor node":           {all(arm, files{"/sys/firmware/devicetree/base/hypervisor/compatible": "linux,kvm"}), "hcloud"},
		"QEMU's board":                {all(arm, files{"/proc/device-tree/compatible": "linux,dummy-virt\x00"}), "hcloud"},
		"ARM with nothing":            {arm, "?"},
		"no cpuinfo":                  {firmware("sys_vendor", "Dell Inc."), "?"},
		"no cpuinfo, but DMI tells":   {firmware("sys_vendor", "QEMU"), "virtual"},
		"cpuinfo cut off":             {files{cpuInfo: "processor\t: 0\nvendor_id\t: GenuineIntel\ncpu family\t: 6\n"}, "?"},
		"unreadable vendor":           {all(guest, files{"/sys/class/dmi/id/sys_vendor/": ""}), "?"},
	} {
		if got := Detect(hosttest.New(t, c.files).Host, Options{}).MachineType; answer(got) != c.want {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
	}
}

func TestCapabilities(t *testing.T) {
	card := func(vendor, device, class string) files { return hosttest.PCI("10000:02:00.0", vendor, device, class) }
	unreadable := func(vendor string) files {
		return files{pciDevices + "/0000:01:00.0/vendor": vendor, pciDevices + "/0000:01:00.0/device/": ""}
	}
	kvmDevice := files{"/sys/devices/virtual/misc/kvm/dev": "10:232\n"}
	for name, c := range map[string]struct {
		files files
		want  string // GPU, KVM, TPM
	}{
		"nothing":                 {hosttest.CPU("svm_lock"), "false false false"},
		"all":                     {all(metal, card("10de", "2BB5", "030200"), files{"/sys/class/tpm/tpm1/": ""}), "true true true"},
		"nested":                  {all(guest, kvmDevice, card("10de", "1b80", "030000")), "true false false"},
		"ARM with KVM":            {all(arm, firmware("sys_vendor", "Ampere"), kvmDevice), "? true false"},
		"no machine type":         {all(arm, kvmDevice), "? ? ?"},
		"no TPM in the class":     {all(metal, files{"/sys/class/tpm/tpmrm0/": ""}), "false true false"},
		"unreadable class":        {all(metal, files{"/sys/class/tpm": "a file"}), "false true ?"},
		"Intel's 27b0":            {all(metal, card("8086", "27b0", "030000")), "false true false"},
		"another class":           {all(metal, card("10de", "27b0", "040300")), "false true false"},
		"an added accelerator":    {all(metal, card("1002", "74a1", "120000")), "true true false"},
		"a card after a bad one":  {all(metal, unreadable("junk"), card("10de", "26b1", "030000")), "true true false"},
		"it may be the card":      {all(metal, unreadable("0x10de")), "? true false"},
		"it may be an added card": {all(metal, unreadable("0x1002")), "? true false"},
		"it cannot be the card":   {all(metal, unreadable("0x8086")), "false true false"},
	} {
		facts := Detect(hosttest.New(t, c.files).Host, Options{GPUs: []PCIID{{0x1002, 0x74a1}}})
		if got := answer(facts.GPU) + " " + answer(facts.KVM) + " " + answer(facts.TPM); got != c.want {
			t.Errorf("%s: got %s, want %s: %+v", name, got, c.want, facts)
		}
	}
}

func TestASitesLabels(t *testing.T) {
	h := hosttest.New(t, arm, hosttest.PCI("0000:02:00.0", "15B3", "101d", "020000"), files{
		pciDevices + "/0000:01:00.0/vendor": "0x8086", pciDevices + "/0000:01:00.0/class/": "",
		"/proc/modules": "nf_nat 1 0\nmegaraid_sas 2 0\n", "/sys/module/built_in/": "", "/etc/raid.conf": "", "/loop": "-> loop",
	})
	for want, rules := range map[string][]Rule{
		"a: /proc/cpuinfo has the flag asimd":                            {{Value: "a", CPUFlags: []string{"asimd"}}},
		": /proc/cpuinfo lacks the flag sve":                             {{Value: "a", CPUFlags: []string{"asimd", "sve"}}},
		"a: /sys/bus/pci/devices/0000:02:00.0 has vendor 15b3, class 02": {{Value: "a", PCI: []PCIPattern{{Vendor: "15b3", Class: "02"}}}},
		": /sys/bus/pci/devices lists no device with vendor 15b3, class": {{Value: "a", PCI: []PCIPattern{{Vendor: "15b3", Class: "0207"}}}},
		": not known: /sys/bus/pci/devices/0000:01:00.0/class":           {{Value: "a", PCI: []PCIPattern{{Vendor: "8086", Class: "02"}}}},
		"a: /proc/modules lists megaraid_sas, and /etc/raid.conf exists": {{Value: "a", Modules: []string{"megaraid-sas"}, Files: []string{"/etc/*.conf"}}},
		": neither /proc/modules nor /sys/module has nf":                 {{Value: "a", Modules: []string{"built_in", "nf"}}},
		": there is no /etc/raid.conf/x":                                 {{Value: "a", Files: []string{"/loop", "/etc/raid.conf/x"}}},
		"b: the configuration":                                           {{Value: "a", Files: []string{"/no"}}, {Value: "b"}, {Value: "c"}},
		": not known: /loop":                                             {{Value: "a", Files: []string{"/loop"}}, {Value: "b"}},
	} {
		for i := range rules {
			rules[i].Key = "k"
		}
		labels := Detect(h.Host, Options{Rules: rules}).Labels(catalog.Default(), Identity{})
		if got := labels.Values["k"] + ": " + labels.Evidence["k"]; !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnInvalidValueSpoilsNoOtherLabel(t *testing.T) {
	keys := catalog.Default()
	labels := Detect(hosttest.New(t, metal).Host, Options{}).Labels(keys, Identity{Hostname: found(strings.Repeat("a", 64), "")})
	if _, ok := labels.Values[keys.Hostname.Name]; ok || len(labels.Warnings()) != 1 || labels.Values[keys.MachineType.Name] != "baremetal" {
		t.Errorf("got %+v", labels)
	}
}

func FuzzParsers(f *testing.F) {
	for _, seed := range []string{"10de:27b0", "[0x10DE:0x1b80]", "flags\t: vmx\n", "Features: fp", ":"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if id, err := ParsePCIID(text); err == nil {
			if again, err := ParsePCIID(id.String()); again != id || err != nil {
				t.Errorf("%s reads back as %s, %v", id, again, err)
			}
		}
		if cpu, err := parseCPU(strings.NewReader(text)); err == nil && cpu.x86 && len(cpu.flags) == 0 {
			t.Errorf("got %+v", cpu)
		}
	})
}

// FuzzHost asks that labels agree with each other, and that a card is found, whatever the other files hold.
func FuzzHost(f *testing.F) {
	f.Add(metal[cpuInfo], "Hetzner", "vServer", system+virtualBIOS, "0x10de", "0x030000")
	f.Add(arm[cpuInfo], "Amazon EC2", "m7g.metal", system, "", "x")
	h, keys := hosttest.New(f, metal, hosttest.PCI("0000:02:00.0", "10de", "27b0", "030000")), catalog.Default()
	h.Write(all(firmware("sys_vendor", ""), files{"/sys/firmware/dmi/tables/": ""}))
	f.Fuzz(func(t *testing.T, cpu, maker, product, table, vendor, class string) {
		for name, text := range map[string]string{
			cpuInfo: cpu, "/sys/class/dmi/id/sys_vendor": maker, "/sys/class/dmi/id/product_name": product,
			"/sys/firmware/dmi/tables/DMI": table, pciDevices + "/0000:00:00.0/vendor": vendor, pciDevices + "/0000:00:00.0/class": class,
		} {
			if err := os.WriteFile(filepath.Join(h.Root, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		labels := Detect(h.Host, Options{}).Labels(keys, Identity{}).Values
		isMetal := labels[keys.MachineType.Name] == string(catalog.BareMetal)
		if !keys.MachineType.Allows(labels[keys.MachineType.Name]) || labels[keys.GPU.Name] != catalog.True ||
			isMetal != (labels[keys.RootServer.Name] != "") || !isMetal && labels[keys.Virtualization.Name] != "" {
			t.Errorf("got %v", labels)
		}
		if !hasVirtualMachineBit([]byte(virtualBIOS+table)) || hasVirtualMachineBit([]byte(system+table)) != hasVirtualMachineBit([]byte(table)) {
			t.Error("the bit depends on other structures")
		}
	})
}

// BenchmarkDetect labels a large server: 256 processors and 400 PCI devices, linked as in /sys.
func BenchmarkDetect(b *testing.B) {
	h := hosttest.New(b, metal, firmware("sys_vendor", "Acme"), files{cpuInfo: strings.Repeat(metal[cpuInfo], 256)})
	for i := range 400 {
		address := fmt.Sprintf("0001:%02x:%02x.0", i/32, i%32)
		for name, text := range hosttest.PCI(address, "8086", "2030", "060400") {
			h.Write(files{strings.Replace(name, pciDevices, "/sys/devices/pci0001:00/0001:00:01.0", 1): text})
		}
		h.Write(files{pciDevices + "/" + address: "-> ../../../devices/pci0001:00/0001:00:01.0/" + address})
	}
	keys := catalog.Default()
	for b.Loop() {
		if labels := Detect(h.Host, Options{}).Labels(keys, Identity{}); len(labels.Undecided) > 0 {
			b.Fatal(labels.Warnings())
		}
	}
}
