package drain

import (
	"cmp"
	"iter"
	"slices"

	"github.com/tagplane/tagplane/internal/base/packing"
	"github.com/tagplane/tagplane/inventory"
)

// attempt is the draining of some computes.
type attempt struct {
	estate *estate
	// sources are as they were named, and drained has their pools too.
	sources []*compute
	drained map[*compute]bool
	movers  []*mover // by name
	// added are the resources of the movers' rules, which follow the estate's.
	added     []resource
	separated map[separationKey]int
	// taken is what the movers' present choices use.
	taken map[packing.Resource]int64
	// storageGB is the size of all the movers' disks.
	storageGB int64
}

// mover is a machine that must go.
type mover struct {
	*inventory.Machine
	*class
	from    *compute
	size    amounts
	assumed bool
	groups  []apartGroup
	reach   []map[*compute]bool
	disksOn []*datastore
	to      *option // nil while it has no place
}

// option is somewhere that a mover may go.
type option struct {
	seat      *seat
	datastore *datastore // nil if its disks stay
	penalty   int
}

// separationKey names the room that one rule has at one value of a tag, or on one compute.
type separationKey struct {
	group    apartGroup
	rule     string
	from, on *compute
	value    string
}

func (e *estate) newAttempt(sources []*compute) *attempt {
	a := &attempt{estate: e, sources: sources, drained: map[*compute]bool{}, separated: map[separationKey]int{}, taken: map[packing.Resource]int64{}}
	for _, source := range sources {
		for _, c := range source.withPools() {
			if !a.drained[c] {
				a.drained[c] = true
				a.addMovers(c)
			}
		}
	}
	slices.SortFunc(a.movers, func(x, y *mover) int { return cmp.Or(cmp.Compare(x.Name, y.Name), cmp.Compare(x.Region, y.Region)) })
	blocked := map[apartGroup]bool{}
	for _, m := range a.movers {
		for _, group := range m.groups {
			if !blocked[group] {
				blocked[group] = true
				a.blockStayers(group)
			}
		}
	}
	return a
}

func (a *attempt) addMovers(from *compute) {
	e := a.estate
	for _, machine := range from.machines {
		claims := e.claimsOf(machine, from)
		m := &mover{
			Machine: machine, class: e.classOf(machine, from, claims), from: from, size: sizeOf(machine),
			assumed: isAssumed(machine) || claims.assumed, groups: groupsOf(machine, claims),
		}
		for _, name := range m.Networks {
			m.reach = append(m.reach, e.reach[regional{m.Region, name}])
		}
		for _, name := range m.Datastores {
			if d := e.datastores[regional{m.Region, name}]; d != nil {
				m.disksOn = append(m.disksOn, d)
			}
		}
		a.movers = append(a.movers, m)
		a.storageGB += m.StorageGB
	}
}

// blockStayers leaves no room where the group's other machines are.
func (a *attempt) blockStayers(group apartGroup) {
	e := a.estate
	for _, m := range e.groups[group] {
		c := e.byName[regional{m.Region, m.Compute}]
		if a.drained[c] {
			continue
		}
		for _, s := range c.seats {
			for key := range group.keysOn(s) {
				a.separation(key, 0)
			}
		}
	}
}

func (g apartGroup) keysOn(s *seat) iter.Seq[separationKey] {
	return func(yield func(separationKey) bool) {
		if g.by == "" {
			yield(separationKey{group: g, on: s.compute})
			return
		}
		for _, t := range s.tags {
			if t.Key == g.by && !yield(separationKey{group: g, value: t.Value}) {
				return
			}
		}
	}
}

// separation returns a rule's resource, which gets its room when it is first asked for.
func (a *attempt) separation(key separationKey, room int64) packing.Use {
	r, known := a.separated[key]
	if !known {
		r = len(a.estate.resources) + len(a.added)
		a.separated[key] = r
		owner := len(a.estate.computes) + len(a.estate.datastores) + len(a.added)
		a.added = append(a.added, resource{owner, separation, room})
	}
	return packing.Use{Resource: packing.Resource(r), Amount: 1}
}

