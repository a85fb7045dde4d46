package hook

import (
	"context"
	"maps"

	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/engine/tagging"
)

// Machine is what hooks know of a machine, and have made of it so far.
type Machine struct {
	// Payload is of this machine alone. Its Tags are not read.
	Payload  Payload
	Metadata tagging.Metadata
	Log      []tagging.LogLine
}

// Send runs a hook once for some machines, and makes its changes to each. It is shown
// the tags and properties of the first, which also gets the log.
func (r *Runner) Send(ctx context.Context, hook engine.Subscription, machines ...*Machine) (Outcome, error) {
	first := machines[0]
	payload := first.Payload
	payload.Tags = tagging.Plain(first.Metadata.Tags)
	payload.ResourceNames = gather(machines, func(p *Payload) []string { return p.ResourceNames })
	payload.ResourceIDs = gather(machines, func(p *Payload) []string { return p.ResourceIDs })
	payload.ExternalIDs = gather(machines, func(p *Payload) []string { return p.ExternalIDs })
	outcome, err := r.Run(ctx, hook, payload)
	for _, line := range outcome.Log {
		first.Log = append(first.Log, tagging.LogLine{Hook: hook.Name, LogLine: line})
	}
	for i, m := range machines {
		m.Metadata = m.Metadata.Edited(hook.Hook, outcome.Edits)
		m.Payload.CustomProperties = edited(m.Payload.CustomProperties, outcome.Properties)
		if outcome.Names != nil {
			m.Payload.ResourceNames = []string{outcome.Names[i]}
			m.Payload.ExternalIDs = m.Payload.ResourceNames
		}
	}
	return outcome, err
}

func gather(machines []*Machine, of func(*Payload) []string) (all []string) {
	for _, m := range machines {
		all = append(all, of(&m.Payload)...)
	}
	return all
}

func edited(properties map[string]string, edits []Edit) map[string]string {
	if len(edits) == 0 {
		return properties
	}
	after := map[string]string{}
	maps.Copy(after, properties)
	for _, edit := range edits {
		if after[edit.Key] = edit.Value; edit.Delete {
			delete(after, edit.Key)
		}
	}
	return after
}
