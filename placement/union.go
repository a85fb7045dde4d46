package placement

import "slices"

// Union returns the places that any of several instances has. They must be of one
// index. The result has no ID and no Type, and its lists are in no order.
func Union(all ...Places) (union Places) {
	for i := range all {
		p := &all[i]
		union.index = p.index
		union.Unprofiled = union.Unprofiled || p.Unprofiled
		union.StorageProfiles = appendMissing(union.StorageProfiles, p.StorageProfiles)
		union.Datastores = appendMissing(union.Datastores, p.Datastores)
		union.Networks = appendMissing(union.Networks, p.Networks)
		union.KubernetesZones = appendMissing(union.KubernetesZones, p.KubernetesZones)
		for n, z := range p.zones {
			at := n
			found := n < len(union.zones) && union.zones[n].zone == z.zone
			if !found {
				at, found = slices.BinarySearchFunc(union.zones, z, zonePlaces.compare)
			}
			if !found {
				union.zones = slices.Insert(union.zones, at, zonePlaces{zone: z.zone})
			}
			own := &union.zones[at]
			if own.computes == nil {
				own.computes = slices.Clone(z.computes)
			}
			for word := range z.computes {
				own.computes[word] |= z.computes[word]
			}
		}
	}
	return union
}

func appendMissing[T comparable](list, more []T) []T {
	if slices.Equal(list, more) {
		return list
	}
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
