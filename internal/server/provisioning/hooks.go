package provisioning

import (
	"cmp"
	"context"

	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/internal/hook"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server/deployment"
	"github.com/tagplane/tagplane/inventory"
)

// runHooks runs a topic's hooks for a machine, and returns its metadata after
// them. They are those of the current inventory, so that a broken one can be mended.
func (t *task) runHooks(ctx context.Context, r *deployment.Resource, topic inventory.Topic) ([]tagging.Tag, error) {
	if r.Payload == nil {
		return r.Tags.Metadata, nil
	}
	subscriptions, problems := engine.Subscriptions(t.inv, t.inv.Project(t.record.Project), topic)
	if err := problems.Err(); err != nil {
		return nil, provider.Mark(provider.ErrRefused, err)
	}
	machine := hook.Machine{Payload: *r.Payload, Metadata: tagging.Metadata{Tags: r.Tags.Metadata}}
	machine.Payload.ResourceNames = []string{r.Handle.Name}
	machine.Payload.ExternalIDs = []string{cmp.Or(r.Handle.CloudID, r.Handle.Name)}
	machine.Payload.Addresses = [][]string{addressesOf(r)}
	t.hooksMu.Lock()
	defer t.hooksMu.Unlock()
	runner := hook.Runner{Options: t.runner.config.Hooks}
	defer runner.Close()
	for _, s := range subscriptions {
		outcome, err := runner.Send(ctx, s, &machine)
		for _, line := range outcome.Log {
			t.notef("%s: hook %s: %s", r.Name, s.Name, line.Message)
		}
		if outcome.Skipped && s.Remote == nil {
			err = hook.NotAllowed(s)
		}
		if err != nil {
			return nil, err
		}
	}
	return machine.Metadata.Tags, nil
}

func addressesOf(r *deployment.Resource) []string {
	addresses := []string{}
	if r.Machine != nil {
		for _, nic := range r.Machine.Interfaces {
			if nic.Address.IsValid() {
				addresses = append(addresses, nic.Address.String())
			}
		}
	}
	return addresses
}
