package engine

import (
	"cmp"
	"slices"
	"unique"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// tag works out what each cloud gets of each instance's tags.
func (d *Decision) tag(site *Site, options Options) {
	hookFailed := slices.ContainsFunc(d.Refusals, func(r Refusal) bool { return r.Stage == Hooking })
	for i := range d.Result.Resources {
		in := &d.Request.Evaluation.Instances[i]
		placed := &d.Result.Resources[i]
		var hooked HookedInstance
		if options.Hooks != nil {
			hooked = options.Hooks.Instances[i]
		}
		var tags *tagging.Resource
		var problems diag.List
		switch {
		case hookFailed:
			tags = &tagging.Resource{}
		case options.VerdictOnly != nil && options.Hooks == nil:
			problems = options.VerdictOnly.problems(site, d, i)
		case options.Hooks == nil:
			tags, problems = TagInstance(in, placed, site.Metadata(in, d.Request.Project), d.standardTags(i), site.Inventory.Settings)
		default:
			tags, problems = TagInstance(in, placed, hooked.Metadata, d.standardTags(i), site.Inventory.Settings)
		}
		d.note(Tagging, in.ID.Name, problems...)
		if !hookFailed {
			d.note(Tagging, in.ID.Name, d.enforce(site, i, options)...)
		}
		if d.Resources != nil && Creates(in, placed) {
			tags.Log = hooked.Log
			d.Resources[i].Tags = tags
		}
	}
}

func (d *Decision) standardTags(i int) tag.Set {
	env := &d.Request.Options.Env
	p := &d.Result.Resources[i]
	identity := tagging.Identity{
		Org: env.Org, Project: d.Request.Project.Name, Template: d.Request.Template.Name,
		Requester: cmp.Or(env.Requester, template.DefaultRequester), Deployment: d.Request.DeploymentName(),
		Resource: p.ID.String(), ID: tagging.SimulatedID,
	}
	if d.Resources != nil {
		identity.ID = d.Resources[i].ID
	}
	if p.Account != nil {
		identity.Account = p.Account.Name
	}
	if p.Zone != nil {
		identity.Zone = p.Zone.Name
	} else if p.KubernetesZone != nil {
		identity.Zone = p.KubernetesZone.Name
	}
	return identity.Tags()
}

// TagCache remembers what is wrong with the tags of one template on one site, since
// most of its choices repeat those of another. It is not safe for concurrent use.
type TagCache struct{ known map[tagKey]diag.List }

// tagKey is all that the verdict on an instance's tags depends on.
type tagKey struct {
	tags    unique.Handle[string]
	project *inventory.Project
	cloud   cloud
	created bool
}

func (c *TagCache) problems(site *Site, d *Decision, i int) diag.List {
	in := &d.Request.Evaluation.Instances[i]
	placed := &d.Result.Resources[i]
	created := Creates(in, placed)
	if !created && len(in.Tags) == 0 {
		return nil
	}
	key := tagKey{tags: d.Request.tagTexts[i], project: d.Request.Project, cloud: cloudOf(placed), created: created}
	problems, known := c.known[key]
	if !known {
		if c.known == nil {
			c.known = map[tagKey]diag.List{}
		}
		_, problems = TagInstance(in, placed, site.Metadata(in, d.Request.Project), d.standardTags(i), site.Inventory.Settings)
		c.known[key] = problems
	}
	return problems
}

// TagText is the same for instances of one name whose own tags, and whose interfaces' tags, are the same.
func TagText(in *template.Instance) string {
	text := appendTags(append(append(make([]byte, 0, 256), in.ID.Name...), 0), in.Tags)
	for _, nic := range in.Interfaces {
		text = appendTags(text, nic.Tags)
	}
	return string(text)
}

func appendTags(text []byte, tags []template.Tag) []byte {
	for i := range tags {
		text = append(append(append(append(text, tags[i].Key...), 0), tags[i].Value...), 0)
	}
	return append(text, 1)
}
