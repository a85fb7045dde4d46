package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/inventory"
)

// settleTime is how long after an unanswered call its resource may yet appear.
const settleTime = 5 * time.Minute

// remove takes away what was made, the last wave first.
func (t *task) remove(ctx context.Context) error {
	for _, wave := range slices.Backward(inWaves(t.resources)) {
		err := t.each(ctx, wave, func(ctx context.Context, r *resource) error {
			err := t.takeDown(ctx, r)
			if err == nil || !t.deployment.Force || ctx.Err() != nil || errors.Is(err, errSuperseded) {
				return err
			}
			t.notef("%s: %s (%s=%s) may be left in %s: %v", r.Name, r.Handle.Name, provider.IDKey, r.Handle.ID, r.Handle.Region, err)
			return t.recordResult(ctx, r, func(r *resource) { r.Stage = Abandoned })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *task) takeDown(ctx context.Context, r *resource) error {
	if r.Stage == Planned || r.Stage == Removed || r.Stage == Kept || r.Stage == Abandoned {
		return nil
	}
	// A volume that is rolled back never held anything.
	if r.Persistent && r.exists() && t.deployment.Cause == "" {
		t.notef("%s: %s is persistent, and stays in %s", r.Name, r.Handle.Name, r.Handle.Region)
		return t.recordResult(ctx, r, func(r *resource) { r.Stage = Kept })
	}
	if r.Stage != Removing {
		if err := t.beforeRemoval(ctx, r); err != nil {
			return err
		}
	}
	cloud, err := t.clouds.provisioner(ctx, r)
	if err != nil {
		return err
	}
	remove := cloud.DeleteVolume
	if r.isMachine() {
		remove = cloud.DeleteMachine
	}
	began := t.now()
	if err := remove(ctx, r.Handle); err != nil {
		return err
	}
	if settled := r.UnansweredAt.Add(settleTime); began.Before(settled) {
		return provider.Mark(provider.ErrNotYet,
			fmt.Errorf("its creation was cut short, so it is looked for until %s", stamp(settled)))
	}
	if err := t.changeGroups(ctx, r, provider.GroupKeeper.LeaveGroups); err != nil {
		return err
	}
	return t.recordResult(ctx, r, func(r *resource) {
		r.Stage, r.Machine, r.Suspended, r.Footprint.Removed = Removed, nil, false, true
	})
}

// beforeRemoval runs the hooks of a machine that was made. A hook can hold up a
// deletion, but not a forced one or a rollback.
func (t *task) beforeRemoval(ctx context.Context, r *resource) error {
	if r.exists() {
		_, err := t.runHooks(ctx, r, inventory.RemovalPre)
		binding := t.deployment.Status == store.Deleting && !t.deployment.Force
		if err != nil && (binding || errors.Is(err, ctx.Err())) {
			return err
		} else if err != nil {
			t.notef("%s: %v", r.Name, err)
		}
	}
	return t.intend(ctx, r, func(r *resource) {
		r.markInterrupted(t.now())
		r.Stage = Removing
	})
}
