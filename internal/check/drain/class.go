package drain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// class is what machines that ask the same of a compute and of storage share.
type class struct {
	project *inventory.Project // nil for none
	// own are the machine's constraints with its project's; claimed are expectations'.
	own, claimed tag.Constraints
	storage      tag.Constraints
	// seats are those of the project in the region. Penalties are worked out as they are needed.
	seats     []*seat
	penalties []int32
	// stores returns the datastores whose profiles meet the storage constraints.
	stores func() []store
}

// store is a datastore, with the only computes that its profile serves or nil for all.
type store struct {
	*datastore
	serves map[*compute]bool
}

const (
	unjudged = 0
	ruledOut = -1
)

// penalty returns that of the ith seat, or false if a hard rule on tags rules it out.
func (c *class) penalty(i int) (int, bool) {
	if c.penalties[i] == unjudged {
		c.penalties[i] = ruledOut
		s := c.seats[i]
		penalty, ok := c.own.Penalty(s.tags)
		if _, claimed := c.claimed.Penalty(s.tags); ok && claimed && c.asksForAll(s.compute.Dedicated) {
			c.penalties[i] = int32(penalty) + 1
		}
	}
	return int(c.penalties[i]) - 1, c.penalties[i] != ruledOut
}

func (c *class) asksForAll(dedicated tag.Set) bool {
	return !slices.ContainsFunc(dedicated, func(t tag.Tag) bool {
		return !slices.ContainsFunc(c.own, func(k tag.Constraint) bool { return asksFor(k, t) && !k.Soft })
	})
}

func asksFor(c tag.Constraint, t tag.Tag) bool {
	return !c.Not && c.Form != tag.Apart && c.Holds(tag.Set{t})
}

func (e *estate) classOf(m *inventory.Machine, from *compute, claims claims) *class {
	c := &class{project: e.projects[m.Project], claimed: claims.compute}
	c.own = inForce(m.Constraints, placement.OnCompute.Imposed(c.project))
	c.storage = append(inForce(m.StorageConstraints, placement.OnStorage.Imposed(c.project)), claims.storage...)
	if isAssumed(m) {
		c.own = append(c.own, e.keptTags(m, from)...)
		c.storage = append(c.storage, e.keptStorageTags(m)...)
	}
	var key strings.Builder
	fmt.Fprintf(&key, "%q%q", m.Region, m.Project)
	for _, list := range [...]tag.Constraints{c.own, c.claimed, c.storage} {
		for _, constraint := range list {
			constraint.Group = "" // of one compute, an apart asks only for its key
			fmt.Fprintf(&key, "%q%d", constraint.String(), constraint.Cost())
		}
		key.WriteByte(';')
	}
	if known := e.classes[key.String()]; known != nil {
		return known
	}
	c.seats = e.seatsOf(m.Region, c.project)
	c.penalties = make([]int32, len(c.seats))
	c.stores = sync.OnceValue(func() []store { return e.storesFor(m.Region, c.storage) })
	e.classes[key.String()] = c
	return c
}

func inForce(own, imposed tag.Constraints) (list tag.Constraints) {
	for _, c := range tag.Combine(own, imposed) {
		if c.OverriddenBy == nil {
			list = append(list, c.Constraint)
		}
	}
	return list
}

// seatsOf returns the available ones. A machine without a project may take any.
func (e *estate) seatsOf(region inventory.Region, project *inventory.Project) []*seat {
	key := regional{region, "/"}
	zones := map[string]bool{}
	if project != nil {
		key.name += project.Name
		for _, zone := range project.Zones {
			zones[zone.Name] = true
		}
	}
	if _, known := e.seats[key]; !known {
		e.seats[key] = slices.DeleteFunc(slices.Clone(e.seats[regional{region: region}]), func(s *seat) bool {
			return !s.open || project != nil && (s.zone == nil || !zones[s.zone.Name])
		})
	}
	return e.seats[key]
}

// storesFor lists the datastores that a disk may move to, the preferred first.
func (e *estate) storesFor(region inventory.Region, constraints tag.Constraints) (stores []store) {
	profiles := slices.DeleteFunc(slices.Clone(e.profiles[region]), func(p *inventory.StorageProfile) bool {
		_, ok := constraints.Penalty(p.AllTags())
		return !ok || len(constraints) == 0
	})
	slices.SortStableFunc(profiles, func(a, b *inventory.StorageProfile) int {
		first, _ := constraints.Penalty(a.AllTags())
		second, _ := constraints.Penalty(b.AllTags())
		return cmp.Or(first-second, cmp.Compare(a.Priority, b.Priority))
	})
	for _, p := range profiles {
		serves := e.setOf(region, p.Computes)
		for _, name := range p.DatastoreNames() {
			if d := e.datastores[regional{region, name}]; d != nil {
				stores = append(stores, store{d, serves})
			}
		}
	}
	if slices.ContainsFunc(constraints, func(c tag.Constraint) bool { return !c.Soft }) {
		return stores
	}
	for i := range e.inv.Datastores {
		if d := &e.inv.Datastores[i]; d.Region == region && !d.Local {
			stores = append(stores, store{datastore: e.datastores[regional{region, d.Name}]})
		}
	}
	return stores
}

// apartGroup is the machines that one apart separates.
type apartGroup struct{ project, deployment, group, by string }

func groupsOf(m *inventory.Machine, claims claims) (groups []apartGroup) {
	for _, list := range [...]tag.Constraints{m.Constraints, claims.compute} {
		for _, c := range list {
			group := apartGroup{m.Project, m.Deployment, cmp.Or(c.Group, m.Resource), c.Tag.Key}
			if c.Form == tag.Apart && !slices.Contains(groups, group) {
				groups = append(groups, group)
			}
		}
	}
	return groups
}
