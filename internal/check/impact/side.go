package impact

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// side is an inventory that is ready for deciding.
type side struct {
	inv      *inventory.Inventory
	site     choices.Site
	snapshot func() engine.Snapshot
	computes func() *computeIndex
}

func (c *comparison) newSide(inv *inventory.Inventory, others ...*inventory.Inventory) *side {
	return &side{
		inv: inv, site: choices.SiteOf(inv, others...),
		snapshot: sync.OnceValue(func() engine.Snapshot {
			snapshot := engine.NewSite(inv).Snapshot()
			if c.options.Reserve != nil {
				c.options.Reserve(&snapshot)
			}
			return snapshot
		}),
		computes: sync.OnceValue(func() *computeIndex { return indexComputes(inv) }),
	}
}

// readsLike reports whether a template gives the same in a project of both sides.
func (s *side) readsLike(other *side, project string) bool {
	mine := s.inv.Project(project)
	theirs := other.inv.Project(project)
	return s.inv.Org == other.inv.Org && (mine == nil || theirs == nil || mine.ID == theirs.ID && maps.Equal(mine.Properties, theirs.Properties)) &&
		slices.EqualFunc(s.inv.PropertyGroups, other.inv.PropertyGroups, func(a, b inventory.PropertyGroup) bool {
			return a.Name == b.Name && bytes.Equal(a.Values, b.Values) && bytes.Equal(a.Inputs, b.Inputs)
		})
}

// outcome is what becomes of one case on one side. The zero outcome was not tried.
type outcome struct {
	*engine.Decision
	// refusal is why the request fails before it can be decided.
	refusal string
}

func (o outcome) failed() bool { return o.refusal != "" || o.Decision != nil && !o.Placed() }

// of returns an instance's place, and why it fails unless that is for placement
// to explain. One that the case does not have is skipped.
func (o outcome) of(id placement.ID) (_ report.Place, reason string) {
	if o.Decision == nil {
		if o.refusal != "" {
			return report.Place{Status: placement.Failed}, o.refusal
		}
		return report.Place{Status: placement.Skipped}, ""
	}
	at := o.Request.IndexOf(id)
	if at < 0 {
		return report.Place{Status: placement.Skipped}, ""
	}
	for _, refusal := range o.Refusals {
		if refusal.Stage != engine.Placing && cmp.Or(refusal.Resource, id.Name) == id.Name {
			return report.Place{Status: placement.Failed}, refusal.Message
		}
	}
	return report.PlaceOf(&o.Result.Resources[at]), ""
}

// decider decides the cases of one template in one project of a side. It is not
// safe for concurrent use.
type decider struct {
	*side
	project *inventory.Project // nil if the side lacks it
	*templateDeciders
	freed map[string]string // by negation
}

// templateDeciders are what the projects of one template share on a side.
type templateDeciders struct {
	// today heeds room and limits, and aside does not.
	today, aside choices.Decider
	possibles    map[rulesInView]*placement.Possible
}

func (s *side) newTemplateDeciders() *templateDeciders {
	snapshot := s.snapshot()
	return &templateDeciders{
		today:     choices.Decider{Snapshot: snapshot, Places: &engine.PlaceCache{}},
		aside:     choices.Decider{Snapshot: snapshot, IgnoreRoom: true},
		possibles: map[rulesInView]*placement.Possible{},
	}
}

func (s *side) decider(project string, shared *templateDeciders) *decider {
	return &decider{side: s, project: s.inv.Project(project), templateDeciders: shared, freed: map[string]string{}}
}

// view is nil if the side lacks the project.
func (d *decider) view() *engine.View {
	if d.project == nil {
		return nil
	}
	return d.snapshot().ViewOf(d.project)
}

func (d *decider) heeding(ignoreRoom bool) *choices.Decider {
	if ignoreRoom {
		return &d.aside
	}
	return &d.today
}

// decide decides a case. Earlier is the same case on the earlier side.
func (d *decider) decide(c, earlier *choices.Case, ignoreRoom bool) outcome {
	moreUnknown := len(c.Unknowns) > len(earlier.Unknowns)
	switch {
	case d.project == nil:
		return outcome{refusal: "the project is not in the inventory"}
	case slices.ContainsFunc(c.Errors, func(problem diag.Problem) bool { return problem.Code == template.BadInput }):
		return outcome{} // this side does not offer the choice
	case len(c.Errors) > 0:
		return outcome{refusal: c.Errors[0].Message}
	case moreUnknown && c.Unknowns[0].Code == template.MissingGroup && !d.inv.LacksAny(inventory.PropertyGroups):
		return outcome{refusal: c.Unknowns[0].Message}
	case c.Resources == nil:
		return outcome{}
	}
	decision, err := d.heeding(ignoreRoom).Decide(c, d.project)
	switch {
	case err != nil:
		return outcome{refusal: err.Error()}
	case moreUnknown && decision.Placed():
		return outcome{}
	}
	return outcome{Decision: decision}
}
