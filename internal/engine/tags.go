package engine

import (
	"cmp"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// Tag is the last stage, for an outcome that has a place. It is pure, and fills
// in Tags and TagProblems. idOf gives each resource's tagplane.id; nil gives
// the stand-in of a simulation.
func (o *Outcome) Tag(hooked *Hooked, idOf func(placement.ID) string) {
	o.Tags, o.TagProblems = make([]*tagging.Resource, len(hooked.Instances)), slices.Clone(hooked.Problems)
	hookFailed := hooked.Problems.Err() != nil
	for i, instance := range hooked.Instances {
		in, p := &o.Evaluation.Instances[i], &o.Result.Resources[i]
		if hookFailed {
			if Creates(in, p) {
				o.Tags[i] = &tagging.Resource{Log: instance.Log}
			}
			continue
		}
		var standard tag.Set
		if Creates(in, p) {
			standard = o.identity(p, idOf).Tags()
		}
		tags, problems := TagInstance(in, p, instance.Metadata, standard, o.Site.Inventory.Settings)
		if o.Tags[i] = tags; tags != nil {
			tags.Log = instance.Log
		}
		o.TagProblems.Add(problems...)
	}
	o.TagProblems = o.TagProblems.Sorted() // the instances of a resource mostly say the same
}

func (o *Outcome) identity(p *placement.Placement, idOf func(placement.ID) string) tagging.Identity {
	env := o.Options.Env
	identity := tagging.Identity{
		Org: env.Org, Project: env.Project, Template: o.Template.Name,
		Requester: cmp.Or(env.Requester, template.DefaultRequester), Deployment: o.deploymentName(),
		Resource: p.ID.String(), ID: tagging.SimulatedID,
	}
	if idOf != nil {
		identity.ID = idOf(p.ID)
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
