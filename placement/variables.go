package placement

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/base/packing"
	"github.com/tagplane/tagplane/inventory"
)

// unitDomain is the computes that like units can take.
type unitDomain struct {
	slots *domain[int]
	// matched has those of each zone as a bitset.
	matched [][]uint64
	// peers, if the options stand for those, has the slots of each.
	peers [][]int32
}

func (d *unitDomain) find(zone, slot int) (option int, ok bool) {
	from, to := d.slots.in(zone)
	option, ok = slices.BinarySearch(d.slots.values[from:to], slot)
	return from + option, ok
}

// addUnits uses what admitsZone noted. It reports false if the steps run out.
func (m *model) addUnits(gm *groupModel) bool {
	g := gm.group
	zones := gm.zones.list
	matched := make([][]uint64, len(zones))
	loads := make([]load, len(zones))
	for n, i := range g.units {
		if m.placer.budget.Steps <= 0 {
			return false
		}
		it := &g.items[i]
		key := m.key[:0]
		at := 0
		for zone, to := range zones {
			words := to.zone.pool.to - to.zone.pool.from
			matched[zone] = m.matched[at+n*words:][:words]
			loads[zone] = m.loads[zone*len(g.units)+n]
			at += len(g.units) * words
			key = appendUnitKey(key, to, loads[zone], matched[zone])
		}
		for _, member := range it.apart {
			m.coupled = true
			if key = binary.AppendVarint(key, -int64(member.rule.id)-1); member.names {
				key = append(key, 0)
			}
		}
		d := m.units[string(key)]
		if m.key = key; d == nil {
			d = m.newUnitDomain(it, gm.zones, loads, matched)
			m.units[string(key)] = d
		}
		gm.items[i].unit = d
		gm.items[i].compute = newVariable(m, d.slots)
	}
	return true
}

func appendZoneKey(key []byte, to *projectZone, asked amounts) []byte {
	key = binary.AppendVarint(key, int64(to.quota))
	for _, amount := range asked {
		key = binary.AppendVarint(key, amount)
	}
	return key
}

func appendUnitKey(key []byte, to *projectZone, ask load, matched []uint64) []byte {
	key = appendZoneKey(key, to, ask.amounts())
	for _, word := range matched {
		key = binary.LittleEndian.AppendUint64(key, word)
	}
	return key
}

func (m *model) newUnitDomain(it *item, zones *zoneList, loads []load, matched [][]uint64) *unitDomain {
	d := &domain[int]{}
	unit := &unitDomain{slots: d}
	d.zones = zones
	d.from = make([]int, 1, len(zones.list)+1)
	d.values = make([]int, 0, len(zones.list))
	unit.matched = make([][]uint64, len(zones.list))
	words := slices.Concat(matched...)
	for zone, to := range zones.list {
		pool := to.zone.pool
		first := pool.from * wordSize
		unit.matched[zone] = slices.Clip(words[:len(matched[zone])])
		words = words[len(matched[zone]):]
		if m.byPeers && len(it.apart) == 0 {
			for _, peers := range pool.peers {
				if i := slices.IndexFunc(peers, func(s int32) bool { return hasBit(matched[zone], int(s)-first) }); i >= 0 {
					d.values = append(d.values, int(peers[i]))
					unit.peers = append(unit.peers, peers)
				}
			}
		} else {
			d.values = slices.Grow(d.values, countBits(matched[zone]))
			for bit := range setBits(matched[zone]) {
				d.values = append(d.values, first+bit)
			}
		}
		d.from = append(d.from, len(d.values))
	}
	m.placer.budget.Spend(32 + optionSteps*len(d.values))
	d.id = m.problem.AddDomain()
	m.problem.Grow(d.id, len(d.values))
	uses := make([]packing.Use, 0, 8)
	for zone, to := range zones.list {
		from, end := d.in(zone)
		computes := m.computesOf(to.zone.pool)
		values := m.valuesOf(it.apart, to.zone)
		for _, slot := range d.values[from:end] {
			uses = m.appendComputeUses(uses[:0], computes, slot, loads[zone])
			uses = m.appendApartUses(uses, values, to.zone, slot)
			m.problem.AddOption(d.id, uses...)
		}
	}
	return unit
}

// optionSteps is the price of one option of a unit. It is high for the work, so
// that the bound on steps also bounds memory.
const optionSteps = 64

func noStock[T any](T) *stock { return nil }

