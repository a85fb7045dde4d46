package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tagplane/tagplane/internal/base/grade"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/service/records"
	"github.com/tagplane/tagplane/internal/sqldb"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/livetags"
	"github.com/tagplane/tagplane/inventory"
)

// enforceAll lets the failure of some rules stop no others.
func (s *Service) enforceAll(ctx context.Context) error {
	all, err := s.read.AllRules(ctx)
	errs := []error{err}
	for _, rules := range all {
		if !rules.Enforce {
			continue
		}
		if rules.Outcome, rules.Grade, err = s.enforce(ctx, rules, all); err != nil {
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

func (s *Service) enforce(ctx context.Context, rules apitypes.Rules, all []apitypes.Rules) (outcome string, _ grade.Grade, _ error) {
	local, err := s.reconciler(ctx, scheduler())
	if err != nil {
		return "", grade.Bad, err
	}
	// Storing refuses a second file of one owner, but a database may hold such a pair.
	if err := checkSoleOwner(local.Inventory(), rules, all); err != nil {
		return "", grade.Bad, err
	}
	planned, err := s.plan(ctx, local, apitypes.PlanRequest{Rules: rules.Name})
	if err != nil {
		return "", grade.Bad, err
	}
	result, err := s.applyTags(ctx, scheduler(), local, planned.Plan, reconcile.Options{MaxRemovals: rules.MaxRemovals})
	if err != nil {
		return "", grade.Bad, err
	}
	outcome = outcomeOf(planned, result.Run)
	if failures := slices.Concat(result.Failures(), planned.Plan.Failures); len(failures) > 0 {
		return "", grade.Bad, apitypes.Upstream.Errorf("%s: %s (%s)", failures[0].Ref, failures[0].Reason, outcome)
	}
	// The plan's steps are done now, so they are no cause for caution.
	plan := planned.Plan
	doubtful := len(planned.Idle)+len(plan.Doubts) > 0 || len(plan.Steps)+plan.Unchanged == 0
	return outcome, grade.Worst(result.Run.Grade(), grade.Of(false, doubtful)), nil
}

// outcomeOf says "in sync" only of rules that found what they are about, and read all of it.
func outcomeOf(planned *livetags.Planned, run reconcile.Run) string {
	plan := planned.Plan
	doubts := slices.Concat(planned.Idle, plan.Doubts)
	if len(plan.Conflicts) > 0 {
		first := plan.Conflicts[0]
		doubts = slices.Insert(doubts, 0, fmt.Sprintf("conflicts: %d, as on %s: %s", len(plan.Conflicts), first.Ref, first.Reason))
	}
	switch {
	case len(plan.Steps) > 0:
		return strings.Join(append([]string{summarize(run)}, doubts...), "; ")
	case len(doubts)+len(plan.Failures) > 0:
		return strings.Join(append([]string{"nothing was changed"}, doubts...), "; ")
	case plan.Unchanged == 0:
		return "nothing is selected"
	}
	return "in sync"
}

// dated returns rules whose outcome is not shown as today's once the schedule has missed it.
func (s *Service) dated(rules apitypes.Rules) apitypes.Rules {
	// A run may take a whole interval, and the next one too before it reaches these rules.
	const maxIntervals = 3
	// This replica may leave the schedule to another.
	every := cmp.Or(s.config.ReconcileEvery, time.Hour)
	age := s.Now().Sub(rules.CheckedAt)
	if rules.Enforce && !rules.CheckedAt.IsZero() && (age > maxIntervals*every || age < -every) {
		rules.LastOutcome = rules.Outcome
		rules.Grade = grade.Worst(rules.Grade, grade.Caution)
		rules.Outcome = "not checked: the schedule has not run since, or the clock has jumped"
	}
	return rules
}

// ownerOf returns the owner of stored rules, or "" if they no longer fit the inventory.
func ownerOf(inv *inventory.Inventory, rules apitypes.Rules) string {
	req, err := taggingRequest(rules.Name, rules.Text, rules.Shoot)
	if err != nil {
		return ""
	}
	if goal, _ := livetags.Goal(req, inv); goal != nil {
		return goal.Owner()
	}
	return ""
}

// enforcedFor returns the name of an owner's enforced rules other than those named, or "".
func enforcedFor(inv *inventory.Inventory, owner, except string, all []apitypes.Rules) string {
	for _, other := range all {
		if other.Enforce && other.Name != except && owner != "" && ownerOf(inv, other) == owner {
			return other.Name
		}
	}
	return ""
}

// checkSoleOwner refuses to enforce two files of one owner, since each takes back what the other writes.
func checkSoleOwner(inv *inventory.Inventory, rules apitypes.Rules, all []apitypes.Rules) error {
	if !rules.Enforce {
		return nil
	}
	owner := ownerOf(inv, rules)
	if other := enforcedFor(inv, owner, rules.Name, all); other != "" {
		return apitypes.Conflict.Errorf("the enforced rules %q have the owner %q too, and the two would take back each other's tags; "+
			"join them in one file, or give one another owner", other, owner)
	}
	return nil
}
