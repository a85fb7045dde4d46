package provisioning

import (
	"context"
	"errors"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server/deployment"
)

type powerStep func(context.Context, provider.Provisioner, *deployment.Resource) error

// converge gives every resource its tags and every machine its power state.
// Neither waits for the other to succeed.
func (t *task) converge(ctx context.Context, power powerStep) error {
	return t.each(ctx, t.resources, func(ctx context.Context, r *deployment.Resource) error {
		if !r.Exists() || !r.IsMachine() && r.Unwritten == nil {
			return nil
		}
		cloud, err := t.reach(ctx, r)
		if err != nil {
			return err
		}
		if r.IsMachine() {
			err = power(ctx, cloud, r)
		}
		if r.Unwritten != nil {
			err = errors.Join(err, t.unlessGone(ctx, r, t.writeTags(ctx, r)))
		}
		return err
	})
}

// unlessGone passes over a resource that was removed behind our back.
func (t *task) unlessGone(ctx context.Context, r *deployment.Resource, err error) error {
	if !errors.Is(err, provider.ErrGone) {
		return err
	}
	// What is gone may be only a part of it, or its twin in NSX.
	cloud, openErr := t.clouds.provisioner(ctx, r)
	if openErr != nil {
		return openErr
	}
	found, findErr := find(ctx, cloud, r)
	if findErr != nil {
		return findErr
	} else if !found {
		return t.markGone(ctx, r)
	}
	return err
}

// suspend remembers which machines it powers off, so that resume does not start
// one that its owner had stopped.
func (t *task) suspend(ctx context.Context, cloud provider.Provisioner, r *deployment.Resource) error {
	if !r.Suspended {
		machine, found, err := cloud.FindMachine(ctx, r.Handle)
		switch {
		case err != nil:
			return err
		case !found:
			return t.markGone(ctx, r)
		case !machine.PoweredOn:
			return t.recordResult(ctx, r, func(r *deployment.Resource) { r.Machine.PoweredOn = false })
		}
		if err := t.recordIntent(ctx, r, func(r *deployment.Resource) { r.Suspended = true }); err != nil {
			return err
		}
	}
	if err := t.unlessGone(ctx, r, cloud.SetPower(ctx, r.Handle, false)); err != nil {
		return err
	}
	return t.recordResult(ctx, r, func(r *deployment.Resource) { r.Machine.PoweredOn = false })
}

func (t *task) resume(ctx context.Context, cloud provider.Provisioner, r *deployment.Resource) error {
	if !r.Suspended {
		return nil
	}
	err := cloud.SetPower(ctx, r.Handle, true)
	if err := t.unlessGone(ctx, r, err); err != nil {
		return err
	}
	return t.recordResult(ctx, r, func(r *deployment.Resource) {
		r.Suspended = false
		r.Machine.PoweredOn = err == nil
	})
}

// writeTags writes the tags that changed after creation, and all of NSX's.
func (t *task) writeTags(ctx context.Context, r *deployment.Resource) error {
	if r.Unwritten != nil {
		cloud, err := t.clouds.provisioner(ctx, r)
		if err != nil {
			return err
		}
		retag := cloud.RetagVolume
		if r.IsMachine() {
			retag = cloud.RetagMachine
		}
		change := r.CloudRetagging()
		change.OnRespelled = func(given, written string) {
			t.notef("%s: its cloud takes the key %q only as %q", r.Name, given, written)
		}
		if err := retag(ctx, r.Handle, change); err != nil {
			return err
		}
	}
	if err := t.replicate(ctx, r); err != nil || r.Unwritten == nil {
		return err
	}
	written := r.Unwritten.Version
	return t.recordResult(ctx, r, func(r *deployment.Resource) {
		if r.Unwritten.Version == written {
			r.Unwritten = nil
		}
	})
}

func (t *task) replicate(ctx context.Context, r *deployment.Resource) error {
	change, needed := r.NSXRetagging()
	if !needed {
		return nil
	}
	nsx, err := t.clouds.replicator(ctx, r)
	if err != nil {
		return err
	}
	return nsx.ReplicateTags(ctx, *r.Machine, change)
}