func (m *model) addNetworks(gm *groupModel) {
	g := gm.group
	p := m.placer
	for i := range g.items {
		it := &g.items[i]
		if !it.needsNetwork {
			continue
		}
		gm.items[i].network = newVariable(m, m.networks.of(m, gm.zones, it.addresses, func(options []networkOption, z *zone) []networkOption {
			for _, from := range z.region.profiles {
				options = slices.AppendSeq(options, p.networkOptions(it, from, z, 0, joined{}))
			}
			return options
		}, networkOption.stock))
	}
	for i := range g.items {
		it := &g.items[i]
		own := &gm.items[i]
		if it.leadsProfileSet() {
			own.profile = newVariable(m, m.profiles.of(m, gm.zones, 0, func(options []*profile, z *zone) []*profile {
				return append(options, z.region.profiles...)
			}, noStock))
			for _, n := range it.profileSet {
				tie(m, gm.items[n].network, own.profile, func(o networkOption, from *profile) bool { return o.profile == from })
			}
			m.coupled = m.coupled || len(it.profileSet) > 1
		}
		for _, n := range it.neighbours {
			if slices.ContainsFunc(own.network.domain.values, func(o networkOption) bool { return o.network != nil && o.network.VPC != "" }) {
				tie(m, gm.items[n].network, own.network, func(a, b networkOption) bool { return a.network.sharesVPC(b.network) })
			}
		}
	}
	for _, unit := range g.units {
		for _, n := range g.networksOf(unit) {
			if network := gm.items[n].network; slices.ContainsFunc(network.domain.values, networkOption.limitsReach) {
				m.coupled = true
				gm.items[n].followsUnit = true
				tie(m, gm.items[unit].compute, network, func(slot int, o networkOption) bool { return o.network == nil || o.network.reaches(slot) })
			}
		}
	}
}

func (o networkOption) stock() *stock {
	if o.network == nil {
		return nil
	}
	return o.network.stock
}

func (o networkOption) limitsReach() bool { return o.network != nil && o.network.reach != nil }

func (m *model) addSecurityGroups(gm *groupModel) {
	g := gm.group
	for i := 0; i < len(g.items) && m.placer.index.limitedSecurityGroups; i++ {
		it := &g.items[i]
		own := &gm.items[i]
		for _, n := range it.secured {
			if !g.items[n].needsNetwork {
				continue
			}
			if own.securityGroup.domain == nil {
				own.securityGroup = newVariable(m, m.securityGroups.of(m, gm.zones, 0, it.appendSecurityGroups, noStock))
			}
			m.coupled = true
			tie(m, gm.items[n].network, own.securityGroup, func(o networkOption, s *inventory.SecurityGroup) bool { return o.network.isServedBy(s) })
		}
	}
}

// appendSecurityGroups appends those that match. If none does, they were not imported, and it appends nil.
func (it *item) appendSecurityGroups(options []*inventory.SecurityGroup, z *zone) []*inventory.SecurityGroup {
	before := len(options)
	for _, o := range z.region.securityGroups {
		if _, ok := it.constraints[OnSecurityGroup].penalty(o.tags); ok {
			options = append(options, o.object)
		}
	}
	if len(options) == before {
		return append(options, nil)
	}
	return options
}

// diskKey is all that decides a disk's options.
type diskKey struct {
	zones       *zoneList
	rules       StorageRules
	constraints string
}

// diskOptions is where like disks can go, whatever their sizes.
type diskOptions struct {
	from   []int
	values []storage
	// reached lists the options that each compute's mounts reach, by zone, if
	// the group's storage is mixed.
	reached []map[*mounts][]int
	bySize  map[int64]*domain[storage]
}

func (m *model) diskOptions(d *disk, gm *groupModel) *diskOptions {
	zones := gm.zones
	var text strings.Builder
	for _, c := range d.constraints {
		if text.WriteByte(0); c.OverriddenBy == nil && !c.Constraint.Soft {
			written, _ := c.Constraint.MarshalJSON()
			text.Write(written)
		}
	}
	key := diskKey{zones, d.rules, text.String()}
	if m.disks[key] != nil {
		return m.disks[key]
	}
	o := &diskOptions{from: make([]int, 1, len(zones.list)+1), values: make([]storage, 0, len(zones.list)), bySize: map[int64]*domain[storage]{}}
	for zone, to := range zones.list {
		if gm.mixedStorage {
			o.reached = append(o.reached, map[*mounts][]int{})
		}
		clear(m.numbers)
		for _, from := range to.zone.pool.mounts {
			m.placer.budget.Spend(16 * (1 + len(from.offers)))
			for option := range d.options(from) {
				number, known := m.numbers[option]
				if !known {
					number = len(o.values)
					m.numbers[option] = number
					o.values = append(o.values, option)
				}
				if gm.mixedStorage {
					o.reached[zone][from] = append(o.reached[zone][from], number)
				}
			}
		}
		o.from = append(o.from, len(o.values))
	}
	m.disks[key] = o
	return o
}

func (s storage) stock() *stock {
	if s.datastore == nil {
		return nil
	}
	return s.datastore.stock
}

