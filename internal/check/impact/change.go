package impact

import (
	"context"

	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// changesIn returns a change for each resource of a case that fares differently.
func (p *projectComparison) changesIn(i int) []*Change {
	was := &p.plan.Cases[i]
	is := &p.later[i]
	if len(was.Errors) > 0 && len(is.Errors) > 0 && len(was.Guessed) == 0 {
		p.result.leaveOut(false, was.Errors[0].Pos, "some choices were not compared: %s", was.Errors[0].Message)
	}
	if len(is.Unknowns) < len(was.Unknowns) {
		return nil // where it went before is not known, and the gaps say so
	}
	before := p.onBefore.decide(was, was, false)
	after := p.onAfter.decide(is, was, false)
	changes := p.compare(i, before, after, false)
	p.noteUnchecked(before, after, len(changes) > 0)
	if !before.failed() || !after.failed() {
		return changes
	}
	// A full quota must hide no break.
	for _, change := range p.compare(i, p.onBefore.decide(was, was, true), p.onAfter.decide(is, was, true), true) {
		if change.Kind == Broken {
			changes = appendChange(changes, change)
		}
	}
	return changes
}

func (p *projectComparison) compare(i int, before, after outcome, ignoreRoom bool) (changes []*Change) {
	was := &p.plan.Cases[i]
	is := &p.later[i]
	instances := is.Instances
	if len(was.Instances) > len(instances) && after.Decision == nil {
		instances = was.Instances
	}
	var fallbacks *fallbacks
	for n := range instances {
		change := p.changeTo(i, &instances[n], before, after, ignoreRoom)
		if change.Kind == "" && !ignoreRoom && change.After.Status == placement.Placed && len(was.Unknowns) == 0 {
			if fallbacks == nil {
				fallbacks = p.fallbacksOf(i)
			}
			changes = p.appendFallbackChanges(changes, i, fallbacks, &change)
		}
		// With unknowns less was asked than a request would, so only failing tells.
		if change.Kind != "" && (len(was.Unknowns) == 0 || change.Kind == Broken) {
			changes = appendChange(changes, &change)
		}
	}
	return changes
}

// appendChange lets a resource's first instance speak for the others.
func appendChange(changes []*Change, change *Change) []*Change {
	for i := range changes {
		if changes[i].Resource == change.Resource && changes[i].Kind == change.Kind {
			return changes
		}
	}
	return append(changes, new(*change))
}

func (p *projectComparison) changeTo(i int, in *template.Instance, before, after outcome, ignoreRoom bool) Change {
	was := &p.plan.Cases[i]
	id := in.ID
	change := Change{
		Template: p.file.Name, Line: in.Pos.Line, Project: p.project, Inputs: was.Inputs, Resource: id.Name, RoomAside: ignoreRoom, instance: id,
	}
	var earlier, later string
	change.Before, earlier = before.of(id)
	change.After, later = after.of(id)
	change.Kind = p.kindOf(change.Before, change.After)
	change.Reason = earlier + later
	switch {
	case change.Before.Status == placement.Skipped && change.After.Status == placement.Failed && before.Decision != nil && before.Placed():
		change.Kind = Broken // it is new, and fails a request that had a place
	case earlier != "" && before.Decision != nil && later == "" && change.After.Status == placement.Failed:
		change.Kind = Broken // refused tags must not hide that it has lost its place too
		change.Reason = ""
	case change.Kind == Fixed && earlier != "" && after.Decision != nil && !after.Result.Placed:
		change.Kind = "" // another resource fails, so its tags and addresses were not judged
	case change.Kind == Moved && p.isTied(i, id, change.Before, change.After):
		change.Kind = ""
	}
	if change.Before.Status == placement.Placed && change.After.Status == placement.Placed {
		if reason := disarmed(p.onBefore, p.onAfter, resourceOf(was, id), &in.Resource); reason != "" {
			change.Kind = Broken
			change.Reason = reason
			change.recurs = p.recurs(i, func(d *decider, c *choices.Case) bool {
				is := resourceOf(c, id)
				return is != nil && disarmed(p.onBefore, d, resourceOf(was, id), is) != ""
			})
			return change
		}
	}
	if kind, want := change.Kind, change.After; kind != "" {
		change.recurs = p.recurs(i, func(d *decider, c *choices.Case) bool {
			got, reason := d.decide(c, was, ignoreRoom).of(id)
			return got == want && (earlier == "" || reason != earlier) || kind == Fixed && got.Status == want.Status
		})
	}
	return change
}

// recurs returns a test of whether a case fares the same on a side with only some of the edits.
func (p *projectComparison) recurs(i int, same func(*decider, *choices.Case) bool) func(*side, *trier) bool {
	return func(s *side, t *trier) bool {
		file := p.old
		c := &p.plan.Cases[i]
		like := p.before
		if t.templatesChanged && p.file != p.old {
			file = p.file
			c = &p.later[i]
			like = p.after
		}
		if !s.readsLike(like, p.project) {
			c = s.site.Planner(context.Background(), file, p.options.Options).Again(&p.plan.Cases[i], s.inv.Project(p.project))
		}
		return same(t.decider(s, p.project), c)
	}
}

func (c *comparison) kindOf(before, after report.Place) Kind {
	// What one side does not know has not moved.
	if before.SecurityGroup != after.SecurityGroup && c.lacks(inventory.SecurityGroups) {
		before.SecurityGroup = after.SecurityGroup
	}
	if before.LoadBalancer != after.LoadBalancer && c.lacks(inventory.LoadBalancers) {
		before.LoadBalancer = after.LoadBalancer
	}
	switch {
	case before == after, before.Status == placement.Failed && after.Status == placement.Failed:
		return ""
	case before.Status == placement.Skipped, after.Status == placement.Skipped:
		return ""
	case after.Status == placement.Failed:
		return Broken
	case before.Status == placement.Failed:
		return Fixed
	}
	return Moved
}

func (c *comparison) lacks(kind inventory.Kind) bool {
	return c.before.inv.LacksAny(kind) || c.after.inv.LacksAny(kind)
}
