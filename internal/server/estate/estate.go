// Package estate lists an inventory's accounts, zones and computes with their
// use, filtered by constraints as placement would match them. It is pure.
package estate

import (
	"slices"
	"strings"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// Estate is an inventory prepared for listing. It is safe for concurrent use.
type Estate struct {
	inventory *inventory.Inventory
	members   [][]int // by zone
	// overcommit is, by compute, the most that any of its zones allows. It is zero for one in no zone.
	overcommit []factors
}

// New takes an inventory, which must not change afterwards, with its Members.
func New(inv *inventory.Inventory, members [][]int) *Estate {
	e := &Estate{inv, members, make([]factors, len(inv.Computes))}
	for z, members := range e.members {
		allowed := factorsOf(inv.Zones[z].Overcommit)
		for _, i := range members {
			e.overcommit[i] = factors{max(e.overcommit[i].cpu, allowed.cpu), max(e.overcommit[i].memory, allowed.memory)}
		}
	}
	return e
}

// Query narrows the estate. Its zero value leaves nothing out.
type Query struct {
	Filter        Filter
	Account, Zone string
	// Name is a part of a compute's name, in any letter case.
	Name string
}

func (q Query) narrowsComputes() bool { return len(q.Filter.terms) > 0 || q.Name != "" }

// Selection is the computes that a query finds, and the zones and accounts that hold them.
type Selection struct {
	Accounts []Account
	Zones    []Zone
	// Computes are indexes in the inventory's list; Compute describes one.
	Computes []int

	estate *Estate
	used   []inventory.Use
}

// Select answers a query. Used has an entry for each of the inventory's computes.
func (e *Estate) Select(q Query, used []inventory.Use) *Selection {
	inv := e.inventory
	s := &Selection{estate: e, used: used}
	own := make([]mask, len(used))
	named := make([]bool, len(used))
	found := make([]bool, len(used))
	name := strings.ToLower(q.Name)
	wanted := q.Filter.wanted()
	for i := range inv.Computes {
		c := &inv.Computes[i]
		if named[i] = name == "" || strings.Contains(strings.ToLower(c.Name), name); named[i] {
			own[i] = q.Filter.found(c.Tags, c.ExternalTags)
		}
	}
	for z := range inv.Zones {
		zone := Zone{Zone: &inv.Zones[z], Members: len(e.members[z])}
		if q.Zone != "" && q.Zone != zone.Name || q.Account != "" && q.Account != zone.Region.Account() {
			continue
		}
		account := inv.Account(zone.Region.Account())
		inherited := q.Filter.found(zone.AllTags(), passedOn(account))
		allowed := factorsOf(zone.Overcommit)
		for _, i := range e.members[z] {
			if named[i] && own[i]|inherited == wanted {
				found[i] = true
				zone.add(&inv.Computes[i], used[i], allowed)
			}
		}
		if zone.Matching > 0 || !q.narrowsComputes() {
			zone.account = account
			s.Zones = append(s.Zones, zone)
		}
	}
	s.addAccounts(q, func(i int, inherited mask) bool {
		return found[i] || e.overcommit[i] == (factors{}) && q.Zone == "" && named[i] && own[i]|inherited == wanted
	})
	return s
}

func (s *Selection) addAccounts(q Query, isFound func(compute int, inherited mask) bool) {
	inv := s.estate.inventory
	byName := map[string]*Account{}
	for i := range inv.Accounts {
		if a := &inv.Accounts[i]; q.Account == "" || q.Account == a.Name {
			byName[a.Name] = &Account{Account: a, passedOn: q.Filter.found(passedOn(a))}
		}
	}
	for i := range inv.Computes {
		if a := byName[inv.Computes[i].Region.Account()]; a != nil && isFound(i, a.passedOn) {
			a.add(&inv.Computes[i], s.used[i], s.estate.overcommit[i])
			s.Computes = append(s.Computes, i)
		}
	}
	for i := range inv.Accounts {
		if a := byName[inv.Accounts[i].Name]; a != nil && (a.Matching > 0 || !q.narrowsComputes() && q.Zone == "") {
			s.Accounts = append(s.Accounts, *a)
		}
	}
}

// passedOn returns the tags that every compute of an account has.
func passedOn(a *inventory.Account) tag.Set { return tag.Union(a.AllTags(), tag.Set{a.Type.Tag()}) }

// Compute describes one of Computes.
func (s *Selection) Compute(i int) Compute {
	inv := s.estate.inventory
	c := Compute{Compute: &inv.Computes[i]}
	c.add(c.Compute, s.used[i], s.estate.overcommit[i])
	c.Offers = offers(c.Capabilities, "")
	for z, members := range s.estate.members {
		if _, member := slices.BinarySearch(members, i); member {
			c.Zones = append(c.Zones, inv.Zones[z].Name)
			c.Offers = append(c.Offers, offers(inv.Zones[z].Capabilities, "zone "+inv.Zones[z].Name)...)
		}
	}
	c.Offers = append(c.Offers, accountOffers(inv.Account(c.Region.Account()))...)
	return c
}