func (m *model) addDisks(gm *groupModel) {
	g := gm.group
	gm.mixedStorage = slices.ContainsFunc(gm.zones.list, func(to *projectZone) bool { return len(to.zone.pool.mounts) > 1 })
	limited := slices.ContainsFunc(gm.zones.list, func(to *projectZone) bool { return to.zone.region.limitedStorage })
	if !gm.mixedStorage && !limited && !m.byPeers {
		return // each disk has its first choice, whatever the others have
	}
	gm.disks = make([]variable[storage], g.disks)
	options := make([]*diskOptions, g.disks)
	for i := range g.items {
		it := &g.items[i]
		for n := range it.count * len(it.disks) {
			d := it.disk(n)
			at := it.firstDisk + n
			if n < len(it.disks) {
				options[at] = m.diskOptions(d, gm)
			} else {
				options[at] = options[at-len(it.disks)]
			}
			gm.disks[at] = newVariable(m, m.diskDomain(options[at], gm.zones, d.sizeGB))
		}
	}
	if !gm.mixedStorage {
		return
	}
	for _, unit := range g.units {
		compute := gm.items[unit].compute
		for at := range g.disksOn(unit) {
			m.coupled = true
			m.links = append(m.links, link{compute.end(), gm.disks[at].end(), func(zone, option int, allow func(int)) {
				for _, reached := range options[at].reached[zone][m.placer.index.mountsAt(compute.domain.values[option])] {
					allow(reached)
				}
			}})
		}
	}
}

func (m *model) diskDomain(o *diskOptions, zones *zoneList, sizeGB int64) *domain[storage] {
	if m.placer.draft.ignoresRoom {
		sizeGB = 0
	}
	if o.bySize[sizeGB] == nil {
		m.placer.budget.Spend(32 + 4*len(o.values))
		o.bySize[sizeGB] = &domain[storage]{layout{zones: zones, from: o.from}, o.values, sizeGB}
		addOptions(m, o.bySize[sizeGB], storage.stock)
	}
	return o.bySize[sizeGB]
}

// disksOn yields the disks that a unit's compute must reach, by their indexes in a
// trial: its own, then its volumes.
func (g *group) disksOn(unit int) func(yield func(int, *disk) bool) {
	return func(yield func(int, *disk) bool) {
		it := &g.items[unit]
		for n := range it.count * len(it.disks) {
			if !yield(it.firstDisk+n, it.disk(n)) {
				return
			}
		}
		for _, i := range it.volumes {
			if !yield(g.items[i].firstDisk, &g.items[i].disks[0]) {
				return
			}
		}
	}
}

// addZones gives each group a choice of zone, which takes its share of the
// project's limits, and links it to what follows no unit.
func (m *model) addZones() {
	known := map[string]*domain[*projectZone]{}
	for n := range m.groups {
		gm := &m.groups[n]
		zones := gm.zones.list
		if len(zones) == 1 && !zones[0].limited {
			continue
		}
		key := m.key[:0]
		for zone, to := range zones {
			var asked amounts
			if to.limited && !m.placer.draft.ignoresRoom {
				asked = amountsOf(gm.asked[zone])
			}
			key = appendZoneKey(key, to, asked)
		}
		if m.key = key; known[string(key)] == nil {
			known[string(key)] = m.newZoneDomain(gm)
		}
		if gm.zone = newVariable(m, known[string(key)]); len(zones) > 1 {
			m.linkZone(gm)
		}
	}
}

func (m *model) newZoneDomain(gm *groupModel) *domain[*projectZone] {
	d := &domain[*projectZone]{layout: layout{id: m.problem.AddDomain(), zones: gm.zones, from: []int{0}}, values: gm.zones.list}
	for zone, to := range gm.zones.list {
		var uses []packing.Use
		if !m.placer.draft.ignoresRoom {
			uses = m.appendQuotaUses(uses, to.quota, to.Limits, gm.asked[zone])
			uses = m.appendQuotaUses(uses, to.project.quota, to.project.Limits, gm.asked[zone])
		}
		m.problem.AddOption(d.id, uses...)
		d.from = append(d.from, zone+1)
	}
	return d
}

func (m *model) linkZone(gm *groupModel) {
	zone := gm.zone.end()
	for i := range gm.items {
		it := &gm.group.items[i]
		own := &gm.items[i]
		if own.compute.domain != nil {
			m.links = append(m.links, link{leader: own.compute.end(), follower: zone})
		}
		if own.network.domain != nil && !own.followsUnit {
			m.links = append(m.links, link{leader: zone, follower: own.network.end()})
		}
		if gm.disks != nil && (!gm.mixedStorage || it.isLoose()) {
			for _, disk := range gm.disks[it.firstDisk:][:it.count*len(it.disks)] {
				m.links = append(m.links, link{leader: zone, follower: disk.end()})
			}
		}
	}
}
