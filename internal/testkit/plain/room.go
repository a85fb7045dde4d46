package plain

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strconv"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// meter is one measure of one object.
type meter struct {
	object  *inventory.Meta
	listing *inventory.ProjectZone
	measure placement.Measure
}

// demand is an amount of a meter, which must fit beside what the inventory says is used.
type demand struct {
	meter               meter
	amount, used, limit int64
}

// unlimited is the limit of what is not enforced.
const unlimited = 1 << 60

func overcommitted(capacity int64, overcommit *float64) int64 {
	limit := big.NewRat(capacity, 1)
	if overcommit != nil {
		factor, _ := new(big.Rat).SetString(strconv.FormatFloat(*overcommit, 'f', -1, 64))
		limit.Mul(limit, factor)
	}
	if limit.Sign() == 0 {
		return unlimited
	}
	return new(big.Int).Quo(limit.Num(), limit.Denom()).Int64()
}

// demands lists all that one instance takes.
func (q *question) demands(i int, p *placement.Placement) (list []demand) {
	r := &q.instances[i]
	if p.Zone == nil {
		return nil
	}
	var asked inventory.Quota
	if isMachine(r) {
		each := cmp.Or(q.flavor(r, p.Zone), &inventory.Flavor{}).Size
		asked = inventory.Quota{Machines: 1, CPU: *cmp.Or(r.CPU, &each.CPU), MemoryMB: *cmp.Or(r.MemoryMB, &each.MemoryMB)}
		c := p.Compute
		used := q.used[c]
		list = append(list,
			demand{meter{&c.Meta, nil, placement.Machines}, 1, used.Machines, cmp.Or(c.MaxMachines, unlimited)},
			demand{meter{&c.Meta, nil, placement.CPU}, asked.CPU, used.CPU, overcommitted(c.Capacity.CPU, p.Zone.Overcommit.CPU)},
			demand{meter{&c.Meta, nil, placement.MemoryMB}, asked.MemoryMB, used.MemoryMB, overcommitted(c.Capacity.MemoryMB, p.Zone.Overcommit.MemoryMB)},
			demand{meter{&c.Meta, nil, placement.GPU}, *cmp.Or(r.GPU, &each.GPU), used.GPU, c.Capacity.GPU})
	}
	for n, d := range q.disks(r) {
		asked.StorageGB += d.SizeGB
		if s := storageOf(p)[n].Datastore; s != nil && s.FreeGB != nil {
			list = append(list, demand{meter{&s.Meta, nil, placement.StorageGB}, d.SizeGB, 0, *s.FreeGB})
		}
	}
	if p.Network != nil {
		if free, limited := p.Network.Free(); limited {
			list = append(list, demand{meter{&p.Network.Meta, nil, placement.Addresses}, q.interfacesOn(r), 0, free})
		}
	}
	listing := q.listing(p.Zone)
	for measure, of := range map[placement.Measure]func(inventory.Quota) int64{
		placement.Machines: func(n inventory.Quota) int64 { return n.Machines }, placement.CPU: func(n inventory.Quota) int64 { return n.CPU },
		placement.MemoryMB: func(n inventory.Quota) int64 { return n.MemoryMB }, placement.StorageGB: func(n inventory.Quota) int64 { return n.StorageGB },
	} {
		var everywhere int64
		for _, z := range q.project.Zones {
			everywhere += of(z.Used)
		}
		list = append(list,
			demand{meter{nil, listing, measure}, of(asked), of(listing.Used), cmp.Or(of(listing.Limits), unlimited)},
			demand{meter{&q.project.Meta, nil, measure}, of(asked), everywhere, cmp.Or(of(q.project.Limits), unlimited)})
	}
	return slices.DeleteFunc(list, func(d demand) bool { return d.amount == 0 })
}

func (q *question) interfacesOn(network *placement.Resource) (count int64) {
	if isMachine(network) {
		return 1
	}
	for _, r := range q.instances {
		for _, id := range r.Networks {
			if id == network.ID {
				count++
			}
		}
	}
	return count
}

// checkRoom holds each demand to its limit, after all that have no higher one: a
// compute may be in zones with different overcommits.
func (q *question) checkRoom(chosen []placement.Placement) error {
	if q.IgnoreRoom {
		return nil
	}
	last := len(chosen) - 1
	q.asked = append(q.asked[:last], q.demands(last, &chosen[last]))
	all := slices.Concat(q.asked...)
	for _, d := range all {
		if d.limit == unlimited {
			continue
		}
		total := d.used + q.taken[d.meter]
		for _, other := range all {
			if other.meter == d.meter && other.limit <= d.limit {
				total += other.amount
			}
		}
		if total > d.limit {
			return fmt.Errorf("there is too little room in %s", d.meter.measure)
		}
	}
	return nil
}
