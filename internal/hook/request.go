package hook

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/secret"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// Simulate decides a request and explains it, with the hooks that options allow.
func Simulate(ctx context.Context, s engine.Snapshot, e *engine.Evaluated, options Options) (*engine.Decision, error) {
	return Around(ctx, s.Site, options, func(results *engine.HookResults) (*engine.Decision, error) {
		return engine.Decide(s, e, engine.Options{Explain: true, Hooks: results})
	})
}

// Around calls decide, and if the request has a place and hooks that precede
// provisioning, runs them and calls it again with their results.
func Around(
	ctx context.Context, site *engine.Site, options Options, decide func(*engine.HookResults) (*engine.Decision, error),
) (*engine.Decision, error) {
	d, err := decide(nil)
	if err != nil || !d.Result.Placed || len(site.EarlyHooks(d.Request.Project)) == 0 {
		return d, err
	}
	results, err := RunEarly(ctx, site, d, options)
	if err != nil {
		return nil, err
	}
	return decide(results)
}

// CheckAllowed returns an error for each program that a deployment of d would
// have to run on the topics, and that options do not allow.
func CheckAllowed(site *engine.Site, d *engine.Decision, options Options, topics ...inventory.Topic) (problems diag.List) {
	if !slices.ContainsFunc(d.Request.Resources, func(r placement.Resource) bool { return r.Type.Kind() == placement.Machine }) {
		return nil
	}
	hooks, _ := engine.Subscriptions(site.Inventory, d.Request.Project, topics...) // the decision has the problems
	for _, s := range hooks {
		if s.Remote == nil && options.skips(s) {
			problems.Add(NotAllowed(s).Problem())
		}
	}
	return problems
}

// NotAllowed is the failure of a program that a deployment needs and cannot run.
func NotAllowed(s engine.Subscription) *Failure {
	return &Failure{Hook: s.Name, Pos: s.Pos, Reason: "it is a " + string(s.Language()) + " program, and the server runs without --allow-programs"}
}

// RunEarly runs the hooks that precede provisioning on a decision that has its
// places and names. The error wraps ErrUnavailable or is that of ctx; a hook's own
// failure is among the results.
func RunEarly(ctx context.Context, site *engine.Site, d *engine.Decision, options Options) (*engine.HookResults, error) {
	r := &earlyRun{Runner: Runner{Options: options}, decision: d, machines: make([]*Machine, len(d.Resources))}
	defer r.Close()
	instances := d.Request.Evaluation.Instances
	r.results.Instances = make([]engine.HookedInstance, len(instances))
	for i := range instances {
		r.results.Instances[i].Metadata = site.Metadata(&instances[i], d.Request.Project)
		if payload := payloadOf(d, i); payload != nil {
			r.machines[i] = &Machine{Payload: *payload, Metadata: r.results.Instances[i].Metadata}
		}
	}
	hooks := site.EarlyHooks(d.Request.Project)
	if err := r.run(ctx, hooks); err != nil {
		return nil, err
	}
	r.collect(slices.ContainsFunc(hooks, mayReadZone))
	return &r.results, nil
}

type earlyRun struct {
	Runner
	decision *engine.Decision
	// machines is by instance, and nil for what is no machine.
	machines []*Machine
	results  engine.HookResults
	skipped  bool
}

// run stops at the first failure.
func (r *earlyRun) run(ctx context.Context, hooks []engine.Subscription) error {
	for _, s := range hooks {
		for from, to := 0, 0; from < len(r.machines); from = to {
			if to = r.endOfEvent(s.Topic, from); r.machines[from] == nil {
				continue
			}
			outcome, err := r.Send(ctx, s, r.machines[from:to]...)
			if failure, ok := errors.AsType[*Failure](err); ok {
				r.recordFailure(failure, from, to)
				return nil
			} else if err != nil {
				return err
			}
			r.recordUnchecked(s, outcome)
		}
	}
	return nil
}

// endOfEvent returns the end of the instances that share an event with the one at from.
func (r *earlyRun) endOfEvent(topic inventory.Topic, from int) int {
	resources := r.decision.Request.Resources
	first := &resources[from]
	apart := slices.ContainsFunc(first.Constraints, func(c tag.Constraint) bool { return c.Form == tag.Apart })
	to := from + 1
	for topic.IsPerUnit() && !first.PerInstance && !apart && to < len(resources) && resources[to].ID.Name == first.ID.Name {
		to++
	}
	return to
}

func (r *earlyRun) recordFailure(failure *Failure, from, to int) {
	id := r.decision.Request.Resources[from].ID
	if failure.Machine = id.String(); to-from > 1 {
		failure.Machine = id.Name
	}
	problem := failure.Problem()
	if r.skipped {
		problem = diag.Warningf(problem.Pos, "%s; it may need what a hook that did not run would set", problem.Message).WithCode(engine.SkippedHook)
	}
	r.results.Problems.Add(problem)
}

