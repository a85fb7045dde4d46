// Package storage checks how full a host's filesystems and LVM thin pools are,
// and that no filesystem has become read-only.
package storage

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/health/lvm"
	"github.com/tagplane/tagplane/internal/node/host"
)

// Settings adjust the check.
type Settings struct {
	// The thresholds hold for bytes, inodes and thin pools alike.
	WarningPercent, FailingPercent float64
	// Ignore lists mount points to leave out, with all that are below them.
	Ignore host.Patterns
	// ReadOnly lists those that are meant to be, beside the ones in /etc/fstab.
	ReadOnly host.Patterns
	LVM      bool
}

// Defaults returns the settings that hold without a configuration file.
func Defaults() Settings {
	return Settings{WarningPercent: 85, FailingPercent: 95, ReadOnly: host.Patterns{"/usr", "/sysroot"}, LVM: true}
}

// podMounts hold the volumes of workloads, which may fill them as they like.
func podMounts() host.Patterns {
	return host.Patterns{"/var/lib/kubelet/pods/*", "/var/lib/kubelet/plugins/*", "/run/containerd/*"}
}

// Check is the storage check of one host.
type Check struct {
	host     *host.Host
	settings Settings
	measure  func(path string) (host.Usage, error)
	statfs   health.Watchdog[host.Usage]
	lvm      *lvm.Reporter
}

// New returns the check.
func New(h *host.Host, settings Settings) *Check {
	return &Check{host: h, settings: settings, measure: h.Usage, lvm: lvm.New(h)}
}

// Check inspects the filesystems and LVM side by side.
func (c *Check) Check(ctx context.Context, _ time.Time) health.Document {
	ctx, cancel := health.ForParts(ctx)
	defer cancel()
	var group sync.WaitGroup
	var lvmErr error
	doc := health.Document{Verdict: health.Fine()}
	if c.settings.LVM {
		group.Go(func() { lvmErr = c.inspectLVM(ctx, &doc) })
	}
	mounts, mountsErr := c.mounts()
	expected := c.expectedReadOnly()
	doc.Filesystems = make([]health.Filesystem, len(mounts))
	for i, m := range mounts {
		group.Go(func() { doc.Filesystems[i] = c.filesystem(ctx, m, expected) })
	}
	group.Wait()

	for _, err := range []error{mountsErr, lvmErr} {
		if err != nil {
			doc.Note(health.Unknown, "%v", err)
		}
	}
	return summarize(doc)
}

func summarize(doc health.Document) health.Document {
	for _, filesystem := range doc.Filesystems {
		doc.Include(filesystem.Path, filesystem.Verdict)
	}
	for _, group := range doc.VolumeGroups {
		doc.Include("volume group "+group.Name, group.Verdict)
	}
	for _, pool := range doc.ThinPools {
		doc.Include("thin pool "+pool.Name, pool.Verdict)
	}
	for _, volume := range doc.Volumes {
		doc.Include("logical volume "+volume.Name, volume.Verdict)
	}
	doc.Summary = words.Count(len(doc.Filesystems), "filesystem")
	if len(doc.VolumeGroups) > 0 {
		doc.Summary += ", " + words.Count(len(doc.VolumeGroups), "volume group") + ", " + words.Count(len(doc.ThinPools), "thin pool")
	}
	return doc
}

func (c *Check) mounts() ([]mount, error) {
	all, err := readMounts(c.host)
	mounts := filesystems(all, slices.Concat(podMounts(), c.settings.Ignore))
	if err == nil && len(mounts) == 0 {
		err = errors.New("the table of mounts has no real filesystem")
	}
	return mounts, err
}

// expectedReadOnly errs on the side of an alarm if fstab cannot be read.
func (c *Check) expectedReadOnly() host.Patterns {
	expected := slices.Clone(c.settings.ReadOnly)
	data, _ := c.host.Read("/etc/fstab")
	entries, _ := parseMounts("/etc/fstab", string(data), parseTableLine)
	for _, entry := range entries {
		if entry.readOnly {
			expected = append(expected, entry.path)
		}
	}
	return expected
}

func (c *Check) filesystem(ctx context.Context, m mount, expectedReadOnly host.Patterns) health.Filesystem {
	f := health.Filesystem{Path: m.path, Device: m.source, Type: m.kind, ReadOnly: !m.isWritable(), Verdict: health.Fine()}
	switch {
	case m.isStopped():
		f.Note(health.Failing, "mounted read-only, as the kernel leaves a filesystem after an error")
	case m.readOnly && expectedReadOnly.Match(m.path):
		return f // however full it is, it gets no fuller
	case m.readOnly:
		f.Note(health.Failing, "mounted read-only; storage.readOnly accepts that")
	}
	usage, err := c.statfs.Do(ctx, m.path, func() (host.Usage, error) { return c.measure(m.path) })
	if err == nil && !c.describes(usage, m) || host.Absent(err) {
		err = errors.New("it is not mounted under the root")
	}
	if err != nil {
		f.Note(health.Unknown, "cannot be measured: %v", err)
		return f
	}
	// As in df, the space reserved for root counts as neither used nor available.
	used := usage.Size - min(usage.Free, usage.Size)
	f.SizeBytes = usage.Size
	f.UsedPercent = percent(used, used+usage.Available)
	f.InodesPercent = percent(usage.Inodes-min(usage.FreeInodes, usage.Inodes), usage.Inodes)
	c.judge(&f.Verdict, f.UsedPercent, "space")
	c.judge(&f.Verdict, f.InodesPercent, "inodes")
	return f
}

// describes reports whether usage is that of the mount. In a saved tree, or
// under a root that mounts do not propagate to, it is that of another filesystem.
func (c *Check) describes(usage host.Usage, m mount) bool {
	return c.host.IsLocal() || usage.Device == m.device || usage.Btrfs && m.kind == "btrfs"
}

func (c *Check) judge(verdict *health.Verdict, usedPercent float64, what string) {
	status := health.OK
	switch {
	case usedPercent >= c.settings.FailingPercent:
		status = health.Failing
	case usedPercent >= c.settings.WarningPercent:
		status = health.Warning
	}
	verdict.Note(status, "%v%% of %s used", usedPercent, what)
}

// percent rounds down to a tenth, so that the figure shown agrees with the verdict.
func percent(part, whole uint64) float64 {
	if whole == 0 {
		return 0
	}
	return math.Floor(1000*float64(part)/float64(whole)) / 10
}
