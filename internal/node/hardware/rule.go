package hardware

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/tagplane/tagplane/internal/node/host"
)

// Rule is a site's own label, for the hosts that meet all of its conditions. Of
// the rules for one key, the first that holds gives the value.
type Rule struct {
	Key, Value string
	CPUFlags   []string
	PCI        []PCIPattern
	Modules    []string
	// Files may have wildcards in their last part.
	Files []string
}

// PCIPattern matches a PCI device. Its fields are lower-case hexadecimal digits, or empty
// to match all. Class has the first 2, 4 or all 6 digits.
type PCIPattern struct{ Vendor, Device, Class string }

func (p PCIPattern) String() string {
	var parts []string
	for _, field := range p.fields() {
		parts = append(parts, field.file+" "+field.digits)
	}
	return strings.Join(parts, ", ")
}

type pciField struct{ file, digits string }

func (p PCIPattern) fields() (given []pciField) {
	for _, field := range []pciField{{"vendor", p.Vendor}, {"device", p.Device}, {"class", p.Class}} {
		if field.digits != "" {
			given = append(given, field)
		}
	}
	return given
}

// SiteLabel is what the rules for one key say. Without Holds, the host should not have the label.
type SiteLabel struct {
	Value string
	Holds Finding[bool]
}

func findSiteLabels(h *host.Host, rules []Rule, cpu processor, cpuErr error) map[string]SiteLabel {
	labels := map[string]SiteLabel{}
	for _, rule := range rules {
		earlier, tried := labels[rule.Key]
		if earlier.Holds.Value || earlier.Holds.Err != nil {
			continue
		}
		holds := rule.holds(h, cpu, cpuErr)
		if tried && !holds.Value && holds.Err == nil {
			holds.Evidence = earlier.Holds.Evidence + "; " + holds.Evidence
		}
		labels[rule.Key] = SiteLabel{rule.Value, holds}
	}
	return labels
}

// holds is decided by one condition that is not met, even if another could not be probed.
func (r Rule) holds(h *host.Host, cpu processor, cpuErr error) Finding[bool] {
	var findings []Finding[bool]
	for _, flag := range r.CPUFlags {
		findings = append(findings, findFlag(cpu, cpuErr, flag))
	}
	for _, pattern := range r.PCI {
		findings = append(findings, findPCI(h, pattern))
	}
	for _, name := range r.Modules {
		findings = append(findings, findModule(h, name))
	}
	for _, pattern := range r.Files {
		findings = append(findings, findFile(h, pattern))
	}
	var evidence []string
	var doubt error
	for _, finding := range findings {
		if finding.Err == nil && !finding.Value {
			return finding
		}
		doubt = cmp.Or(doubt, finding.Err)
		evidence = append(evidence, finding.Evidence)
	}
	if doubt != nil {
		return Finding[bool]{Err: doubt}
	}
	return found(true, "%s", cmp.Or(strings.Join(evidence, ", and "), "the configuration gives it to every node"))
}

func findFlag(cpu processor, cpuErr error, flag string) Finding[bool] {
	switch {
	case cpuErr != nil:
		return Finding[bool]{Err: cpuErr}
	case cpu.has(flag):
		return found(true, "%s has the flag %s", cpuInfo, flag)
	}
	return found(false, "%s lacks the flag %s", cpuInfo, flag)
}

func findPCI(h *host.Host, pattern PCIPattern) Finding[bool] {
	addresses, doubt := h.List(pciDevices)
	for _, address := range addresses {
		matches, err := pattern.matches(h, pciDevices+"/"+address)
		if matches {
			return found(true, "%s/%s has %s", pciDevices, address, pattern)
		}
		doubt = cmp.Or(doubt, err)
	}
	if doubt != nil {
		return Finding[bool]{Err: doubt}
	}
	return found(false, "%s lists no device with %s", pciDevices, pattern)
}

// matches returns an error only if what could be read of the device leaves it open.
func (p PCIPattern) matches(h *host.Host, folder string) (bool, error) {
	var doubt error
	for _, field := range p.fields() {
		text, err := h.Value(folder + "/" + field.file)
		if _, parseErr := parseHex(text, 24); parseErr != nil {
			doubt = cmp.Or(doubt, err, fmt.Errorf("%s/%s: not a PCI number", folder, field.file))
		} else if !strings.HasPrefix(strings.TrimPrefix(strings.ToLower(text), "0x"), field.digits) {
			return false, nil
		}
	}
	return doubt == nil, doubt
}

// findModule also looks in /sys/module, which has most drivers that are built into the kernel.
func findModule(h *host.Host, name string) Finding[bool] {
	const list, folder = "/proc/modules", "/sys/module"
	name = strings.ReplaceAll(name, "-", "_") // as the kernel spells it
	loaded, listErr := h.Read(list)
	_, folderErr := h.Stat(folder)
	switch {
	case strings.Contains("\n"+string(loaded), "\n"+name+" "):
		return found(true, "%s lists %s", list, name)
	case h.Exists(folder + "/" + name):
		return found(true, "%s/%s exists", folder, name)
	case listErr != nil && folderErr != nil:
		return Finding[bool]{Err: listErr}
	}
	return found(false, "neither %s nor %s has %s", list, folder, name)
}

func findFile(h *host.Host, pattern string) Finding[bool] {
	names, err := h.Glob(pattern)
	for _, name := range names {
		if _, err = h.Stat(name); err == nil {
			return found(true, "%s exists", name)
		}
	}
	if err != nil && !host.Absent(err) && !errors.Is(err, syscall.ENOTDIR) {
		return Finding[bool]{Err: err}
	}
	return found(false, "there is no %s", pattern)
}
