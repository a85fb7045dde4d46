package deploy

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
)

// provision makes the resources wave by wave. Before each it evaluates the
// template again, with what is known of the earlier ones.
func (t *task) provision(ctx context.Context) error {
	if err := t.openRecipe(ctx); err != nil {
		return err
	}
	for _, wave := range inWaves(t.resources) {
		wave = slices.DeleteFunc(wave, func(r *resource) bool { return r.Stage == Active })
		if len(wave) == 0 {
			continue
		}
		orders, err := t.orders(ctx, wave)
		if err != nil {
			return err
		}
		var doomed atomic.Bool
		err = t.each(ctx, wave, func(ctx context.Context, r *resource) error {
			if doomed.Load() {
				return nil // it would only be rolled back
			}
			err := t.bringUp(ctx, r, orders[r.Name])
			if isPermanent(err) {
				doomed.Store(true)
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

func (t *task) openRecipe(ctx context.Context) error {
	decision, err := t.store.Decision(ctx, t.id)
	if err == nil {
		t.recipe, err = t.unseal(t.deployment, decision.Sealed)
	}
	return err
}

// orders works out what to ask the cloud for. If that needs an address which
// has not been reported, it asks for it, and otherwise waits.
func (t *task) orders(ctx context.Context, wave []*resource) (map[string]order, error) {
	orders, err := t.recipe.orders(t.inv, t.resources, wave)
	if !errors.Is(err, errUnknown) {
		return orders, provider.Mark(provider.ErrRefused, err)
	}
	if err := t.refresh(ctx); err != nil {
		return nil, err
	}
	orders, err = t.recipe.orders(t.inv, t.resources, wave)
	if errors.Is(err, errUnknown) && slices.ContainsFunc(t.resources, (*resource).awaitsAddress) {
		return nil, provider.Mark(provider.ErrNotYet, err)
	}
	return orders, provider.Mark(provider.ErrRefused, err)
}

func (t *task) bringUp(ctx context.Context, r *resource, o order) error {
	if !r.exists() {
		if err := t.create(ctx, r, o); err != nil {
			return err
		}
	}
	if r.Stage == Hooking {
		if err := t.afterCreation(ctx, r); err != nil {
			return err
		}
	}
	if r.Stage != Finishing {
		return nil
	}
	if err := t.writeTags(ctx, r); err != nil {
		return err
	}
	if err := t.changeGroups(ctx, r, provider.GroupKeeper.JoinGroups); err != nil {
		return err
	}
	return t.recordResult(ctx, r, func(r *resource) { r.Stage = Active })
}

func (t *task) create(ctx context.Context, r *resource, o order) error {
	cloud, err := t.clouds.provisioner(ctx, r)
	if err != nil {
		return err
	}
	err = t.intend(ctx, r, func(r *resource) {
		r.markInterrupted(t.now())
		r.Stage, r.Handle, r.Calling = Creating, o.handle(), true
	})
	if err != nil {
		return err
	}
	// The provider looks for the resource's id first, so this may be a repeat.
	cloudID, machine, err := o.place(ctx, cloud)
	return errors.Join(err, t.recordResult(ctx, r, func(r *resource) {
		switch r.Calling = false; {
		case isPermanent(err):
		case err != nil:
			r.UnansweredAt = t.now()
		default:
			r.Stage, r.Handle.CloudID, r.Machine, r.UnansweredAt = Active, cloudID, machine, time.Time{}
			if machine != nil {
				r.Stage = Hooking
			}
		}
	}))
}

func (t *task) afterCreation(ctx context.Context, r *resource) error {
	metadata, err := t.runHooks(ctx, r, inventory.ProvisionPost)
	if err != nil {
		return err
	}
	tags := r.Tags
	if !slices.Equal(metadata, tags.Metadata) {
		retagged, problems := r.retagged(t.inv, metadata)
		if err := problems.Err(); err != nil {
			return provider.Mark(provider.ErrRefused, err)
		}
		for _, warning := range problems {
			t.notef("%s: %s", r.Name, warning.Message)
		}
		tags = retagged
	}
	return t.recordResult(ctx, r, func(r *resource) {
		r.Stage = Finishing
		r.setTags(tags)
	})
}

type groupChange func(provider.GroupKeeper, context.Context, provider.Machine, []provider.InterfaceSpec) error

// changeGroups does on vSphere what other clouds do along with the interface.
func (t *task) changeGroups(ctx context.Context, r *resource, change groupChange) error {
	if r.NSX == "" || r.Machine == nil || !r.hasSecurityGroups() {
		return nil
	}
	keeper, err := t.clouds.groupKeeper(ctx, r)
	if err != nil {
		return err
	}
	return change(keeper, ctx, *r.Machine, r.interfaceSpecs(t.inv))
}
