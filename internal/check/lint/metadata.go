package lint

import (
	"fmt"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
	"github.com/tagplane/tagplane/tag/dialect"
)

// checkTagsAnywhere is for where nothing is placed: it takes each cloud that a
// resource is likely to go to.
func (c *fileCheck) checkTagsAnywhere(plan *choices.Plan) {
	var settings inventory.Settings
	if c.inv != nil {
		settings = c.inv.Settings
	}
	seen := map[string]bool{}
	for _, one := range plan.Cases {
		for i := range one.Instances {
			in := &one.Instances[i]
			key := engine.TagText(in)
			if seen[key] {
				continue
			}
			seen[key] = true
			for _, cloud := range likelyClouds(in.Type) {
				placed := &placement.Placement{Status: placement.Placed, Account: &inventory.Account{Type: cloud}}
				_, problems := engine.TagInstance(in, placed, engine.Metadata(in, nil), tagging.Identity{}.Tags(), settings)
				for _, p := range problems {
					// It is not known that the resource ever gets there.
					if p.Code != tagging.NotWritten && (p.Code != diag.Code(dialect.ValueChanged) || len(in.Type.Clouds()) > 0) {
						c.reportTagProblem(in.ID.Name, p, occurrence{inputs: one.Inputs})
					}
				}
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

func (c *fileCheck) reportTagProblem(resource string, p diag.Problem, s occurrence) {
	rule := TagLimit
	if p.Code == diag.Code(dialect.Collision) {
		rule = TagCollision
	}
	// The same tag in another cloud, or with another value, is the same cause.
	c.found.record(newFinding(rule, c.inFile(p.Pos, resource), "%s", p.Message).ofResource(resource, string(p.Code)), s, nil)
}

func (c *fileCheck) checkRequiredTags(one *choices.Case, project *inventory.Project) {
	for _, key := range c.inv.Taxonomy {
		if !key.IsRequiredOn("vm") || key.Enforce { // the decision refuses what breaks an enforced one
			continue
		}
		for i := range one.Instances {
			in := &one.Instances[i]
			if in.Type.Kind() != placement.Machine || tag.Set(tagging.Plain(engine.Metadata(in, project).Tags)).HasKey(key.Name) {
				continue
			}
			f := newFinding(TaxonomyRequired, in.Pos, "").ofResource(in.ID.Name, key.Name)
			c.found.record(f, occurrence{project: project.Name, inputs: one.Inputs}, func(where string, _ choices.Condition) string {
				const format = "%s lacks the required tag %q in %s; add it to the template's tags or the project's resourceTags%s"
				return fmt.Sprintf(format, in.ID.Name, key.Name, where, askOwner(key))
			})
		}
	}
}
