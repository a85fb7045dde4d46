package hook

import (
	"context"
	"errors"
	"maps"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/secret"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/placement"
)

// Simulate decides a request and explains it, with the hooks that run here.
func Simulate(ctx context.Context, s engine.Snapshot, e *engine.Evaluated) (*engine.Decision, error) {
	return Around(ctx, s.Site, func(results *engine.HookResults) (*engine.Decision, error) {
		return engine.Decide(s, e, engine.Options{Explain: true, Hooks: results})
	})
}

// Around calls decide, and if the request has a place and hooks that precede
// provisioning, runs those that run here and calls it again with their results.
func Around(ctx context.Context, site *engine.Site, decide func(*engine.HookResults) (*engine.Decision, error)) (*engine.Decision, error) {
	d, err := decide(nil)
	if err != nil || !d.Result.Placed || len(site.EarlyHooks(d.Request.Project)) == 0 {
		return d, err
	}
	results, err := RunEarly(ctx, site, d.Request, nil)
	if err != nil {
		return nil, err
	}
	return decide(results)
}

// RunEarly runs the hooks that precede provisioning, all in one child process. With
// a nil remote, those that would be posted are left unchecked. The error wraps
// ErrUnavailable or is that of ctx; a hook's own failure is among the results.
func RunEarly(ctx context.Context, site *engine.Site, e *engine.Evaluated, remote Remote) (*engine.HookResults, error) {
	hooks := site.EarlyHooks(e.Project)
	instances := e.Evaluation.Instances
	results := &engine.HookResults{Instances: make([]engine.HookedInstance, len(instances))}
	for i := range instances {
		results.Instances[i].Metadata = engine.Metadata(&instances[i], e.Project)
	}
	runner := &Runner{Remote: remote}
	defer runner.Close()
	for i := range instances {
		payload := PayloadOf(e, i)
		if payload == nil {
			continue
		}
		err := runOnMachine(ctx, runner, hooks, results, &results.Instances[i], *payload)
		if failure, ok := errors.AsType[*Failure](err); ok {
			failure.Machine = instances[i].ID.String()
			results.Problems.Add(failure.Problem())
			break
		} else if err != nil {
			return nil, err
		}
	}
	return results, nil
}

func runOnMachine(
	ctx context.Context, runner *Runner, hooks []engine.Subscription, results *engine.HookResults, machine *engine.HookedInstance, payload Payload,
) error {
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
			results.Problems.Add(diag.Warningf(s.Pos, "a simulation does not call the integration %q, so the tags of the hook %q are not shown",
				s.Remote.Name, s.Name).WithCode(engine.SkippedHook))
			results.Problems = results.Problems.Sorted() // once, however many machines there are
		}
		machine.Metadata = machine.Metadata.Edited(s.Hook, outcome.Edits)
	}
	return nil
}

// PayloadOf returns what hooks learn of Evaluation.Instances[i] besides its tags,
// or nil if it is not a machine.
func PayloadOf(e *engine.Evaluated, i int) *Payload {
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
	return &Payload{
		CustomProperties: properties, ResourceNames: []string{instance.ID.String()},
		ProjectName: e.Project.Name, DeploymentName: e.DeploymentName(), ComponentID: instance.ID.Name,
	}
}
