package lint

import (
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/internal/template/expr"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// ruleFor sorts the problems that reading, evaluating and placing find. One that
// stops a request is an error here too; of the others, only a dangling reference is.
func ruleFor(p diag.Problem) RuleID {
	switch p.Code {
	case template.UnknownInput, template.UnknownResource:
		return DanglingReference
	case template.MissingGroup, placement.NotChecked:
		return NotChecked
	case template.LostRequirement:
		return LostRequirement
	case placement.MisspeltNegation:
		return MisspeltNegation
	case template.AriaSchema:
		return AriaSchema
	}
	if p.Severity == diag.Error {
		switch p.Code {
		case template.UnknownName:
			return DanglingReference
		case expr.Broken, expr.OverLimit, template.Cycle:
			return BrokenExpression
		}
		return InvalidTemplate
	}
	switch p.Code {
	case template.UnusedInput:
		return UnusedInput
	case template.UnknownName:
		return UnknownField
	case template.BadDefault:
		return BadDefault
	case template.MisplacedKey:
		return MisplacedKey
	case template.MisspeltKey:
		return MisspeltKey
	case source.UnquotedNegation:
		return UnquotedNegation
	case template.NotAnExpression:
		return LiteralExpression
	case template.Ignored, placement.UnusedConstraint:
		return IgnoredConstraint
	}
	return Questionable
}

func (r *run) fromProblem(p diag.Problem) Finding {
	f := newFinding(ruleFor(p), p.Pos, "%s", p.Message).about(Subject{Object: r.keys.at(p.Pos)})
	f.Excerpt = p.Excerpt
	f.Caret = p.Caret
	f.problem = p.Message
	return f
}

func (c *fileCheck) addProblems(problems diag.List) {
	var groups []string // each is missing once, however often it is read
	for _, p := range problems {
		if p.Code == template.MissingGroup {
			if slices.Contains(groups, p.Message) {
				continue
			}
			groups = append(groups, p.Message)
		}
		c.found.once(c.findingOf(p))
	}
}

func (c *fileCheck) findingOf(p diag.Problem) Finding {
	if p.File == "" {
		p.Pos = diag.Pos{File: c.file.Name, Line: 1}
	}
	return c.fromProblem(p)
}

// checkEvaluations reports what goes wrong only with some inputs, and with which.
func (c *fileCheck) checkEvaluations(plan *choices.Plan) {
	var problems diag.List
	var all choices.Set
	cases := map[diag.Problem]*choices.Set{}
	for i, one := range plan.Cases {
		all.Add(i)
		if one.Arbitrary && i > 0 {
			continue
		}
		for _, list := range []diag.List{one.Errors, one.Warnings} {
			for _, p := range list {
				if cases[p] == nil {
					problems.Add(p)
				}
				choices.Mark(cases, p, i)
			}
		}
	}
	for _, p := range problems {
		f := c.findingOf(p)
		if !c.found.has(f) {
			c.recordEach(f, plan, plan.Cover(cases[p].Without(plan.Excused(cases[p])), all.Without(cases[p])))
		}
	}
}

// recordEach adds a finding that needs no project, with the inputs that bring it about.
func (c *fileCheck) recordEach(f Finding, plan *choices.Plan, patterns []choices.Pattern) {
	for _, pattern := range patterns {
		c.found.record(f, occurrence{when: pattern.When, inputs: plan.Cases[pattern.Case].Inputs}, func(_ string, when choices.Condition) string {
			if when.Always() {
				return f.Message
			}
			return when.String()[1:] + ": " + f.Message
		})
	}
}

// checkVariants reports what goes wrong outside the decision, and returns the first variant that fails.
func (c *fileCheck) checkVariants(variants []choices.Case, project *inventory.Project) (failing *choices.Case) {
	for i, variant := range variants {
		if failing == nil && len(variant.Errors) > 0 {
			failing = &variants[i]
		}
		changed := choices.Inputs{}
		for path, value := range variant.Inputs {
			if string(value) != string(variants[0].Inputs[path]) {
				changed[path] = value
			}
		}
		for _, p := range append(variant.Errors, variant.Warnings...) {
			if f := c.findingOf(p); !c.found.has(f) && !slices.Contains(c.reported, p) {
				c.reported.Add(p)
				if f.Inputs = variant.Inputs; len(changed) > 0 {
					f.Message = "when " + changed.String() + ": " + f.Message
				}
				if variant.ComputesWithProject {
					f.Project = nameOf(project)
				}
				c.found.once(f)
			}
		}
	}
	return failing
}
