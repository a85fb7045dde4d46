package placement

import (
	"cmp"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/packing"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// Possible is everywhere that a request could go on some day: in any assignment
// that obeys every hard rule but room, limits and availability. Priorities, soft
// constraints and policies play no part. It points into the inventory and the request.
type Possible struct {
	// Placeable is false if there is no such assignment. Resources then have no places.
	Placeable bool
	// Complete is false if the search ran out of steps. Nothing else is then
	// certain: Resources have the places that it could not rule out, or none.
	Complete bool
	// Resources has one entry for each instance, as in a Result.
	Resources []Places
	// Warnings are those of a Result, in any of the zones.
	Warnings diag.List

	usage   *Usage
	request Request
}

// Possible finds a request's possible places. Its errors are those of Usage.Place.
//
// The first call indexes the inventory again if something in it is unavailable.
func (ix *Index) Possible(req Request) (*Possible, error) {
	req.IgnoreRoom = true
	out := &Possible{usage: ix.unhindered(), request: req, Complete: true}
	p, groups, err := out.usage.begin(&req)
	if err != nil {
		return nil, err
	}
	defer p.recycle()
	out.Resources = make([]Places, len(p.connector.instances))
	for i, r := range p.connector.instances {
		out.Resources[i] = Places{ID: r.ID, Type: r.Type, index: p.index}
	}
	m, outcome := p.modelOfPossible(groups)
	var support *packing.Support
	if outcome == passed && m.coupled {
		found := packing.OutOfSteps
		if m.finish() {
			support, found = m.problem.Support(p.budget)
		}
		out.Complete = found != packing.OutOfSteps
		if found == packing.Infeasible {
			outcome = infeasible
		}
	}
	switch outcome {
	case passed:
		out.Placeable = true
		out.list(p, groups, m, support)
	case outOfSteps:
		out.Complete = false
	}
	out.warn(p, groups)
	return out, nil
}

func (out *Possible) warn(p *placer, groups []group) {
	for n := range groups {
		g := &groups[n]
		for i := range g.items {
			p.warnOfUnused(&g.items[i], &out.Warnings)
		}
		if !g.takesZone() {
			continue
		}
		p.warnOfGaps(g, &out.Warnings)
		for _, z := range out.Resources[g.items[0].first].zones {
			p.warnOfUnchecked(g, z.zone, &out.Warnings)
		}
	}
	out.Warnings = out.Warnings.Sorted()
}

func (p *placer) modelOfPossible(groups []group) (*model, outcome) {
	m := p.newModel()
	m.byPeers = true
	for n := range groups {
		if g := &groups[n]; g.takesZone() {
			if outcome := m.add(g, p.project.eachZone); outcome != passed {
				return nil, outcome
			}
		} else if p.decide(g).status == Failed {
			return nil, infeasible
		}
	}
	return m, passed
}

// supported yields a variable's options that some solution has. With no support,
// that is all of them.
func supported[T any](v variable[T], support *packing.Support) func(yield func(int) bool) {
	if support != nil {
		return support.Options(v.id)
	}
	return func(yield func(int) bool) {
		for option := 0; option < len(v.domain.values) && yield(option); {
			option++
		}
	}
}

func (out *Possible) list(p *placer, groups []group, m *model, support *packing.Support) {
	for n := range m.groups {
		gm := &m.groups[n]
		zones := make([]zonePlaces, 0, len(gm.zones.list))
		for zone, to := range gm.zones.list {
			if support == nil || gm.zone.domain == nil || support.Has(gm.zone.id, zone) {
				zones = append(zones, zonePlaces{zone: to.zone})
			}
		}
		slices.SortFunc(zones, zonePlaces.compare)
		for i := range gm.items {
			found := Places{zones: zones}
			if gm.items[i].unit != nil {
				found.zones = gm.computesOf(i, support)
			}
			gm.listAttached(i, support, &found)
			out.fill(&gm.group.items[i], found)
		}
	}
	for n := range groups {
		if it := &groups[n].items[0]; it.kind == Kubernetes {
			var found Places
			for i := range p.project.kubernetes {
				if _, cause := p.project.kubernetes[i].judge(it); cause == "" {
					found.KubernetesZones = append(found.KubernetesZones, p.project.kubernetes[i].zone)
				}
			}
			out.fill(it, found)
		}
	}
}

func (out *Possible) fill(it *item, found Places) {
	for i := it.first; i < it.first+it.count; i++ {
		found.ID = out.Resources[i].ID
		found.Type = out.Resources[i].Type
		found.index = out.Resources[i].index
		out.Resources[i] = found
	}
}

func (gm *groupModel) computesOf(unit int, support *packing.Support) []zonePlaces {
	d := gm.items[unit].unit
	places := make([]zonePlaces, 0, len(gm.zones.list))
	for zone, to := range gm.zones.list {
		from, end := d.slots.in(zone)
		lost := func(option int) bool { return support != nil && !support.Has(gm.items[unit].compute.id, option) }
		computes := d.matched[zone]
		first := to.zone.pool.from * wordSize
		for option, copied := from, false; option < end; option++ {
			if !lost(option) {
				continue
			}
			if !copied {
				computes = slices.Clone(computes)
				copied = true
			}
			if d.peers == nil {
				clearBit(computes, d.slots.values[option]-first)
				continue
			}
			for _, s := range d.peers[option] {
				clearBit(computes, int(s)-first)
			}
		}
		if countBits(computes) > 0 {
			places = append(places, zonePlaces{to.zone, computes})
		}
	}
	slices.SortFunc(places, zonePlaces.compare)
	return places
}

// listAttached fills in an item's storage and networks, and those of what a machine names.
func (gm *groupModel) listAttached(i int, support *packing.Support, found *Places) {
	g := gm.group
	for at := range g.disksOn(i) {
		for option := range supported(gm.disks[at], support) {
			got := gm.disks[at].domain.values[option].public()
			found.Unprofiled = found.Unprofiled || got.Profile == nil
			found.StorageProfiles = appendObject(found.StorageProfiles, got.Profile)
			found.Datastores = appendObject(found.Datastores, got.Datastore)
		}
	}
	found.StorageProfiles = distinct(found.StorageProfiles, func(p *inventory.StorageProfile) (inventory.Region, string) { return p.Region, p.Name })
	found.Datastores = distinct(found.Datastores, func(d *inventory.Datastore) (inventory.Region, string) { return d.Region, d.Name })
	for _, n := range g.networksOf(i) {
		v := gm.items[n].network
		found.Networks = slices.Grow(found.Networks, len(v.domain.values))
		for option := range supported(v, support) {
			next := Attachment{Profile: v.domain.values[option].profile.NetworkProfile}
			if network := v.domain.values[option].network; network != nil {
				next.Network = network.Network
			}
			found.Networks = append(found.Networks, next)
		}
	}
	slices.SortFunc(found.Networks, Attachment.compare)
	found.Networks = slices.Compact(found.Networks)
}

// appendObject leaves out nil.
func appendObject[T any](objects []*T, object *T) []*T {
	const usual = 16
	switch {
	case object == nil:
		return objects
	case objects == nil:
		objects = make([]*T, 0, usual)
	}
	return append(objects, object)
}

// distinct sorts objects by region and name, without repeats.
func distinct[T any](objects []*T, identify func(*T) (inventory.Region, string)) []*T {
	slices.SortFunc(objects, func(a, b *T) int {
		region, name := identify(a)
		otherRegion, otherName := identify(b)
		return cmp.Or(cmp.Compare(region, otherRegion), cmp.Compare(name, otherName))
	})
	return slices.Compact(objects)
}

// Attachment is a network with the profile that it is taken from.
type Attachment struct {
	// Network is nil for one that the profile makes.
	Network *inventory.Network
	Profile *inventory.NetworkProfile
}

// Tags returns those that constraints judge it by.
func (a Attachment) Tags() tag.Set {
	if a.Network == nil {
		return a.Profile.AllTags()
	}
	return tag.Union(a.Network.AllTags(), a.Profile.AllTags())
}

func (a Attachment) compare(other Attachment) int {
	order := cmp.Or(cmp.Compare(a.Profile.Region, other.Profile.Region), cmp.Compare(a.Profile.Name, other.Profile.Name))
	if a.Network == nil || other.Network == nil {
		return cmp.Or(order, trueFirst(a.Network == nil, other.Network == nil))
	}
	return cmp.Or(order, cmp.Compare(a.Network.Name, other.Network.Name))
}
