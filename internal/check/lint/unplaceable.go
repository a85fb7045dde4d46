package lint

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// trial is one template's cases, placed in one project.
type trial struct {
	plan    *choices.Plan
	project *inventory.Project
	cell    Cell
	// judged are the cases that were placed whole, and failing those in which a
	// resource was not.
	judged  choices.Set
	failing map[string]*choices.Set
}

// checkProject places every case, and explains only one of each pattern that fails.
func (c *fileCheck) checkProject(plan *choices.Plan, project *inventory.Project) Cell {
	t := &trial{plan: plan, project: project, failing: map[string]*choices.Set{}}
	t.cell = Cell{Project: project.Name, Status: Placed, Tried: len(plan.Cases)}
	if len(plan.Gaps) > 0 {
		t.cell.Status = Partly
	}
	for i := range plan.Cases {
		c.placeCase(t, i)
	}
	explained := map[int][]choices.Failure{}
	for _, resource := range slices.Sorted(maps.Keys(t.failing)) {
		explain := func(i int) choices.Failure {
			if explained[i] == nil {
				explained[i] = c.file.Explain(c.options.Usage, project.Name, &plan.Cases[i])
			}
			return choices.FailureOf(explained[i], resource)
		}
		for _, diagnosis := range plan.Diagnose(t.failing[resource], &t.judged, explain) {
			c.reportFailure(t, diagnosis.Pattern, diagnosis.Failure)
		}
	}
	if t.cell.Status != Failed {
		t.cell.Failed = 0 // any that failed did so for a stand-in
	}
	t.cell.heedIntegration(c.inv, project)
	return t.cell
}

func (c *fileCheck) placeCase(t *trial, i int) {
	one := &t.plan.Cases[i]
	if len(one.Errors) > 0 {
		t.cell.Failed++
		t.cell.fail(one.Inputs, one.Errors[0].Message)
	}
	if one.Resources == nil {
		return
	}
	result, err := c.options.Usage.Place(placement.Request{Project: t.project.Name, Resources: one.Resources})
	if err != nil {
		t.cell.Failed++
		t.cell.fail(one.Inputs, err.Error())
		c.addProblems(diag.From(err))
		return
	}
	t.judged.Add(i)
	if !result.Placed {
		t.cell.Failed++
	}
	for n := range result.Resources {
		if r := &result.Resources[n]; r.Status == placement.Failed {
			choices.Mark(t.failing, r.ID.Name, i)
		}
	}
	for _, warning := range result.Warnings {
		c.placementWarning(t, one, warning)
	}
	c.checkOverrides(one, t.project)
	c.checkTags(one, result)
	if result.Placed {
		c.softs.try(c.options.Usage, one, t.project)
	}
}

func (c *fileCheck) placementWarning(t *trial, one *choices.Case, warning diag.Problem) {
	if warning.Code == placement.OverriddenConstraint {
		return // checkOverrides has the soft ones too
	}
	if warning.Code == placement.NotChecked {
		// That one choice leaves nothing to place is no gap, if another does.
		if !slices.ContainsFunc(one.Resources, func(r placement.Resource) bool { return r.Type.Kind() != placement.Other }) && c.placesAnything() {
			return
		}
		t.cell.doubt()
	}
	c.found.once(c.findingOf(warning))
}

func (c *fileCheck) placesAnything() bool {
	for _, r := range c.file.Template.Resources() {
		if r.Type.Kind() != placement.Other {
			return true
		}
	}
	return false
}

func (cell *Cell) doubt() {
	if cell.Status == Placed {
		cell.Status = Partly
	}
}

func (cell *Cell) fail(inputs choices.Inputs, message string) {
	if cell.Status != Failed {
		cell.Status, cell.Inputs, cell.Message = Failed, inputs, message
	}
}

func (c *fileCheck) reportFailure(t *trial, pattern choices.Pattern, failure choices.Failure) {
	one := &t.plan.Cases[pattern.Case]
	if c.planner.MadeUp(failure.Cause) {
		const format = "%s was not checked: where it goes depends on who requests it, or on the deployment's name"
		c.found.once(newFinding(NotChecked, failure.At, format, failure.Resource).ofResource(failure.Resource, "depends-on-request"))
		t.cell.doubt()
		return
	}
	t.cell.fail(one.Inputs, failure.Resource+" cannot be placed: "+failure.Message)
	if contradicts(one, failure.Resource, t.project) {
		return // that is the cause, and it has its own finding
	}
	f := newFinding(Unplaceable, failure.At, "").ofResource(failure.Resource, failure.Cause)
	f.Notes = prefixed("fix: ", failure.Fixes)
	if failure.Advice != "" {
		f.Notes = append(f.Notes, "fix: "+failure.Advice)
	}
	c.found.sight(f, occurrence{t.project.Name, pattern.When, one.Inputs}, func(where string, when choices.Condition) string {
		return fmt.Sprintf("%s cannot be placed in %s%s: %s", failure.Resource, where, when, failure.Message)
	})
}
