package inventory

import (
	"slices"

	"github.com/tagplane/tagplane/tag"
)

// Members returns, for each of inv.Zones, the ascending indexes in inv.Computes
// of the computes that it holds.
//
// A zone holds the computes of its region that it names, and those that have
// all of its ComputeTags. A zone with neither holds the computes of the region
// that no zone with either holds. An Empty one holds none. Availability plays no part.
func (inv *Inventory) Members() [][]int {
	type inRegion struct {
		region Region
		tag    tag.Tag // a name has only the value
	}
	// One pass over the fleet finds the candidates of every zone.
	candidates := map[inRegion][]int{}
	filterKeys := map[string]bool{}
	for _, zone := range inv.Zones {
		for _, name := range zone.Computes {
			candidates[inRegion{zone.Region, tag.Tag{Value: name}}] = nil
		}
		for _, t := range zone.ComputeTags {
			candidates[inRegion{zone.Region, t}] = nil
			filterKeys[t.Key] = true
		}
	}
	offer := func(key inRegion, compute int) {
		if list, wanted := candidates[key]; wanted {
			candidates[key] = append(list, compute)
		}
	}
	for i := range inv.Computes {
		compute := &inv.Computes[i]
		offer(inRegion{compute.Region, tag.Tag{Value: compute.Name}}, i)
		for _, tags := range [...]tag.Set{compute.Tags, compute.ExternalTags} {
			for _, t := range tags {
				if filterKeys[t.Key] {
					offer(inRegion{compute.Region, t}, i)
				}
			}
		}
	}

	members := make([][]int, len(inv.Zones))
	held := make([]bool, len(inv.Computes))
	for z, zone := range inv.Zones {
		if zone.Empty {
			continue
		}
		var found, rarest []int
		for _, name := range zone.Computes {
			found = append(found, candidates[inRegion{zone.Region, tag.Tag{Value: name}}]...)
		}
		for i, t := range zone.ComputeTags {
			if list := candidates[inRegion{zone.Region, t}]; i == 0 || len(list) < len(rarest) {
				rarest = list
			}
		}
		for _, i := range rarest {
			if !slices.ContainsFunc(zone.ComputeTags, func(t tag.Tag) bool { return !inv.Computes[i].has(t) }) {
				found = append(found, i)
			}
		}
		slices.Sort(found)
		members[z] = slices.Compact(found)
		for _, i := range members[z] {
			held[i] = true
		}
	}

	rest := map[Region][]int{}
	for i := range inv.Computes {
		if region := inv.Computes[i].Region; !held[i] {
			rest[region] = append(rest[region], i)
		}
	}
	for z, zone := range inv.Zones {
		if !zone.Empty && len(zone.Computes) == 0 && len(zone.ComputeTags) == 0 {
			members[z] = slices.Clone(rest[zone.Region])
		}
	}
	return members
}
