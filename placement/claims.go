package placement

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tagplane/tagplane/inventory"
)

// ErrTaken means that claims no longer fit. Placing again may find other room.
var ErrTaken = errors.New("the room has been taken")

// Claims are what a placement takes. They go by names, so they can be stored
// and applied to a later version of the inventory.
type Claims struct {
	Project    string           `json:"project"`
	Zones      []ZoneClaim      `json:"zones,omitempty"`
	Computes   []ComputeClaim   `json:"computes,omitempty"`
	Addresses  []AddressClaim   `json:"addresses,omitempty"`
	Datastores []DatastoreClaim `json:"datastores,omitempty"`
}

// ZoneClaim counts against the project's limits in a zone, and over all of its zones.
type ZoneClaim struct {
	Zone string `json:"zone"`
	inventory.Quota
}

// ComputeClaim is room on a compute, under the overcommit of Zone.
type ComputeClaim struct {
	Zone    string           `json:"zone"`
	Region  inventory.Region `json:"region"`
	Compute string           `json:"compute"`
	inventory.Use
}

// AddressClaim is a number of a network's addresses.
type AddressClaim struct {
	Region  inventory.Region `json:"region"`
	Network string           `json:"network"`
	Count   int64            `json:"count"`
}

// DatastoreClaim is room on a datastore.
type DatastoreClaim struct {
	Region    inventory.Region `json:"region"`
	Datastore string           `json:"datastore"`
	StorageGB int64            `json:"storageGB"`
}

// add records one of a trial's charges.
func (c *Claims) add(ix *Index, taken *charge) {
	if to := taken.zone; to != nil {
		at := slices.IndexFunc(c.Zones, func(claim ZoneClaim) bool { return claim.Zone == to.Name })
		if at < 0 {
			at = len(c.Zones)
			c.Zones = append(c.Zones, ZoneClaim{Zone: to.Name})
		}
		addQuota(&c.Zones[at].Quota, quotaOf(taken.load, taken.storageGB), 1)
		if taken.slot != noSlot {
			c.Computes = append(c.Computes, ComputeClaim{to.Name, to.zone.Region, ix.computeIn(taken.slot).Name, taken.load.public()})
		}
	}
	switch s := taken.stock; {
	case s == nil:
	case s.network != nil:
		c.Addresses = append(c.Addresses, AddressClaim{s.network.Region, s.network.Name, taken.amount})
	default:
		c.Datastores = append(c.Datastores, DatastoreClaim{s.datastore.Region, s.datastore.Name, taken.amount})
	}
}

// charges yields what claims come to in an index, each with an error if the
// index no longer offers it. Such a charge has only the parts that still exist.
func (ix *Index) charges(claims Claims) func(yield func(charge, error) bool) {
	return func(yield func(charge, error) bool) {
		for _, c := range claims.Zones {
			if !yield(ix.zoneCharge(claims.Project, c)) {
				return
			}
		}
		for _, c := range claims.Computes {
			if !yield(ix.computeCharge(c)) {
				return
			}
		}
		for _, c := range claims.Addresses {
			if !yield(stockCharge(ix.networkStock(c.Region, c.Network), c.Count, inventory.Networks, c.Network)) {
				return
			}
		}
		for _, c := range claims.Datastores {
			if !yield(stockCharge(ix.datastoreStock(c.Region, c.Datastore), c.StorageGB, inventory.Datastores, c.Datastore)) {
				return
			}
		}
	}
}

func (ix *Index) zoneCharge(project string, c ZoneClaim) (charge, error) {
	taken := charge{slot: noSlot, load: load{c.Machines, size{cpu: c.CPU, memory: c.MemoryMB}}, storageGB: c.StorageGB}
	if p := ix.projects[project]; p != nil {
		taken.zone = p.zones[c.Zone]
	}
	if taken.zone == nil {
		return taken, fmt.Errorf("the project %s no longer has the zone %s", project, c.Zone)
	}
	return taken, nil
}

