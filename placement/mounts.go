package placement

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

type datastore struct {
	*inventory.Datastore
	stock *stock
	// profiles are those that name it.
	profiles []*storageProfile
}

type storageProfile struct {
	*inventory.StorageProfile
	tags       tag.Set
	order      int      // by priority, default and name
	datastores []string // all that it names, listed or not
	// listed is set if the inventory lists one of those.
	listed bool
}

// storage is where a disk goes. Either field may be nil.
type storage struct {
	profile   *storageProfile
	datastore *datastore
}

func (s storage) public() (out Storage) {
	if s.profile != nil {
		out.Profile = s.profile.StorageProfile
	}
	if s.datastore != nil {
		out.Datastore = s.datastore.Datastore
	}
	return out
}

func (s storage) charge(d *disk) charge {
	if s.datastore == nil || d.sizeGB == 0 {
		return charge{slot: noSlot}
	}
	return charge{slot: noSlot, stock: s.datastore.stock, amount: d.sizeGB}
}

// mounts is the storage that a compute reaches. Computes that reach the same share one.
type mounts struct {
	region     *region
	datastores []*datastore
	// offers has each profile that serves the compute: with each of its datastores
	// that the compute mounts or, if none is listed, alone.
	offers []storage
}

func (ix *Index) indexStorage(in func(inventory.Region) *region) {
	inv := ix.inventory
	for i := range inv.Datastores {
		d := &datastore{Datastore: &inv.Datastores[i], stock: ix.newStock(unlimited)}
		d.stock.datastore = d.Datastore
		r := in(d.Region)
		if d.FreeGB != nil {
			d.stock.free = *d.FreeGB
			r.limitedStorage = true
		}
		r.datastores[d.Name] = d
	}
	for i := range inv.StorageProfiles {
		source := &inv.StorageProfiles[i]
		p := &storageProfile{StorageProfile: source, tags: source.AllTags(), datastores: source.DatastoreNames()}
		r := in(p.Region)
		for _, name := range p.datastores {
			r.namesDatastores = true
			if d := r.datastores[name]; d != nil {
				d.profiles = append(d.profiles, p)
				p.listed = true
			}
		}
		r.namesPolicies = r.namesPolicies || p.StoragePolicy != ""
		r.storage = append(r.storage, p)
	}
	for _, r := range ix.regions {
		r.namesDatastores = r.namesDatastores || len(r.datastores) > 0
		slices.SortFunc(r.storage, func(a, b *storageProfile) int {
			return cmp.Or(cmp.Compare(a.Priority, b.Priority), trueFirst(a.Default, b.Default), cmp.Compare(a.Name, b.Name))
		})
		for i, p := range r.storage {
			p.order = i
		}
	}
}

// reach lists, by their indexes in the inventory, what names one compute as its own.
type reach struct{ datastores, profiles, networks []int32 }

func appendKey(key []byte, lists ...[]int32) []byte {
	for _, list := range lists {
		key = binary.AppendUvarint(key, uint64(len(list)))
		for _, i := range list {
			key = binary.AppendUvarint(key, uint64(i))
		}
	}
	return key
}

// indexMounts runs once the computes have their slots. It also sorts each pool's
// computes into peers, which reach the same storage and networks.
func (ix *Index) indexMounts() {
	inv := ix.inventory
	reaches := map[int32]*reach{} // by compute
	each := func(region inventory.Region, names []string, add func(*reach)) {
		for _, name := range names {
			if s, ok := ix.slotOf(region, name, nil); ok {
				compute := ix.slots[s].compute
				reaches[compute] = cmp.Or(reaches[compute], &reach{})
				add(reaches[compute])
			}
		}
	}
	for i, d := range inv.Datastores {
		each(d.Region, d.Computes, func(r *reach) { r.datastores = append(r.datastores, int32(i)) })
	}
	for i, p := range inv.StorageProfiles {
		each(p.Region, p.Computes, func(r *reach) { r.profiles = append(r.profiles, int32(i)) })
	}
	for i, n := range inv.Networks {
		each(n.Region, n.Computes, func(r *reach) { r.networks = append(r.networks, int32(i)) })
	}
	ix.mountsOf = make([]*mounts, len(inv.Computes))
	known := map[*region]map[string]*mounts{}
	for _, z := range ix.zones {
		if known[z.region] == nil {
			known[z.region] = map[string]*mounts{}
		}
		if z.pool.peers == nil {
			ix.sortIntoPeers(z.pool, z.region, reaches, known[z.region])
		}
	}
}

func (ix *Index) sortIntoPeers(p *pool, r *region, reaches map[int32]*reach, known map[string]*mounts) {
	peers := map[string]int{}
	listed := map[*mounts]bool{}
	var key []byte
	var nothing reach
	for bit := range setBits(ix.occupied[p.from:p.to]) {
		s := p.from*wordSize + bit
		own := cmp.Or(reaches[ix.slots[s].compute], &nothing)
		key = appendKey(key[:0], own.datastores, own.profiles)
		m := known[string(key)]
		if m == nil {
			m = ix.newMounts(r, own)
			known[string(key)] = m
		}
		ix.mountsOf[ix.slots[s].compute] = m
		key = appendKey(key, own.networks)
		at, ok := peers[string(key)]
		if !ok {
			at = len(p.peers)
			peers[string(key)] = at
			p.peers = append(p.peers, nil)
			if !listed[m] {
				listed[m] = true
				p.mounts = append(p.mounts, m)
			}
		}
		p.peers[at] = append(p.peers[at], int32(s))
	}
}

func (ix *Index) newMounts(r *region, own *reach) *mounts {
	m := &mounts{region: r}
	for _, d := range r.datastores {
		if len(d.Computes) == 0 {
			m.datastores = append(m.datastores, d)
		}
	}
	for _, i := range slices.Compact(own.datastores) {
		m.datastores = append(m.datastores, r.datastores[ix.inventory.Datastores[i].Name])
	}
	slices.SortFunc(m.datastores, func(a, b *datastore) int { return cmp.Compare(a.Name, b.Name) })
	serves := func(p *storageProfile) bool {
		return len(p.Computes) == 0 || slices.ContainsFunc(own.profiles, func(i int32) bool { return &ix.inventory.StorageProfiles[i] == p.StorageProfile })
	}
	for _, d := range m.datastores {
		for _, p := range d.profiles {
			if serves(p) {
				m.offers = append(m.offers, storage{p, d})
			}
		}
	}
	for _, p := range r.storage {
		if !p.listed && serves(p) {
			m.offers = append(m.offers, storage{profile: p})
		}
	}
	return m
}

func (ix *Index) mountsAt(s int) *mounts { return ix.mountsOf[ix.slots[s].compute] }

// datastore returns the one of that name, if the compute mounts it.
func (m *mounts) datastore(name string) *datastore {
	i, found := slices.BinarySearchFunc(m.datastores, name, func(d *datastore, name string) int { return cmp.Compare(d.Name, name) })
	if !found {
		return nil
	}
	return m.datastores[i]
}
