// Package tamper compares a host's watched files with a baseline.
package tamper

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/host"
)

// Settings adjust the check.
type Settings struct {
	// Paths are files and folders. One that does not exist is watched for appearing.
	Paths  host.Patterns
	Ignore host.Patterns
	// Baseline is the file on the host that holds the baseline.
	Baseline string
}

// Defaults returns the settings that hold without a configuration file.
func Defaults() Settings {
	return Settings{
		Baseline: "/var/lib/tagplane-agent/baseline.json",
		Paths: host.Patterns{
			"/etc/kubernetes/manifests", "/var/lib/kubelet/config.yaml", "/etc/containerd",
			"/etc/systemd/system/kubelet.service*", "/etc/systemd/system/containerd.service*",
			"/etc/ssh/sshd_config", "/etc/ssh/sshd_config.d", "/root/.ssh/authorized_keys",
			"/etc/passwd", "/etc/group", "/etc/sudoers", "/etc/sudoers.d", "/etc/ld.so.preload",
			"/usr/bin/kubelet", "/usr/bin/containerd", "/usr/bin/runc", "/usr/sbin/runc",
			"/usr/local/bin/kubelet", "/usr/local/bin/containerd", "/usr/local/sbin/runc",
			"/opt/bin/kubelet", "/opt/bin/containerd", "/opt/bin/runc", "/var/lib/kubelet/config/kubelet",
		},
	}
}

// Check is the tamper check of one host.
type Check struct {
	host     *host.Host
	settings Settings
}

// New returns the check.
func New(h *host.Host, settings Settings) *Check { return &Check{host: h, settings: settings} }

// Check hashes every watched file anew: a file's size and times can be forged.
func (c *Check) Check(ctx context.Context, _ time.Time) health.Document {
	baseline, err := c.load()
	if host.Absent(err) {
		err = fmt.Errorf("there is no baseline at %s; make one with tagplane-agent baseline", c.settings.Baseline)
	}
	if err != nil {
		return health.Document{Verdict: health.Unchecked(err)}
	}
	doc := health.Document{Verdict: health.Fine(), BaselineAt: baseline.CreatedAt}
	var covered host.Patterns
	for _, pattern := range c.settings.Paths {
		if baseline.Watched.Cover(pattern) {
			covered = append(covered, pattern)
		} else if found := c.scan(ctx, host.Patterns{pattern}); len(found.files)+len(found.unreadable) > 0 {
			doc.Note(health.Unknown, "%s: not in the baseline; run tagplane-agent baseline", pattern)
		}
	}
	now := c.scan(ctx, covered)
	if ctx.Err() != nil {
		return health.Document{Verdict: health.Unchecked(fmt.Errorf("the check %w", context.Cause(ctx)))}
	}
	doc.Changes = c.compare(baseline, now, covered)
	for _, change := range doc.Changes {
		doc.Include(change.Path, change.Verdict)
	}
	doc.Summary = fmt.Sprintf("%s, against the baseline of %s",
		words.Count(len(now.files), "path"), baseline.CreatedAt.UTC().Format(time.RFC3339))
	return doc
}

// Recall remembers that there was a baseline, so that its loss is not taken for a new host.
func (c *Check) Recall(previous, current health.Document) health.Document {
	if current.BaselineAt.IsZero() {
		current.BaselineAt = baselineTime(previous)
	}
	return current
}

// baselineTime falls back on the time of the check, for a document that does not give it.
func baselineTime(doc health.Document) time.Time {
	if doc.BaselineAt.IsZero() && doc.Summary != "" {
		return doc.CheckedAt
	}
	return doc.BaselineAt
}

func (c *Check) compare(baseline baseline, now snapshot, watched host.Patterns) []health.Change {
	names := slices.Concat(slices.Collect(maps.Keys(baseline.Files)), slices.Collect(maps.Keys(now.files)), now.unreadablePaths())
	slices.Sort(names)
	changes := []health.Change{}
	unreadable := host.Patterns(now.unreadablePaths())
	for _, name := range slices.Compact(names) {
		before, was := baseline.Files[name]
		after, is := now.files[name]
		change := health.Change{Path: name, Verdict: health.Fine()}
		switch err := now.unreadable[name]; {
		case err != nil:
			change.Note(health.Unknown, "%s", strings.TrimPrefix(err.Error(), name+": "))
		case !watched.Cover(name), c.settings.Ignore.Cover(name), unreadable.Cover(name):
		case !is:
			change.Note(health.Failing, "removed")
		case !was:
			change.Note(health.Failing, "added")
		case before != after:
			change.Note(health.Failing, "%s", difference(before, after))
		}
		if change.Status != health.OK {
			changes = append(changes, change)
		}
	}
	return changes
}

// difference names no hash, since anyone who can read the Node could test guesses against it.
func difference(before, after file) string {
	var parts []string
	if before.SHA256 != after.SHA256 {
		parts = append(parts, "contents changed")
	}
	for _, field := range [][3]string{
		{"mode", before.Mode, after.Mode}, {"owner", before.Owner, after.Owner}, {"link", before.Link, after.Link},
	} {
		if field[1] != field[2] {
			parts = append(parts, fmt.Sprintf("%s changed from %q to %q", field[0], field[1], field[2]))
		}
	}
	return strings.Join(parts, ", ")
}
