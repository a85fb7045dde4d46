package placement

import (
	"cmp"
	"slices"
)

// disk is a volume, or one of the disks that each instance of a machine has.
type disk struct {
	sizeGB      int64
	rules       StorageRules
	constraints constraints
}

func (d disk) hasHardRule() bool { return d.constraints.anyHard() || d.rules.StoragePolicy != "" }

// needsProfile reports whether the disk cannot do without a storage profile. A
// storage policy cannot be checked where no profile names any.
func (d *disk) needsProfile(r *region) bool { return d.constraints.anyHard() || d.needsPolicy(r) }

func (d *disk) needsPolicy(r *region) bool { return d.rules.StoragePolicy != "" && r.namesPolicies }

// accepts reports whether a profile will do for the disk, reach and room aside.
func (d *disk) accepts(p *storageProfile, r *region) bool {
	named := d.rules.Datastore != "" && slices.Contains(p.datastores, d.rules.Datastore)
	switch {
	case d.rules.Encrypted && !p.MayEncrypt(),
		d.needsPolicy(r) && p.StoragePolicy != d.rules.StoragePolicy,
		d.rules.Datastore != "" && len(p.datastores) > 0 && !named:
		return false
	case len(d.constraints) > 0:
		_, ok := d.constraints.penalty(p.tags)
		return ok
	}
	// Without constraints, only a rule that the profile answers picks one that is no default.
	return p.Default || named || d.needsPolicy(r) || d.rules.Encrypted && p.SupportsEncryption != nil
}

// options yields where the disk could go from a compute, room aside.
func (d *disk) options(m *mounts) func(yield func(storage) bool) {
	return func(yield func(storage) bool) {
		r := m.region
		name := d.rules.Datastore
		named := m.datastore(name)
		// A datastore that is named must be mounted, unless all that is known of it is its name.
		unlisted := name != "" && r.datastores[name] == nil &&
			(!r.namesDatastores || slices.ContainsFunc(r.storage, func(p *storageProfile) bool { return slices.Contains(p.datastores, name) }))
		if name != "" && named == nil && !unlisted {
			return
		}
		found := false
		for _, offer := range m.offers {
			if !d.accepts(offer.profile, r) || named != nil && offer.datastore != nil && offer.datastore != named {
				continue
			}
			if name != "" {
				offer.datastore = named
			}
			if found = true; !yield(offer) {
				return
			}
		}
		if found || d.needsProfile(r) {
			return
		}
		for _, mounted := range m.datastores {
			if name != "" || mounted.Local {
				continue
			}
			if found = true; !yield(storage{datastore: mounted}) {
				return
			}
		}
		if !found {
			yield(storage{datastore: named})
		}
	}
}

func (d *disk) reaches(m *mounts, chosen storage) bool {
	for option := range d.options(m) {
		if option == chosen {
			return true
		}
	}
	return false
}

func (p *placer) freeOn(s storage) int64 {
	if s.datastore == nil {
		return unlimited
	}
	return p.draft.free(s.datastore.stock)
}

// compareStorage orders a disk's options: by profile, then the most room, then name.
func (p *placer) compareStorage(d *disk, a, b storage) int {
	switch {
	case a.profile == b.profile:
	case a.profile == nil || b.profile == nil:
		return trueFirst(a.profile != nil, b.profile != nil)
	default:
		first, _ := d.constraints.penalty(a.profile.tags)
		second, _ := d.constraints.penalty(b.profile.tags)
		return cmp.Or(first-second, a.profile.order-b.profile.order)
	}
	if a.datastore == nil || b.datastore == nil {
		return trueFirst(a.datastore != nil, b.datastore != nil)
	}
	return cmp.Or(cmp.Compare(p.freeOn(b), p.freeOn(a)), cmp.Compare(a.datastore.Name, b.datastore.Name))
}

// chooseStorage returns the best that has room, of all that the mounts offer.
func (p *placer) chooseStorage(d *disk, from ...*mounts) (best storage, ok bool) {
	for _, m := range from {
		for option := range d.options(m) {
			if p.freeOn(option) >= d.sizeGB && (!ok || p.compareStorage(d, option, best) < 0) {
				best = option
				ok = true
			}
		}
	}
	return best, ok
}

// storeDisks chooses for each disk of an item, and takes its room.
func (p *placer) storeDisks(it *item, t *trial, from ...*mounts) (ok bool) {
	chosen := t.disksOf(it)
	for n := range chosen {
		if n >= len(it.disks) && !t.projectZone.zone.region.limitedStorage {
			chosen[n] = chosen[n-len(it.disks)] // as for the instance before
			continue
		}
		if chosen[n], ok = p.chooseStorage(it.disk(n), from...); !ok {
			return false
		}
		p.drawDisk(it.disk(n), chosen[n])
	}
	return true
}

func (p *placer) drawDisk(d *disk, chosen storage) {
	if chosen.datastore != nil {
		p.draft.draw(chosen.datastore.stock, d.sizeGB)
	}
}

// storeAt chooses for a unit's disks, and for those of its volumes that no unit
// before it has, from one compute.
func (p *placer) storeAt(g *group, unit int, t *trial, m *mounts) bool {
	if !p.storeDisks(&g.items[unit], t, m) {
		return false
	}
	for _, i := range g.items[unit].volumes {
		volume := &g.items[i]
		if t.choices[i].stored && !volume.disks[0].reaches(m, t.disksOf(volume)[0]) || !t.choices[i].stored && !p.storeDisks(volume, t, m) {
			return false
		}
	}
	return true
}

// storeLooseVolumes chooses for the volumes that are attached to no machine. Some
// compute of the zone must reach them.
func (p *placer) storeLooseVolumes(g *group, t *trial) bool {
	for i := range g.items {
		it := &g.items[i]
		if !it.isLoose() {
			continue
		}
		if t.choices[i].stored = p.storeDisks(it, t, t.projectZone.zone.pool.mounts...); !t.choices[i].stored {
			return t.failAfter(g.disks > 1, NoDatastoreRoom, i)
		}
	}
	return true
}

// checkStorage rules a zone out if a disk has no profile there. If it is thorough,
// it does so too if a disk on its own has nothing in reach, or no room.
func (p *placer) checkStorage(g *group, t *trial, thorough bool) bool {
	z := t.projectZone.zone
	for i := range g.items {
		for n := range g.items[i].disks {
			d := &g.items[i].disks[n]
			t.disk = n
			if d.needsProfile(z.region) && !slices.ContainsFunc(z.region.storage, func(s *storageProfile) bool { return d.accepts(s, z.region) }) {
				return t.fail(NoStorageProfile, i)
			}
			if !thorough {
				continue
			}
			if most, reached := p.maxStorage(d, d.sizeGB, z.pool.mounts...); !reached {
				return t.fail(StorageOutOfReach, i)
			} else if most < d.sizeGB {
				return t.fail(NoDatastoreRoom, i)
			}
		}
	}
	t.disk = 0
	return true
}

// maxStorage returns the most room that any option of a disk has, or stops at
// enough. It reports false if there is no option.
func (p *placer) maxStorage(d *disk, enough int64, from ...*mounts) (most int64, reached bool) {
	for _, m := range from {
		for option := range d.options(m) {
			reached = true
			if most = max(most, p.freeOn(option)); most >= enough {
				return most, true
			}
		}
	}
	return most, reached
}
