package placement

import (
	"errors"
	"fmt"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/inventory"
)

// Hold is room that Take took. Unlike Claims it means nothing to another Usage.
type Hold struct {
	Zone    *inventory.Zone
	Compute *inventory.Compute

	machines charge
	disks    *[]charge // nil unless they are on datastores
}

// taker is the memory that Take keeps from call to call.
type taker struct {
	placer placer
	group  group
}

// Take places count instances of a machine as one unit, and commits them. It
// gives the answer of Place and Commit, but for a stream of requests: it
// allocates nothing, unless a disk takes a datastore. The resource is a machine
// whatever its Type, and its Networks and Links are ignored.
func (u *Usage) Take(project string, machine *Resource, count int) (hold Hold, placed bool, err error) {
	var problems diag.List
	switch machine.check(&problems); {
	case len(problems) > 0:
		return Hold{}, false, problems
	case count < 1 || count > MaxInstances:
		return Hold{}, false, fmt.Errorf("count is %d, but must be from 1 to the limit of 10,000 instances", count)
	case count > 1 && machine.standsApart():
		return Hold{}, false, errors.New("the instances of one unit share a compute, so they cannot be apart")
	}
	owner, err := u.index.project(project)
	if err != nil {
		return Hold{}, false, err
	}
	if u.taker == nil {
		u.taker = &taker{group: group{items: make([]item, 1)}}
	}
	p := &u.taker.placer
	g := &u.taker.group
	p.start(u, owner, &Request{})
	g.items[0].reset(machine, Machine, 0, 0)
	g.items[0].count = count
	g.searchedIn = g.searchedIn[:0]
	p.prepare(g, nil)
	t := p.decide(g).trial
	if t == nil {
		return Hold{}, false, nil
	}
	hold = Hold{Zone: t.projectZone.zone.Zone, Compute: u.index.computeIn(t.choices[0].slot)}
	for c := range t.charges(g) {
		switch u.charge(&c, 1); {
		case c.zone != nil:
			hold.machines = c
		case hold.disks == nil:
			hold.disks = &[]charge{c}
		default:
			*hold.disks = append(*hold.disks, c)
		}
	}
	return hold, true, nil
}

// Return gives back what Take took from the same Usage, and must do so only
// once. The zero Hold, of a request that was not placed, gives back nothing.
func (u *Usage) Return(hold Hold) {
	if hold.Compute != nil {
		u.charge(&hold.machines, -1)
	}
	if hold.disks != nil {
		for i := range *hold.disks {
			u.charge(&(*hold.disks)[i], -1)
		}
	}
}
