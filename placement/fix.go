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
		isDropped := func(c tag.Constraint) bool {
			for i := range dropped {
				// A template that repeats a project's constraint would keep it in force.
				if d := &dropped[i]; d.Class == class && (d.Source == tag.FromProject || own && d.Resource == resource) && d.Constraint.Same(c) {
					return true
				}
			}
			return false
		}
		if !slices.ContainsFunc(list, isDropped) {
			return list
		}
		return slices.DeleteFunc(slices.Clone(list), isDropped)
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
	pairs int
	// all are the constraints that can be dropped, and drop is memory for some of them.
	all, drop []Drop
	fixes     []Fix
	found     [][]int // the fixes, as indexes of all
	stopped   bool
}

func (e *explainer) findFixes(g *group) (fixes []Fix, stopped bool) {
	s := fixSearch{explainer: e, placer: e.placer, group: g}
	for i := range g.items {
		for _, want := range g.items[i].constraints {
			s.pairs += len(want) * len(want)
		}
	}
	defer e.placer.prepare(g, nil)
	s.all = g.droppable()
	var required, optional []int
	if len(s.all) <= exhaustive && e.placer.mayLoseByDropping(g) {
		for i := range s.all {
			optional = append(optional, i)
		}
	} else if _, ok := s.attempt(s.all); ok {
		required, optional = s.split()
	}
	for count := 0; count <= len(optional) && !s.done(); count++ {
		s.choose(required, optional, count)
	}
	return s.fixes, s.stopped
}

// mayLoseByDropping reports whether asking for less can leave a group fewer places:
// an overridden constraint comes back, and a dedicated compute must be asked for.
func (p *placer) mayLoseByDropping(g *group) bool {
	for i := range g.items {
		for _, want := range g.items[i].allConstraints {
			if slices.ContainsFunc(want, func(c tag.Combined) bool { return c.OverriddenBy != nil }) {
				return true
			}
		}
	}
	return len(p.index.dedications) > 0
}

func (s *fixSearch) done() bool { return s.stopped || len(s.fixes) == maxFixes }

// split finds the constraints that fail the group even when all others are
// gone. They are in every fix, which leaves far fewer sets to try.
func (s *fixSearch) split() (required, optional []int) {
	for i := 0; i < len(s.all) && !s.stopped; i++ {
		s.drop = append(append(s.drop[:0], s.all[:i]...), s.all[i+1:]...)
		if _, ok := s.attempt(s.drop); ok {
			optional = append(optional, i)
		} else {
			required = append(required, i)
		}
	}
	return required, optional
}

// choose tries each way of adding more of the optional constraints to those picked.
func (s *fixSearch) choose(picked, optional []int, more int) {
	holdsAll := func(fix []int) bool {
		return !slices.ContainsFunc(fix, func(i int) bool { return !slices.Contains(picked, i) })
	}
	switch {
	case slices.ContainsFunc(s.found, holdsAll):
	case more > 0:
		for i := 0; i+more <= len(optional) && !s.done(); i++ {
			s.choose(append(picked, optional[i]), optional[i+1:], more-1)
		}
	case len(picked) > 0:
		set := slices.Sorted(slices.Values(picked))
		s.drop = s.drop[:0]
		for _, i := range set {
			s.drop = append(s.drop, s.all[i])
		}
		if zone, ok := s.attempt(s.drop); ok && s.group.wellFormed() && s.holdsAsOneUnit(s.drop) {
			s.fixes = append(s.fixes, Fix{slices.Clone(s.drop), zone})
			s.found = append(s.found, set)
		}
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
