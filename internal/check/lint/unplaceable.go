package lint

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// projectCheck is one template's cases, decided in one project.
type projectCheck struct {
	*fileCheck
	plan    *choices.Plan
	project *inventory.Project
	cell    Cell
	// noted are the remarks that have a finding already.
	noted map[engine.Remark]bool
}

// verdicts say which cases were refused, and for what.
type verdicts struct {
	judged, failed choices.Set
	// unplaced has the cases in which a resource has no place.
	unplaced map[string]*choices.Set
	// refused has those of each other refusal, and refusals their order.
	refused  map[engine.Refusal]*choices.Set
	refusals []engine.Refusal
}

func newVerdicts() *verdicts {
	return &verdicts{unplaced: map[string]*choices.Set{}, refused: map[engine.Refusal]*choices.Set{}}
}

func (v *verdicts) add(i int, d *engine.Decision) {
	v.judged.Add(i)
	for _, refusal := range d.Refusals {
		v.failed.Add(i)
		if refusal.Stage == engine.Placing {
			choices.Mark(v.unplaced, refusal.Resource, i)
			continue
		}
		if v.refused[refusal] == nil {
			v.refusals = append(v.refusals, refusal)
		}
		choices.Mark(v.refused, refusal, i)
	}
}

// checkProject decides every case, and explains only one of each pattern that fails.
func (c *fileCheck) checkProject(plan *choices.Plan, project *inventory.Project) Cell {
	p := &projectCheck{fileCheck: c, plan: plan, project: project, noted: map[engine.Remark]bool{}}
	p.cell = Cell{Project: project.Name, Status: Placed, Tried: len(plan.Cases)}
	if len(plan.Gaps) > 0 {
		p.cell.Status = Partly
	}
	today := newVerdicts()
	invalid := map[int]string{}
	for i := range plan.Cases {
		if err := p.decide(i, today); err != nil {
			today.failed.Add(i)
			invalid[i] = diag.From(err)[0].Message
		}
	}
	excused := plan.Excused(&today.failed)
	p.cell.Failed = today.failed.Without(excused).Len()
	for _, i := range slices.Sorted(maps.Keys(invalid)) {
		if !excused.Has(i) {
			p.cell.fail(plan.Cases[i].Inputs, invalid[i])
		}
	}
	if forRoom := p.report(&c.decider, today); forRoom {
		p.reportWithoutRoom(today)
	}
	return p.cell
}

// decide returns the error of a case that is bad input.
func (p *projectCheck) decide(i int, v *verdicts) error {
	one := &p.plan.Cases[i]
	if one.Resources == nil {
		return one.Errors.Err()
	}
	d, err := p.decider.Decide(one, p.project)
	if err != nil {
		p.addProblems(diag.From(err))
		return err
	}
	v.add(i, d)
	if !one.Arbitrary || i == 0 {
		p.checkRemarks(one, d)
	}
	if len(one.Guessed) == 0 {
		p.checkOverrides(one, p.project)
		p.checkRequiredTags(one, p.project)
		if d.Result.Placed {
			p.softs.try(p.decider.Snapshot.Usage, one, p.project)
		}
	}
	return nil
}

// reportWithoutRoom judges the failures again with room and limits set aside, so
// that a full quota, in a baseline or not, hides no other fault.
func (p *projectCheck) reportWithoutRoom(today *verdicts) {
	decider := &choices.Decider{Snapshot: p.decider.Snapshot, IgnoreRoom: true}
	aside := newVerdicts()
	for i := range p.plan.Cases {
		switch {
		case !today.judged.Has(i):
		case !today.failed.Has(i):
			aside.judged.Add(i)
		default:
			if d, err := decider.Decide(&p.plan.Cases[i], p.project); err == nil {
				aside.add(i, d)
			}
		}
	}
	p.report(decider, aside)
}

// report makes findings of the refusals, and says whether any is for want of room.
func (p *projectCheck) report(decider *choices.Decider, v *verdicts) (forRoom bool) {
	if v.failed.Len() == 0 {
		return false
	}
	excused := p.plan.Excused(&v.failed)
	judged := v.judged.Without(excused)
	for _, resource := range slices.Sorted(maps.Keys(v.unplaced)) {
		explain := func(i int) choices.Failure {
			return choices.FailureOf(decider.Failures(&p.plan.Cases[i], p.project), resource)
		}
		for _, diagnosis := range p.plan.Diagnose(v.unplaced[resource].Without(excused), judged, explain) {
			p.reportFailure(decider, diagnosis.Pattern, diagnosis.Failure)
			forRoom = forRoom || diagnosis.ForRoom
		}
	}
	for _, refusal := range v.refusals {
		cases := v.refused[refusal].Without(excused)
		for _, pattern := range p.plan.Cover(cases, judged.Without(cases)) {
			p.reportRefusal(pattern, refusal)
		}
	}
	return forRoom
}

