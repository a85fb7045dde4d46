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

// ZoneClaim counts against the project's limits in a zone.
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

// Check reports whether claims still fit. If not, the error wraps ErrTaken.
func (u *Usage) Check(claims Claims) error {
	ix, d := u.index, draft{base: u}
	for _, c := range claims.Zones {
		g := ix.projectZone(claims.Project, c.Zone)
		if g == nil {
			return fmt.Errorf("%w: the project %s no longer has the zone %s", ErrTaken, claims.Project, c.Zone)
		}
		if short, over := overLimit(g.Limits, d.quota(g), c.Quota); over {
			return fmt.Errorf("%w: the project's limit on %s in %s is reached", ErrTaken, short.Measure, c.Zone)
		}
		d.addQuota(g, c.Quota)
	}
	earlier := map[int32]load{}
	for _, c := range claims.Computes {
		z := ix.zones[c.Zone]
		if z == nil || z.closed() != "" {
			return fmt.Errorf("%w: the zone %s is no longer available", ErrTaken, c.Zone)
		}
		s, ok := ix.slotOf(c.Region, c.Compute, z.pool)
		if !ok || ix.poolAt[s/wordSize] != z.pool {
			return fmt.Errorf("%w: the compute %s is no longer available in %s", ErrTaken, c.Compute, c.Zone)
		}
		used, ok := earlier[ix.slots[s].compute]
		if !ok {
			used = *u.usedIn(s)
		}
		if !ix.slots[s].fits(&used, sizeOf(c.Size)) {
			return fmt.Errorf("%w: the compute %s is full", ErrTaken, c.Compute)
		}
		used.add(loadOf(c.Use))
		earlier[ix.slots[s].compute] = used
	}
	for _, c := range claims.Addresses {
		n := ix.network(c.Region, c.Network)
		if n == nil || d.freeAddresses(n) < c.Count {
			return fmt.Errorf("%w: the network %s has too few addresses", ErrTaken, c.Network)
		}
		d.takeAddresses(n, c.Count)
	}
	return nil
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
func (u *Usage) Restore(claims Claims) { u.apply(claims, 1) }

// Release gives back claims that were committed or restored. A Usage keeps only
// sums, so it is for the caller to release each of them once.
func (u *Usage) Release(claims Claims) { u.apply(claims, -1) }

func (u *Usage) apply(claims Claims, sign int64) {
	for _, c := range claims.Zones {
		if g := u.index.projectZone(claims.Project, c.Zone); g != nil {
			addQuota(&u.quotas[g.quota], c.Quota, sign)
		}
	}
	for _, c := range claims.Computes {
		if s, ok := u.index.slotOf(c.Region, c.Compute, nil); ok {
			u.addToCompute(s, loadOf(c.Use).times(sign))
		}
	}
	for _, c := range claims.Addresses {
		if n := u.index.network(c.Region, c.Network); n != nil {
			u.addresses[n.id] += c.Count * sign
		}
	}
}

// add records what a placed group takes.
func (c *Claims) add(ix *Index, g *group, t *trial) {
	z := t.projectZone.zone
	at := slices.IndexFunc(c.Zones, func(claim ZoneClaim) bool { return claim.Zone == z.Name })
	if at < 0 {
		at, c.Zones = len(c.Zones), append(c.Zones, ZoneClaim{Zone: z.Name})
	}
	addQuota(&c.Zones[at].Quota, t.asked, 1)
	c.Computes = slices.Grow(c.Computes, len(t.order))
	// In the order taken, so that Check repeats the sums that placing made.
	for _, i := range t.order {
		if choice := &t.choices[i]; choice.load.machines > 0 {
			c.Computes = append(c.Computes, ComputeClaim{z.Name, z.Region, ix.computeIn(choice.slot).Name, choice.load.public()})
		}
	}
	for i := range g.items {
		if n := t.choices[i].network; n != nil && g.items[i].addresses > 0 {
			c.Addresses = append(c.Addresses, AddressClaim{n.Region, n.Name, g.items[i].addresses})
		}
	}
}
