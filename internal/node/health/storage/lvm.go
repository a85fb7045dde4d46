package storage

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/health/lvm"
	"github.com/tagplane/tagplane/internal/node/host"
)

// inspectLVM fills in the document's volume groups, thin pools and volumes.
func (c *Check) inspectLVM(ctx context.Context, doc *health.Document) error {
	groups, err := c.lvm.Groups(ctx)
	switch {
	case errors.Is(err, host.ErrNoProgram) && !c.mayUseLVM():
		return nil
	case err == nil && len(groups) == 0 && lvm.AnyActive(c.host):
		// Without access to the disks, vgs finds nothing and succeeds.
		return errors.New("vgs shows no volume group, though a logical volume is active; it may lack access to the disks")
	case err != nil, len(groups) == 0:
		return err
	}
	for _, group := range groups {
		doc.VolumeGroups = append(doc.VolumeGroups, judgeGroup(group))
	}
	volumes, err := c.lvm.Volumes(ctx)
	c.judgeVolumes(volumes, doc)
	return err
}

// mayUseLVM reports whether a host without LVM's programs leaves anything unchecked.
func (c *Check) mayUseLVM() bool {
	_, err := c.host.List("/sys/block")
	return err != nil || lvm.AnyActive(c.host)
}

// judgeGroup does not judge free space: most groups are fully allocated by design.
func judgeGroup(row lvm.Group) health.VolumeGroup {
	group := health.VolumeGroup{Name: row.Name, Verdict: health.Fine()}
	var sizeErr, freeErr error
	group.SizeBytes, sizeErr = strconv.ParseUint(strings.TrimSuffix(row.Size, "B"), 10, 64)
	group.FreeBytes, freeErr = strconv.ParseUint(strings.TrimSuffix(row.Free, "B"), 10, 64)
	if sizeErr != nil || freeErr != nil {
		group.Note(health.Unknown, "its sizes %q and %q are not numbers of bytes", row.Size, row.Free)
	}
	if row.IsPartial() {
		group.Note(health.Failing, "a physical volume is missing")
	}
	return group
}

// judgeVolumes leaves RAID and mirrors to the check of disks. Nothing writes to an inactive volume.
func (c *Check) judgeVolumes(volumes []lvm.Volume, doc *health.Document) {
	for _, row := range volumes {
		if !row.IsActive() || row.IsHidden() || row.IsArray() {
			continue
		}
		verdict := row.Judge()
		switch {
		case row.IsThinPool():
			data := c.judgeUse(&verdict, row.DataPercent, "data space")
			metadata := c.judgeUse(&verdict, row.MetadataPercent, "metadata space")
			doc.ThinPools = append(doc.ThinPools, health.ThinPool{Name: row.FullName(), Verdict: verdict, DataPercent: data, MetadataPercent: metadata})
			continue
		case row.IsVDOPool():
			c.judgeUse(&verdict, row.DataPercent, "data space")
		case row.IsSnapshot() && verdict.Status == health.OK:
			if used, _ := row.DataPercent.Value(); used >= c.settings.WarningPercent {
				verdict.Note(health.Warning, "%v%% of the snapshot's space used", used)
			}
		}
		if verdict.Status != health.OK {
			doc.Volumes = append(doc.Volumes, health.Volume{Name: row.FullName(), Verdict: verdict})
		}
	}
}

func (c *Check) judgeUse(verdict *health.Verdict, used lvm.Percent, what string) float64 {
	value, ok := used.Value()
	if ok {
		c.judge(verdict, value, what)
	} else {
		verdict.Note(health.Unknown, "lvs gives no figure for its %s", what)
	}
	return value
}
