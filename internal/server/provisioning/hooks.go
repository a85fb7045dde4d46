package provisioning

import (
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
	metadata, payload := tagging.Metadata{Tags: r.Tags.Metadata}, *r.Payload
	payload.ResourceNames = []string{r.Handle.Name}
	t.hooksMu.Lock()
	defer t.hooksMu.Unlock()
	runner := hook.Runner{Remote: t.runner.config.Remote}
	defer runner.Close()
	for _, s := range subscriptions {
		payload.Tags = tagging.Plain(metadata.Tags)
		outcome, err := runner.Run(ctx, s, payload)
		for _, line := range outcome.Log {
			t.notef("%s: hook %s: %s", r.Name, s.Name, line.Message)
		}
		if err != nil {
			return nil, err
		}
		metadata = metadata.Edited(s.Hook, outcome.Edits)
	}
	return metadata.Tags, nil
}
