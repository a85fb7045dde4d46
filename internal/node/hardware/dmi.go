package hardware

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/tagplane/tagplane/internal/node/host"
)

// dmi holds the firmware's vendor and product strings, by file name. Serial
// numbers and asset tags are left out: they can begin with anything.
type dmi struct {
	folder string
	values map[string]string
}

func dmiFiles() []string {
	return []string{"sys_vendor", "product_name", "board_vendor", "bios_vendor", "chassis_vendor", "product_version", "board_name"}
}

// readDMI returns what it could read, beside the first error.
func readDMI(h *host.Host) (dmi, error) {
	d := dmi{folder: "/sys/class/dmi/id", values: map[string]string{}}
	if other := "/sys/devices/virtual/dmi/id"; !h.Exists(d.folder) && h.Exists(other) {
		d.folder = other
	}
	var first error
	for _, file := range dmiFiles() {
		switch value, err := h.Value(d.folder + "/" + file); {
		case err == nil && value != "":
			d.values[file] = value
		case !host.Absent(err):
			first = cmp.Or(first, err)
		}
	}
	return d, first
}

func (d dmi) quote(file string) string {
	return fmt.Sprintf("%s/%s is %q", d.folder, file, d.values[file])
}

// vendorFile returns the file that best names the machine's maker, or "".
func (d dmi) vendorFile() string {
	for _, file := range dmiFiles() {
		if strings.HasSuffix(file, "_vendor") && d.values[file] != "" {
			return file
		}
	}
	return ""
}

// hypervisor returns the evidence of one, or "". The names are those that
// systemd-detect-virt knows, and a few more. Makers of both servers and
// hypervisors, such as Hetzner, Microsoft and Oracle, are known only by product.
func (d dmi) hypervisor() string {
	if beginsWith(d.values["product_name"], "Virtual Machine", "vServer") {
		return d.quote("product_name")
	}
	for _, file := range dmiFiles() {
		if beginsWith(d.values[file], "KVM", "QEMU", "VMware", "VMW", "Xen", "VirtualBox", "innotek", "Amazon EC2",
			googleProduct, "Alibaba Cloud ECS", "OpenStack", "Bochs", "KubeVirt", "Parallels", "BHYVE", "Hyper-V",
			"Apple Virtualization", "Cloud Hypervisor") {
			return d.quote(file)
		}
	}
	// VirtualBox can pass on its host's system strings, but keeps its own board.
	if system := d.values["sys_vendor"]; beginsWith(d.values["board_vendor"], "Oracle Corporation") &&
		system != "" && !beginsWith(system, "Oracle", "Sun") {
		return d.quote("board_vendor")
	}
	return ""
}

// googleProduct is the product of Google's virtual machines and of its bare metal alike.
const googleProduct = "Google Compute Engine"

func (d dmi) isGoogle() bool { return beginsWith(d.values["product_name"], googleProduct) }

// isEC2Metal recognises types such as m5.metal and m7i.metal-24xl.
func (d dmi) isEC2Metal() bool {
	_, size, _ := strings.Cut(d.values["product_name"], ".")
	return beginsWith(size, "metal") && beginsWith(d.values[d.vendorFile()], "Amazon EC2")
}

// beginsWith takes a name of three letters only as a whole word, so that Xenon is not Xen.
func beginsWith(text string, names ...string) bool {
	for _, name := range names {
		rest, ok := strings.CutPrefix(strings.ToLower(text), strings.ToLower(name))
		if ok && (len(name) > 3 || strings.IndexFunc(rest, unicode.IsLetter) != 0) {
			return true
		}
	}
	return false
}
