package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/grade"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/service/records"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/livetags"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/sqlledger"
	"github.com/tagplane/tagplane/inventory"
)

// open is the configured opener, or else one that refuses.
func (s *Service) open(ctx context.Context, account inventory.Account, env provider.Env) (provider.Provider, error) {
	if s.config.Engine.Open == nil {
		return nil, provider.Setupf("this server contacts no cloud")
	}
	return s.config.Engine.Open(ctx, account, env)
}

func (s *Service) reconciler(ctx context.Context, who auth.Principal) (*livetags.Local, error) {
	if err := needAdmin(who, toReconcile); err != nil {
		return nil, err
	}
	w, err := s.engine.Current(ctx)
	if err != nil {
		return nil, err
	}
	return livetags.NewLocal(w.Inventory(), reconcile.Engine{Open: s.open, Env: s.config.Engine.Env, Ledger: sqlledger.New(s.store.DB()), Now: s.Now}), nil
}

// taggingError words what reconciling refuses, and leaves the server's own errors as they are.
func taggingError(err error) error {
	if stale, ok := errors.AsType[*reconcile.StaleError](err); ok {
		problem := apitypes.Conflict.Problem(err)
		problem.Stale = stale.Findings
		return problem
	}
	_, tooMany := errors.AsType[*reconcile.TooManyRemovalsError](err)
	_, placed := errors.AsType[diag.List](err)
	switch {
	case tooMany, errors.Is(err, reconcile.ErrNothingToUndo):
		return apitypes.Refused.Wrap(err)
	case errors.Is(err, reconcile.ErrNoRun):
		return apitypes.NotFound.Wrap(err)
	case placed, errors.Is(err, provider.ErrSetup):
		return apitypes.Invalid.Wrap(err)
	}
	return err
}

// SearchTags finds live resources by their tags.
func (s *Service) SearchTags(ctx context.Context, who auth.Principal, search livetags.Search) (*livetags.Listing, error) {
	local, err := s.reconciler(ctx, who)
	if err != nil {
		return nil, err
	}
	listing, err := local.List(ctx, search)
	return listing, taggingError(err)
}

// PlanTags reads the clouds and keeps the plan, so that what was shown is what is applied.
func (s *Service) PlanTags(ctx context.Context, who auth.Principal, req apitypes.PlanRequest) (*apitypes.Plan, error) {
	local, err := s.reconciler(ctx, who)
	if err != nil {
		return nil, err
	}
	planned, err := s.plan(ctx, local, req)
	if err != nil {
		return nil, err
	}
	all, err := s.read.AllRules(ctx)
	if err != nil {
		return nil, err
	}
	if name := enforcedFor(local.Inventory(), planned.Plan.Owner, req.Rules, all); name != "" && !slices.ContainsFunc(all, isText(req.File)) {
		planned.Warnings.Warningf(diag.Pos{}, "the enforced rules %q have this owner too, and their next run puts back what they want", name)
	}
	plan := &apitypes.Plan{ID: store.NewID(), CreatedBy: who.Name, CreatedAt: s.Now(), Planned: *planned}
	return plan, s.write(ctx, func(w records.Writer) error { return w.AddPlan(ctx, plan, plan.CreatedAt.Add(day)) })
}

// isText tests for enforced rules that are the same as a file, which may be nil.
func isText(file *apitypes.File) func(apitypes.Rules) bool {
	return func(rules apitypes.Rules) bool { return file != nil && rules.Enforce && rules.Text == file.Text }
}

func (s *Service) plan(ctx context.Context, local *livetags.Local, req apitypes.PlanRequest) (*livetags.Planned, error) {
	switch file, rules, undo := req.File != nil, req.Rules != "", req.Undo != 0; {
	case undo && !file && !rules:
		plan, err := local.PlanUndo(ctx, req.Undo)
		return &livetags.Planned{Plan: plan}, taggingError(err)
	case rules && !file && !undo:
		stored, err := s.read.Rules(ctx, req.Rules)
		if err != nil {
			return nil, missing(err, noRules, req.Rules)
		}
		req.File = &apitypes.File{Name: stored.Name, Text: stored.Text}
		req.Shoot = stored.Shoot
	case !file || rules || undo:
		return nil, apitypes.Invalid.Errorf("give exactly one of file, rules and undo")
	}
	request, err := taggingRequest(req.File.Name, req.File.Text, req.Shoot)
	if err != nil {
		return nil, err
	}
	planned, err := local.Plan(ctx, request)
	return planned, taggingError(err)
}

// TagPlan returns a plan that PlanTags kept.
func (s *Service) TagPlan(ctx context.Context, who auth.Principal, id string) (*apitypes.Plan, error) {
	if err := needAdmin(who, toReconcile); err != nil {
		return nil, err
	}
	plan, err := s.read.Plan(ctx, id, s.Now())
	return plan, missing(err, "there is no such plan; plans are kept for a day")
}

// ApplyTags carries a plan out, and returns when it is done. A resource's failure is in its record.
func (s *Service) ApplyTags(ctx context.Context, who auth.Principal, req apitypes.RunRequest) (*reconcile.Result, error) {
	return s.applyRequest(ctx, who, req, nil)
}

