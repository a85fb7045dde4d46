package engine

import (
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/placement"
)

// enforce holds the tags of a created instance to the taxonomy's enforced keys.
func (d *Decision) enforce(site *Site, i int, options Options) (problems diag.List) {
	in := &d.Request.Evaluation.Instances[i]
	placed := &d.Result.Resources[i]
	if !site.Taxonomy.Enforces() || !Creates(in, placed) {
		return nil
	}
	subject := tagging.Subject{Project: d.Request.Project.Name, Types: []string{liveTypes[in.Type.Kind()]}}
	if placed.Account != nil {
		subject.Account = placed.Account.Name
	}
	if placed.Zone != nil {
		subject.Region = placed.Zone.Region.Name()
	}
	if d.Resources != nil {
		subject.Name = d.Resources[i].Name
	}
	metadata := site.Metadata(in, d.Request.Project)
	if options.Hooks != nil {
		metadata = options.Hooks.Instances[i].Metadata
	}
	// Only a simulation goes on without one of its hooks.
	unhooked := options.ID == nil && in.Type.Kind() == placement.Machine &&
		slices.ContainsFunc(d.Unchecked, func(u Unchecked) bool { return u.Code == SkippedHook })
	for _, problem := range site.Taxonomy.Enforce(subject, metadata.Tags, in.Pos, d.Request.Options.Now) {
		problem.Message = in.ID.Name + ": " + problem.Message
		if unhooked && problem.Severity == diag.Error {
			problem = diag.Warningf(problem.Pos, "%s, unless a hook changes that", problem.Message).WithCode(SkippedHook)
		}
		problems.Add(problem)
	}
	return problems
}

// liveTypes name the kinds as rules and the taxonomy do.
var liveTypes = map[placement.Kind]string{
	placement.Machine: "vm", placement.Volume: "disk", placement.Network: "network",
	placement.SecurityGroup: "securityGroup", placement.LoadBalancer: "loadBalancer",
}
