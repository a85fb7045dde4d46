package engine

import (
	"slices"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// host puts each volume where the machine that attaches it is, and the others on
// the first available compute of their zone that reaches their storage.
func (d *Decision) host(site *Site) {
	for i := range d.Resources {
		placed := &d.Result.Resources[i]
		if placed.Type.Kind() != placement.Machine {
			continue
		}
		d.Resources[i].Host = placed.Compute
		for _, id := range d.Request.Evaluation.Instances[i].Disks {
			if volume := &d.Resources[d.Request.IndexOf(id)]; volume.Host == nil {
				volume.Host = placed.Compute
			}
		}
	}
	for i := range d.Resources {
		placed := &d.Result.Resources[i]
		if placed.Type.Kind() != placement.Volume || d.Resources[i].Host != nil {
			continue
		}
		computes := site.Inventory.Computes
		members := site.members()[placed.Zone.Name]
		if at := slices.IndexFunc(members, func(c int) bool { return reachesStorage(&computes[c], placed) }); at >= 0 {
			d.Resources[i].Host = &computes[members[at]]
		}
	}
}

func reachesStorage(c *inventory.Compute, volume *placement.Placement) bool {
	among := func(only []string) bool { return len(only) == 0 || slices.Contains(only, c.Name) }
	return c.IsAvailable() && (volume.StorageProfile == nil || among(volume.StorageProfile.Computes)) &&
		(volume.Datastore == nil || among(volume.Datastore.Computes))
}
