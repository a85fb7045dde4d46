package disks

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/health/lvm"
)

// lvmArrays returns LVM's RAID volumes and mirrors, which /proc/mdstat does not
// list. That lvs cannot run matters only where the kernel shows one.
func (c *Check) lvmArrays(ctx context.Context) ([]health.Array, error) {
	if !c.settings.LVM {
		return nil, nil
	}
	ctx, cancel := health.ForParts(ctx)
	defer cancel()
	volumes, err := c.lvm.Volumes(ctx)
	var arrays []health.Array
	for _, volume := range volumes {
		if volume.IsArray() {
			arrays = append(arrays, judgeLVMArray(volume))
		}
	}
	if len(arrays) == 0 && lvm.AnyActiveArray(c.host) {
		return nil, cmp.Or(err, errors.New("lvs shows no RAID volume, though one is active; it may lack access to the disks"))
	}
	return arrays, nil
}

func judgeLVMArray(volume lvm.Volume) health.Array {
	array := health.Array{Name: volume.FullName(), Level: volume.Level(), Verdict: volume.Judge()}
	if copied, ok := volume.CopyPercent.Value(); ok && copied < 100 {
		array.Activity = fmt.Sprintf("%s %v%%", cmp.Or(volume.SyncAction, "sync"), copied)
		if volume.SyncAction == "recover" {
			array.Note(health.Failing, "degraded: a member is being rebuilt (%s)", array.Activity)
		}
	}
	return array
}
