package provisioning

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/tagplane/tagplane/internal/engine/lease"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/deployment"
	"github.com/tagplane/tagplane/internal/server/reservations"
	"github.com/tagplane/tagplane/internal/server/store"
)

// Advance does all that is due for one deployment, unless another worker is at
// it. It is what a job runs. A cloud's failure is recorded in the deployment,
// and is no error here.
func (run *Runner) Advance(ctx context.Context, id string) error {
	return run.withWorker(ctx, id, func(ctx context.Context, w worker) error {
		for {
			r, err := w.nextTask(ctx)
			if err != nil || r == nil {
				return err
			}
			if err := w.perform(ctx, r); err != nil {
				return err
			}
		}
	})
}

// nextTask returns the deployment if there is work now. If not it lets go, in
// the same transaction, so that no request slips in between.
func (w worker) nextTask(ctx context.Context) (due *deployment.Record, _ error) {
	state, err := w.runner.config.Reservations.Current(ctx)
	if err != nil {
		return nil, err
	}
	err = w.runner.config.Store.Write(ctx, func(tx *store.Tx) error {
		r, err := w.lock(ctx, tx)
		if err != nil {
			return err
		}
		now := w.runner.now()
		if why := r.ApplyLease(lease.For(state.Inventory(), r.Project), now); why != "" {
			if err := w.runner.logStatus(ctx, tx, r, why); err != nil {
				return err
			}
		}
		if deployment.Reached(r.NextWork(now), now) {
			due = r
		} else if err := tx.LetGo(ctx, w.id, w.name); err != nil {
			return err
		}
		return r.Save(ctx, tx, now)
	})
	return due, err
}

func (w worker) perform(ctx context.Context, r *deployment.Record) error {
	t, err := w.newTask(ctx, r)
	if err != nil {
		return err
	}
	defer t.close()
	next, failure := t.run(ctx)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if errors.Is(failure, errTakenOver) {
		return failure
	}
	err = w.runner.config.Store.Write(ctx, func(tx *store.Tx) error { return t.recordOutcome(ctx, tx, next, failure) })
	if err == nil && next == store.Deleted {
		w.runner.Archive(ctx, w.id)
	}
	return err
}

// Archive stores a deployment compactly if it is deleted. That comes after the
// deletion's commit, so as not to hold the head. If it fails, the hourly pruning does it.
func (run *Runner) Archive(ctx context.Context, id string) {
	if err := run.config.Store.Archive(ctx, id); err != nil {
		run.config.Logger.WarnContext(ctx, "a deleted deployment is not archived yet", "id", id, "error", err)
	}
}

// run does the work that the status calls for, and returns the status that follows.
func (t *task) run(ctx context.Context) (store.Status, error) {
	switch t.record.Status {
	case store.Provisioning:
		return store.Ready, t.provision(ctx)
	case store.Ready:
		t.identify(ctx)
		t.watch(ctx)
		return store.Ready, nil
	case store.Updating:
		if t.record.ReserveOnly {
			return store.Reserved, nil
		}
		return store.Ready, t.converge(ctx, t.resume)
	case store.Expiring:
		return store.Expired, t.converge(ctx, t.suspend)
	case store.RollingBack:
		return store.Failed, t.remove(ctx)
	case store.Deleting:
		return store.Deleted, t.remove(ctx)
	}
	return t.record.Status, provider.Refusef("this tagplane does not know the status %q", t.record.Status)
}

// recordOutcome records how a task ended, unless a request has superseded it.
func (t *task) recordOutcome(ctx context.Context, tx *store.Tx, next store.Status, failure error) error {
	// Room is given back only when nothing is left in it. Only a deletion can
	// supersede a removal, so this holds even then.
	if failure == nil && (next == store.Failed || next == store.Deleted) {
		if err := reservations.Release(ctx, tx, t.worker.id); err != nil {
			return err
		}
	}
	r, err := t.worker.lock(ctx, tx)
	if err != nil {
		return err
	}
	now := t.runner.now()
	before := r.Status
	r.AddNotes(t.notes...)
	switch {
	case r.Generation != t.record.Generation:
	case failure != nil:
		if t.progressed {
			r.ClearProblem()
		}
		problem := t.explain(failure)
		t.runner.config.Logger.WarnContext(ctx, "a deployment is held up", r.LogAttrs("problem", problem)...)
		r.RecordFailure(failure, problem, now)
	default:
		r.SetStatus(next)
		t.finish(r, before, now)
	}
	if r.Status != before {
		if err := t.runner.logStatus(ctx, tx, r, r.Cause); err != nil {
			return err
		}
	}
	if !r.NeedsRequest(now) {
		r.WatchUntil = time.Time{}
		if err := tx.DropSealed(ctx, t.worker.id); err != nil {
			return err
		}
	}
	return r.Save(ctx, tx, now)
}

func (run *Runner) logStatus(ctx context.Context, tx *store.Tx, r *deployment.Record, why string) error {
	run.config.Logger.InfoContext(ctx, "a deployment changed status", r.LogAttrs("why", why)...)
	detail := strings.TrimSuffix(string(r.Status)+": "+why, ": ")
	return tx.Audit(ctx, auth.Principal{}.Did(run.now(), r.AuditEntry(auth.StatusChanged, detail)))
}
