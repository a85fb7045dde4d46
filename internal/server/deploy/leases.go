package deploy

import (
	"context"
	"time"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/engine/lease"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/deployment"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/inventory"
)

// policyChange is what a new inventory does to the leases of deployments.
type policyChange struct {
	before, after *inventory.Inventory
	// shorten also cuts the leases that are longer than the new policies allow.
	shorten bool
	now     time.Time
}

// projects returns those whose deployments may be affected.
func (c policyChange) projects() []string {
	names := []string{}
	for i := range c.after.Projects {
		name := c.after.Projects[i].Name
		if c.shorten || lease.For(c.before, name).Terms() != lease.For(c.after, name).Terms() {
			names = append(names, name)
		}
	}
	return names
}

// effectOn moves a deployment's dates. It reports false if there is nothing to say of it.
func (c policyChange) effectOn(r *deployment.Record) (apitypes.LeaseChange, bool) {
	if !r.IsLive() {
		return apitypes.LeaseChange{}, false
	}
	policy := lease.For(c.after, r.Project)
	before := r.Term
	term := r.TermAfterChange(lease.For(c.before, r.Project), policy)
	allowed := term.Within(policy, r.CreatedAt, c.now)
	if r.ReserveOnly {
		before.DeleteAt = time.Time{}
		term.DeleteAt = time.Time{}
		allowed.DeleteAt = time.Time{}
	}
	if c.shorten {
		term = allowed
	}
	change := apitypes.LeaseChange{
		ID: r.ID, Deployment: r.Name, Project: r.Project,
		Before: apitypes.Term(before), After: apitypes.Term(term), BeyondPolicy: !term.Equal(allowed),
	}
	change.Revived = r.SetTerm(term, c.now)
	return change, change.Moves() || change.BeyondPolicy
}

func (c policyChange) preview(ctx context.Context, q store.Queries) (changes []apitypes.LeaseChange, err error) {
	err = deployment.Each(ctx, q, store.Filter{Projects: c.projects()}, func(r *deployment.Record) error {
		if change, affected := c.effectOn(r); affected {
			changes = append(changes, change)
		}
		return nil
	})
	return changes, err
}

// apply stores the new dates. The caller has locked the head.
func (c policyChange) apply(ctx context.Context, tx *store.Tx, by auth.Principal) ([]apitypes.LeaseChange, error) {
	changes, err := c.preview(ctx, tx.Queries)
	if err != nil {
		return nil, err
	}
	for _, planned := range changes {
		if !planned.Moves() {
			continue
		}
		r, err := deployment.Decode(tx.LockDeployment(ctx, planned.ID))
		if err != nil {
			return nil, err
		}
		change, _ := c.effectOn(r)
		if !change.Moves() {
			continue
		}
		if change.Revived {
			r.Generation++
		}
		if c.shorten && r.LeasedAt.IsZero() {
			r.LeasedAt = r.CreatedAt
		}
		if err := r.Save(ctx, tx, c.now); err != nil {
			return nil, err
		}
		if err := tx.Audit(ctx, by.Did(c.now, r.AuditEntry(auth.LeaseMoved, change.Summary()))); err != nil {
			return nil, err
		}
	}
	return changes, nil
}
