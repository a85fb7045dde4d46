package engine

import (
	"context"
	"errors"
	"maps"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/secret"
	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/internal/hook"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// SkippedHook is the code of the warning for a remote hook that a simulation leaves out.
const SkippedHook diag.Code = "skipped-hook"

// Hooked is a request's metadata tags after the hooks that precede provisioning.
// It does not depend on where the request is placed.
type Hooked struct {
	// Instances is in the order of Evaluation.Instances.
	Instances []HookedInstance
	// Problems has an error if a hook failed, and then no later one has run.
	Problems diag.List
}

// HookedInstance is the part of Hooked for one instance.
type HookedInstance struct {
	Metadata tagging.Metadata
	Log      []tagging.LogLine
}

// RunHooks is the stage that may run scripts, all in one child process. With a
// nil remote, hooks that would be posted are skipped with a warning. The error
// wraps hook.ErrUnavailable or is that of ctx; a hook's own failure is in Problems.
func (e *Evaluated) RunHooks(ctx context.Context, remote hook.Remote) (*Hooked, error) {
	instances := e.Evaluation.Instances
	hooked := &Hooked{Instances: make([]HookedInstance, len(instances))}
	for i := range instances {
		hooked.Instances[i].Metadata = Metadata(&instances[i], e.Project)
	}
	subscriptions, problems := hook.Subscriptions(e.Site.Inventory, e.Project, inventory.AllocationPre, inventory.ProvisionPre)
	hooked.Problems = problems
	if len(subscriptions) == 0 {
		return hooked, nil
	}
	runner := &hook.Runner{Remote: remote}
	defer runner.Close()
	for i := range instances {
		payload := e.Payload(i)
		if payload == nil {
			continue
		}
		err := hooked.run(ctx, runner, subscriptions, &hooked.Instances[i], *payload)
		if failure, ok := errors.AsType[*hook.Failure](err); ok {
			failure.Machine = instances[i].ID.String()
			hooked.Problems.Add(failure.Problem())
			break
		} else if err != nil {
			return nil, err
		}
	}
	return hooked, nil
}

func (h *Hooked) run(ctx context.Context, runner *hook.Runner, hooks []hook.Subscription, machine *HookedInstance, payload hook.Payload) error {
	for _, s := range hooks {
		payload.Tags = tagging.Plain(machine.Metadata.Tags)
		outcome, err := runner.Run(ctx, s, payload)
		for _, line := range outcome.Log {
			machine.Log = append(machine.Log, tagging.LogLine{Hook: s.Name, LogLine: line})
		}
		if err != nil {
			return err
		}
		if outcome.Skipped {
			h.Problems.Add(diag.Warningf(s.Pos, "a simulation does not call the integration %q, so the tags of the hook %q are not shown",
				s.Remote.Name, s.Name).WithCode(SkippedHook))
			h.Problems = h.Problems.Sorted() // once, however many machines there are
		}
		machine.Metadata = machine.Metadata.Edited(s.Hook, outcome.Edits)
	}
	return nil
}

// Payload returns what hooks learn of Evaluation.Instances[i] besides its tags,
// or nil if it is not a machine.
func (e *Evaluated) Payload(i int) *hook.Payload {
	instance := &e.Evaluation.Instances[i]
	if instance.Type.Kind() != placement.Machine {
		return nil
	}
	properties := map[string]string{}
	for key, value := range e.Project.Properties {
		if !secret.IsName(key) && !secret.IsValue(value) {
			properties[key] = value
		}
	}
	maps.Copy(properties, instance.CustomProperties())
	return &hook.Payload{
		CustomProperties: properties, ResourceNames: []string{instance.ID.String()},
		ProjectName: e.Project.Name, DeploymentName: e.deploymentName(), ComponentID: instance.ID.Name,
	}
}
