package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/provider"
)

// ErrNothingToUndo refuses to undo a run that wrote nothing.
var ErrNothingToUndo = errors.New("it changed no tag, so there is nothing to undo")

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
	if len(records) == 0 {
		return nil, fmt.Errorf("run %d: %w", id, ErrNothingToUndo)
	}
	steps := make([]Step, len(records))
	for i, record := range records {
		steps[i].Ref = record.Ref
	}
	open, err := e.connectFor(ctx, run.Owner, steps)
	if err != nil {
		return nil, err
	}
	defer open.close()

	states := make([]resourceState, len(records))
	count := e.counter(len(records))
	err = e.each(ctx, len(records), func(ctx context.Context, i int) (err error) {
		defer count(1)
		s := &states[i]
		record := records[i]
		s.resource, s.err = open[record.Account].read(ctx, record.ID)
		s.held, err = e.Ledger.Holding(ctx, record.Site, record.ID)
		return err
	})
	if err != nil {
		return nil, err
	}
	plan := newPlan(run.Owner)
	plan.Undoes = id
	for _, c := range open.sorted() {
		c.reverseAll(plan, records, states)
	}
	plan.sort()
	return plan, nil
}

// resourceState is a resource as it is now, or why it could not be read.
type resourceState struct {
	readResult
	held Holding
}

func (s resourceState) lacks(record Record) bool {
	return errors.Is(s.err, provider.ErrGone) || s.err == nil && s.resource.Incarnation != record.Incarnation
}

// reverseAll adds the undoing of the account's records to the plan. It is pure.
func (c *cloud) reverseAll(plan *Plan, records []Record, states []resourceState) {
	match := c.recorded.Compare(c.found)
	if match == provider.OtherCloud {
		plan.Failures = append(plan.Failures, c.finding("it now leads to %s, but %s wrote its tags in %s", c.found, plan.Owner, c.recorded))
		return
	}
	if c.err == nil {
		plan.Clouds = append(plan.Clouds, PlannedCloud{Site: c.site, Found: c.found, Recorded: c.recorded})
	}
	var missing []Ref
	total := 0
	for i, record := range records {
		if record.Account != c.account.Name {
			continue
		}
		switch total++; {
		case states[i].lacks(record):
			missing = append(missing, record.Ref)
		case states[i].err != nil:
			plan.Failures = append(plan.Failures, Finding{Ref: record.Ref, Reason: states[i].err.Error()})
		default:
			c.reverse(plan, record, states[i])
		}
	}
	if len(missing) == total {
		plan.Failures = append(plan.Failures, c.finding("it shows none of the %s that the run changed; check its credentials", words.Count(total, "resource")))
		return
	}
	reason := "it was not found"
	if match == provider.SameCloud {
		reason = "it is gone"
	}
	for _, ref := range missing {
		plan.Skipped = append(plan.Skipped, Finding{Ref: ref, Reason: reason})
	}
}

// reverse adds the undoing of one record to the plan.
func (k keys) reverse(plan *Plan, record Record, now resourceState) {
	r := now.resource
	if record.Unsettled {
		record.Changes = k.landed(record, r.Tags)
	}
	claims, _ := k.settle(now.held, r)
	step := Step{Ref: record.Ref}
	conflicts := len(plan.Conflicts)
	var blocked []string
	for _, done := range record.Changes {
		todo, stale := k.recheck(Step{Changes: []Change{k.opposite(done, record, claims)}}, plan.Owner, r.Tags, claims)
		if stale != "" {
			blocked = append(blocked, done.Key)
			plan.Conflicts = append(plan.Conflicts, Finding{Ref: step.Ref, Key: done.Key, Reason: k.whyKept(done, r)})
		}
		step.Changes = append(step.Changes, todo...)
	}
	// A renamed tag that cannot go back to its old key stays in the new one.
	step.Changes = slices.DeleteFunc(step.Changes, func(back Change) bool {
		return slices.ContainsFunc(back.MovesTo, func(key string) bool { return k.among(blocked, key) })
	})
	if why := k.overLimit(r, r.Tags, step.Changes); why != "" {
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

// opposite returns the change that reverses one of a record's.
func (k keys) opposite(done Change, record Record, claims []Claim) Change {
	back := Change{
		Action: actionBack(done.From), Key: done.Key, From: done.To, To: done.From,
		OldClaim: done.NewClaim, NewClaim: done.OldClaim, Propagated: done.Propagated,
	}
	if len(back.From) == 0 {
		back.Action = Add
	}
	mayBeRename := false
	for _, other := range record.Changes {
		mayBeRename = mayBeRename || other.Action == Remove && other.Rule == done.Rule
		if back.Action == Remove && k.among(other.MovesTo, done.Key) {
			back.MovesTo = append(back.MovesTo, other.Key)
		}
	}
	// The owner may have let go of a renamed tag since, which is no later write.
	if claim := k.claim(claims, done.Key); mayBeRename && (claim == nil || claim.Owner == record.Owner && claim.idle()) {
		back.OldClaim = claim
	}
	return back
}

func (k keys) whyKept(done Change, r provider.Resource) string {
	if now := k.values(r.Tags, done.Key); !slices.Equal(now, done.To) {
		return fmt.Sprintf("the run left it %s, and it is now %s", Quote(done.To), Quote(now))
	}
	return "it has been written again since the run"
}
