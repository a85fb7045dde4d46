package engine

import (
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// Creates reports whether an instance is made where it was placed. Only what is
// made gets tags: what exists already is not a deployment's to change.
func Creates(in *template.Instance, p *placement.Placement) bool {
	return p.Status == placement.Placed && !in.Type.Kind().IsHelper() && !existsAlready(in, p)
}

func existsAlready(in *template.Instance, p *placement.Placement) bool {
	switch in.Type.Kind() {
	case placement.Network:
		return !in.NetworkType.OnDemand()
	case placement.SecurityGroup:
		return in.Existing
	case placement.LoadBalancer:
		// A hard constraint asks for one that exists, even if the inventory cannot say which.
		return p.LoadBalancer != nil || slices.ContainsFunc(in.Constraints, func(c tag.Constraint) bool { return !c.Soft })
	}
	return false
}

// Metadata returns an instance's tags before any hook. The project may be nil.
func Metadata(in *template.Instance, project *inventory.Project) tagging.Metadata {
	if project == nil {
		return tagging.Metadata{Tags: templateTags(in.Tags)}
	}
	return tagging.NewMetadata(templateTags(in.Tags), project)
}

// Metadata is that of an instance on this site. Aria puts a project's tags on machines only.
func (s *Site) Metadata(in *template.Instance, project *inventory.Project) tagging.Metadata {
	if s.Inventory.Settings.Target == inventory.TargetAria && in.Type.Kind() != placement.Machine {
		project = nil
	}
	return Metadata(in, project)
}

func templateTags(tags []template.Tag) []tagging.Tag {
	converted := make([]tagging.Tag, len(tags))
	for i, t := range tags {
		converted[i] = tagging.Tag{Tag: t.Tag, Origin: tagging.Origin{Source: tagging.FromTemplate, Pos: t.Pos}, Unknown: t.Unknown != nil}
	}
	return converted
}

// TagInstance works out what each cloud gets of a placed instance's tags. The
// tags are nil for one that is not created. An error among the problems fails
// the request.
func TagInstance(
	in *template.Instance, p *placement.Placement, metadata tagging.Metadata, standard tag.Set, settings inventory.Settings,
) (*tagging.Resource, diag.List) {
	if !Creates(in, p) {
		if p.Status != placement.Placed || len(in.Tags) == 0 || !existsAlready(in, p) {
			return nil, nil
		}
		const format = "the tags of %s are not written: it exists already, and is not this deployment's to change"
		return nil, diag.List{diag.Warningf(in.Tags[0].Pos, format, in.ID.Name).WithCode(tagging.NotWritten)}
	}
	r := &tagging.Resource{Metadata: metadata, Standard: standard}
	if p.Account == nil {
		return r, nil
	}
	target := tagging.Target{Account: p.Account, Settings: settings, Machine: in.Type.Kind() == placement.Machine}
	var problems diag.List
	r.Clouds, problems = target.Clouds(metadata.Tags, standard)
	for _, given := range in.Interfaces {
		nic := tagging.Interface{Network: given.Network.String(), Tags: templateTags(given.Tags)}
		var more diag.List
		nic.Clouds, more = target.InterfaceClouds(nic.Tags)
		r.Interfaces = append(r.Interfaces, nic)
		problems = slices.Concat(problems, more, target.CheckRoom(nic, r.Clouds))
	}
	for i := range problems {
		problems[i].Message = in.ID.Name + ": " + problems[i].Message
	}
	return r, problems
}
