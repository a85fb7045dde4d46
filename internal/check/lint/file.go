package lint

import (
	"context"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/check/tagusage"
	"github.com/tagplane/tagplane/internal/source/directive"
	"github.com/tagplane/tagplane/internal/template"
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
	// reported are the problems of variants, each of which is told for the first project that has it.
	reported diag.List
	softs    softConstraints
	decider  choices.Decider
}

func (r *run) checkFile(ctx context.Context, f *choices.File) (result fileResult, err error) {
	c := &fileCheck{run: r, file: f, decider: choices.Decider{Snapshot: r.options.Snapshot, Places: &r.places}}
	if f.Template == nil {
		c.addProblems(f.Problems)
		return fileResult{findings: c.found.findings()}, nil
	}
	c.addProblems(f.Template.Check(r.site.Groups))
	c.planner = r.site.Planner(ctx, f, r.options.Options)
	projects, placing := r.options.ProjectsOf(f, r.inv)
	uses := tagusage.NewCollector(f)
	var last *choices.Plan
	for _, project := range projects {
		if err := ctx.Err(); err != nil {
			return result, err
		}
		plan := c.planner.Plan(project)
		if plan != last {
			last = plan
			uses.AddPlan(plan)
			c.checkPlan(plan, placing)
		}
		if placing {
			result.cells = append(result.cells, c.checkProject(plan, project))
		}
	}
	for i, variants := range c.planner.Variants(projects) {
		uses.Add(variants)
		if failing := c.checkVariants(variants, projects[i]); failing != nil && placing {
			result.cells[i].fail(failing.Inputs, failing.Errors[0].Message)
		}
	}
	c.checkProjectNames()
	result.findings = append(c.found.findings(), c.neverMet()...)
	result.uses = uses.Uses()
	markErrors(result.cells, result.findings)
	return result, nil
}

// checkPlan runs the rules that need no project.
func (c *fileCheck) checkPlan(plan *choices.Plan, placing bool) {
	c.checkEvaluations(plan)
	c.checkContradictions(plan)
	for _, one := range plan.Cases {
		c.addProblems(c.file.Template.AriaSchema(one.Evaluation))
	}
	if !placing {
		c.softs.tryOnPaper(plan)
		c.checkTagsAnywhere(plan)
		return
	}
	for _, gap := range plan.Gaps {
		rule := NotChecked
		subject := Subject{Object: c.keys.at(gap.Pos), Fact: string(gap.Code)}
		switch gap.Code {
		case choices.OpenInput:
			subject.Object = objectPath("inputs", gap.Input)
		case choices.TooManyCombinations:
			subject.Object = ""
		case template.DependsOnRequest:
			subject.Object, _, _ = strings.Cut(subject.Object, "/properties")
		case choices.NotInAria:
			rule = NotInAria
		}
		c.found.once(newFinding(rule, gap.Pos, "%s", gap.Message).about(subject))
	}
}

// checkProjectNames refuses a comment that would keep a template out of a project by a slip.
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
				c.found.once(newFinding(UnknownProject, d.Pos, "%v", err).about(Subject{Fact: "no-such-project", Project: name}))
			}
		}
	}
}

// markErrors keeps a cell from saying that a template places while it has an error
// that belongs to no project.
func markErrors(cells []Cell, findings []Finding) {
	at := slices.IndexFunc(findings, func(f Finding) bool { return f.Severity == diag.Error && f.Project == "" && f.When == nil })
	for i := 0; at >= 0 && i < len(cells); i++ {
		cells[i].fail(findings[at].Inputs, findings[at].Message)
	}
}

func nameOf(project *inventory.Project) string {
	if project == nil {
		return ""
	}
	return project.Name
}
