package drain

import (
	"fmt"
	"iter"

	"github.com/tagplane/tagplane/internal/base/packing"
	"github.com/tagplane/tagplane/placement"
)

// options yields everywhere that a mover could go if no other did, with what it
// takes there, starting at one of its seats. The uses last until the next.
func (a *attempt) options(m *mover, start int) iter.Seq2[option, []packing.Use] {
	return func(yield func(option, []packing.Use) bool) {
		var uses []packing.Use
		for i := range m.seats {
			o, ok := a.allowed(m, (start+i)%len(m.seats))
			if !ok {
				continue
			}
			if uses = a.uses(uses, m, o); !a.fitsAlone(uses) {
				continue
			}
			if m.keepsDisksOn(o.seat.compute) {
				if !yield(o, uses) {
					return
				}
				continue
			}
			for o.datastore = range m.datastores(o.seat.compute) {
				if all := m.appendStorage(uses, o.datastore); a.fitsAlone(all) && !yield(o, all) {
					return
				}
				// With one that could hold every mover, no other is needed.
				if r := o.datastore.resource; r < 0 || a.estate.resources[r].free >= a.storageGB {
					break
				}
			}
		}
	}
}

func (a *attempt) hasOption(m *mover) bool {
	for range a.options(m, 0) {
		return true
	}
	return false
}

// problem is the search's view of the movers that have an option.
type problem struct {
	packing.Problem
	// movers and domains are by variable.
	movers  []*mover
	domains []*domain
	// partial is set if options were left out, so that failing proves nothing.
	partial bool
}

type domain struct {
	id      packing.Domain
	options []option
}

// maxOptions bounds the memory of a problem.
const maxOptions = 2_000_000

func (a *attempt) problem() *problem {
	p := new(problem)
	resources := map[packing.Resource]packing.Resource{}
	domains := map[string]*domain{}
	var translated []packing.Use
	left := maxOptions
	for n, m := range a.movers {
		key := fmt.Sprintf("%p %p %d %d %q %q %q %q", m.class, m.from.cluster(), m.size, m.StorageGB, m.Networks, m.Datastores, m.groups, m.AntiAffinity)
		if m.from.parent != nil {
			key += m.from.Name
		}
		d := domains[key]
		if d == nil {
			d = &domain{id: p.AddDomain()}
			domains[key] = d
			share := max(left/(len(a.movers)-n), 1)
			for o, uses := range a.options(m, n*len(m.seats)/len(a.movers)) {
				if len(d.options) == share {
					p.partial = true
					break
				}
				translated = append(translated[:0], uses...)
				for i, use := range uses {
					r, known := resources[use.Resource]
					if !known {
						own := a.resource(use.Resource)
						r = p.AddResource(own.owner, own.dimension, own.free)
						resources[use.Resource] = r
					}
					translated[i].Resource = r
				}
				p.AddOption(d.id, translated...)
				d.options = append(d.options, o)
			}
			left -= len(d.options)
		}
		if len(d.options) > 0 {
			p.AddVariable(d.id)
			p.movers = append(p.movers, m)
			p.domains = append(p.domains, d)
		}
	}
	return p
}

// moveMost searches for the plan that moves the most, and reports whether it is proved to.
func (a *attempt) moveMost() (complete bool) {
	p := a.problem()
	chosen, outcome := p.SolveMost(&packing.Budget{Steps: placement.MaxSteps})
	stuckBefore := 0
	stuck := 0
	for v, m := range p.movers {
		if m.to == nil {
			stuckBefore++
		}
		if chosen[v] == packing.None {
			stuck++
		}
	}
	for v, m := range p.movers {
		switch {
		case stuck >= stuckBefore: // first choices are the better spread
		case chosen[v] == packing.None:
			m.to = nil
		default:
			m.to = &p.domains[v].options[chosen[v]]
		}
	}
	return outcome == packing.Solved && (!p.partial || stuck == 0)
}

// moveAll returns why not every mover can go, or "" if they can.
func (a *attempt) moveAll() (reason string, complete bool) {
	a.firstChoices()
	allMoved := true
	for _, m := range a.movers {
		if m.to == nil && !a.hasOption(m) {
			return m.Name + ": " + a.whyStuck(m), true
		}
		allMoved = allMoved && m.to != nil
	}
	if allMoved {
		return "", true
	}
	p := a.problem()
	switch _, outcome := p.Solve(nil, &packing.Budget{Steps: placement.MaxSteps}); {
	case outcome == packing.Solved:
		return "", true
	case outcome == packing.Infeasible && !p.partial:
		return "each of its machines could go somewhere, but not all of them together", true
	}
	return "the search ran out of steps, so its machines may fit", false
}
