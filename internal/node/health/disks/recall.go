package disks

import (
	"cmp"
	"slices"

	"github.com/tagplane/tagplane/internal/node/health"
)

// Recall keeps a sick disk that has vanished in the document, since dropping off
// the bus is how many disks die. Each new disk counts as replacing one.
func (c *Check) Recall(previous, current health.Document) health.Document {
	if !c.settings.SMART {
		return current
	}
	if len(current.Disks) == 0 && current.Status.Rank() >= health.Unknown.Rank() {
		return unlisted(previous, current)
	}
	current.Disks = slices.Clone(current.Disks)
	current.Reasons = slices.Clone(current.Reasons)
	gone, arrivals := match(previous.Disks, current.Disks)
	for _, disk := range gone {
		status := lastKnown(disk)
		if status == "" || c.settings.Ignore.Match(disk.Device) {
			continue
		}
		// In a document that was cut, a disk that looks new may only have been left out.
		i := slices.IndexFunc(arrivals, func(d health.Disk) bool { return !previous.Truncated || d.Name() == disk.Name() })
		if i >= 0 {
			arrivals = slices.Delete(arrivals, i, i+1)
			continue
		}
		disk.Verdict = health.Fine()
		disk.LastKnown = status
		disk.Note(status, "it has vanished since its status was %s, and no new disk has taken its place", status)
		current.Disks = append(current.Disks, disk)
		current.Include(disk.Name(), disk.Verdict)
	}
	return current
}

// unlisted hands the disks on through a cycle in which none could be listed.
func unlisted(previous, current health.Document) health.Document {
	current.Truncated = previous.Truncated
	for _, disk := range previous.Disks {
		disk.LastKnown = lastKnown(disk)
		disk.Verdict = health.Fine()
		disk.Note(health.Unknown, "it was not checked")
		current.Disks = append(current.Disks, disk)
	}
	return current
}

// match returns the disks that are only in one of the lists. Those of now that
// do not answer are given what was known of them before.
func match(before, now []health.Disk) (gone, arrivals []health.Disk) {
	gone = slices.Clone(before)
	var unmatched []*health.Disk
	take := func(disk *health.Disk, same func(health.Disk) bool) bool {
		i := slices.IndexFunc(gone, same)
		if i < 0 {
			return false
		}
		if disk.Status == health.Unknown {
			disk.Serial = cmp.Or(disk.Serial, gone[i].Serial)
			disk.LastKnown = lastKnown(gone[i])
		}
		gone = slices.Delete(gone, i, i+1)
		return true
	}
	// Names change at a boot, so they decide only where a serial number is missing.
	for i := range now {
		if disk := &now[i]; disk.Serial == "" || !take(disk, func(old health.Disk) bool { return old.Serial == disk.Serial }) {
			unmatched = append(unmatched, disk)
		}
	}
	for _, disk := range unmatched {
		known := take(disk, func(old health.Disk) bool {
			return old.Name() == disk.Name() && (old.Serial == "" || disk.Serial == "")
		})
		if !known && disk.Serial != "" {
			arrivals = append(arrivals, *disk)
		}
	}
	return gone, arrivals
}

// lastKnown returns Failing, Warning or nothing.
func lastKnown(disk health.Disk) health.Status {
	switch disk.Status {
	case health.Failing, health.Warning:
		return disk.Status
	case health.Unknown:
		return disk.LastKnown
	default:
		return ""
	}
}
