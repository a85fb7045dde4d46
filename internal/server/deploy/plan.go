package deploy

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/internal/hook"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server/deployment"
	"github.com/tagplane/tagplane/internal/server/provisioning"
	"github.com/tagplane/tagplane/internal/server/reservations"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// cannotCreate is the code of each problem that reserving only would avoid.
const cannotCreate diag.Code = "cannot-create"

// plan is the machines and volumes of a decision, as they are stored.
type plan struct {
	decision  *engine.Decision
	resources []*deployment.Resource
	// uncreatable stands in the way of provisioning, but not of reserving.
	uncreatable diag.List
}

// uncreatable names what tagplane places, or skips, but cannot make.
func uncreatable(evaluation *template.Evaluation) diag.List {
	var p plan
	for i := range evaluation.Instances {
		in := &evaluation.Instances[i]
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

func newPlan(d *engine.Decision) *plan {
	p := &plan{decision: d}
	instances := d.Request.Evaluation.Instances
	waves := provisioning.WavesOf(instances)
	for i := range instances {
		if in := &instances[i]; engine.IsNamed(in.Type) {
			r := p.planResource(i)
			r.Wave = waves[in.ID.Name]
			p.resources = append(p.resources, r)
		}
	}
	p.refuseSharedVolumes(instances)
	return p
}

// diskGB returns what a machine's disks and volumes take of each datastore.
func (p *plan) diskGB(machine int) map[string]int64 {
	d := p.decision
	taken := map[string]int64{}
	add := func(datastore *inventory.Datastore, sizeGB int64) {
		if datastore != nil && sizeGB > 0 {
			taken[datastore.Name] += sizeGB
		}
	}
	in := &d.Request.Evaluation.Instances[machine]
	placed := &d.Result.Resources[machine]
	add(placed.Datastore, in.StorageGB)
	for i, disk := range placed.DataDisks {
		add(disk.Datastore, in.DataDisks[i].SizeGB)
	}
	for _, id := range in.Disks {
		volume := d.Request.IndexOf(id)
		add(d.Result.Resources[volume].Datastore, d.Request.Resources[volume].StorageGB)
	}
	return taken
}

func (p *plan) planResource(i int) *deployment.Resource {
	in := &p.decision.Request.Evaluation.Instances[i]
	placed := &p.decision.Result.Resources[i]
	decided := &p.decision.Resources[i]
	tags := decided.Tags
	r := &deployment.Resource{
		Instance: deployment.Instance(in.ID),
		Name:     in.ID.String(), Type: in.Type, Stage: deployment.Planned, Zone: placed.Zone.Name, Compute: decided.Host.Name,
		Handle: provider.Handle{ID: decided.ID, Name: decided.Name, Region: placed.Zone.Region},
		Tags:   deployment.NewTags(tags.Metadata.Tags, tags.Standard, tags.Clouds),
	}
	r.DiskPlace = deployment.NewDiskPlace(placement.Storage{Profile: placed.StorageProfile, Datastore: placed.Datastore})
	for _, disk := range placed.DataDisks {
		r.DataDisks = append(r.DataDisks, deployment.NewDiskPlace(disk))
	}
	p.requireKnown(in, in.Tags, tags.Metadata.Tags)
	if !r.IsMachine() {
		r.Persistent = p.flag(in, in.Properties(), "persistent")
		r.Encrypted = p.flag(in, in.Properties(), "encrypted")
		return r
	}
	r.NSX = placed.Account.NSX
	r.Origin = deployment.NewOrigin(p.decision, i)
	r.Payload = hook.PayloadOf(p.decision, i)
	if placed.Flavor != nil {
		r.Flavor = *placed.Flavor
	}
	r.Flavor.Size = placed.Size
	r.Footprint = reservations.Footprint{Compute: r.Compute, Size: placed.Size, DiskGB: p.diskGB(i)}
	if placed.Image != nil {
		r.Image = placed.Image.Image
		r.ImageID = placed.Image.ID
	}
	interfaceTags := make([]tag.Set, len(in.Interfaces))
	for n, nic := range tags.Interfaces {
		p.requireKnown(in, in.Interfaces[n].Tags, nic.Tags)
		for _, cloud := range nic.Clouds {
			interfaceTags[n] = cloud.Tags
		}
	}
	p.planInterfaces(r, i, interfaceTags)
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
			p.cannotf(t.Pos, "a tag of %s is written when it is made, but needs %s", in.ID.Name, t.Unknown)
		}
	}
}

func (p *plan) refuseSharedVolumes(instances []template.Instance) {
	owners := map[placement.ID]placement.ID{}
	for i := range instances {
		machine := &instances[i]
		for _, id := range machine.Disks {
			if owner, attached := owners[id]; attached {
				p.cannotf(machine.Pos, "%s is attached to both %s and %s; give each machine a volume of its own", id, owner, machine.ID)
			} else {
				owners[id] = machine.ID
			}
		}
	}
}

func (p *plan) placementOf(id placement.ID) *placement.Placement {
	return &p.decision.Result.Resources[p.decision.Request.IndexOf(id)]
}

// dryRunSize is how many instances the dry run evaluates at most: all of them, for each wave.
func (p *plan) dryRunSize() int {
	return len(provisioning.InWaves(p.resources)) * len(p.decision.Request.Evaluation.Instances)
}
