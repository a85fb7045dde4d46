// Package hardware finds out from a host's files what it is and what it can
// do, and turns that into labels.
package hardware

import (
	"fmt"
	"regexp"
	"sync"

	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/host"
)

// Finding is the answer of one probe. A probe that found nothing has the zero
// Value; one that could not tell has an Err, and its Value means nothing.
type Finding[T any] struct {
	Value    T
	Evidence string
	Err      error
}

func found[T any](value T, format string, args ...any) Finding[T] {
	return Finding[T]{Value: value, Evidence: fmt.Sprintf(format, args...)}
}

// Facts are the findings about one host.
type Facts struct {
	MachineType   Finding[catalog.MachineType]
	GPU, KVM, TPM Finding[bool]
	// Site has an entry for each key of Options.Rules.
	Site map[string]SiteLabel
}

// Options adjust Detect.
type Options struct {
	// MachineType, if set, is believed in place of the host.
	MachineType catalog.MachineType
	// GPUs are allowed beside those of the built-in list.
	GPUs  []PCIID
	Rules []Rule
}

// Detect probes a host. It runs no program.
func Detect(h *host.Host, options Options) Facts {
	cpu, cpuErr := readCPU(h)
	facts := Facts{GPU: findGPU(h, options.GPUs), TPM: findTPM(h), Site: findSiteLabels(h, options.Rules, cpu, cpuErr)}
	if options.MachineType != "" {
		facts.MachineType = found(options.MachineType, "--machine-type")
	} else {
		facts.MachineType = findMachineType(h, cpu, cpuErr)
	}
	facts.KVM = findKVM(h, facts.MachineType, cpu, cpuErr)
	return facts
}

func findKVM(h *host.Host, machine Finding[catalog.MachineType], cpu processor, cpuErr error) Finding[bool] {
	const device = "/sys/devices/virtual/misc/kvm"
	switch {
	case machine.Err != nil:
		return Finding[bool]{Err: errNoMachineType}
	case machine.Value != catalog.BareMetal:
		return found(false, "only bare metal gets this label")
	}
	for _, flag := range []string{"vmx", "svm"} {
		if cpu.has(flag) {
			return found(true, "%s has the flag %s", cpuInfo, flag)
		}
	}
	switch _, err := h.Stat(device); {
	case err == nil:
		return found(true, "%s exists", device)
	case !host.Absent(err):
		return Finding[bool]{Err: err}
	case cpuErr != nil:
		return Finding[bool]{Err: cpuErr}
	}
	return found(false, "%s has neither vmx nor svm, and there is no %s", cpuInfo, device)
}

var tpmName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^tpm[0-9]+$`) })

func findTPM(h *host.Host) Finding[bool] {
	const class = "/sys/class/tpm"
	names, err := h.List(class)
	if host.Absent(err) {
		// A kernel without TPM support has no such class; no classes at all means no /sys.
		_, err = h.Stat("/sys/class")
	}
	if err != nil {
		return Finding[bool]{Err: err}
	}
	for _, name := range names {
		if tpmName().MatchString(name) {
			return found(true, "%s/%s exists", class, name)
		}
	}
	return found(false, "%s lists no TPM", class)
}
