package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/provisioning"
	"github.com/tagplane/tagplane/internal/server/service/records"
	"github.com/tagplane/tagplane/internal/sqldb"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
)

// scheduler is whom the audit log names for scheduled work.
func scheduler() auth.Principal {
	return auth.Principal{Name: "schedule", Subject: "schedule", Grants: auth.Grants{{Role: auth.Admin}}}
}

func (s *Service) schedule() []provisioning.Periodic {
	jobs := []provisioning.Periodic{{Name: "prune", Every: time.Hour, Run: s.prune}}
	if len(s.config.Imports) > 0 && s.config.ImportEvery > 0 {
		jobs = append(jobs, provisioning.Periodic{Name: "import", Every: s.config.ImportEvery, Run: s.importAll})
	}
	if s.config.ReconcileEvery > 0 {
		jobs = append(jobs, provisioning.Periodic{Name: "reconcile", Every: s.config.ReconcileEvery, Run: s.enforceAll})
	}
	return jobs
}

func (s *Service) importAll(ctx context.Context) error {
	var errs []error
	for _, account := range s.config.Imports {
		if _, err := s.Import(ctx, scheduler(), account); err != nil {
			errs = append(errs, fmt.Errorf("importing %s: %w", account, err))
		}
	}
	return errors.Join(errs...)
}

// enforceAll lets the failure of some rules stop no others.
func (s *Service) enforceAll(ctx context.Context) error {
	all, err := s.read.AllRules(ctx)
	errs := []error{err}
	for _, rules := range all {
		if !rules.Enforce {
			continue
		}
		if rules.Outcome, err = s.enforce(ctx, rules); err != nil {
			rules.Outcome = "failed: " + Explain(err).Detail
			errs = append(errs, fmt.Errorf("the rules %s: %w", rules.Name, err))
		}
		rules.CheckedAt = s.Now()
		lasting := context.WithoutCancel(ctx)
		err := s.write(lasting, func(w records.Writer) error { return w.SetOutcome(lasting, rules) })
		if !errors.Is(err, sqldb.ErrNotFound) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func (s *Service) enforce(ctx context.Context, rules apitypes.Rules) (outcome string, _ error) {
	local, err := s.reconciler(ctx, scheduler())
	if err != nil {
		return "", err
	}
	planned, err := s.plan(ctx, local, apitypes.PlanRequest{File: &apitypes.File{Name: rules.Name, Text: rules.Text}, Shoot: rules.Shoot})
	if err != nil {
		return "", err
	}
	plan := planned.Plan
	result, err := s.applyTags(ctx, scheduler(), local, plan, reconcile.Options{MaxRemovals: rules.MaxRemovals})
	switch {
	case err != nil:
		return "", err
	case plan.InSync():
		return "in sync", nil
	case len(plan.Steps) == 0:
		outcome = "nothing to change"
	default:
		outcome = summarize(result.Run)
	}
	if len(plan.Conflicts) > 0 {
		outcome += fmt.Sprint("; conflicts: ", len(plan.Conflicts))
	}
	if len(plan.Failures) > 0 {
		return "", apitypes.Upstream.Errorf("%s: %s (%s)", plan.Failures[0].Ref, plan.Failures[0].Reason, outcome)
	}
	return outcome, nil
}
