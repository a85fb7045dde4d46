package web

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
)

func runID(text string) (reconcile.RunID, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil || id < 1 {
		return 0, apitypes.NotFound.Errorf("there is no such run")
	}
	return reconcile.RunID(id), nil
}

func runAddress(id reconcile.RunID) string { return fmt.Sprint("/runs/", id) }

// applyPlan starts a job. While that checks that nothing has changed, the plan's page tells of it.
func applyPlan(v *visit) error {
	req := apitypes.RunRequest{Plan: v.form.Get("plan")}
	if allowed, err := strconv.Atoi(v.form.Get("removals")); err == nil {
		req.MaxRemovals = &allowed
	}
	begun, err := v.Service.StartTags(v.ctx, v.who, req)
	if err != nil {
		return err
	}
	select {
	case <-begun:
	case <-time.After(v.Patience):
	}
	return v.redirect(address(planAddress(req.Plan), "applying", "1"))
}

func stopPlan(v *visit) error {
	plan := v.r.PathValue("id")
	if err := v.Service.StopTags(v.who, plan); err != nil {
		return err
	}
	return v.redirect(address(planAddress(plan), "applying", "1"))
}

type runPage struct {
	reconcile.Run
	Running, Stoppable, Undoable bool
	// PlanKept is set while its plan can still be shown.
	PlanKept bool
	// Undo is the run of UndoneBy, or nil.
	Undo    *reconcile.Run
	Lists   []findings
	Records []reconcile.Record
	Pager   pager
}

func showRun(v *visit) error {
	id, err := runID(v.r.PathValue("id"))
	if err != nil {
		return err
	}
	result, err := v.Service.TagRun(v.ctx, v.who, id)
	if err != nil {
		return err
	}
	run := result.Run
	p := &runPage{Run: run, Running: run.State == reconcile.Running}
	p.Undoable = !p.Running && slices.ContainsFunc(result.Records, func(r reconcile.Record) bool { return len(r.Changes) > 0 })
	p.Records, p.Pager = paged(v, "page", result.WorstFirst())
	p.Lists = v.leftUndone(run.Left.Failures, run.Left.Conflicts)
	if run.UndoneBy != 0 {
		undos, err := v.Service.TagRuns(v.ctx, v.who, apitypes.Paging{Cursor: fmt.Sprint(run.UndoneBy + 1), Limit: 1})
		if err != nil {
			return err
		}
		for i := range undos.Items {
			p.Undo = &undos.Items[i]
		}
	}
	if run.Plan != "" {
		state, err := v.Service.TagPlanState(v.ctx, v.who, run.Plan)
		if err != nil {
			return err
		}
		p.Stoppable = p.Running && state.Applying
		p.PlanKept = state.Kept
	}
	return v.show(page{Name: "run", Title: fmt.Sprint("Run ", id), Body: p, Refresh: refreshUnless(!p.Running)})
}
