package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/provider"
)

// DefaultMaxRemovals is how many removals and overwrites a plan may have by default.
const DefaultMaxRemovals = 100

// Options adjust Apply.
type Options struct {
	// MaxRemovals refuses a plan with more Removals than this.
	MaxRemovals int
	// Saved refuses the whole plan if any of it has gone stale. Otherwise only
	// the stale resources are passed over.
	Saved bool
	// Actor and Plan are recorded with the run.
	Actor, Plan string
	// Begun, if not nil, is called once the ledger has the run.
	Begun func()
}

// Result is what an apply did.
type Result struct {
	// Run has the ID 0 if there was nothing to do.
	Run Run `json:"run"`
	// Records are in the plan's order. Steps that were never begun have none.
	Records []Record `json:"records"`
}

// With returns the records that have an outcome.
func (r *Result) With(outcome Outcome) []Record {
	return slices.DeleteFunc(slices.Clone(r.Records), func(record Record) bool { return record.Outcome != outcome })
}

// Failures returns the resources that could not be written to.
func (r *Result) Failures() (failures []Finding) {
	for _, record := range r.With(Failed) {
		failures = append(failures, Finding{Ref: record.Ref, Reason: record.Reason})
	}
	return failures
}

// TooManyRemovalsError refuses a plan that takes away more than was allowed.
type TooManyRemovalsError struct{ Removals, Max int }

func (e *TooManyRemovalsError) Error() string {
	return fmt.Sprintf("the plan removes or overwrites %d tags, and at most %d are allowed", e.Removals, e.Max)
}

// CheckRemovals returns a *TooManyRemovalsError if the plan has more than limit.
func (p *Plan) CheckRemovals(limit int) error {
	if removals := p.Removals(); removals > limit {
		return &TooManyRemovalsError{removals, limit}
	}
	return nil
}

// StaleError refuses a saved plan that no longer fits the clouds or the ledger.
type StaleError struct{ Findings []Finding }

func (e *StaleError) Error() string {
	const shown = 10
	lines := []string{"the saved plan has gone stale, so nothing was changed; plan again"}
	for _, f := range e.Findings[:min(len(e.Findings), shown)] {
		lines = append(lines, f.String()+": "+f.Reason)
	}
	if more := len(e.Findings) - shown; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(lines, "\n")
}

// Apply carries a plan out. Applies on one ledger take turns. A resource's
// failure is in its record and stops no other; an error means that the run was
// refused, cancelled or lost its ledger, and the Result is nil if it never began.
func (e *Engine) Apply(ctx context.Context, plan *Plan, options Options) (*Result, error) {
	if err := plan.CheckRemovals(options.MaxRemovals); err != nil {
		return nil, err
	}
	unlock, err := e.Ledger.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	steps := slices.Concat(plan.Steps, plan.Upkeep)
	open, err := e.connectFor(ctx, plan.Owner, steps)
	if err != nil {
		return nil, err
	}
	defer open.close()
	if err := e.bind(ctx, open, plan); err != nil {
		return nil, err
	}
	if options.Saved {
		if err := e.verify(ctx, open, plan); err != nil {
			return nil, err
		}
	}
	run := Run{
		Owner: plan.Owner, Undoes: plan.Undoes, Actor: options.Actor, Started: e.Time(), Outcomes: map[Outcome]int{},
		Plan: options.Plan, Steps: len(steps), Left: plan.left(),
	}
	if len(steps) == 0 {
		run.State = Finished
		run.Ended = run.Started
		return &Result{Run: run, Records: []Record{}}, nil
	}
	if run.ID, err = e.Ledger.Begin(ctx, run); err != nil {
		return nil, err
	}
	if options.Begun != nil {
		options.Begun()
	}
	return e.run(ctx, open, run, steps)
}

func (e *Engine) run(ctx context.Context, open clouds, run Run, steps []Step) (*Result, error) {
	records := make([]Record, len(steps))
	count := e.counter(len(steps))
	err := e.each(ctx, len(steps), func(ctx context.Context, i int) error {
		w := writer{cloud: open[steps[i].Account], ledger: e.Ledger, env: e.Env, step: steps[i]}
		w.record = Record{Run: run.ID, Owner: run.Owner, Ref: steps[i].Ref}
		err := w.apply(ctx)
		records[i] = w.record
		count(1)
		return err
	})
	records = slices.DeleteFunc(records, func(r Record) bool { return r.Outcome == "" })
	for _, record := range records {
		run.Outcomes[record.Outcome]++
	}
	run.State = Finished
	run.Ended = e.Time()
	if err != nil {
		run.State = Interrupted
	}
	if ended := e.Ledger.End(context.WithoutCancel(ctx), run.ID, run.State, run.Ended); err == nil {
		err = ended
	}
	return &Result{run, records}, err
}

// verify reads every resource that a saved plan would write to. One that cannot
// be read is left for its step to report.
func (e *Engine) verify(ctx context.Context, open clouds, plan *Plan) error {
	reasons := make([]string, len(plan.Steps))
	count := e.counter(len(plan.Steps))
	err := e.each(ctx, len(plan.Steps), func(ctx context.Context, i int) error {
		defer count(1)
		step := plan.Steps[i]
		c := open[step.Account]
		held, err := e.Ledger.Holding(ctx, step.Site, step.ID)
		if err != nil {
			return err
		}
		switch r, err := c.read(ctx, step.ID); {
		case errors.Is(err, provider.ErrGone) || err == nil && r.Incarnation != step.Incarnation:
			reasons[i] = "it is gone"
		case err == nil:
			claims, _ := c.settle(held, r)
			_, reasons[i] = c.recheck(step, plan.Owner, r.Tags, claims)
		}
		return nil
	})
	var stale StaleError
	for i, reason := range reasons {
		if reason != "" {
			stale.Findings = append(stale.Findings, Finding{Ref: plan.Steps[i].Ref, Reason: reason})
		}
	}
	if err == nil && len(stale.Findings) > 0 {
		return &stale
	}
	return err
}
