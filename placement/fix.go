package placement

import (
	"cmp"
	"slices"

	"github.com/tagplane/tagplane/tag"
)

const (
	maxFixes = 3
	// maxAttempts bounds the search for all of a request's fixes. An attempt for
	// a large group, or for long lists of constraints, counts as several.
	maxAttempts = 4096
	// With up to this many constraints, every set of them can be tried.
	exhaustive = 10
)

// without returns a template's and a project's constraints, less the dropped ones.
func without(dropped []Drop, resource string, class Class, written, imposed tag.Constraints) (_, _ tag.Constraints) {
	if len(dropped) == 0 {
		return written, imposed
	}
	less := func(list tag.Constraints, own bool) tag.Constraints {
		return slices.DeleteFunc(slices.Clone(list), func(c tag.Constraint) bool {
			// A template that repeats a project's constraint would keep it in force.
			return slices.ContainsFunc(dropped, func(d Drop) bool {
				return d.Class == class && (d.Source == tag.FromProject || own && d.Resource == resource) && d.Constraint.Same(c)
			})
		})
	}
	return less(written, true), less(imposed, false)
}

// droppable lists a group's hard constraints, the template's first. That
// includes overridden ones, which come back if the project's is dropped.
func (g *group) droppable() []Drop {
	var drops []Drop
	for i := range g.items {
		it := &g.items[i]
		for class, want := range it.allConstraints {
			for _, c := range want {
				if d := (Drop{it.ID.Name, class, c.Constraint, c.Source}); !c.Constraint.Soft {
					drops = append(drops, d)
				}
			}
		}
	}
	compare := func(a, b Drop) int {
		order := cmp.Or(trueFirst(a.Source == tag.FromTemplate, b.Source == tag.FromTemplate), cmp.Compare(a.Class, b.Class))
		if a.Source == tag.FromTemplate && b.Source == tag.FromTemplate {
			order = cmp.Or(cmp.Compare(a.Resource, b.Resource), order)
		}
		return cmp.Or(order, cmp.Compare(a.Constraint.String(), b.Constraint.String()))
	}
	slices.SortStableFunc(drops, compare)
	return slices.CompactFunc(drops, func(a, b Drop) bool { return compare(a, b) == 0 })
}

// fixSearch tries sets of a failed group's constraints, smallest first.
type fixSearch struct {
	explainer *explainer
	placer    *placer
	group     *group
	// pairs is the number of comparisons that combining its constraints takes.
	pairs   int
	fixes   []Fix
	found   [][]int
	stopped bool
}

func (e *explainer) findFixes(g *group) (fixes []Fix, stopped bool) {
	s := fixSearch{explainer: e, placer: e.placer, group: g}
	for i := range g.items {
		for _, want := range g.items[i].constraints {
			s.pairs += len(want) * len(want)
		}
	}
	defer e.placer.prepare(g, nil)
	var required []Drop
	optional := g.droppable()
	if len(optional) > exhaustive {
		if _, ok := s.attempt(optional); !ok {
			return nil, s.stopped
		}
		required, optional = s.split(optional)
	}
	for count := 0; count <= len(optional) && !s.done(); count++ {
		s.choose(required, optional, nil, count)
	}
	return s.fixes, s.stopped
}

func (s *fixSearch) done() bool { return s.stopped || len(s.fixes) == maxFixes }

// split finds the constraints that fail the group even when all others are
// gone. They are in every fix, which leaves far fewer sets to try.
func (s *fixSearch) split(all []Drop) (required, optional []Drop) {
	for i, d := range all {
		if s.stopped {
			break
		}
		if _, ok := s.attempt(slices.Concat(all[:i], all[i+1:])); ok {
			optional = append(optional, d)
		} else {
			required = append(required, d)
		}
	}
	return required, optional
}

// choose tries each way of adding more of the optional constraints to those picked.
func (s *fixSearch) choose(required, optional []Drop, picked []int, more int) {
	holdsAll := func(fix []int) bool {
		return !slices.ContainsFunc(fix, func(i int) bool { return !slices.Contains(picked, i) })
	}
	if slices.ContainsFunc(s.found, holdsAll) {
		return
	}
	if more == 0 {
		drop := slices.Clone(required)
		for _, i := range picked {
			drop = append(drop, optional[i])
		}
		if len(drop) == 0 {
			return
		}
		if zone, ok := s.attempt(drop); ok && s.group.wellFormed() && s.holdsAsOneUnit(drop) {
			s.fixes = append(s.fixes, Fix{drop, zone})
			s.found = append(s.found, slices.Clone(picked))
		}
		return
	}
	next := 0
	if len(picked) > 0 {
		next = picked[len(picked)-1] + 1
	}
	for i := next; i+more <= len(optional) && !s.done(); i++ {
		s.choose(required, optional, append(picked, i), more-1)
	}
}

// attempt places the group again without some constraints.
func (s *fixSearch) attempt(drop []Drop) (zone string, ok bool) {
	if s.stopped = s.explainer.attempts <= 0; s.stopped {
		return "", false
	}
	s.explainer.attempts -= 1 + (len(s.group.items)*(len(s.placer.project.zones)+len(drop))+s.pairs/16)/256
	s.placer.prepare(s.group, drop)
	switch d := s.placer.decide(s.group); {
	case d.trial != nil:
		return d.trial.projectZone.Name, true
	case d.kubernetes != nil:
		return d.kubernetes.zone.Name, true
	case d.unproved:
		s.stopped = true
	}
	return "", false
}

// holdsAsOneUnit confirms a fix that drops an apart, without which a resource's
// instances may all have to go to one compute. An attempt keeps them as they are.
func (s *fixSearch) holdsAsOneUnit(drop []Drop) bool {
	if !slices.ContainsFunc(drop, func(d Drop) bool { return d.Constraint.Form == tag.Apart }) {
		return true
	}
	inGroup := map[string]bool{}
	for i := range s.group.items {
		inGroup[s.group.items[i].ID.Name] = true
	}
	failed := map[string]bool{}
	for i := range s.explainer.out.Resources {
		if p := &s.explainer.out.Resources[i]; p.Status == Failed {
			failed[p.ID.Name] = !inGroup[p.ID.Name]
		}
	}
	req := *s.explainer.request
	req.Resources = nil
	req.Budget = NewBudget(remedySteps)
	for _, r := range s.explainer.request.Resources {
		if class, _ := r.Type.Kind().Class(); !failed[r.ID.Name] {
			r.Constraints, _ = without(drop, r.ID.Name, class, r.Constraints, nil)
			r.BootDisk, _ = without(drop, r.ID.Name, OnStorage, r.BootDisk, nil)
			req.Resources = append(req.Resources, r)
		}
	}
	const attemptsPerRequest = 256
	s.explainer.attempts -= attemptsPerRequest
	result, err := s.placer.draft.base.Place(req)
	return err == nil && result.Placed
}

// wellFormed reports false if an existing security group has lost its last
// constraint: such a template would be refused.
func (g *group) wellFormed() bool {
	for i := range g.items {
		if it := &g.items[i]; it.kind == SecurityGroup && it.Existing && len(it.constraints[OnSecurityGroup]) == 0 {
			return false
		}
	}
	return true
}