func (p *projectCheck) reportFailure(decider *choices.Decider, pattern choices.Pattern, failure choices.Failure) {
	one := &p.plan.Cases[pattern.Case]
	p.cell.fail(one.Inputs, failure.Resource+" cannot be placed: "+failure.Message)
	if contradicts(one, failure.Resource, p.project) {
		return // that is the cause, and it has its own finding
	}
	f := newFinding(Unplaceable, failure.At, "").ofResource(failure.Resource, failure.Cause)
	f.notes = func() []string { return prefixed("fix: ", decider.Fixes(one, p.project, failure)) }
	p.found.record(f, occurrence{p.project.Name, pattern.When, one.Inputs}, func(where string, when choices.Condition) string {
		return fmt.Sprintf("%s cannot be placed in %s%s: %s", failure.Resource, where, when, failure.Message)
	})
}

func (p *projectCheck) reportRefusal(pattern choices.Pattern, refusal engine.Refusal) {
	inputs := p.plan.Cases[pattern.Case].Inputs
	p.cell.fail(inputs, refusal.Message)
	rule := RefusedTags
	switch refusal.Stage {
	case engine.Hooking:
		return // checkHooks has one finding for the project
	case engine.Addressing:
		rule = Unplaceable
	}
	f := newFinding(rule, p.inFile(refusal.Pos, refusal.Resource), "").ofResource(refusal.Resource, string(refusal.Code))
	p.found.record(f, occurrence{p.project.Name, pattern.When, inputs}, func(where string, when choices.Condition) string {
		return fmt.Sprintf("a request is refused in %s%s: %s", where, when, refusal.Message)
	})
}

// checkRemarks makes findings of a decision's warnings, and of what it could not check.
func (p *projectCheck) checkRemarks(one *choices.Case, d *engine.Decision) {
	for _, remark := range d.Remarks {
		if p.isNew(remark) {
			p.reportRemark(one, remark)
		}
	}
	for _, unchecked := range d.Unchecked {
		if p.isNew(engine.Remark(unchecked)) {
			p.reportUnchecked(one, unchecked)
		}
	}
	if r := d.Result; r.Placed && r.Searched {
		f := newFinding(OrderDependent, p.file.PlaceOf(r.Moved.Name), "").ofResource(r.Moved.Name, r.MovedFor.Name)
		p.found.record(f, occurrence{project: p.project.Name, inputs: one.Inputs}, func(where string, _ choices.Condition) string {
			const format = "%s has to leave its first choice to make room for %s in %s; Aria is not known to search, and may refuse the request"
			return fmt.Sprintf(format, r.Moved.Name, r.MovedFor.Name, where)
		})
	}
}

func (p *projectCheck) isNew(remark engine.Remark) bool {
	isNew := !p.noted[remark]
	p.noted[remark] = true
	return isNew
}

func (p *projectCheck) reportRemark(one *choices.Case, remark engine.Remark) {
	switch {
	case remark.Code == placement.OverriddenConstraint: // checkOverrides has the soft ones too
	case remark.Stage == engine.Tagging:
		p.reportTagProblem(remark.Resource, remark.Problem, occurrence{project: p.project.Name, inputs: one.Inputs})
	default:
		p.found.once(p.findingOf(remark.Problem))
	}
}

func (p *projectCheck) reportUnchecked(one *choices.Case, unchecked engine.Unchecked) {
	placesNothing := !slices.ContainsFunc(one.Resources, func(r placement.Resource) bool { return r.Type.Kind() != placement.Other })
	switch {
	case unchecked.Code == engine.UnknownLease:
		return // a lease refuses nothing
	case placesNothing && p.placesAnything():
		return // that one choice leaves nothing to place is no gap, if another does
	case unchecked.Stage == engine.Hooking, unchecked.Code == engine.NotSimulated:
		// checkHooks names each once, and not for every template.
	case unchecked.Code == engine.UnknownAddress:
		p.found.once(newFinding(NotChecked, unchecked.Pos, "%s", unchecked.Message).ofResource(unchecked.Resource, string(unchecked.Code)))
	default:
		p.reportRemark(one, engine.Remark(unchecked))
	}
	p.cell.doubt()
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
		cell.Status = Failed
		cell.Inputs = inputs
		cell.Message = message
	}
}
