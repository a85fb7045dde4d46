package deploy

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/reservations"
	"github.com/tagplane/tagplane/internal/server/store"
)

// Advance does all that is due for one deployment, unless another worker is at
// it. It is what a job runs. A cloud's failure is recorded in the deployment,
// and is no error here.
func (e *Engine) Advance(ctx context.Context, id string) error {
	return e.holding(ctx, id, func(ctx context.Context, h hold) error {
		for {
			r, err := h.nextTask(ctx)
			if err != nil || r == nil {
				return err
			}
			if err := h.perform(ctx, r); err != nil {
				return err
			}
		}
	})
}

// nextTask returns the deployment if there is work now. If not it lets go, in
// the same transaction, so that no request slips in between.
func (h hold) nextTask(ctx context.Context) (due *record, err error) {
	err = h.store.Write(ctx, func(tx *store.Tx) error {
		r, err := h.lock(ctx, tx)
		if err != nil {
			return err
		}
		now := h.now()
		if why := r.elapse(now); why != "" {
			if err := h.announce(ctx, tx, r, why); err != nil {
				return err
			}
		}
		if reached(r.nextWork(now), now) {
			due = r
		} else if err := tx.LetGo(ctx, h.id, h.worker); err != nil {
			return err
		}
		return r.save(ctx, tx, now)
	})
	return due, err
}

func (h hold) perform(ctx context.Context, r *record) error {
	t, err := h.newTask(ctx, r)
	if err != nil {
		return err
	}
	defer t.close()
	next, failure := t.run(ctx)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if errors.Is(failure, errLostHold) {
		return failure
	}
	return h.store.Write(ctx, func(tx *store.Tx) error { return t.conclude(ctx, tx, next, failure) })
}

// run does the work that the status calls for, and returns the status that follows.
func (t *task) run(ctx context.Context) (store.Status, error) {
	switch t.deployment.Status {
	case store.Provisioning:
		return store.Ready, t.provision(ctx)
	case store.Ready:
		t.watch(ctx)
		return store.Ready, nil
	case store.Updating:
		if t.deployment.ReserveOnly {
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
	return t.deployment.Status, provider.Refusef("this tagplane does not know the status %q", t.deployment.Status)
}

// conclude records how a task ended, unless a request has superseded it.
func (t *task) conclude(ctx context.Context, tx *store.Tx, next store.Status, failure error) error {
	// Room is given back only when nothing is left in it. Only a deletion can
	// supersede a removal, so this holds even then.
	if failure == nil && (next == store.Failed || next == store.Deleted) {
		if err := reservations.Release(ctx, tx, t.id); err != nil {
			return err
		}
	}
	r, err := t.lock(ctx, tx)
	if err != nil {
		return err
	}
	now, before := t.now(), r.Status
	r.note(t.notes...)
	switch {
	case r.Generation != t.deployment.Generation:
	case failure != nil:
		if t.progressed {
			r.unstick()
		}
		problem := t.explain(failure)
		t.config.Logger.WarnContext(ctx, "a deployment is held up", r.attrs("problem", problem)...)
		r.recordFailure(failure, problem, now)
	default:
		r.become(next)
		t.finish(r, before, now)
	}
	if r.Status != before {
		if err := t.announce(ctx, tx, r, r.Cause); err != nil {
			return err
		}
	}
	if !r.needsRequest(now) {
		r.WatchUntil = time.Time{}
		if err := tx.DropSealed(ctx, t.id); err != nil {
			return err
		}
	}
	return r.save(ctx, tx, now)
}

func (e *Engine) announce(ctx context.Context, tx *store.Tx, r *record, why string) error {
	e.config.Logger.InfoContext(ctx, "a deployment changed status", r.attrs("why", why)...)
	detail := strings.TrimSuffix(string(r.Status)+": "+why, ": ")
	return tx.Audit(ctx, auth.Principal{}.Did(e.now(), r.entry(auth.StatusChanged, detail)))
}

func (r *record) attrs(more ...any) []any {
	return append([]any{"project", r.Project, "deployment", r.Name, "id", r.ID, "status", r.Status}, more...)
}