func (s *Service) applyRequest(ctx context.Context, who auth.Principal, req apitypes.RunRequest, begun func()) (*reconcile.Result, error) {
	local, err := s.reconciler(ctx, who)
	if err != nil {
		return nil, err
	}
	options := reconcile.Options{MaxRemovals: *cmp.Or(req.MaxRemovals, new(reconcile.DefaultMaxRemovals)), Saved: !req.SkipStale, Plan: req.Plan, Begun: begun}
	if (req.Plan == "") == (req.Saved == nil) {
		return nil, apitypes.Invalid.Errorf("give exactly one of plan and saved")
	}
	if req.Saved != nil {
		plan, err := reconcile.ReadPlan(req.Saved)
		if err != nil {
			return nil, apitypes.Invalid.Wrap(err)
		}
		return s.applyTags(ctx, who, local, plan, options)
	}
	kept, err := s.TagPlan(ctx, who, req.Plan)
	if err != nil {
		return nil, err
	}
	return s.applyTags(ctx, who, local, kept.Plan, options)
}

// applyTags logs its intent first, since no transaction spans the clouds.
func (s *Service) applyTags(
	ctx context.Context, who auth.Principal, local *livetags.Local, plan *reconcile.Plan, options reconcile.Options,
) (*reconcile.Result, error) {
	if err := s.engine.CheckRunning(ctx); err != nil {
		return nil, err
	}
	if err := plan.CheckRemovals(options.MaxRemovals); err != nil {
		return nil, taggingError(err)
	}
	options.Actor = who.Name
	if len(plan.Steps) == 0 {
		result, err := local.Apply(ctx, plan, options)
		return result, taggingError(err)
	}
	entry := auth.Entry{Action: auth.TagsApplying, Target: plan.Owner, Detail: fmt.Sprint("resources to change: ", len(plan.Steps))}
	if plan.Undoes != 0 {
		entry.Detail += fmt.Sprint(", to undo run ", plan.Undoes)
	}
	if err := s.change(ctx, who, entry, nil); err != nil {
		return nil, err
	}
	result, err := local.Apply(ctx, plan, options)
	entry.Action = auth.TagsApplied
	entry.Detail = "nothing was changed"
	entry.Grade = grade.Bad
	if result != nil {
		entry.Detail = summarize(result.Run)
		entry.TargetID = fmt.Sprint(result.Run.ID)
		entry.Grade = result.Run.Grade()
	}
	lasting := context.WithoutCancel(ctx)
	return result, cmp.Or(taggingError(err), s.change(lasting, who, entry, nil), s.logFailures(lasting, who, result))
}

// logFailures logs the writes of a run that failed. result may be nil.
func (s *Service) logFailures(ctx context.Context, who auth.Principal, result *reconcile.Result) error {
	const maxLogged = 20
	if result == nil || result.Run.Outcomes[reconcile.Failed] == 0 {
		return nil
	}
	run := result.Run
	failures := result.Failures()
	for _, failure := range failures[:min(len(failures), maxLogged)] {
		s.config.Engine.Logger.ErrorContext(ctx, "writing tags failed",
			"run", run.ID, "owner", run.Owner, "resource", failure.String(), "error", failure.Reason, "failures", len(failures))
	}
	detail := fmt.Sprintf("run %d failed on %s, first %s: %s", run.ID, words.Count(len(failures), "resource"), failures[0].Ref, failures[0].Reason)
	return s.change(ctx, who, auth.Entry{
		Action: auth.TagsFailed, Target: run.Owner, TargetID: fmt.Sprint(run.ID), Detail: strings.ToValidUTF8(detail, ""), Grade: grade.Bad,
	}, nil)
}

func summarize(run reconcile.Run) string {
	parts := []string{fmt.Sprintf("run %d %s", run.ID, run.Ending())}
	for _, outcome := range slices.Sorted(maps.Keys(run.Outcomes)) {
		parts = append(parts, fmt.Sprintf("%d %s", run.Outcomes[outcome], outcome))
	}
	if run.Left.Unread > 0 {
		parts = append(parts, words.Count(run.Left.Unread, "failure")+" to read")
	}
	if run.Left.Conflicted > 0 {
		parts = append(parts, words.Count(run.Left.Conflicted, "conflict")+" left")
	}
	return strings.Join(parts, ", ")
}

// TagRuns lists runs, newest first. A cursor is the id of the run to start below.
func (s *Service) TagRuns(ctx context.Context, who auth.Principal, paging apitypes.Paging) (*apitypes.Page[reconcile.Run], error) {
	before, err := paging.Number()
	if err := cmp.Or(needAdmin(who, toReconcile), err); err != nil {
		return nil, err
	}
	ledger := sqlledger.New(s.store.DB())
	if err := ledger.MarkAbandoned(ctx); err != nil {
		return nil, err
	}
	cursor := func(run reconcile.Run) string { return strconv.FormatInt(int64(run.ID), 10) }
	return apitypes.FetchPage(paging, cursor, func(limit int) ([]reconcile.Run, error) {
		return ledger.Runs(ctx, reconcile.RunID(before), limit)
	})
}

// TagRun returns a run with what it did to each resource.
func (s *Service) TagRun(ctx context.Context, who auth.Principal, id reconcile.RunID) (*reconcile.Result, error) {
	local, err := s.reconciler(ctx, who)
	if err != nil {
		return nil, err
	}
	if err := sqlledger.New(s.store.DB()).MarkAbandoned(ctx); err != nil {
		return nil, err
	}
	result, err := local.Run(ctx, id)
	return result, taggingError(err)
}
