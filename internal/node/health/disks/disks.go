// Package disks checks what SMART says of a host's disks, and the state of its
// software RAID arrays.
package disks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/health/lvm"
	"github.com/tagplane/tagplane/internal/node/host"
)

// parallelDisks bounds the smartctl processes on a host with many disks.
const parallelDisks = 8

// Settings adjust the check.
type Settings struct {
	// SMART can be switched off, which leaves the arrays.
	SMART bool
	// LVM adds LVM's RAID volumes and mirrors to the arrays.
	LVM bool
	// AllowVirtual makes a host ok, not unknown, whose disks are all virtual and so have no SMART.
	AllowVirtual bool
	// Ignore lists devices that are not to be found by themselves: "/dev/sdb".
	Ignore host.Patterns
	// Devices are checked as well, such as those behind a RAID controller or a USB bridge.
	Devices []Device
	// ToleratedDefects is how high a count of bad sectors or errors may be without a warning.
	ToleratedDefects uint64
	// Saved reports are judged in place of the host's disks.
	Saved []SavedReport
}

// Device is a disk as smartctl is told of it. Type is its --device, and may be empty.
type Device struct{ Path, Type string }

// Defaults returns the settings that hold without a configuration file.
func Defaults() Settings { return Settings{SMART: true} }

// Check is the disk check of one host.
type Check struct {
	host     *host.Host
	settings Settings
	smartctl health.Watchdog[health.Disk]
	scan     health.Watchdog[[]Device]
	lvm      *lvm.Reporter
}

// New returns the check.
func New(h *host.Host, settings Settings) *Check {
	return &Check{host: h, settings: settings, lvm: lvm.New(h)}
}

// Check asks every disk, and reads the state of the arrays.
func (c *Check) Check(ctx context.Context, _ time.Time) health.Document {
	doc := health.Document{Verdict: health.Fine()}
	var group sync.WaitGroup
	var volumes []health.Array
	var disksErr, arraysErr, volumesErr error
	group.Go(func() { volumes, volumesErr = c.lvmArrays(ctx) })
	doc.Arrays, arraysErr = readArrays(c.host)
	doc.Disks, disksErr = c.disks(ctx)
	group.Wait()
	doc.Arrays = append(doc.Arrays, volumes...)
	for _, disk := range doc.Disks {
		doc.Include(disk.Name(), disk.Verdict)
	}
	for _, array := range doc.Arrays {
		doc.Include(array.Name, array.Verdict)
	}
	for _, err := range []error{disksErr, arraysErr, volumesErr} {
		if err != nil {
			doc.Note(health.Unknown, "%v", err)
		}
	}
	doc.Summary = words.Count(len(doc.Disks), "disk") + ", " + words.Count(len(doc.Arrays), "array")
	if !c.settings.SMART {
		doc.Summary = words.Count(len(doc.Arrays), "array") + "; SMART is switched off"
	}
	return doc
}

func (c *Check) disks(ctx context.Context) ([]health.Disk, error) {
	disks := []health.Disk{}
	for _, saved := range c.settings.Saved {
		disks = append(disks, saved.judge(c.settings.ToleratedDefects)...)
	}
	if len(disks) > 0 || !c.settings.SMART {
		return disks, nil
	}
	ctx, cancel := health.ForParts(ctx)
	defer cancel()
	devices, err := c.devices(ctx)
	var group sync.WaitGroup
	slots := semaphore.NewWeighted(parallelDisks)
	disks = make([]health.Disk, len(devices))
	for i, device := range devices {
		group.Go(func() { disks[i] = c.ask(ctx, device, slots) })
	}
	group.Wait()
	return disks, err
}

func (c *Check) ask(ctx context.Context, device Device, slots *semaphore.Weighted) health.Disk {
	disk, err := c.smartctl.Do(ctx, device.Path+" "+device.Type, func() (health.Disk, error) {
		if err := slots.Acquire(ctx, 1); err != nil {
			return health.Disk{}, context.Cause(ctx)
		}
		defer slots.Release(1)
		args := []string{"--json", "--all"}
		if device.Type != "" {
			args = append(args, "--device="+device.Type)
		}
		// The exit code is a bit mask that is also set for old, harmless log entries.
		output, err := c.host.Run(ctx, "smartctl", append(args, device.Path)...)
		if err == nil && len(output.Stdout) == 0 {
			err = cmp.Or(output.Err(), errors.New("smartctl printed nothing"))
		}
		return judgeReport(output.Stdout, c.settings.ToleratedDefects), err
	})
	if err != nil {
		disk.Verdict = health.Unchecked(fmt.Errorf("no SMART report: %w", err))
	}
	disk.Device = device.Path
	disk.Type = device.Type
	return disk
}
