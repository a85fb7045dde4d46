package deploy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server/reservations"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// cannotCreate is the code of each problem that reserving only would avoid.
const cannotCreate diag.Code = "cannot-create"

// plan is the machines and volumes of a request that has its place and its tags.
type plan struct {
	outcome   *engine.Outcome
	resources []*resource
	wishes    []addressRequest

	// What stands in the way: bad input, a no, and a no to provisioning alone.
	invalid, refusals, uncreatable diag.List
}

// uncreatable names what tagplane places, or skips, but cannot make.
func uncreatable(outcome *engine.Outcome) diag.List {
	var p plan
	for i := range outcome.Evaluation.Instances {
		in := &outcome.Evaluation.Instances[i]
		if why := whyUncreatable(in); why != "" {
			p.cannotf(in.Pos, "%s (%s) cannot be made: %s", in.ID.Name, in.Type, why)
		}
	}
	return p.uncreatable
}

func whyUncreatable(in *template.Instance) string {
	switch kind := in.Type.Kind(); {
	case kind == placement.Network && in.NetworkType.OnDemand():
		return fmt.Sprintf("tagplane uses existing networks, and does not create a %s one", in.NetworkType)
	case kind == placement.SecurityGroup && !in.Existing:
		return "tagplane uses existing security groups, and does not create one"
	case kind == placement.LoadBalancer:
		return "tagplane does not create or change load balancers"
	case kind == placement.Kubernetes, kind == placement.Other:
		return "tagplane creates only machines and volumes"
	}
	return ""
}

func (p *plan) cannotf(pos diag.Pos, format string, args ...any) {
	p.uncreatable.Add(diag.Errorf(pos, format, args...).WithCode(cannotCreate))
}

func refuseCreation(problems diag.List) error {
	if len(problems) == 0 {
		return nil
	}
	advice := diag.Errorf(diag.Pos{}, "nothing was made; --reserve-only holds the room and leaves creating to another tool")
	return apitypes.Refused.Wrap(append(problems.Sorted(), advice))
}

func newPlan(outcome *engine.Outcome, idOf func(placement.ID) string) (*plan, error) {
	p := &plan{outcome: outcome}
	waves := wavesOf(outcome.Evaluation.Instances)
	for i := range outcome.Evaluation.Instances {
		in := &outcome.Evaluation.Instances[i]
		if kind := in.Type.Kind(); kind == placement.Machine || kind == placement.Volume {
			r := p.planResource(i, idOf(in.ID))
			r.Wave = waves[in.ID.Name]
			p.resources = append(p.resources, r)
		}
	}
	p.seatVolumes()
	if err := nameAll(outcome.Evaluation, outcome.Options.Env.Deployment, p.resources); !errors.Is(err, errUnknown) {
		p.invalid.Add(diag.From(err)...)
	}
	if err := p.invalid.Err(); err != nil {
		return nil, apitypes.Invalid.Wrap(err)
	}
	return p, apitypes.Refused.Wrap(p.refusals.Err())
}

func (p *plan) planResource(i int, id string) *resource {
	in, placed, tags := &p.outcome.Evaluation.Instances[i], &p.outcome.Result.Resources[i], p.outcome.Tags[i]
	r := &resource{Instance: instance(in.ID), Resource: Resource{
		Name: in.ID.String(), Type: in.Type, Stage: Planned, Zone: placed.Zone.Name,
		Handle: provider.Handle{ID: id, Region: placed.Zone.Region},
		Tags:   newTags(tags.Metadata.Tags, tags.Standard, tags.Clouds),
	}}
	if placed.StorageProfile != nil {
		r.Storage = placed.StorageProfile.Name
	}
	p.requireKnown(in, in.Tags, tags.Metadata.Tags)
	if !r.isMachine() {
		r.Persistent, r.Encrypted = p.flag(in, in.Properties(), "persistent"), p.flag(in, in.Properties(), "encrypted")
		return r
	}
	r.Compute, r.NSX, r.Payload = placed.Compute.Name, placed.Account.NSX, p.outcome.Payload(i)
	if placed.Flavor != nil {
		r.Flavor = *placed.Flavor
	}
	r.Flavor.Size, r.Footprint = placed.Size, reservations.Footprint{Compute: r.Compute, Size: placed.Size}
	if placed.Image != nil {
		r.Image, r.ImageID = placed.Image.Image, placed.Image.ID
	}
	interfaceTags := make([]tag.Set, len(in.Interfaces))
	for n, nic := range tags.Interfaces {
		p.requireKnown(in, in.Interfaces[n].Tags, nic.Tags)
		for _, cloud := range nic.Clouds {
			interfaceTags[n] = cloud.Tags
		}
	}
	p.planInterfaces(r, in, placed, interfaceTags)
	return r
}

// flag never takes what it cannot read for false, which would delete a volume that
// was to stay, or leave one unencrypted.
func (p *plan) flag(in *template.Instance, properties *source.Node, name string) bool {
	written := properties.Get(name)
	value, ok := written.Bool()
	if !ok && !written.IsNull() {
		p.cannotf(cmp.Or(written.Pos, in.Pos), "%s of %s must be true or false, known before provisioning and not secret", name, in.ID.Name)
	}
	return value
}

// requireKnown refuses the placeholders that a simulation shows, unless the
// project or a hook has replaced them.
func (p *plan) requireKnown(in *template.Instance, written []template.Tag, final []tagging.Tag) {
	for _, t := range written {
		if t.Unknown != nil && slices.ContainsFunc(final, func(f tagging.Tag) bool { return f.Unknown && f.Tag == t.Tag }) {
			p.invalid.Errorf(t.Pos, "a tag of %s is written when it is made, but needs %s", in.ID.Name, t.Unknown)
		}
	}
}

// seatVolumes puts each volume where the machine that attaches it is, and the
// others on the first compute of their zone.
func (p *plan) seatVolumes() {
	owners := map[placement.ID]*resource{}
	for _, machine := range p.resources {
		in := instanceOf(p.outcome.Evaluation, machine.Instance.id())
		for _, id := range in.Disks {
			if owner := owners[id]; owner != nil {
				p.cannotf(in.Pos, "%s is attached to both %s and %s; give each machine a volume of its own", id, owner.Name, machine.Name)
			} else {
				owners[id] = machine
			}
		}
	}
	firsts := sync.OnceValue(func() map[string]string { return firstComputes(p.outcome.Site.Inventory) })
	for _, r := range p.resources {
		if owner := owners[r.Instance.id()]; owner != nil {
			r.Compute = owner.Compute
		} else if !r.isMachine() {
			r.Compute = firsts()[r.Zone]
		}
	}
}

// firstComputes maps each zone to its first compute that is available.
func firstComputes(inv *inventory.Inventory) map[string]string {
	firsts := map[string]string{}
	for z, members := range inv.Members() {
		for _, c := range members {
			if compute := &inv.Computes[c]; compute.IsAvailable() {
				firsts[inv.Zones[z].Name] = compute.Name
				break
			}
		}
	}
	return firsts
}

func (p *plan) placementOf(id placement.ID) *placement.Placement {
	placements := p.outcome.Result.Resources
	at, _ := slices.BinarySearchFunc(placements, id, func(p placement.Placement, id placement.ID) int { return p.ID.Compare(id) })
	return &placements[at]
}
