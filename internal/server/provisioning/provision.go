package provisioning

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server/deployment"
	"github.com/tagplane/tagplane/inventory"
)

// provision makes the resources wave by wave. Before each it evaluates the
// template again, with what is known of the earlier ones.
func (t *task) provision(ctx context.Context) error {
	if err := t.openRequest(ctx); err != nil {
		return err
	}
	// Going on in another cloud would split the deployment, or make it twice.
	err := t.each(ctx, t.resources, func(ctx context.Context, r *deployment.Resource) (err error) {
		if r.Exists() || r.Stage == deployment.Creating && r.Cloud != (provider.Identity{}) {
			_, err = t.reach(ctx, r)
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, wave := range InWaves(t.resources) {
		wave = slices.DeleteFunc(wave, func(r *deployment.Resource) bool { return r.Stage == deployment.Active })
		if len(wave) == 0 {
			continue
		}
		specs, err := t.specs(ctx, wave)
		if err != nil {
			return err
		}
		var failed atomic.Bool
		err = t.each(ctx, wave, func(ctx context.Context, r *deployment.Resource) error {
			if failed.Load() {
				return nil // it would only be rolled back
			}
			err := t.provisionResource(ctx, r, specs[r.Name])
			if deployment.IsPermanent(err) {
				failed.Store(true)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	t.evaluateOutputs()
	return nil
}

func (t *task) openRequest(ctx context.Context) error {
	decision, err := t.runner.config.Store.Decision(ctx, t.worker.id)
	if err == nil {
		t.request, err = t.runner.unseal(t.record, decision.Sealed)
	}
	return err
}

// specs works out what to ask the cloud for. If that needs an address which
// has not been reported, it asks for it, and otherwise waits.
func (t *task) specs(ctx context.Context, wave []*deployment.Resource) (map[string]resourceSpec, error) {
	specs, err := t.request.specs(t.inv, t.resources, wave)
	if !errors.Is(err, errUnknown) {
		return specs, provider.Mark(provider.ErrRefused, err)
	}
	if err := t.refresh(ctx); err != nil {
		return nil, err
	}
	specs, err = t.request.specs(t.inv, t.resources, wave)
	if errors.Is(err, errUnknown) && slices.ContainsFunc(t.resources, (*deployment.Resource).AwaitsAddress) {
		return nil, provider.Mark(provider.ErrNotYet, err)
	}
	return specs, provider.Mark(provider.ErrRefused, err)
}

func (t *task) provisionResource(ctx context.Context, r *deployment.Resource, s resourceSpec) error {
	if !r.Exists() {
		if err := t.create(ctx, r, s); err != nil {
			return err
		}
	}
	if r.Stage == deployment.Hooking {
		if err := t.afterCreation(ctx, r); err != nil {
			return err
		}
	}
	if r.Stage != deployment.Finishing {
		return nil
	}
	if err := t.writeTags(ctx, r); err != nil {
		return err
	}
	if err := t.changeGroups(ctx, r, provider.GroupKeeper.JoinGroups); err != nil {
		return err
	}
	return t.recordResult(ctx, r, func(r *deployment.Resource) { r.Stage = deployment.Active })
}

func (t *task) create(ctx context.Context, r *deployment.Resource, s resourceSpec) error {
	cloud, err := t.clouds.provisioner(ctx, r)
	if err != nil {
		return err
	}
	identity, err := t.clouds.identity(ctx, r)
	if err != nil {
		return err
	}
	err = t.recordIntent(ctx, r, func(r *deployment.Resource) {
		r.MarkInterrupted(t.runner.now())
		r.Stage = deployment.Creating
		r.Handle = s.handle()
		r.Cloud = identity
		r.PersistentDisks = s.persistentDisks()
		r.Calling = true
	})
	if err != nil {
		return err
	}
	// The provider looks for the resource's id first, so this may be a repeat.
	handle, machine, err := s.create(ctx, cloud)
	return errors.Join(err, t.recordResult(ctx, r, func(r *deployment.Resource) {
		switch r.Calling = false; {
		case deployment.IsPermanent(err):
		case err != nil:
			r.UnansweredAt = t.runner.now()
		default:
			r.Stage = deployment.Active
			r.Handle = handle
			r.Machine = machine
			r.UnansweredAt = time.Time{}
			if machine != nil {
				r.Stage = deployment.Hooking
			}
		}
	}))
}

func (t *task) afterCreation(ctx context.Context, r *deployment.Resource) error {
	metadata, err := t.runHooks(ctx, r, inventory.ProvisionPost)
	if err != nil {
		return err
	}
	tags := deployment.Retagging{Tags: r.Tags}
	if !slices.Equal(metadata, tags.Metadata) {
		retagged, problems := r.Retagged(t.inv, metadata, t.runner.now())
		if err := problems.Err(); err != nil {
			return provider.Mark(provider.ErrRefused, err)
		}
		for _, warning := range problems {
			t.notef("%s: %s", r.Name, warning.Message)
		}
		tags = retagged
	}
	return t.recordResult(ctx, r, func(r *deployment.Resource) {
		r.Stage = deployment.Finishing
		r.SetTags(tags)
	})
}

type groupChange func(provider.GroupKeeper, context.Context, provider.Machine, []provider.InterfaceSpec) error

// changeGroups does on vSphere what other clouds do along with the interface.
func (t *task) changeGroups(ctx context.Context, r *deployment.Resource, change groupChange) error {
	if r.NSX == "" || r.Machine == nil || !r.HasSecurityGroups() {
		return nil
	}
	keeper, err := t.clouds.groupKeeper(ctx, r)
	if err != nil {
		return err
	}
	return change(keeper, ctx, *r.Machine, r.InterfaceSpecs(t.inv))
}
