package impact

import (
	"slices"

	"github.com/tagplane/tagplane/inventory"
)

// reach is the edits that can bear on one project's requests.
type reach struct {
	kinds map[inventory.Kind]bool
	// changesRules is set unless they only change room, which leaves the possible places as they are.
	changesRules bool
}

var roomFields = []string{"used", "capacity", "available", "limits", "freeIPs", "freeGB", "capacityGB"}

func (r reach) isAny() bool { return len(r.kinds) > 0 }

// reachOf leaves out the edits that are proved to be beside a project: those of
// other projects, of zones and regions that it does not have, and of leases.
func (d *difference) reachOf(project string) reach {
	zones := map[string]bool{}
	regions := map[string]bool{}
	for _, inv := range []*inventory.Inventory{d.before, d.after} {
		p := inv.Project(project)
		for i := 0; p != nil && i < len(p.Zones); i++ {
			if zone := inv.Zone(p.Zones[i].Name); zone != nil {
				zones[zone.Name] = true
				regions[string(zone.Region)] = true
			}
		}
	}
	reached := reach{kinds: map[inventory.Kind]bool{}}
	for _, e := range d.edits {
		isNear := func(p *pair) bool {
			switch {
			case e.Kind == inventory.Projects:
				return p.identity.name == project
			case e.Kind == inventory.Zones:
				return zones[p.identity.name]
			case p.identity.region != "":
				return regions[p.identity.region]
			}
			return e.Kind != inventory.LeasePolicies
		}
		if e.Kind == Settings && e.Field != "imports" || slices.ContainsFunc(e.members, isNear) {
			reached.kinds[e.Kind] = true
			reached.changesRules = reached.changesRules || e.Kind != inventory.Machines && !slices.Contains(roomFields, e.Field)
		}
	}
	return reached
}

func (r reach) has(kinds ...inventory.Kind) bool {
	return slices.ContainsFunc(kinds, func(kind inventory.Kind) bool { return r.kinds[kind] })
}
