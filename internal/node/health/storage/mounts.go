package storage

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/internal/node/host"
)

// mount is one line of a table of mounts.
type mount struct {
	device             string // "major:minor"; only mountinfo has it
	source, path, kind string
	// A mount can be read-only by itself, or because its whole filesystem is.
	readOnly, filesystemReadOnly bool
}

func (m mount) isWritable() bool { return !m.readOnly && !m.filesystemReadOnly }

// isStopped recognises a filesystem that the kernel has made read-only after an
// error, which leaves its mounts as they were.
func (m mount) isStopped() bool { return m.filesystemReadOnly && !m.readOnly }

// readMounts prefers the view of the host's first process: the agent's own has
// the read-only mounts of its container or service.
func readMounts(h *host.Host) ([]mount, error) {
	var first error
	for _, name := range []string{"/proc/1/mountinfo", "/proc/self/mountinfo", "/proc/mounts", "/proc/self/mounts", "/etc/mtab"} {
		data, err := h.Read(name)
		if first == nil {
			first = err
		}
		switch {
		case host.Absent(err):
			continue
		case err != nil:
			return nil, err
		}
		parse := parseTableLine
		if strings.HasSuffix(name, "mountinfo") {
			parse = parseMountinfoLine
		}
		return parseMounts(name, string(data), parse)
	}
	return nil, first
}

// parseMounts returns the lines that it could read, beside an error about the first other.
func parseMounts(name, text string, parse func(fields []string) (mount, bool)) (mounts []mount, err error) {
	number := 0
	for line := range strings.Lines(text) {
		number++
		// The kernel escapes only these, so other spaces belong to a name.
		fields := strings.FieldsFunc(strings.TrimRight(line, "\r\n"), func(r rune) bool { return r == ' ' || r == '\t' })
		if len(fields) == 0 || strings.HasPrefix(fields[0], "#") {
			continue
		}
		if m, ok := parse(fields); ok {
			mounts = append(mounts, m)
		} else if err == nil {
			err = fmt.Errorf("%s:%d: not a whole mount entry", name, number)
		}
	}
	return mounts, err
}

// parseMountinfoLine reads: ID PARENT DEVICE ROOT PATH OPTIONS [TAG]... - TYPE [SOURCE] OPTIONS.
func parseMountinfoLine(fields []string) (mount, bool) {
	dash := slices.Index(fields, "-")
	if dash < 6 || len(fields) < dash+3 {
		return mount{}, false
	}
	m := mount{device: fields[2], path: unescape(fields[4]), readOnly: isReadOnly(fields[5]), kind: fields[dash+1]}
	rest := fields[dash+2:]
	if len(rest) == 1 { // an empty source, or a line that was cut off after it
		m.filesystemReadOnly = isReadOnly(rest[0])
		return m, m.filesystemReadOnly || strings.HasPrefix(rest[0], "rw")
	}
	m.source = unescape(rest[0])
	m.filesystemReadOnly = isReadOnly(rest[1])
	return m, true
}

// parseTableLine reads a line of fstab or mtab: SOURCE PATH TYPE OPTIONS.
func parseTableLine(fields []string) (mount, bool) {
	if len(fields) < 4 {
		return mount{}, false
	}
	return mount{source: unescape(fields[0]), path: path.Clean(unescape(fields[1])), kind: fields[2], readOnly: isReadOnly(fields[3])}, true
}

// isReadOnly also knows emergency_ro, which newer kernels show for an ext4 that met an error.
func isReadOnly(options string) bool {
	return slices.ContainsFunc(strings.Split(options, ","), func(option string) bool {
		return option == "ro" || option == "emergency_ro"
	})
}

// unescape undoes the kernel's \040 for a space.
func unescape(text string) string {
	var out []byte
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\\' && i+4 <= len(text) {
			if code, err := strconv.ParseUint(text[i+1:i+4], 8, 8); err == nil {
				c = byte(code)
				i += 3
			}
		}
		out = append(out, c)
	}
	return string(out)
}

// isReal leaves out what the kernel makes up, what lives in memory, and images
// and snapshots, which are always read-only.
func (m mount) isReal() bool {
	switch m.kind {
	case "squashfs", "erofs", "iso9660", "udf", "cramfs", "romfs", "devtmpfs", "tmpfs", "autofs":
		return false
	case "zfs":
		return !strings.Contains(m.source, "@")
	case "ext2", "ext3", "ext4", "xfs", "btrfs", "bcachefs", "ubifs",
		"nfs", "nfs4", "cifs", "smb3", "ceph", "lustre", "virtiofs", "9p", "fuse.glusterfs":
		return true
	}
	return strings.HasPrefix(m.source, "/dev/")
}

// filesystems returns one mount for each real filesystem: a writable one if
// there is any, so that a read-only bind mount raises no alarm.
func filesystems(mounts []mount, ignore host.Patterns) []mount {
	top := map[string]int{} // a later mount hides an earlier one at the same path
	for i, m := range mounts {
		top[m.path] = i
	}
	var chosen []mount
	seen := map[[2]string]int{}
	for i, m := range mounts {
		if top[m.path] != i || !m.isReal() || ignore.Cover(m.path) {
			continue
		}
		id := [2]string{m.device, m.source}
		if at, ok := seen[id]; !ok {
			seen[id] = len(chosen)
			chosen = append(chosen, m)
		} else if chosen[at].readOnly && m.isWritable() {
			chosen[at] = m
		}
	}
	return chosen
}