func (a *attempt) resource(r packing.Resource) resource {
	if static := len(a.estate.resources); int(r) >= static {
		return a.added[int(r)-static]
	}
	return a.estate.resources[r]
}

func (m *mover) reaches(c *compute) bool {
	return !slices.ContainsFunc(m.reach, func(only map[*compute]bool) bool { return only != nil && !only[c] })
}

func (m *mover) keepsDisksOn(c *compute) bool {
	return !slices.ContainsFunc(m.disksOn, func(d *datastore) bool { return !d.isMountedBy(c) })
}

// allowed returns the option of the class's ith seat, if the rules on tags and
// networks allow it. Its datastore is not chosen yet.
func (a *attempt) allowed(m *mover, i int) (option, bool) {
	penalty, ok := m.penalty(i)
	s := m.seats[i]
	return option{seat: s, penalty: penalty}, ok && !a.drained[s.compute] && m.reaches(s.compute)
}

// datastores yields those that a mover's disks may move to on a compute.
func (m *mover) datastores(c *compute) iter.Seq[*datastore] {
	return func(yield func(*datastore) bool) {
		for _, s := range m.stores() {
			if s.isMountedBy(c) && (s.serves == nil || s.serves[c]) && !yield(s.datastore) {
				return
			}
		}
	}
}

// appendRoom appends what a mover takes of a compute, and of those that it is a
// pool of, unless the mover is in them already.
func (m *mover) appendRoom(uses []packing.Use, s *seat) []packing.Use {
	for c, first := s.compute, s.first; c != nil && !m.isIn(c); {
		for d, amount := range m.size {
			for r := first[d]; r < c.end[d] && amount > 0; r++ {
				uses = append(uses, packing.Use{Resource: packing.Resource(r), Amount: amount})
			}
		}
		if c = c.parent; c != nil {
			first = slices.MaxFunc(c.seats, func(x, y *seat) int { return slices.Compare(x.first[:], y.first[:]) }).first
		}
	}
	return uses
}

func (m *mover) isIn(c *compute) bool {
	for at := m.from; at != nil; at = at.parent {
		if at == c {
			return true
		}
	}
	return false
}

func (a *attempt) appendSeparations(uses []packing.Use, m *mover, s *seat) []packing.Use {
	for _, group := range m.groups {
		for key := range group.keysOn(s) {
			uses = append(uses, a.separation(key, 1))
		}
	}
	for _, rule := range m.AntiAffinity {
		cluster := s.compute.cluster()
		uses = append(uses, a.separation(separationKey{rule: rule, from: m.from.cluster(), on: cluster}, max(cluster.Hosts, 1)))
	}
	return uses
}

func (m *mover) appendStorage(uses []packing.Use, d *datastore) []packing.Use {
	if d == nil || d.resource < 0 || m.StorageGB == 0 {
		return uses
	}
	return append(uses, packing.Use{Resource: packing.Resource(d.resource), Amount: m.StorageGB})
}

// uses returns all that an option takes, in the memory of scratch.
func (a *attempt) uses(scratch []packing.Use, m *mover, o option) []packing.Use {
	return m.appendStorage(a.appendSeparations(m.appendRoom(scratch[:0], o.seat), m, o.seat), o.datastore)
}

// fitsAlone sets aside the other movers.
func (a *attempt) fitsAlone(uses []packing.Use) bool {
	return !slices.ContainsFunc(uses, func(u packing.Use) bool { return a.resource(u.Resource).free < u.Amount })
}

func (a *attempt) left(r packing.Resource) int64 { return a.resource(r).free - a.taken[r] }

func (a *attempt) fits(uses []packing.Use) bool {
	return a.fitsAlone(uses) && !slices.ContainsFunc(uses, func(u packing.Use) bool { return a.left(u.Resource) < u.Amount })
}
