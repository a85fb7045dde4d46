package engine

import (
	"cmp"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// Options say what a decision is to hold. Only IgnoreRoom and Hooks can change its answer.
type Options struct {
	// Explain asks for the reasons, which cost far more than the answer.
	Explain bool
	// Visible is as in placement.Request.
	Visible func(tag.Tag) bool
	// IgnoreRoom sets aside room, limits and the addresses that are held.
	IgnoreRoom bool
	// Hooks is nil if they have not run.
	Hooks *HookResults
	// ID gives each resource its tagplane.id. Nil gives the stand-in of a simulation.
	ID func(placement.ID) string
	// VerdictOnly, if not nil, leaves out Decision.Resources, and remembers the
	// verdicts on tags for the next decision.
	VerdictOnly *TagCache
	// Places, if not nil, may give Decision.Result. It needs VerdictOnly.
	Places *PlaceCache
	// NoRemedies leaves those out of an explanation.
	NoRemedies bool
}

// HookResults is what the hooks that precede provisioning made of a request.
type HookResults struct {
	// Instances is in the order of the evaluation.
	Instances []HookedInstance
	// Problems has an error if a hook failed, and then no later one has run.
	Problems diag.List
}

// HookedInstance is the part of HookResults for one instance.
type HookedInstance struct {
	Metadata tagging.Metadata
	Log      []tagging.LogLine
	// Name is empty unless a hook named the machine.
	Name string
	// Properties are a machine's custom properties.
	Properties map[string]string
	// Zone is the one that the hooks were told of, if any may have read that.
	Zone *inventory.Zone
}

// HoldFor reports whether the results are valid for another decision of the request.
func (h *HookResults) HoldFor(d *Decision) bool {
	return h == nil || slices.EqualFunc(h.Instances, d.Result.Resources, func(hooked HookedInstance, p placement.Placement) bool {
		return hooked.Zone == nil || hooked.Zone == p.Zone
	})
}

// Decide answers a request on a snapshot, and takes nothing from it. An error
// means that the request itself is wrong.
func Decide(s Snapshot, e *Evaluated, options Options) (*Decision, error) {
	request := placement.Request{Project: e.Project.Name, Resources: e.Resources, Visible: options.Visible, IgnoreRoom: options.IgnoreRoom}
	if options.IgnoreRoom {
		s.Addresses = nil
	}
	d, err := place(s, e, request, options)
	if err == nil && d.Result.Placed && !d.Placed() {
		// Another network may have the addresses that this one lacks.
		request.Admits = e.admits(s.Addresses)
		if other, err := place(s, e, request, options); err == nil && other.Placed() {
			d = other
		}
	}
	if err != nil {
		return nil, err
	}
	d.checkNegations(s.Site, options.Visible)
	if options.Explain && !options.NoRemedies {
		d.Remedies = remedies(s, e, request, d.Explanation)
	}
	d.Unchecked = append(d.Unchecked, e.unchecked...)
	policy := s.policies[e.Project.Name]()
	d.Lease = policy.lease
	if slices.Contains(s.Inventory.NotImported, inventory.LeasePolicies) {
		const format = "the lease was not checked: the inventory lists %s under notImported"
		d.note(Placing, "", diag.Warningf(diag.Pos{}, format, inventory.LeasePolicies).WithCode(UnknownLease))
	}
	for _, caveat := range s.Inventory.CaveatsOf(e.Project) {
		// Only what moves a machine can give a place to a request that has none.
		if d.Result.Placed || caveat.Effect == inventory.EffectMoves {
			d.note(Placing, "", diag.Warningf(diag.Pos{}, "not checked: %s", caveat.Reason).WithCode(NotSimulated))
		}
	}
	if !d.Result.Placed {
		return d, nil
	}
	if d.Resources != nil {
		d.name(options.ID)
		d.takeFromHooks(options.Hooks)
		d.host(s.Site)
	}
	d.note(Hooking, "", policy.integration...)
	if options.Hooks != nil {
		d.note(Hooking, "", options.Hooks.Problems...)
	}
	d.tag(s.Site, options)
	if options.Hooks == nil {
		d.withoutHooks(policy.earlyHooks)
	}
	return d, nil
}

// place chooses the places, and the addresses there.
func place(s Snapshot, e *Evaluated, request placement.Request, options Options) (d *Decision, err error) {
	d = &Decision{Request: e}
	if !options.Explain {
		d.Result, err = options.Places.place(s, e, request)
	} else if d.Explanation, err = s.Usage.Explain(request); err == nil {
		d.Result = &d.Explanation.Result
	}
	if err != nil {
		return nil, err
	}
	d.note(Placing, "", d.Result.Warnings...)
	for i := range d.Result.Resources {
		if p := &d.Result.Resources[i]; p.Status == placement.Failed {
			d.note(Placing, p.ID.Name, diag.Problem{Pos: e.Evaluation.Instances[i].Pos, Severity: diag.Error, Code: NoPlace})
		}
	}
	if !d.Result.Placed {
		return d, nil
	}
	if options.VerdictOnly == nil {
		d.Resources = make([]Resource, len(e.Resources))
	}
	d.address(s.Addresses)
	return d, nil
}

func (d *Decision) takeFromHooks(results *HookResults) {
	if results == nil {
		return
	}
	for i, hooked := range results.Instances {
		d.Resources[i].Name = cmp.Or(hooked.Name, d.Resources[i].Name)
		d.Resources[i].Properties = hooked.Properties
	}
}

// withoutHooks takes back the refusals of tags, which a hook may yet mend.
func (d *Decision) withoutHooks(hooks []Subscription) {
	if len(hooks) == 0 || !slices.ContainsFunc(d.Request.Resources, func(r placement.Resource) bool { return r.Type.Kind() == placement.Machine }) {
		return
	}
	for _, hook := range hooks {
		const format = "the hook %q was not run, so whether it fails and the tags that it sets were not checked"
		d.note(Hooking, "", diag.Warningf(hook.Pos, format, hook.Name).WithCode(HooksNotRun))
	}
	d.Refusals = slices.DeleteFunc(d.Refusals, func(r Refusal) bool {
		at := slices.IndexFunc(d.Request.Resources, func(in placement.Resource) bool { return in.ID.Name == r.Resource })
		if r.Stage != Tagging || d.Request.Resources[at].Type.Kind() != placement.Machine {
			return false
		}
		r.Severity = diag.Warning
		r.Message += ", unless a hook changes that"
		d.Unchecked = append(d.Unchecked, Unchecked(r))
		return true
	})
}
