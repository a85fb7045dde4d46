package impact

import (
	"context"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

type comparison struct {
	before, after *side
	options       choices.Options
}

type fileResult struct {
	changes    []Change
	notChecked diag.List
	placements int
}

func (c *comparison) compareFile(ctx context.Context, f *choices.File) (result fileResult, err error) {
	if f.Template == nil {
		result.notChecked.Warningf(f.Problems[0].Pos, "the template was not compared: %s", f.Problems[0].Message)
		return result, nil
	}
	projects, found := c.options.ProjectsOf(f, c.before.inv)
	if !found {
		return result, nil
	}
	earlier, later := c.before.site.Planner(f, c.options), c.after.site.Planner(f, c.options)
	for _, project := range projects {
		if err := ctx.Err(); err != nil {
			return result, err
		}
		p := &projectComparison{comparison: c, file: f, project: project, plan: earlier.Plan(project), result: &result}
		p.onBefore, p.onAfter = c.before.placer(), c.after.placer()
		if !c.before.readsLike(c.after, project.Name) {
			p.later = later
		}
		p.run()
	}
	return result, nil
}

// projectComparison is one template in one project, on both sides.
type projectComparison struct {
	*comparison
	file    *choices.File
	project *inventory.Project
	plan    *choices.Plan
	// later is nil if the template gives the same on both sides.
	later  *choices.Planner
	result *fileResult

	onBefore, onAfter *placer

	fates     []fate
	cases     map[fate]*choices.Set
	judged    choices.Set
	explained map[explainedKey][]choices.Failure
}

type explainedKey struct {
	side  *side
	index int
}

// fate is something that happens to a resource in some of the cases.
type fate struct {
	resource string
	kind     Kind
	// detail is a refusal, or those fields of a move that differ, so that moves
	// which are alike are one.
	detail string
}

func (p *projectComparison) run() {
	p.cases, p.explained = map[fate]*choices.Set{}, map[explainedKey][]choices.Failure{}
	p.result.placements += len(p.plan.Cases)
	for _, gap := range p.plan.Gaps {
		p.result.notChecked.Warningf(gap.Pos, "not all was compared: %s", gap.Message)
	}
	for i := range p.plan.Cases {
		p.judged.Add(i)
		for _, change := range p.changesIn(i) {
			f := fateOf(&change)
			if p.cases[f] == nil {
				p.fates = append(p.fates, f)
			}
			choices.Mark(p.cases, f, i)
		}
	}
	slices.SortStableFunc(p.fates, func(a, b fate) int { return strings.Compare(a.resource, b.resource) })
	for _, f := range p.fates {
		p.report(f)
	}
}

func fateOf(change *Change) fate {
	f := fate{resource: change.Resource, kind: change.Kind, detail: change.Reason}
	if f.kind == Moved {
		f.detail = change.Outcome()
	}
	return f
}

func (p *projectComparison) laterCase(c *choices.Case) *choices.Case {
	if p.later == nil {
		return c
	}
	return p.later.Again(c, p.after.inv.Project(p.project.Name))
}

// changesIn returns a change for each resource of a case that fares differently.
func (p *projectComparison) changesIn(i int) (changes []Change) {
	c := &p.plan.Cases[i]
	later := p.laterCase(c)
	if len(c.Errors) > 0 && len(later.Errors) > 0 {
		p.result.notChecked.Warningf(c.Errors[0].Pos, "some choices were not compared: %s", c.Errors[0].Message)
	}
	if len(later.Unknowns) < len(c.Unknowns) {
		return nil // where it went before is not known, and the gaps say so
	}
	before, after := p.onBefore.place(p.project.Name, c, c), p.onAfter.place(p.project.Name, later, c)
	instances := c.Instances
	if len(later.Instances) > len(instances) {
		instances = later.Instances
	}
	for n := range instances {
		in := &instances[n]
		change := p.changeTo(in.ID, before, after)
		// With unknowns less was asked than a request would, so only failing tells.
		if change.Kind == "" || len(c.Unknowns) > 0 && change.Kind != Broken {
			continue
		}
		if !slices.ContainsFunc(changes, func(have Change) bool { return have.Resource == change.Resource && have.Kind == change.Kind }) {
			change.Template, change.Line, change.Project, change.Inputs = p.file.Name, in.Pos.Line, p.project.Name, c.Inputs
			change.file, change.example = p.file, c
			changes = append(changes, change)
		}
	}
	return changes
}

func (c *comparison) changeTo(id placement.ID, before, after outcome) Change {
	// A hook may mend tags that were refused already, so they must hide no break or move.
	now := after.instances[id]
	mended := now.place.Status == placement.Placed && now.tagError == ""
	change := Change{Resource: id.Name, instance: id, heedsTags: before.instances[id].tagError == "" || mended}
	var earlier, later string
	change.Before, earlier = before.of(id, change.heedsTags)
	change.After, later = after.of(id, change.heedsTags)
	change.Kind, change.Reason = c.kindOf(change.Before, change.After), earlier+later
	return change
}

func (c *comparison) kindOf(before, after report.Place) Kind {
	// What one side does not know has not moved.
	if c.lacks(inventory.SecurityGroups) {
		before.SecurityGroup = after.SecurityGroup
	}
	if c.lacks(inventory.LoadBalancers) {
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

// report adds a change for each cause that a fate has.
func (p *projectComparison) report(f fate) {
	var changes []Change
	byCause := map[string]int{}
	for _, d := range p.plan.Diagnose(p.cases[f], &p.judged, func(i int) choices.Failure { return p.explain(f, i) }) {
		at, known := byCause[d.Cause]
		if !known {
			change := p.changeOf(f, d.Case)
			if change.Reason = d.Message; d.Resource != f.resource {
				change.ConnectedTo = d.Resource
			}
			at = len(changes)
			byCause[d.Cause], changes = at, append(changes, change)
		}
		changes[at].When = changes[at].When.With(d.When)
	}
	for _, change := range changes {
		if change.When.Always() {
			change.When = nil
		}
		p.result.changes = append(p.result.changes, change)
	}
}

func (p *projectComparison) changeOf(f fate, i int) Change {
	changes := p.changesIn(i)
	return changes[slices.IndexFunc(changes, func(c Change) bool { return fateOf(&c) == f })]
}

// explain says why a case fails, on the side where it does. A move has no reason.
func (p *projectComparison) explain(f fate, i int) (failure choices.Failure) {
	if f.kind == Moved {
		return failure
	}
	if f.detail != "" {
		failure.Message, failure.Cause = f.detail, f.detail
		return failure
	}
	failing, c := p.before, &p.plan.Cases[i]
	if f.kind == Broken {
		failing, c = p.after, p.laterCase(c)
	}
	key := explainedKey{failing, i}
	if p.explained[key] == nil {
		p.explained[key] = p.file.Explain(failing.usage, p.project.Name, c)
	}
	return choices.FailureOf(p.explained[key], f.resource)
}
