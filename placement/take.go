package placement

import (
	"fmt"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/inventory"
)

// Hold is room that Take took. Unlike Claims it means nothing to another Usage.
type Hold struct {
	Zone    *inventory.Zone
	Compute *inventory.Compute

	slot, quota int
	load        load
	storageGB   int64
	network     *network // gave each machine an address, if not nil
}

// taker is the memory that Take keeps from call to call.
type taker struct {
	placer placer
	group  group
}

// Take places count instances of a machine as one unit, and commits them. It
// gives the answer of Place and Commit, but for a stream of requests: it
// allocates nothing. The resource is a machine whatever its Type, and its
// Networks and Links are ignored.
func (u *Usage) Take(project string, machine *Resource, count int) (hold Hold, placed bool, err error) {
	var problems diag.List
	if machine.check(&problems); len(problems) > 0 {
		return Hold{}, false, problems
	}
	if count < 1 || count > MaxInstances {
		return Hold{}, false, fmt.Errorf("count is %d, but must be from 1 to the limit of 10,000 instances", count)
	}
	if u.taker == nil {
		u.taker = &taker{placer{index: u.index, draft: draft{base: u}}, group{items: make([]item, 1)}}
	}
	p, g := &u.taker.placer, &u.taker.group
	if p.project, err = u.index.project(project); err != nil {
		return Hold{}, false, err
	}
	it := &g.items[0]
	it.reset(machine, Machine, 0, 0)
	it.addInstances(machine, count)
	g.prepare(u.index, p.project, nil)
	t := p.chooseZone(g)
	if t == nil {
		return Hold{}, false, nil
	}
	c := &t.choices[0]
	hold = Hold{t.projectZone.zone.Zone, u.index.computeIn(c.slot), c.slot, t.projectZone.quota, c.load, it.storageGB, c.network}
	u.applyHold(&hold, 1)
	return hold, true, nil
}

// Return gives back what Take took from the same Usage, and must do so only
// once. The zero Hold, of a request that was not placed, gives back nothing.
func (u *Usage) Return(hold Hold) {
	if hold.Compute != nil {
		u.applyHold(&hold, -1)
	}
}

func (u *Usage) applyHold(h *Hold, sign int64) {
	u.addToCompute(h.slot, h.load.times(sign))
	addQuota(&u.quotas[h.quota], quotaOf(h.load, h.storageGB), sign)
	if h.network != nil {
		u.addresses[h.network.id] += h.load.machines * sign
	}
}
