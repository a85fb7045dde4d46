package proof

import (
	"slices"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// estate says what tags the things have that running machines are on. It is not
// safe for concurrent use.
type estate struct {
	inv      *inventory.Inventory
	projects map[string]*inventory.Project
	computes map[inventory.Ref]*inventory.Compute
	// readings are by the compute, network, datastore or storage profile that they are of.
	readings map[inventory.Ref][]reading
	footings map[footingKey][]footing
}

// footing is one thing that a machine is on. Its tags depend on the zone or the profile
// that the machine was placed through, so it has a reading for each that this may be.
type footing struct {
	readings  []reading
	datastore string
}

type reading struct {
	spot
	tags tag.Set
}

type footingKey struct {
	machine *inventory.Machine
	class   placement.Class
}

func newEstate(inv *inventory.Inventory) *estate {
	e := &estate{
		inv: inv, projects: map[string]*inventory.Project{}, computes: map[inventory.Ref]*inventory.Compute{},
		readings: map[inventory.Ref][]reading{}, footings: map[footingKey][]footing{},
	}
	add := func(kind inventory.Kind, region inventory.Region, name string, r reading) {
		ref := inventory.Ref{Kind: kind, Region: region, Name: name}
		e.readings[ref] = append(e.readings[ref], r)
	}
	for i := range inv.Projects {
		e.projects[inv.Projects[i].Name] = &inv.Projects[i]
	}
	for i := range inv.Computes {
		c := &inv.Computes[i]
		e.computes[inventory.Ref{Region: c.Region, Name: c.Name}] = c
	}
	for z, members := range inv.Members() {
		for _, i := range members {
			place := placement.Place{Zone: &inv.Zones[z], Compute: &inv.Computes[i]}
			add(inventory.Computes, place.Compute.Region, place.Compute.Name, reading{spot{Place: place}, computeTags(inv, place.Zone, place.Compute)})
		}
	}
	networks := map[inventory.Ref]*inventory.Network{}
	for i := range inv.Networks {
		networks[inventory.Ref{Region: inv.Networks[i].Region, Name: inv.Networks[i].Name}] = &inv.Networks[i]
	}
	for i := range inv.NetworkProfiles {
		profile := &inv.NetworkProfiles[i]
		for _, name := range profile.Networks {
			on := placement.Attachment{Network: networks[inventory.Ref{Region: profile.Region, Name: name}], Profile: profile}
			add(inventory.Networks, profile.Region, name, reading{spot{Attachment: on}, on.Tags()})
		}
	}
	for ref, network := range networks {
		if ref.Kind = inventory.Networks; e.readings[ref] == nil {
			add(ref.Kind, ref.Region, ref.Name, reading{spot{Attachment: placement.Attachment{Network: network}}, network.AllTags()})
		}
	}
	for i := range inv.StorageProfiles {
		profile := &inv.StorageProfiles[i]
		r := reading{spot{storage: profile}, profile.AllTags()}
		add(inventory.StorageProfiles, profile.Region, profile.Name, r)
		for _, name := range profile.DatastoreNames() {
			add(inventory.Datastores, profile.Region, name, r)
		}
	}
	return e
}

func (e *estate) computeOf(m *inventory.Machine) *inventory.Compute {
	return e.computes[inventory.Ref{Region: m.Region, Name: m.Compute}]
}

// footingsOf returns what a machine is on of a class, or says why that is not known.
func (e *estate) footingsOf(m *inventory.Machine, class placement.Class) (footings []footing, missing string) {
	key := footingKey{m, class}
	if footings = e.footings[key]; footings != nil {
		return footings, ""
	}
	switch class {
	case placement.OnCompute:
		footings, missing = e.computeFootings(m)
	case placement.OnNetwork:
		footings, missing = e.networkFootings(m)
	default:
		footings, missing = e.storageFootings(m)
	}
	if missing == "" {
		e.footings[key] = footings
	}
	return footings, missing
}

func (e *estate) readingsOf(kind inventory.Kind, m *inventory.Machine, name string) []reading {
	return e.readings[inventory.Ref{Kind: kind, Region: m.Region, Name: name}]
}

// narrow keeps the readings that are likely, unless none is.
func narrow(readings []reading, likely func(reading) bool) []reading {
	if len(readings) < 2 || !slices.ContainsFunc(readings, likely) {
		return readings
	}
	return slices.DeleteFunc(slices.Clone(readings), func(r reading) bool { return !likely(r) })
}

func (e *estate) computeFootings(m *inventory.Machine) (_ []footing, missing string) {
	compute := e.computeOf(m)
	if compute == nil {
		return nil, "the inventory lacks their computes"
	}
	readings := e.readingsOf(inventory.Computes, m, m.Compute)
	if readings == nil {
		readings = []reading{{spot{Place: placement.Place{Compute: compute}}, computeTags(e.inv, nil, compute)}}
	}
	readings = narrow(readings, func(r reading) bool { return r.Zone.Name == m.Zone })
	if project := e.projects[m.Project]; project != nil {
		readings = narrow(readings, func(r reading) bool {
			return slices.ContainsFunc(project.Zones, func(z inventory.ProjectZone) bool { return z.Name == r.Zone.Name })
		})
	}
	return []footing{{readings: narrow(readings, func(r reading) bool { return meets(m.Constraints, r.tags) })}}, ""
}

func (e *estate) networkFootings(m *inventory.Machine) (footings []footing, missing string) {
	askedForNone := m.Template != "" && !m.ConstraintsUnknown && len(m.Interfaces) == 0
	switch account := m.Region.Account(); {
	case e.inv.Lacks(account, inventory.Networks), e.inv.Lacks(account, inventory.NetworkProfiles):
		return nil, "networks or their profiles were not imported"
	case len(m.Networks) == 0 && !askedForNone:
		return nil, "their networks are not listed"
	}
	for _, name := range m.Networks {
		readings := e.readingsOf(inventory.Networks, m, name)
		if readings == nil {
			missing = "the inventory lacks one of their networks"
			continue
		}
		footings = append(footings, footing{readings: narrow(readings, func(r reading) bool {
			return slices.ContainsFunc(m.Interfaces, func(nic inventory.Interface) bool { return meets(nic.Constraints, r.tags) })
		})})
	}
	return footings, missing
}

func (e *estate) storageFootings(m *inventory.Machine) (footings []footing, missing string) {
	switch {
	case e.inv.Lacks(m.Region.Account(), inventory.StorageProfiles):
		return nil, "storage profiles were not imported"
	case len(m.StorageProfiles)+len(m.Datastores) == 0:
		return nil, "their datastores and storage profiles are not listed"
	}
	for _, name := range m.StorageProfiles {
		if readings := e.readingsOf(inventory.StorageProfiles, m, name); readings != nil {
			footings = append(footings, footing{readings: readings})
		} else {
			missing = "the inventory lacks one of their storage profiles"
		}
	}
	for _, name := range m.Datastores {
		readings := e.readingsOf(inventory.Datastores, m, name)
		if slices.ContainsFunc(readings, func(r reading) bool { return slices.Contains(m.StorageProfiles, r.storage.Name) }) {
			continue
		}
		if readings == nil {
			readings = []reading{{}}
		}
		footings = append(footings, footing{narrow(readings, func(r reading) bool { return meets(m.StorageConstraints, r.tags) }), name})
	}
	return footings, missing
}
