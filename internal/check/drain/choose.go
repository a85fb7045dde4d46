package drain

import (
	"cmp"
	"slices"

	"github.com/tagplane/tagplane/internal/base/packing"
	"github.com/tagplane/tagplane/placement"
)

// compared is how many computes with room a first choice is made among. Going
// round them in turn spreads the load without reading the whole fleet each time.
const compared = 32

// firstChoices gives each mover, the largest first, a compute that keeps its
// disks in place, meets its soft constraints and is least full. It reports false
// if the search could do better.
func (a *attempt) firstChoices() bool {
	order := slices.Clone(a.movers)
	slices.SortStableFunc(order, func(x, y *mover) int { return cmp.Or(cmp.Compare(y.MemoryMB, x.MemoryMB), cmp.Compare(y.CPU, x.CPU)) })
	cursor := 0
	best := true
	for _, m := range order {
		if m.to = a.choose(m, &cursor, true); m.to == nil && len(m.disksOn) > 0 {
			m.to = a.choose(m, &cursor, false)
		}
		if m.to == nil {
			best = best && !a.hasOption(m)
			continue
		}
		for _, use := range a.uses(nil, m, *m.to) {
			a.taken[use.Resource] += use.Amount
		}
	}
	return best
}

func (a *attempt) choose(m *mover, cursor *int, keepDisks bool) *option {
	var best option
	var uses []packing.Use
	least := 0.0
	found := 0
	for n := 0; n < len(m.seats) && found < compared; n++ {
		*cursor = (*cursor + 1) % len(m.seats)
		o, ok := a.allowed(m, *cursor)
		if !ok || m.keepsDisksOn(o.seat.compute) != keepDisks {
			continue
		}
		if uses = a.uses(uses, m, o); !a.fits(uses) {
			continue
		}
		if !keepDisks {
			if o.datastore = a.chooseDatastore(m, o.seat.compute); o.datastore == nil {
				continue
			}
		}
		fullness := a.fullness(m, o.seat)
		if found++; found == 1 || cmp.Or(o.penalty-best.penalty, cmp.Compare(fullness, least), o.seat.compute.index-best.seat.compute.index) < 0 {
			best = o
			least = fullness
		}
	}
	if found == 0 {
		return nil
	}
	return &best
}

// chooseDatastore takes the one with the most room or, if the mover has
// preferences, the first that has enough.
func (a *attempt) chooseDatastore(m *mover, c *compute) (best *datastore) {
	prefers := slices.ContainsFunc(m.storage, isSoft)
	most := int64(-1)
	for d := range m.datastores(c) {
		left := int64(placement.Unlimited)
		if d.resource >= 0 {
			left = max(a.left(packing.Resource(d.resource)), 0)
		}
		if left >= m.StorageGB && left > most {
			if best, most = d, left; prefers {
				break
			}
		}
	}
	return best
}

// fullness is the greatest share of a limit that a seat would have in use.
func (a *attempt) fullness(m *mover, s *seat) (share float64) {
	for d, limit := range s.limit {
		if limit > 0 && limit != placement.Unlimited {
			share = max(share, 1-float64(a.left(packing.Resource(s.first[d]))-m.size[d])/float64(limit))
		}
	}
	return share
}
