package request

import (
	"cmp"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/internal/tagging"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/placement"
)

// Tag is the last stage, for an outcome that has a place. It is pure, and fills
// in Tags and TagProblems. idOf gives each resource's tagplane.id; nil gives
// the stand-in of a simulation.
func (o *Outcome) Tag(hooked *Hooked, idOf func(placement.ID) string) {
	o.Tags, o.TagProblems = make([]*tagging.Resource, len(hooked.Instances)), slices.Clone(hooked.Problems)
	hookFailed := hooked.Problems.Err() != nil
	for i, instance := range hooked.Instances {
		switch p := &o.Result.Resources[i]; {
		case p.Status != placement.Placed || !takesTags(p.Type.Kind()):
		case hookFailed:
			o.Tags[i] = &tagging.Resource{Log: instance.Log}
		case o.existsAlready(i):
			if own := o.Evaluation.Instances[i].Tags; len(own) > 0 {
				o.TagProblems.Add(diag.Warningf(own[0].Pos, "the tags of %s are not written: it exists already, and is not this deployment's to change",
					p.ID.Name).WithCode(tagging.NotWritten))
			}
		default:
			identity := o.identity(p)
			if idOf != nil {
				identity.ID = idOf(p.ID)
			}
			o.Tags[i] = &tagging.Resource{Metadata: instance.Metadata, Standard: identity.Tags(), Log: instance.Log}
			o.addClouds(i)
		}
	}
	o.TagProblems = o.TagProblems.Sorted() // the instances of a resource mostly say the same
}

func takesTags(kind placement.Kind) bool {
	switch kind {
	case placement.Machine, placement.Network, placement.Volume, placement.SecurityGroup, placement.LoadBalancer, placement.Kubernetes:
		return true
	}
	return false
}

func (o *Outcome) existsAlready(i int) bool {
	switch asked := &o.resources[i]; asked.Type.Kind() {
	case placement.Network:
		return !asked.NetworkType.OnDemand()
	case placement.SecurityGroup:
		return asked.Existing
	case placement.LoadBalancer:
		return o.Result.Resources[i].LoadBalancer != nil
	}
	return false
}

func (o *Outcome) identity(p *placement.Placement) tagging.Identity {
	env := o.Options.Env
	identity := tagging.Identity{
		Org: env.Org, Project: env.Project, Template: o.Template.Name,
		Requester: cmp.Or(env.Requester, template.DefaultRequester), Deployment: o.deploymentName(),
		Resource: p.ID.String(), ID: tagging.SimulatedID,
	}
	if p.Account != nil {
		identity.Account = p.Account.Name
	}
	if p.Zone != nil {
		identity.Zone = p.Zone.Name
	} else if p.KubernetesZone != nil {
		identity.Zone = p.KubernetesZone.Name
	}
	return identity
}

func (e *Evaluated) deploymentName() string {
	return cmp.Or(e.Options.Env.Deployment, template.DefaultDeployment)
}

func (o *Outcome) addClouds(i int) {
	p, r := &o.Result.Resources[i], o.Tags[i]
	if p.Account == nil {
		return
	}
	target := tagging.Target{Account: p.Account, Settings: o.Site.Inventory.Settings, Machine: p.Type.Kind() == placement.Machine}
	var problems diag.List
	r.Clouds, problems = target.Clouds(r.Metadata.Tags, r.Standard)
	for _, given := range o.Evaluation.Instances[i].Interfaces {
		nic := tagging.Interface{Network: given.Network.String(), Tags: templateTags(given.Tags)}
		var more diag.List
		nic.Clouds, more = target.InterfaceClouds(nic.Tags)
		r.Interfaces, problems = append(r.Interfaces, nic), append(problems, more...)
	}
	for _, problem := range problems {
		problem.Message = p.ID.Name + ": " + problem.Message
		o.TagProblems.Add(problem)
	}
}

func (o *Outcome) addTagsTo(doc *report.Document) {
	for i, tags := range o.Tags {
		if tags != nil {
			doc.Resources[i].Tags = report.NewTags(tags)
		}
	}
	if doc.TagErrors = o.TagProblems.Only(diag.Error); len(doc.TagErrors) > 0 {
		doc.Status = placement.Failed
	}
}
