// Package plain is brute force: it knows placement's hard rules and no preference,
// and tries every assignment. It is written as plainly as it can be, with loops
// over lists and exact fractions, so that tests can hold the real search to it.
//
// It knows nothing of notImported, and takes each link to be one that connects.
package plain

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// World is an inventory and what has been taken from it.
type World struct {
	// IgnoreRoom and IgnoreAvailability set those rules aside. Limits go with room.
	IgnoreRoom, IgnoreAvailability bool

	inv     *inventory.Inventory
	members map[*inventory.Zone][]*inventory.Compute
	used    map[*inventory.Compute]inventory.Use
	taken   map[meter]int64
}

// New starts from the use that the inventory states.
func New(inv *inventory.Inventory) *World {
	w := &World{inv: inv, members: map[*inventory.Zone][]*inventory.Compute{}, used: map[*inventory.Compute]inventory.Use{}, taken: map[meter]int64{}}
	for i, use := range inv.ComputeUse() {
		w.used[&inv.Computes[i]] = use
	}
	for z := range inv.Zones {
		for c := range inv.Computes {
			if holds(inv, inv.Zones[z], &inv.Computes[c]) {
				w.members[&inv.Zones[z]] = append(w.members[&inv.Zones[z]], &inv.Computes[c])
			}
		}
	}
	return w
}

func holds(inv *inventory.Inventory, z inventory.Zone, c *inventory.Compute) bool {
	selects := func(z inventory.Zone) bool {
		tagged := len(z.ComputeTags) > 0
		for _, t := range z.ComputeTags {
			tagged = tagged && c.AllTags().Has(t)
		}
		return z.Region == c.Region && (tagged || slices.Contains(z.Computes, c.Name))
	}
	if len(z.Computes) > 0 || len(z.ComputeTags) > 0 {
		return selects(z)
	}
	return z.Region == c.Region && !slices.ContainsFunc(inv.Zones, selects)
}

// Members returns the computes that a zone holds, available or not.
func (w *World) Members(z *inventory.Zone) []*inventory.Compute { return w.members[z] }

// question is one request in a world. Its instances go by name, then index.
type question struct {
	*World
	project   *inventory.Project
	instances []placement.Resource
	// group and profileSet number the instances that must share a zone, or a profile.
	group, profileSet []int
	// asked has the demands of each instance that has been checked so far.
	asked [][]demand
}

func (w *World) ask(req placement.Request) *question {
	q := &question{World: w, project: w.inv.Project(req.Project)}
	q.instances = slices.SortedFunc(slices.Values(req.Resources), func(a, b placement.Resource) int { return a.ID.Compare(b.ID) })
	q.group = q.closure(q.shareZone)
	q.profileSet = q.closure(q.shareMachine)
	return q
}

// closure gives instances one number if a chain of related ones joins them.
func (q *question) closure(related func(a, b *placement.Resource) bool) []int {
	numbers := make([]int, len(q.instances))
	for i := range numbers {
		numbers[i] = i
	}
	for i := range q.instances {
		for j := range q.instances {
			if old := numbers[j]; related(&q.instances[i], &q.instances[j]) {
				for k := range numbers {
					if numbers[k] == old {
						numbers[k] = numbers[i]
					}
				}
			}
		}
	}
	return numbers
}

// Assignments yields each that obeys the hard rules, in one list that it goes on
// changing. Of the images and load balancers that would do, it has only the first.
func (w *World) Assignments(req placement.Request) iter.Seq[[]placement.Placement] {
	q := w.ask(req)
	options := make([][]placement.Placement, len(q.instances))
	for i := range options {
		options[i] = slices.DeleteFunc(q.candidates(&q.instances[i]), func(p placement.Placement) bool { return q.checkAlone(&q.instances[i], &p) != nil })
	}
	return func(yield func([]placement.Placement) bool) {
		if !slices.ContainsFunc(options, func(list []placement.Placement) bool { return len(list) == 0 }) {
			q.extend(nil, options, yield)
		}
	}
}

func (q *question) extend(chosen []placement.Placement, options [][]placement.Placement, yield func([]placement.Placement) bool) bool {
	if len(chosen) == len(options) {
		return yield(chosen)
	}
	for _, option := range options[len(chosen)] {
		if next := append(chosen, option); q.checkLast(next) == nil && !q.extend(next, options, yield) { //nolint:gocritic // each option overwrites the last
			return false
		}
	}
	return true
}

// Placeable reports whether there is any assignment.
func (w *World) Placeable(req placement.Request) bool {
	for range w.Assignments(req) {
		return true
	}
	return false
}

// Check returns the first hard rule that an assignment breaks, or nil.
func (w *World) Check(req placement.Request, assignment []placement.Placement) error {
	q := w.ask(req)
	for i := range assignment {
		if err := errors.Join(q.checkAlone(&q.instances[i], &assignment[i]), q.checkLast(assignment[:i+1])); err != nil {
			return fmt.Errorf("%s: %w", assignment[i].ID, err)
		}
	}
	return nil
}

// Take adds what an assignment takes to the world's use.
func (w *World) Take(req placement.Request, assignment []placement.Placement) {
	q := w.ask(req)
	for i := range assignment {
		for _, d := range q.demands(i, &assignment[i]) {
			w.taken[d.meter] += d.amount
		}
	}
}

// checkLast holds the last instance of a part of an assignment against those before it.
func (q *question) checkLast(chosen []placement.Placement) error {
	last := len(chosen) - 1
	for i := range last {
		if err := q.checkPair(i, last, chosen); err != nil {
			return err
		}
		if err := q.checkPair(last, i, chosen); err != nil {
			return err
		}
	}
	return q.checkRoom(chosen)
}