// machineProperties are custom properties that decide what machine is made.
var machineProperties = []string{
	"name", "flavor", "flavorRef", "image", "imageRef", "cpuCount", "coreCount", "totalMemoryMB", "cloudConfig", "customizationSpec",
	"folderName", "resourceGroupName", "dataStore", "storagePolicy",
}

func (r *earlyRun) recordUnchecked(s engine.Subscription, outcome Outcome) {
	warn := func(format string, args ...any) {
		if problem := diag.Warningf(s.Pos, format, args...).WithCode(engine.SkippedHook); !slices.Contains(r.results.Problems, problem) {
			r.results.Problems.Add(problem)
		}
	}
	for _, edit := range outcome.Properties {
		if slices.Contains(machineProperties, edit.Key) || strings.HasPrefix(edit.Key, "ovf.prop:") {
			warn("the hook %q changes the custom property %q, which Aria may make the machine with; here it reaches only later hooks", s.Name, edit.Key)
		}
	}
	switch {
	case !outcome.Skipped || s.NonBlocking:
		return
	case s.Remote != nil:
		warn("a simulation does not call the integration %q, so the tags of the hook %q are not shown", s.Remote.Name, s.Name)
	default:
		warn("the hook %q did not run, so its tags are not checked: it is a %s program, which needs --allow-programs", s.Name, s.Language())
	}
	r.skipped = true
}

func mayReadZone(s engine.Subscription) bool {
	text := s.Script + s.Criteria
	return s.Remote != nil || strings.Contains(text, "zoneId") || strings.Contains(text, "endpointId")
}

// collect fills in the results, and refuses one name for two machines.
func (r *earlyRun) collect(zonesRead bool) {
	bearers := map[string]int{}
	for i, m := range r.machines {
		if m == nil {
			continue
		}
		hooked := &r.results.Instances[i]
		hooked.Metadata = m.Metadata
		hooked.Log = m.Log
		hooked.Properties = m.Payload.CustomProperties
		if zonesRead {
			hooked.Zone = r.decision.Result.Resources[i].Zone
		}
		name := m.Payload.ResourceNames[0]
		if name != nameOf(r.decision, i) {
			hooked.Name = name
		}
		other, taken := bearers[name]
		if instances := r.decision.Request.Evaluation.Instances; taken && hooked.Name+r.results.Instances[other].Name != "" {
			r.results.Problems.Errorf(instances[i].Pos, "a hook's resourceNames leave both %s and %s with the name %q", instances[other].ID, instances[i].ID, name)
		}
		bearers[name] = i
	}
}

// nameOf stands the template's name in for one that only provisioning can tell.
func nameOf(d *engine.Decision, i int) string {
	return cmp.Or(d.Resources[i].Name, d.Request.Resources[i].ID.String())
}

// PayloadOf returns what later hooks learn of a decision's instance besides its
// tags, or nil if it is not a machine. It is stored, so it holds no secret.
func PayloadOf(d *engine.Decision, i int) *Payload {
	payload := payloadOf(d, i)
	if set := d.Resources[i].Properties; payload != nil && set != nil {
		before := payload.CustomProperties
		payload.CustomProperties = maps.Clone(set)
		maps.DeleteFunc(payload.CustomProperties, func(key, value string) bool { return value != before[key] && isSecret(key, value) })
	}
	return payload
}

func isSecret(key, value string) bool { return secret.IsName(key) || secret.IsValue(value) }

func payloadOf(d *engine.Decision, i int) *Payload {
	e := d.Request
	placed := &d.Result.Resources[i]
	instance := &e.Evaluation.Instances[i]
	env := e.Options.Env
	if instance.Type.Kind() != placement.Machine {
		return nil
	}
	properties := map[string]string{}
	maps.Copy(properties, e.Project.Properties)
	maps.DeleteFunc(properties, isSecret)
	maps.Copy(properties, instance.CustomProperties())
	properties["isSimulate"] = strconv.FormatBool(env.DeploymentID == "")
	names := []string{nameOf(d, i)}
	payload := &Payload{
		CustomProperties: properties,
		ResourceNames:    names,
		ResourceIDs:      []string{d.Resources[i].ID},
		ExternalIDs:      names,
		ComponentID:      instance.ID.Name,
		ComponentTypeID:  string(instance.Type),
		ProjectName:      e.Project.Name,
		ProjectID:        cmp.Or(env.ProjectID, e.Project.Name),
		DeploymentName:   e.DeploymentName(),
		DeploymentID:     cmp.Or(env.DeploymentID, template.StandInID),
		RequestID:        cmp.Or(env.DeploymentID, template.StandInID),
		BlueprintID:      cmp.Or(env.TemplateName, e.Template.Name, template.StandInID),
		Metadata:         Metadata{UserName: cmp.Or(env.Requester, template.DefaultRequester), OrgID: cmp.Or(env.Org, template.StandInID)},
	}
	if placed.Zone != nil && placed.Account != nil {
		payload.ZoneID = idInAria(placed.Zone.Meta)
		payload.EndpointID = idInAria(placed.Account.Meta)
	}
	return payload
}

func idInAria(m inventory.Meta) string { return cmp.Or(m.AriaID, m.ID, m.Name) }