func (ix *Index) computeCharge(c ComputeClaim) (charge, error) {
	var in *pool
	z := ix.zones[c.Zone]
	if z != nil {
		in = z.pool
	}
	taken := charge{slot: noSlot, load: loadOf(c.Use)}
	if s, ok := ix.slotOf(c.Region, c.Compute, in); ok {
		taken.slot = s
	}
	switch {
	case z == nil || z.closed != "":
		return taken, fmt.Errorf("the zone %s is no longer available", c.Zone)
	case taken.slot == noSlot || ix.poolAt[taken.slot/wordSize] != in:
		return taken, fmt.Errorf("the compute %s is no longer available in %s", c.Compute, c.Zone)
	}
	return taken, nil
}

func stockCharge(s *stock, amount int64, kind inventory.Kind, name string) (charge, error) {
	if s == nil {
		return charge{slot: noSlot}, fmt.Errorf("the %s %s is no longer in the inventory", kind.Noun(), name)
	}
	return charge{slot: noSlot, stock: s, amount: amount}, nil
}

func (ix *Index) networkStock(region inventory.Region, name string) *stock {
	if r := ix.regions[region]; r != nil && r.networks[name] != nil {
		return r.networks[name].stock
	}
	return nil
}

func (ix *Index) datastoreStock(region inventory.Region, name string) *stock {
	if r := ix.regions[region]; r != nil && r.datastores[name] != nil {
		return r.datastores[name].stock
	}
	return nil
}

// Check reports whether claims still fit. If not, the error wraps ErrTaken.
func (u *Usage) Check(claims Claims) error {
	if err := u.check(claims); err != nil {
		return fmt.Errorf("%w: %w", ErrTaken, err)
	}
	return nil
}

func (u *Usage) check(claims Claims) error {
	p := newPlacer(u, nil, &Request{})
	defer p.recycle()
	d := &p.draft
	var slots []int
	loads := map[int]load{}
	for c, err := range u.index.charges(claims) {
		switch {
		case err != nil:
			return err
		case c.slot != noSlot:
			total, seen := loads[c.slot]
			if !seen {
				slots = append(slots, c.slot)
			}
			total.add(c.load)
			loads[c.slot] = total
			continue
		case c.zone != nil:
			if short, projectWide, over := d.overLimit(c.zone, quotaOf(c.load, c.storageGB)); projectWide {
				return fmt.Errorf("the project's limit on %s is reached", short.Measure)
			} else if over {
				return fmt.Errorf("the project's limit on %s in %s is reached", short.Measure, c.zone.Name)
			}
		case d.free(c.stock) >= c.amount:
		case c.stock.network != nil:
			return fmt.Errorf("the network %s has too few addresses", c.stock.network.Name)
		default:
			return fmt.Errorf("the datastore %s is full", c.stock.datastore.Name)
		}
		d.charge(c)
	}
	for _, s := range slots {
		if !u.holds(s, loads) {
			return fmt.Errorf("the compute %s is full", u.index.computeIn(s).Name)
		}
	}
	return nil
}

// holds reports whether slot s has room for its load. Where a request uses one
// compute under several overcommits, the loads under the lower ones go first.
func (u *Usage) holds(s int, loads map[int]load) bool {
	own := &u.index.slots[s]
	used := *u.usedIn(s)
	for other := range u.index.slotsOf(s) {
		if other == s {
			continue
		}
		used.machines += loads[other].machines
		for d, limit := range u.index.slots[other].limit {
			if limit <= own.limit[d] {
				used.size[d] += loads[other].size[d]
			}
		}
	}
	return own.fits(&used, loads[s])
}

// Commit takes all that claims name or, if Check fails, nothing.
func (u *Usage) Commit(claims Claims) error {
	if err := u.Check(claims); err != nil {
		return err
	}
	u.Restore(claims)
	return nil
}

// Restore takes claims that were committed before, whether or not they still
// fit. It passes over objects that the inventory no longer has.
func (u *Usage) Restore(claims Claims) {
	for c := range u.index.charges(claims) {
		u.charge(&c, 1)
	}
}

// Release gives back claims that were committed or restored. A Usage keeps only
// sums, so it is for the caller to release each of them once.
func (u *Usage) Release(claims Claims) {
	for c := range u.index.charges(claims) {
		u.charge(&c, -1)
	}
}
