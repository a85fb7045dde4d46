package lint

import (
	"fmt"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/sweep"
	"github.com/tagplane/tagplane/internal/tagging"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
	"github.com/tagplane/tagplane/tag/dialect"
)

// tagsKey is all that a check of one resource's metadata tags depends on.
type tagsKey struct {
	resource, tags, project string
	cloud                   inventory.AccountType
	nsx                     bool
}

func spell(in *template.Instance) string {
	text := appendTags(make([]byte, 0, 256), in.Tags)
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

// checkTags holds each resource's tags to the rules of the cloud that it was placed in.
func (c *fileCheck) checkTags(one *sweep.Case, result *placement.Result) {
	for i := range result.Resources {
		if placed := &result.Resources[i]; placed.Account != nil {
			c.checkInstanceTags(&one.Instances[i], placed.Account, result.Project, one.Inputs)
		}
	}
}

// withOtherTags returns the variants in which some resource has tags that it has
// in no case of the plan. Only those are worth placing too.
func withOtherTags(plan *sweep.Plan, variants []sweep.Case) (others []sweep.Case) {
	seen := map[[2]string]bool{}
	note := func(one sweep.Case) (isNew bool) {
		for i := range one.Instances {
			key := [2]string{one.Instances[i].ID.Name, spell(&one.Instances[i])}
			isNew, seen[key] = isNew || !seen[key], true
		}
		return isNew
	}
	for _, one := range plan.Cases {
		note(one)
	}
	for _, variant := range variants {
		if len(variant.Errors) == 0 && note(variant) {
			others = append(others, variant)
		}
	}
	return others
}

func (c *fileCheck) checkVariantTags(variants []sweep.Case, project *inventory.Project) {
	for i := range variants {
		request := placement.Request{Project: project.Name, Resources: variants[i].Resources}
		if result, err := c.options.Usage.Place(request); err == nil {
			c.checkTags(&variants[i], result)
		}
	}
}

// checkTagsAnywhere is for where nothing is placed: it takes each cloud that a
// resource's type allows.
func (c *fileCheck) checkTagsAnywhere(cases []sweep.Case) {
	for _, one := range cases {
		for i := range one.Instances {
			in := &one.Instances[i]
			clouds := in.Type.Clouds()
			if len(clouds) == 0 {
				clouds = []inventory.AccountType{inventory.AWS, inventory.Azure, inventory.GCP, inventory.VSphere}
			}
			for _, cloud := range clouds {
				c.checkInstanceTags(in, &inventory.Account{Type: cloud}, nil, one.Inputs)
			}
		}
	}
}

// isTagged reports whether a resource is created, and so gets tags.
func isTagged(r *placement.Resource) bool {
	switch r.Type.Kind() {
	case placement.Machine, placement.Volume:
		return true
	case placement.Network:
		return r.NetworkType.OnDemand()
	case placement.SecurityGroup:
		return !r.Existing
	}
	return r.Type.Kind() == placement.LoadBalancer && len(r.Constraints) == 0
}

func (c *fileCheck) checkInstanceTags(in *template.Instance, account *inventory.Account, project *inventory.Project, inputs sweep.Inputs) {
	if !isTagged(&in.Resource) {
		return
	}
	key := tagsKey{in.ID.Name, spell(in), nameOf(project), account.Type, account.NSX != ""}
	if c.tagsChecked[key] {
		return
	}
	c.tagsChecked[key] = true
	target, metadata := tagging.Target{Account: account, Machine: in.Type.Kind() == placement.Machine}, metadataOf(in.Tags)
	if project != nil {
		target.Settings, metadata = c.inv.Settings, tagging.NewMetadata(metadata, project).Tags
		if target.Machine {
			c.checkRequiredTags(in, tagging.Plain(metadata), sighting{project: project.Name, inputs: inputs})
		}
	}
	_, problems := target.Clouds(metadata, tagging.Identity{}.Tags())
	for _, nic := range in.Interfaces {
		_, more := target.InterfaceClouds(metadataOf(nic.Tags))
		problems.Add(more...)
	}
	for _, p := range problems {
		c.reportTagProblem(in, p, sighting{project: nameOf(project), inputs: inputs})
	}
}

func metadataOf(tags []template.Tag) []tagging.Tag {
	metadata := make([]tagging.Tag, len(tags))
	for i, t := range tags {
		metadata[i] = tagging.Tag{Tag: t.Tag, Origin: tagging.Origin{Source: tagging.FromTemplate, Pos: t.Pos}, Unknown: t.Unknown != nil}
	}
	return metadata
}

func (c *fileCheck) reportTagProblem(in *template.Instance, p diag.Problem, s sighting) {
	rule := TagLimit
	switch p.Code {
	case diag.Code(dialect.Collision):
		rule = TagCollision
	case diag.Code(dialect.ValueChanged), tagging.NotWritten:
		// Without a project, it is not known that the resource ever gets there.
		if s.project == "" && (len(in.Type.Clouds()) == 0 || p.Code == tagging.NotWritten) {
			return
		}
	}
	// The same tag in another cloud, or with another value, is the same cause.
	f := newFinding(rule, c.inFile(p.Pos, in.ID.Name), "%s: %s", in.ID.Name, p.Message).about(in.ID.Name + ": " + string(p.Code))
	f.Resource = in.ID.Name
	c.found.sight(f, s, nil)
}

func (c *fileCheck) checkRequiredTags(in *template.Instance, tags tag.Set, s sighting) {
	for _, key := range c.inv.Taxonomy {
		if !slices.Contains(key.RequiredOn, inventory.OnResources) || tags.HasKey(key.Name) {
			continue
		}
		f := newFinding(TaxonomyRequired, in.Pos, "%s lacks %s", in.ID.Name, key.Name)
		f.Resource = in.ID.Name
		c.found.sight(f, s, func(where string, _ sweep.Condition) string {
			const format = "%s lacks the required tag %q in %s; add it to the template's tags or the project's resourceTags%s"
			return fmt.Sprintf(format, in.ID.Name, key.Name, where, askOwner(key))
		})
	}
}
