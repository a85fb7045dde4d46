package placement

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// Index is an inventory prepared for placement. It never changes, and is safe
// for concurrent use.
type Index struct {
	inventory *inventory.Inventory
	regions   map[inventory.Region]*region
	zones     map[string]*zone
	projects  map[string]*project
	networks  []*network
	stocks    []*stock
	quotas    int // the number of projects, and of pairs of a project and one of its zones
	fleet
	// everywhere is a zone of all pools, which has no tags of its own.
	everywhere *zone
	mountsOf   []*mounts // by compute; nil for one that no zone holds
	tags       tagIndex
	// dedicated holds the computes that have any of the dedications.
	dedicated   posting
	dedications []dedication
	// limitedSecurityGroups is set if some security group lists its networks.
	limitedSecurityGroups bool

	// ignoresAvailability is set in the index that possible places are found in,
	// whose use unhindered returns.
	ignoresAvailability bool
	unhindered          func() *Usage
}

// zone is a pool of computes, with what all of them inherit there.
type zone struct {
	*inventory.Zone
	id     int
	region *region
	pool   *pool
	tags   tag.Set // the zone's, its account's and the built-in one
	closed Cause   // why it can take nothing, or ""
}

type project struct {
	*inventory.Project
	quota int // its index in tally.quotas
	// tiers groups the zones by priority, best first, each by name.
	tiers      [][]projectZone
	zones      map[string]*projectZone
	pools      map[*pool]bool   // of those zones
	kubernetes []kubernetesZone // by priority, then name
}

// projectZone is a zone as one project may use it.
type projectZone struct {
	*inventory.ProjectZone
	project *project
	zone    *zone
	quota   int  // its index in tally.quotas
	limited bool // it or the project has limits
}

// NewIndex prepares an inventory, which must be one that inventory.Parse would
// accept, and must not change afterwards.
func NewIndex(inv *inventory.Inventory) *Index {
	ix := newIndex(inv, false)
	ix.unhindered = sync.OnceValue(func() *Usage {
		if anyUnavailable(inv) {
			return newIndex(inv, true).NewUsage()
		}
		return ix.NewUsage()
	})
	return ix
}

func anyUnavailable(inv *inventory.Inventory) bool {
	return slices.ContainsFunc(inv.Accounts, func(a inventory.Account) bool { return !a.IsAvailable() }) ||
		slices.ContainsFunc(inv.Zones, func(z inventory.Zone) bool { return !z.IsAvailable() }) ||
		slices.ContainsFunc(inv.Computes, func(c inventory.Compute) bool { return !c.IsAvailable() })
}

func (ix *Index) available(a inventory.Availability) bool {
	return ix.ignoresAvailability || a.IsAvailable()
}

func newIndex(inv *inventory.Inventory, ignoreAvailability bool) *Index {
	ix := &Index{inventory: inv, zones: map[string]*zone{}, projects: map[string]*project{}, ignoresAvailability: ignoreAvailability}
	ix.indexRegions()
	members := inv.Members()
	for i := range inv.Zones {
		z := &zone{Zone: &inv.Zones[i], id: i, region: ix.regions[inv.Zones[i].Region]}
		if z.region == nil {
			continue
		}
		account := z.region.account
		z.tags = tag.Union(z.AllTags(), account.AllTags(), tag.Set{account.Type.Tag()})
		z.pool = ix.poolFor(inv.Computes, z.Zone, slices.DeleteFunc(members[i], func(c int) bool { return !ix.available(inv.Computes[c].Availability) }))
		switch {
		case !ix.available(account.Availability):
			z.closed = AccountUnavailable
		case !ix.available(z.Availability):
			z.closed = ZoneUnavailable
		case z.pool.computes == 0:
			z.closed = NoComputes
		}
		ix.zones[z.Name] = z
	}
	ix.finishFleet(inv.Computes)
	ix.everywhere = &zone{pool: &pool{to: len(ix.occupied)}}
	ix.indexTags()
	ix.indexDedications()
	ix.indexReach()
	ix.indexMounts()
	for i := range inv.Projects {
		ix.projects[inv.Projects[i].Name] = ix.indexProject(&inv.Projects[i])
	}
	return ix
}

// Inventory returns what the index was made from.
func (ix *Index) Inventory() *inventory.Inventory { return ix.inventory }

func (ix *Index) indexProject(source *inventory.Project) *project {
	p := &project{Project: source, quota: ix.quotas, zones: map[string]*projectZone{}, pools: map[*pool]bool{}}
	ix.quotas++
	var zones []projectZone
	for i := range source.Zones {
		if z := ix.zones[source.Zones[i].Name]; z != nil {
			limited := source.Limits != inventory.Quota{} || source.Zones[i].Limits != inventory.Quota{}
			zones = append(zones, projectZone{&source.Zones[i], p, z, ix.quotas, limited})
			ix.quotas++
		}
	}
	slices.SortFunc(zones, func(a, b projectZone) int {
		return cmp.Or(cmp.Compare(a.Priority, b.Priority), cmp.Compare(a.Name, b.Name))
	})
	start := 0
	for i := range zones {
		p.zones[zones[i].Name] = &zones[i]
		p.pools[zones[i].zone.pool] = true
		if i+1 == len(zones) || zones[i+1].Priority != zones[i].Priority {
			p.tiers = append(p.tiers, zones[start:i+1])
			start = i + 1
		}
	}
	p.kubernetes = ix.kubernetesZonesOf(source)
	return p
}

// Project returns the project of that name. The name may be empty if there is
// only one. The error wraps ErrNoProject.
func (ix *Index) Project(name string) (*inventory.Project, error) {
	p, err := ix.project(name)
	if err != nil {
		return nil, err
	}
	return p.Project, nil
}

func (ix *Index) project(name string) (*project, error) {
	if name == "" && len(ix.inventory.Projects) == 1 {
		name = ix.inventory.Projects[0].Name
	}
	if p := ix.projects[name]; p != nil {
		return p, nil
	}
	names := slices.Sorted(maps.Keys(ix.projects))
	switch {
	case len(names) == 0:
		return nil, fmt.Errorf("%w: the inventory has none; add one under projects, with the zones that it may use", ErrNoProject)
	case name == "":
		return nil, fmt.Errorf("%w is named, and the inventory has %d%s", ErrNoProject, len(names), suggest.HintOrList("", names))
	}
	return nil, fmt.Errorf("%w is named %q%s", ErrNoProject, name, suggest.HintOrList(name, names))
}

// eachZone yields the project's zones by priority, then name.
func (p *project) eachZone(yield func(*projectZone) bool) {
	for _, tier := range p.tiers {
		for i := range tier {
			if !yield(&tier[i]) {
				return
			}
		}
	}
}
