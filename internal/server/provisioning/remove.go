package provisioning

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server/deployment"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/inventory"
)

// settleTime is how long after an unanswered call its resource may yet appear.
const settleTime = 5 * time.Minute

// remove takes away what was made, the last wave first.
func (t *task) remove(ctx context.Context) error {
	for _, wave := range slices.Backward(InWaves(t.resources)) {
		err := t.each(ctx, wave, func(ctx context.Context, r *deployment.Resource) error {
			err := t.removeResource(ctx, r)
			if err == nil || !t.record.Force || ctx.Err() != nil || errors.Is(err, errSuperseded) {
				return err
			}
			t.notef("%s: %s (%s=%s) may be left in %s: %v", r.Name, r.Handle.Name, provider.IDKey, r.Handle.ID, r.Handle.Region, err)
			return t.recordResult(ctx, r, func(r *deployment.Resource) { r.Stage = deployment.Abandoned })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *task) removeResource(ctx context.Context, r *deployment.Resource) error {
	switch {
	case r.Stage == deployment.Removed, r.Stage == deployment.Kept, r.Stage == deployment.Abandoned:
		return nil
	case r.Stage == deployment.Planned && (!t.record.Restored || r.Handle.Name == ""):
		return nil
	// A volume that is rolled back never held anything.
	case r.Persistent && (r.Exists() || t.record.Restored) && t.record.Cause == "":
		t.notef("%s: %s is persistent, and stays in %s", r.Name, r.Handle.Name, r.Handle.Region)
		return t.recordResult(ctx, r, func(r *deployment.Resource) { r.Stage = deployment.Kept })
	}
	cloud, err := t.reach(ctx, r)
	if err != nil {
		return err
	}
	if r.Stage != deployment.Removing {
		if err := t.beforeRemoval(ctx, r); err != nil {
			return err
		}
	}
	if err := t.beforeFirstDelete(ctx, cloud, r); err != nil {
		return err
	}
	// Even what is gone may have left disks and interfaces.
	remove := cloud.DeleteVolume
	if r.IsMachine() {
		remove = cloud.DeleteMachine
	}
	began := t.runner.now()
	if err := remove(ctx, r.Handle); err != nil {
		return err
	}
	if settled := r.UnansweredAt.Add(settleTime); began.Before(settled) {
		return provider.Mark(provider.ErrNotYet,
			fmt.Errorf("its creation was cut short, so it is looked for until %s", deployment.Stamp(settled)))
	}
	if err := t.changeGroups(ctx, r, provider.GroupKeeper.LeaveGroups); err != nil {
		return err
	}
	if r.PersistentDisks > 0 && r.Handle.CloudID != "" {
		t.notef("%s: %s leaves %s in %s", r.Name, r.Handle.Name, words.Count(r.PersistentDisks, "persistent disk"), r.Handle.Region)
	}
	return t.recordResult(ctx, r, func(r *deployment.Resource) {
		r.Stage = deployment.Removed
		r.Machine = nil
		r.Suspended = false
		r.Footprint.Removed = true
	})
}

// beforeFirstDelete tells what someone else has removed from what we are about to.
func (t *task) beforeFirstDelete(ctx context.Context, cloud provider.Provisioner, r *deployment.Resource) error {
	if r.DeleteSent || r.Handle.CloudID == "" {
		return nil
	}
	found, err := find(ctx, cloud, r)
	switch {
	case err != nil:
		return err
	case !found:
		return t.markGone(ctx, r)
	}
	return t.recordResult(ctx, r, func(r *deployment.Resource) {
		r.Gone = false
		r.DeleteSent = true
	})
}

// beforeRemoval runs the hooks of a machine that was made. A hook can hold up a
// deletion, but not a forced one or a rollback.
func (t *task) beforeRemoval(ctx context.Context, r *deployment.Resource) error {
	if r.Exists() {
		_, err := t.runHooks(ctx, r, inventory.RemovalPre)
		binding := t.record.Status == store.Deleting && !t.record.Force
		if err != nil && (binding || errors.Is(err, ctx.Err())) {
			return err
		} else if err != nil {
			t.notef("%s: %v", r.Name, err)
		}
	}
	identity, err := t.clouds.identity(ctx, r)
	if err != nil {
		return err
	}
	return t.recordIntent(ctx, r, func(r *deployment.Resource) {
		if r.Stage == deployment.Planned {
			r.Cloud = identity
		}
		r.MarkInterrupted(t.runner.now())
		r.Stage = deployment.Removing
	})
}
