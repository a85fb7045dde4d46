// Package drain plans where the machines of some computes would go. It changes
// nothing. First choices spread the load; where those leave a machine out, the
// search that placement uses decides, so Stuck means that no plan exists.
package drain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/check/expectations"
	"github.com/tagplane/tagplane/internal/check/margin"
	"github.com/tagplane/tagplane/internal/check/tagusage"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// Options hold for Run and Each.
type Options struct {
	margin.Margins
	// Machines, if not nil, are those that run, in place of the inventory's.
	Machines []inventory.Machine
	// Projects, if not nil, keeps the plan to their machines and their zones.
	Projects []string
	// Templates says which tags the templates ask for.
	Templates tagusage.Catalog
	// Expectations are kept by each machine that they choose.
	Expectations []expectations.Expectation
	// Progress, if not nil, is told how many computes Each has tried.
	Progress func(done, total int)
}

// Selection names what to drain. A compute is NAME, or ACCOUNT/REGION/NAME.
type Selection struct {
	Computes []string `json:"computes,omitempty" doc:"Each is NAME, or ACCOUNT/REGION/NAME."`
	Zones    []string `json:"zones,omitempty"`
}

var errNothing = errors.New("there is no compute to drain")

// Run plans the draining of some computes. An error is bad input.
func Run(usage *placement.Usage, selection Selection, options Options) (*Plan, error) {
	e, err := newEstate(usage, options)
	if err != nil {
		return nil, err
	}
	drained, err := e.find(selection)
	if err != nil {
		return nil, err
	}
	if len(drained) == 0 {
		return nil, errNothing
	}
	a := e.newAttempt(drained)
	complete := a.firstChoices() || a.moveMost()
	plan := &Plan{Status: Fits, Complete: complete, Moves: []Move{}, Stuck: []StuckMachine{}}
	for _, m := range a.movers {
		if m.to == nil {
			plan.Status = Stuck
			plan.Stuck = append(plan.Stuck, StuckMachine{m.Name, a.whyStuck(m), m.Compute, m.Region, m.Project})
		} else {
			plan.Moves = append(plan.Moves, m.move())
		}
	}
	plan.Loads = a.loads()
	plan.Rules = a.rules()
	for _, c := range a.sources {
		plan.Unplanned = c.appendUnplanned(plan.Unplanned)
	}
	e.qualify(&plan.Findings, a.sources, a.unmeasured(nil))
	return plan, nil
}

