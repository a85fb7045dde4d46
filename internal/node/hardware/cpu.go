package hardware

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/node/host"
)

const cpuInfo = "/proc/cpuinfo"

// processor is the first entry of /proc/cpuinfo.
type processor struct {
	// x86 processors tell whether they run under a hypervisor; others do not.
	x86   bool
	flags []string
	// userMode is a kernel that runs as a process.
	userMode bool
}

func (p processor) has(flag string) bool { return slices.Contains(p.flags, flag) }

func readCPU(h *host.Host) (processor, error) {
	file, err := h.OpenFile(cpuInfo)
	if err != nil {
		return processor{}, err
	}
	defer file.Close()
	cpu, err := parseCPU(file)
	return cpu, host.Named(cpuInfo, err)
}

// parseCPU stops at the first list of features, because the kernel takes its
// time over each further processor.
func parseCPU(r io.Reader) (processor, error) {
	lines := bufio.NewScanner(r)
	for lines.Scan() {
		switch key, value, _ := strings.Cut(lines.Text(), ":"); strings.TrimSpace(key) {
		case "vendor_id":
			if strings.Contains(value, "User Mode Linux") {
				return processor{userMode: true}, nil
			}
		case "flags":
			if flags := strings.Fields(value); len(flags) > 0 {
				return processor{x86: true, flags: flags}, nil
			}
		case "Features", "features", "isa", "cpu": // ARM, s390x, RISC-V, POWER
			return processor{flags: strings.Fields(value)}, nil
		}
	}
	if err := lines.Err(); err != nil {
		return processor{}, err
	}
	return processor{}, errors.New("lists no processor features; it may be cut off")
}
