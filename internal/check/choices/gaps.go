package choices

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/template"
)

// Gap is something that was not tried.
type Gap struct {
	Pos diag.Pos
	// Code says what sort of gap it is, and Input has an OpenInput's path.
	Code    diag.Code
	Input   string
	Message string
}

// The codes of gaps, besides those of a template's unknown values.
const (
	OpenInput           diag.Code = "open-input"
	TooManyCombinations diag.Code = "too-many-combinations"
	// NotInAria is a constraint that would be honoured here, and not by the Aria that the inventory is of.
	NotInAria diag.Code = "not-in-aria"
)

func (p *Planner) gaps(plan *Plan, coverage template.Coverage) (gaps []Gap) {
	told := map[string]bool{}
	for _, choice := range p.explore.Choices {
		if message := untried(choice, slices.Contains(coverage.Underived, choice.Path)); message != "" && slices.Contains(coverage.Open, choice.Path) {
			gaps = append(gaps, Gap{choice.Input.Pos, OpenInput, choice.Path, message})
			told[choice.Path] = true
		}
	}
	varied := map[string]bool{}
	for _, c := range plan.Cases {
		for path := range c.Inputs {
			varied[path] = true
		}
		// The gaps of the inputs themselves say it better.
		explained := !slices.ContainsFunc(c.MissingInputs, func(path string) bool { return !told[path] })
		for _, unknown := range c.Unknowns {
			if !told[unknown.Message] && (unknown.Code != template.MissingInput || !explained) {
				gaps = append(gaps, Gap{unknown.Pos, unknown.Code, "", unknown.Message})
				told[unknown.Message] = true
			}
		}
	}
	if p.site.aria {
		gaps = append(gaps, notInAria(plan)...)
	}
	if !coverage.Limited && !coverage.TooLarge {
		return gaps
	}
	message := fmt.Sprintf("only the first %s of %s were tried", words.Count(coverage.Trials, "combination"), words.All(slices.Sorted(maps.Keys(varied))))
	if coverage.TooLarge {
		message += fmt.Sprintf(", as they reach the limit of %s instances or %s steps; fix an input with --input to try the rest",
			words.Number(template.MaxExploredInstances), words.Number(template.MaxExploredSteps))
	} else {
		message += ", with each value at least once; raise --max-combinations to try all"
	}
	return append(gaps, p.tooMany(message))
}

func (p *Planner) tooMany(message string) Gap {
	return Gap{diag.Pos{File: p.file.Name, Line: 1, Column: 1}, TooManyCombinations, "", message}
}

func notInAria(plan *Plan) (gaps []Gap) {
	for _, c := range plan.Cases {
		for i := range c.Instances {
			for constraint := range c.Instances[i].AllConstraints() {
				form := template.NotInAria(constraint)
				if form != "" && !slices.ContainsFunc(gaps, func(gap Gap) bool { return gap.Pos == constraint.Pos }) {
					gaps = append(gaps, Gap{constraint.Pos, NotInAria, "", form + " is tagplane's own, and the inventory's target is Aria, which does not enforce it"})
				}
			}
		}
	}
	return gaps
}

// untried words what an open choice leaves out. The ends of a range stand for all of it.
func untried(choice template.Choice, underived bool) string {
	if underived {
		const format = "the input %s reaches placement through an expression that cannot be solved for it, or beside too much other free text, so not every value was checked; give it an enum, or a value with --input"
		return fmt.Sprintf(format, choice.Path)
	}
	in := choice.Input
	sort := "is free text"
	switch in.Type {
	case template.Array:
		sort = "is a list"
	case template.Object:
		sort = "is an object"
	case template.Integer, template.Number:
		if in.IsRange() {
			return ""
		}
		sort = "lacks a minimum or a maximum"
	}
	if len(choice.Values) == 0 {
		return fmt.Sprintf("the input %s %s and has no default, so what depends on it was not checked; give it an enum, or a value with --input", choice.Path, sort)
	}
	tried := make([]string, len(choice.Values))
	for i, value := range choice.Values {
		text, _ := value.MarshalJSON()
		tried[i] = string(text)
	}
	return fmt.Sprintf("the input %s reaches placement and %s, so it was tried only with %s", choice.Path, sort, words.Some(tried, 6))
}
