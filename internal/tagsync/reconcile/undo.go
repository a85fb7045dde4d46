package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tagplane/tagplane/internal/provider"
)

// PlanUndo plans the reverse of a run, for the keys that nobody has changed
// since; the others are conflicts. Like Plan, it writes nothing.
func (e *Engine) PlanUndo(ctx context.Context, id RunID) (*Plan, error) {
	run, err := e.Ledger.Run(ctx, id)
	if err != nil {
		return nil, err
	}
	records, err := e.Ledger.Records(ctx, id)
	if err != nil {
		return nil, err
	}
	records = slices.DeleteFunc(records, func(r Record) bool { return len(r.Changes) == 0 })
	steps := make([]Step, len(records))
	for i, record := range records {
		steps[i].Ref = record.Ref
	}
	open, err := e.connectFor(ctx, steps)
	if err != nil {
		return nil, err
	}
	defer open.close()

	sightings, count := make([]sighting, len(records)), e.counter(len(records))
	err = e.each(ctx, len(records), func(ctx context.Context, i int) (err error) {
		defer count(1)
		s, record := &sightings[i], records[i]
		s.resource, s.err = open[record.Account].read(ctx, record.ID)
		s.held, err = e.Ledger.Holding(ctx, record.Site, record.ID)
		return err
	})
	if err != nil {
		return nil, err
	}
	plan := newPlan(run.Owner)
	plan.Undoes = id
	for i, record := range records {
		open[record.Account].reverse(plan, record, sightings[i])
	}
	plan.sort()
	return plan, nil
}

// sighting is a resource as it is now, or why it could not be read.
type sighting struct {
	resource provider.Resource
	err      error
	held     Holding
}

// reverse adds the undoing of one record to the plan. It is pure.
func (k keys) reverse(plan *Plan, record Record, now sighting) {
	r := now.resource
	switch {
	case errors.Is(now.err, provider.ErrGone) || now.err == nil && r.Incarnation != record.Incarnation:
		plan.Skipped = append(plan.Skipped, Finding{Ref: record.Ref, Reason: "it is gone"})
		return
	case now.err != nil:
		plan.Failures = append(plan.Failures, Finding{Ref: record.Ref, Reason: now.err.Error()})
		return
	case record.Unsettled:
		record.Changes = k.landed(record, r.Tags)
	}
	claims, _ := k.settle(now.held, r)
	step, conflicts := Step{Ref: record.Ref}, len(plan.Conflicts)
	for _, done := range record.Changes {
		back := Change{
			Action: actionBack(done.From), Key: done.Key, From: done.To, To: done.From,
			OldClaim: done.NewClaim, NewClaim: done.OldClaim,
		}
		if len(back.From) == 0 {
			back.Action = Add
		}
		todo, stale := k.recheck(Step{Changes: []Change{back}}, plan.Owner, r.Tags, claims)
		if stale != "" {
			plan.Conflicts = append(plan.Conflicts, Finding{Ref: step.Ref, Key: done.Key, Reason: k.whyKept(done, r)})
		}
		step.Changes = append(step.Changes, todo...)
	}
	if why := k.overLimit(r, step.Changes); why != "" {
		step.Changes = nil
		plan.Conflicts = append(plan.Conflicts, Finding{Ref: step.Ref, Reason: why})
	}
	if len(step.Changes) > 0 || record.Unsettled {
		plan.add(step)
	}
	if len(step.Changes) == 0 && conflicts == len(plan.Conflicts) {
		plan.Unchanged++
	}
}

func (k keys) whyKept(done Change, r provider.Resource) string {
	if now := k.values(r.Tags, done.Key); !slices.Equal(now, done.To) {
		return fmt.Sprintf("the run left it %s, and it is now %s", Quote(done.To), Quote(now))
	}
	return "it has been written again since the run"
}
