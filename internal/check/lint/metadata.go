package lint

import (
	"fmt"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
	"github.com/tagplane/tagplane/tag/dialect"
)

// checkTags holds each resource's tags to the rules of the cloud that it was placed in.
func (c *fileCheck) checkTags(one *choices.Case, result *placement.Result) {
	for i := range result.Resources {
		c.checkInstanceTags(&one.Instances[i], &result.Resources[i], result.Project, one.Inputs)
	}
}

// withOtherTags returns the variants in which some resource has tags that it has
// in no case of the plan. Only those are worth placing too.
func withOtherTags(plan *choices.Plan, variants []choices.Case) (others []choices.Case) {
	seen := map[[2]string]bool{}
	note := func(one choices.Case) (isNew bool) {
		for i := range one.Instances {
			key := [2]string{one.Instances[i].ID.Name, choices.SpellTags(&one.Instances[i])}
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

func (c *fileCheck) checkVariantTags(variants []choices.Case, project *inventory.Project) {
	for i := range variants {
		request := placement.Request{Project: project.Name, Resources: variants[i].Resources}
		if result, err := c.options.Usage.Place(request); err == nil {
			c.checkTags(&variants[i], result)
		}
	}
}

// checkTagsAnywhere is for where nothing is placed: it takes each cloud that a
// resource is likely to go to.
func (c *fileCheck) checkTagsAnywhere(cases []choices.Case) {
	for _, one := range cases {
		for i := range one.Instances {
			in := &one.Instances[i]
			for _, cloud := range likelyClouds(in.Type) {
				c.checkInstanceTags(in, &placement.Placement{Status: placement.Placed, Account: &inventory.Account{Type: cloud}}, nil, one.Inputs)
			}
		}
	}
}

func likelyClouds(t placement.Type) []inventory.AccountType {
	if t.Kind() == placement.Kubernetes {
		return []inventory.AccountType{inventory.Kubernetes}
	}
	if clouds := t.Clouds(); clouds != nil {
		return clouds
	}
	return []inventory.AccountType{inventory.AWS, inventory.Azure, inventory.GCP, inventory.VSphere}
}

func (c *fileCheck) checkInstanceTags(in *template.Instance, placed *placement.Placement, project *inventory.Project, inputs choices.Inputs) {
	problems, first := c.tags.Problems(in, placed, project)
	if !first {
		return
	}
	s := occurrence{project: nameOf(project), inputs: inputs}
	if project != nil && in.Type.Kind() == placement.Machine {
		c.checkRequiredTags(in, tagging.Plain(engine.Metadata(in, project).Tags), s)
	}
	for _, p := range problems {
		c.reportTagProblem(in, p, s)
	}
}

func (c *fileCheck) reportTagProblem(in *template.Instance, p diag.Problem, s occurrence) {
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
	f := newFinding(rule, c.inFile(p.Pos, in.ID.Name), "%s", p.Message).ofResource(in.ID.Name, string(p.Code))
	c.found.sight(f, s, nil)
}

func (c *fileCheck) checkRequiredTags(in *template.Instance, tags tag.Set, s occurrence) {
	for _, key := range c.inv.Taxonomy {
		if !slices.Contains(key.RequiredOn, inventory.OnResources) || tags.HasKey(key.Name) {
			continue
		}
		f := newFinding(TaxonomyRequired, in.Pos, "").ofResource(in.ID.Name, key.Name)
		c.found.sight(f, s, func(where string, _ choices.Condition) string {
			const format = "%s lacks the required tag %q in %s; add it to the template's tags or the project's resourceTags%s"
			return fmt.Sprintf(format, in.ID.Name, key.Name, where, askOwner(key))
		})
	}
}
