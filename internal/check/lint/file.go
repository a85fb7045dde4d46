package lint

import (
	"context"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/check/tagusage"
	"github.com/tagplane/tagplane/internal/source/directive"
	"github.com/tagplane/tagplane/inventory"
)

// fileResult is what is kept of a file once it has been checked.
type fileResult struct {
	findings []Finding
	cells    []Cell
	uses     []tagusage.Use
}

// fileCheck is the state of checking one template.
type fileCheck struct {
	*run
	file    *choices.File
	planner *choices.Planner
	found   causes
	softs   softWishes
	tags    choices.TagCheck
}

func (r *run) checkFile(ctx context.Context, f *choices.File) (result fileResult, err error) {
	c := &fileCheck{run: r, file: f}
	if r.inv != nil {
		c.tags.Settings = r.inv.Settings
	}
	if f.Template == nil {
		c.addProblems(f.Problems)
		return fileResult{findings: c.found.findings()}, nil
	}
	c.addProblems(f.Template.Check(r.site.Groups))
	c.planner = r.site.Planner(f, r.options.Options)
	projects, placing := r.options.ProjectsOf(f, r.inv)
	variants := c.planner.Variants(projects[0])
	var plans []*choices.Plan
	var retagged []choices.Case
	for _, project := range projects {
		if err := ctx.Err(); err != nil {
			return result, err
		}
		plan := c.planner.Plan(project)
		if !slices.Contains(plans, plan) {
			plans, retagged = append(plans, plan), withOtherTags(plan, variants)
			c.checkPlan(plan, placing)
		}
		if placing {
			result.cells = append(result.cells, c.checkProject(plan, project))
			c.checkVariantTags(retagged, project)
		} else {
			c.checkTagsAnywhere(slices.Concat(plan.Cases, retagged))
		}
	}
	c.checkVariants(variants)
	c.checkProjectNames()
	result.findings = append(c.found.findings(), c.neverMet()...)
	result.uses = tagusage.TemplateUses(f, plans, variants)
	return result, nil
}

// checkPlan runs the rules that need no project.
func (c *fileCheck) checkPlan(plan *choices.Plan, placing bool) {
	c.checkEvaluations(plan)
	c.checkContradictions(plan)
	if !placing {
		c.softs.tryOnPaper(plan)
		return
	}
	for _, gap := range plan.Gaps {
		subject := Subject{Object: objectPath("inputs", gap.Input), Fact: string(gap.Code)}
		switch gap.Code {
		case choices.OpenInput:
		case choices.TooManyCombinations:
			subject.Object = ""
		default:
			subject.Object = c.keys.at(gap.Pos)
		}
		c.found.once(newFinding(NotChecked, gap.Pos, "%s", gap.Message).about(subject))
	}
}

// checkProjectNames says why a template is placed in fewer projects than it seems.
func (c *fileCheck) checkProjectNames() {
	if c.inv == nil {
		return
	}
	if len(c.inv.Projects) == 0 {
		c.found.once(newFinding(NotChecked, diag.Pos{File: c.file.Name, Line: 1}, "nothing was placed: the inventory has no project").about(Subject{Fact: "no-projects"}))
	}
	for _, d := range c.file.Directives {
		for _, name := range d.Names {
			err := choices.Options{Projects: []string{name}}.CheckProjects(c.inv)
			if d.Verb == directive.Projects && err != nil {
				c.found.once(newFinding(NotChecked, d.Pos, "the template was not placed in %q: %v", name, err).about(Subject{Fact: "no-such-project", Project: name}))
			}
		}
	}
}

func nameOf(project *inventory.Project) string {
	if project == nil {
		return ""
	}
	return project.Name
}