// Each tries the loss of every compute in turn, or of each that a selection names.
func Each(ctx context.Context, usage *placement.Usage, selection Selection, options Options) (*Losses, error) {
	e, err := newEstate(usage, options)
	if err != nil {
		return nil, err
	}
	tried, err := e.find(selection)
	if len(selection.Computes)+len(selection.Zones) == 0 {
		tried = e.visible()
	}
	if err != nil {
		return nil, err
	}
	if len(tried) == 0 {
		return nil, errNothing
	}
	losses := &Losses{Status: Fits, Tried: len(tried), Computes: []Loss{}}
	var unmeasured []string
	for done, c := range tried {
		if e.Progress != nil {
			e.Progress(done, len(tried))
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		a := e.newAttempt([]*compute{c})
		if reason, complete := a.moveAll(); reason != "" {
			losses.Status = Stuck
			losses.Computes = append(losses.Computes, Loss{c.Name, c.Region, len(a.movers), reason, complete})
		}
		losses.Unplanned = c.appendUnplanned(losses.Unplanned)
		unmeasured = a.unmeasured(unmeasured)
	}
	e.qualify(&losses.Findings, tried, unmeasured)
	return losses, nil
}

func (m *mover) move() Move {
	move := Move{Machine: m.Name, From: m.Compute, To: m.to.seat.compute.Name, Region: m.Region, Project: m.Project, Assumed: m.assumed}
	if zone := m.to.seat.zone; zone != nil {
		move.Zone = zone.Name
	}
	if m.to.datastore != nil {
		move.Datastore = m.to.datastore.Name
	}
	return move
}

func (a *attempt) loads() []Load {
	after := map[*compute]amounts{}
	add := func(to *compute, size amounts, sign int64) {
		for c := to; c != nil; c = c.parent {
			use, seen := after[c]
			if !seen {
				use = c.use
			}
			after[c] = use.plus(size, sign)
		}
	}
	for _, c := range a.sources {
		add(c, amounts{}, 1)
	}
	for _, m := range a.movers {
		if m.to != nil {
			add(m.from, m.size, -1)
			add(m.to.seat.compute, m.size, 1)
		}
	}
	loads := make([]Load, 0, len(after))
	for c, use := range after {
		if c.visible {
			loads = append(loads, Load{c.Name, c.Region, a.drained[c], c.limit(), c.use.public(), use.public()})
		}
	}
	slices.SortFunc(loads, func(a, b Load) int { return cmp.Or(cmp.Compare(a.Region, b.Region), cmp.Compare(a.Compute, b.Compute)) })
	return loads
}

// rules leaves out a rule of which a compute gets only one machine.
func (a *attempt) rules() []Rule {
	type key struct {
		name     string
		from, to *compute
	}
	var rules []Rule
	at := map[key]int{}
	for _, m := range a.movers {
		for _, name := range m.AntiAffinity {
			if m.to == nil || m.to.seat.compute.cluster() == m.from.cluster() {
				continue
			}
			k := key{name, m.from.cluster(), m.to.seat.compute.cluster()}
			if _, seen := at[k]; !seen {
				at[k] = len(rules)
				rules = append(rules, Rule{Name: name, Compute: k.to.Name, Region: m.Region})
			}
			rules[at[k]].Machines = append(rules[at[k]].Machines, m.Name)
		}
	}
	return slices.DeleteFunc(rules, func(r Rule) bool { return len(r.Machines) < 2 })
}

func (c *compute) appendUnplanned(all []Unplanned) []Unplanned {
	unplanned := c.use
	for _, part := range c.withPools() {
		for _, m := range part.machines {
			unplanned = unplanned.plus(sizeOf(m), -1)
		}
	}
	if unplanned == (amounts{}) {
		return all
	}
	return append(all, Unplanned{c.Name, c.Region, unplanned.public()})
}

// unmeasured adds the computes that take a machine although their capacity is not known.
func (a *attempt) unmeasured(names []string) []string {
	for _, m := range a.movers {
		if m.to == nil {
			continue
		}
		c := m.to.seat.compute
		unknown := m.CPU > 0 && c.Capacity.CPU == 0 && c.Capacity.MemoryMB == 0 || m.MemoryMB > 0 && c.Capacity.MemoryMB == 0
		if unknown && c.Type != inventory.AvailabilityZone {
			names = append(names, c.Name)
		}
	}
	return names
}

func (e *estate) qualify(f *Findings, sources []*compute, unmeasured []string) {
	regions := map[inventory.Region]bool{}
	var unlisted []string
	for _, c := range sources {
		if account := c.Region.Account(); !regions[c.Region] && e.given.Lacks(account, inventory.Machines) {
			unlisted = append(unlisted, account)
		}
		regions[c.Region] = true
	}
	f.Notes = e.Notes(e.given, func(z *inventory.Zone) bool { return regions[z.Region] && e.showsZone(z.Name) })
	distinct := func(names []string) string { return words.Some(slices.Compact(slices.Sorted(slices.Values(names))), 3) }
	if len(unlisted) > 0 {
		f.NotChecked = append(f.NotChecked, fmt.Sprintf("the machines of %s were not imported", distinct(unlisted)))
	}
	if len(unmeasured) > 0 {
		f.NotChecked = append(f.NotChecked, fmt.Sprintf("the room on %s, for want of a capacity in the inventory", distinct(unmeasured)))
	}
}
