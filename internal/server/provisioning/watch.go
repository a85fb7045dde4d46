package provisioning

import (
	"context"
	"slices"
	"time"

	"github.com/tagplane/tagplane/internal/server/deployment"
	"github.com/tagplane/tagplane/internal/server/store"
)

// watchTime is how long a ready deployment looks for its machines' addresses.
const watchTime = 15 * time.Minute

// refresh asks the clouds about the machines that lack an address.
func (t *task) refresh(ctx context.Context) error {
	return t.each(ctx, t.resources, func(ctx context.Context, r *deployment.Resource) error {
		if !r.AwaitsAddress() {
			return nil
		}
		cloud, err := t.clouds.provisioner(ctx, r)
		if err != nil {
			return err
		}
		machine, found, err := cloud.FindMachine(ctx, r.Handle)
		if err != nil || !found || slices.Equal(machine.Interfaces, r.Machine.Interfaces) {
			return err
		}
		return t.recordResult(ctx, r, func(r *deployment.Resource) { r.Machine = &machine })
	})
}

// watch fills in the addresses that came after the deployment was ready, and
// the outputs that use them. It cannot fail the deployment.
func (t *task) watch(ctx context.Context) {
	if t.record.WatchUntil.IsZero() {
		return
	}
	err := t.openRequest(ctx)
	if err == nil {
		err = t.refresh(ctx)
		t.evaluateOutputs()
	}
	if err != nil {
		t.runner.config.Logger.WarnContext(ctx, "looking for addresses failed", t.record.LogAttrs("error", t.explain(err))...)
	}
}

func (t *task) evaluateOutputs() {
	var err error
	if t.outputs, err = t.request.Outputs(t.inv, t.resources); err != nil {
		t.notef("the outputs could not be evaluated: %v", err)
	}
}

// finish records what a task that succeeded has learnt.
func (t *task) finish(r *deployment.Record, before store.Status, now time.Time) {
	if t.outputs != nil {
		r.Outputs = t.outputs
	}
	if before == store.Ready {
		r.Unidentified = false
	}
	if before == store.Provisioning {
		r.WatchUntil = now.Add(watchTime)
	}
	if r.Status != store.Ready || !now.Before(r.WatchUntil) || !slices.ContainsFunc(t.resources, (*deployment.Resource).AwaitsAddress) {
		r.WatchUntil = time.Time{}
		return
	}
	r.RetryAt = now.Add(2 * deployment.FirstPause)
}
