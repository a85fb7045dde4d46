package deploy

import (
	"context"
	"slices"
	"time"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/engine/lease"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/deployment"
	"github.com/tagplane/tagplane/internal/server/reservations"
	"github.com/tagplane/tagplane/internal/server/store"
)

// amendment is a request that changes a stored deployment.
type amendment struct {
	id     string
	by     auth.Principal
	action auth.Action
	// apply returns the audit log's detail, or "" if there is nothing to change.
	apply func(tx *store.Tx, r *deployment.Record, now time.Time) (string, error)
}

func (e *Engine) amend(ctx context.Context, a amendment) (*Deployment, error) {
	var r *deployment.Record
	err := e.store.Write(ctx, func(tx *store.Tx) (err error) {
		if r, err = lookUp(tx.LockDeployment(ctx, a.id)); err != nil {
			return err
		}
		now := e.now()
		detail, err := a.apply(tx, r, now)
		if err != nil || detail == "" {
			return err
		}
		r.Generation++
		if err := r.Save(ctx, tx, now); err != nil {
			return err
		}
		if deployment.Reached(r.WakeAt, now) {
			if err := e.runner.Enqueue(ctx, tx, r.ID); err != nil {
				return err
			}
		}
		return tx.Audit(ctx, a.by.Did(now, r.AuditEntry(a.action, detail)))
	})
	if err != nil {
		return nil, err
	}
	return e.withPause(ctx, summaryOf(r))
}

// requireLive refuses a deployment that is gone or going, or has one of the other statuses.
func requireLive(r *deployment.Record, verb string, others ...store.Status) error {
	if !r.IsLive() || slices.Contains(others, r.Status) {
		return apitypes.Conflict.Errorf("the deployment %q cannot be %s while its status is %s", r.Name, verb, r.Status)
	}
	return nil
}

// Extension asks for a longer lease.
type Extension struct {
	By auth.Principal
	// Days are added to the expiry, or to now if that has passed. 0 asks for as
	// many as the project's lease policies allow.
	Days int64
	// IdempotencyKey makes a repeat add no more days.
	IdempotencyKey string
}

// Extend moves a deployment's expiry, within the policies as they are now. The
// machines that the lease powered off are powered on again.
func (e *Engine) Extend(ctx context.Context, id string, x Extension) (*Deployment, error) {
	if x.Days < 0 {
		return nil, apitypes.Invalid.Errorf("a lease cannot be extended by %d days", x.Days)
	}
	state, err := e.Current(ctx)
	if err != nil {
		return nil, err
	}
	return e.amend(ctx, amendment{id, x.By, auth.DeploymentExtended, func(_ *store.Tx, r *deployment.Record, now time.Time) (string, error) {
		if repeat, err := r.RepeatsExtension(x.IdempotencyKey, x.Days); repeat || err != nil {
			return "", err
		}
		if err := requireLive(r, "extended"); err != nil {
			return "", err
		}
		term, err := r.Extended(lease.For(state.Inventory(), r.Project), r.CreatedAt, now, x.Days)
		if err != nil {
			return "", err
		}
		r.SetTerm(term, now)
		r.LeasedAt = now
		if r.ExpiresAt.IsZero() {
			return "it no longer expires", nil
		}
		return "until " + deployment.Stamp(r.ExpiresAt), nil
	}})
}

// Deletion asks for a deployment's end.
type Deletion struct {
	By auth.Principal
	// Force passes over hooks that fail and resources that cannot be removed.
	// Those are named in the deployment's notes, and their room is given back.
	Force bool
}

// Delete removes what the deployment made, and then gives back its room and its
// name. Asking again only ends the pause before the next try.
func (e *Engine) Delete(ctx context.Context, id string, d Deletion) (*Deployment, error) {
	if deleted, err := e.deleteAtOnce(ctx, id, d); deleted != nil || err != nil {
		return deleted, err
	}
	return e.amend(ctx, amendment{id, d.By, auth.DeploymentDeleted, func(_ *store.Tx, r *deployment.Record, _ time.Time) (string, error) {
		if r.Status == store.Deleted {
			return "", nil
		}
		r.SetStatus(store.Deleting)
		if r.Force = r.Force || d.Force; r.Force {
			return "forced", nil
		}
		return "asked for", nil
	}})
}

// deleteAtOnce ends a deployment that has nothing in any cloud, and returns nil for any other.
func (e *Engine) deleteAtOnce(ctx context.Context, id string, d Deletion) (*Deployment, error) {
	r, err := lookUp(e.store.Deployment(ctx, id))
	if err != nil || !r.ReserveOnly && r.Status != store.Failed {
		return nil, err
	}
	err = e.store.Write(ctx, func(tx *store.Tx) error {
		if err := reservations.Release(ctx, tx, id); err != nil {
			return err
		}
		if r, err = deployment.Decode(tx.LockDeployment(ctx, id)); err != nil || r.Status == store.Deleted {
			return err
		}
		r.SetStatus(store.Deleted)
		r.Generation++
		if err := r.Save(ctx, tx, e.now()); err != nil {
			return err
		}
		return tx.Audit(ctx, d.By.Did(r.UpdatedAt, r.AuditEntry(auth.DeploymentDeleted, "it had nothing in any cloud")))
	})
	if err != nil {
		return nil, err
	}
	e.runner.Archive(ctx, id)
	return summaryOf(r), nil
}
