package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// demand is a list of constraints that one object must meet together.
type demand struct {
	// written points into the resource.
	written *tag.Constraints
	imposed tag.Constraints
}

// demands returns those of a resource in a project, which may be nil.
func demands(r *placement.Resource, project *inventory.Project) [2]demand {
	own := demand{written: &r.Constraints}
	bootDisk := demand{&r.BootDisk, placement.OnStorage.Imposed(project)}
	kind := r.Type.Kind()
	if class, chooses := kind.Class(); chooses && (kind != placement.SecurityGroup || r.Existing) {
		own.imposed = class.Imposed(project)
	} else {
		own.written = new(tag.Constraints) // they have no effect
	}
	return [2]demand{own, bootDisk}
}

// conflict returns hard constraints that nothing can meet together, or nil. Two
// values of one key are not such: an object may have both.
func conflict(all tag.Constraints) tag.Constraints {
	for _, wanted := range all {
		if wanted.Soft || wanted.Not || wanted.Form == tag.Apart {
			continue
		}
		choices := wanted.Choices
		if wanted.Form != tag.AnyOf {
			choices = tag.Set{wanted.Tag}
		}
		found := tag.Constraints{wanted}
		for _, choice := range choices {
			if i := slices.IndexFunc(all, func(c tag.Constraint) bool {
				// Only forbidding the whole key rules out "any value".
				return c.Not && !c.Soft && !c.Holds(tag.Set{choice}) && (wanted.Form != tag.Exists || c.Form == tag.Exists)
			}); i >= 0 {
				found = append(found, all[i])
			}
		}
		if len(found) > len(choices) {
			return found
		}
	}
	return nil
}

func contradiction(owner, object string, fallback diag.Pos, clash tag.Constraints) Finding {
	var texts []string
	for _, c := range clash {
		texts = appendNew(texts, c.String())
	}
	pos := slices.MaxFunc(clash, func(a, b tag.Constraint) int { return a.Pos.Compare(b.Pos) }).Pos
	if pos.File != fallback.File {
		pos = fallback
	}
	f := newFinding(Contradiction, pos, "%s asks for %s, which nothing can meet together", owner, listed(quoted(texts)))
	return f.about(Subject{Object: object, Fact: strings.Join(texts, " ")})
}

func (c *fileCheck) checkContradictions(plan *choices.Plan) {
	var findings []Finding
	var evaluated choices.Set
	cases := map[causeKey]*choices.Set{}
	for i, one := range plan.Cases {
		evaluated.Add(i)
		for n := range one.Instances {
			in := &one.Instances[n]
			for _, d := range demands(&in.Resource, nil) {
				if clash := conflict(*d.written); clash != nil {
					f := contradiction(in.ID.Name, objectPath("resources", in.ID.Name), in.Pos, clash)
					if f.Resource = in.ID.Name; cases[keyOf(f)] == nil {
						findings = append(findings, f)
					}
					choices.Mark(cases, keyOf(f), i)
				}
			}
		}
	}
	for _, f := range findings {
		with := cases[keyOf(f)]
		c.recordEach(f, plan, plan.Cover(with.Without(plan.Excused(with)), evaluated.Without(with)))
	}
}

// contradicts reports whether a resource's own constraints are what fails it.
func contradicts(one *choices.Case, resource string, project *inventory.Project) bool {
	return slices.ContainsFunc(one.Resources, func(r placement.Resource) bool {
		both := demands(&r, project)
		return r.ID.Name == resource && (conflict(*both[0].written) != nil || conflict(*both[1].written) != nil)
	})
}

func inventoryContradictions(inv *inventory.Inventory) (findings []Finding) {
	check := func(owner, object string, pos diag.Pos, lists ...tag.Constraints) {
		for _, list := range lists {
			if clash := conflict(list); clash != nil {
				findings = append(findings, contradiction(owner, object, pos, clash))
			}
		}
	}
	for _, p := range inv.Projects {
		c := p.Constraints
		check("the project "+p.Name, inventoryPath(inventory.Projects, "", p.Name), p.Pos, c.Compute, c.Network, c.Storage, c.Extensibility)
	}
	for _, image := range inv.Images {
		check("the image mapping "+image.Name, inventoryPath(inventory.Images, image.Region, image.Name), image.Pos, image.Constraints)
	}
	return findings
}

func (c *fileCheck) checkOverrides(one *choices.Case, project *inventory.Project) {
	for i := range one.Resources {
		r := &one.Resources[i]
		for _, d := range demands(r, project) {
			if len(d.imposed) == 0 || len(*d.written) == 0 {
				continue
			}
			for _, combined := range tag.Combine(*d.written, d.imposed) {
				if combined.OverriddenBy != nil {
					c.reportOverride(r.ID.Name, combined, occurrence{project: project.Name, inputs: one.Inputs})
				}
			}
		}
	}
}

func (c *fileCheck) reportOverride(resource string, lost tag.Combined, s occurrence) {
	f := newFinding(OverriddenConstraint, c.inFile(lost.Constraint.Pos, resource), "")
	c.found.record(f.ofResource(resource, lost.Constraint.String()+" "+lost.OverriddenBy.String()), s, func(where string, _ choices.Condition) string {
		return fmt.Sprintf("the constraint %q of %s is dropped for %q in %s", lost.Constraint, resource, lost.OverriddenBy, where)
	})
}

// inFile returns pos, or the resource's place if pos is in a property group.
func (c *fileCheck) inFile(pos diag.Pos, resource string) diag.Pos {
	if pos.File != c.file.Name {
		return c.file.PlaceOf(resource)
	}
	return pos
}
