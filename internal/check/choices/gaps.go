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
)

func (p *Planner) gaps(plan *Plan, coverage template.Coverage, tooLarge bool) (gaps []Gap) {
	told := map[string]bool{}
	for _, choice := range p.choices {
		if message := untried(choice); message != "" && slices.Contains(coverage.Open, choice.Path) {
			gaps, told[choice.Path] = append(gaps, Gap{choice.Input.Pos, OpenInput, choice.Path, message}), true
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
				gaps, told[unknown.Message] = append(gaps, Gap{unknown.Pos, unknown.Code, "", unknown.Message}), true
			}
		}
	}
	if !coverage.Limited && !tooLarge {
		return gaps
	}
	message := fmt.Sprintf("only the first %s of %s were tried", words.Count(coverage.Trials, "combination"), words.All(slices.Sorted(maps.Keys(varied))))
	if tooLarge {
		message += ", as they hold " + words.Number(maxInstances) + " instances; fix a count with --input to try the rest"
	} else {
		message += ", with each value at least once; raise --max-combinations to try all"
	}
	return append(gaps, Gap{diag.Pos{File: p.file.Name, Line: 1, Column: 1}, TooManyCombinations, "", message})
}

// untried words what an open choice leaves out. The ends of a range stand for all of it.
func untried(choice template.Choice) string {
	in, sort := choice.Input, "is free text"
	switch in.Type {
	case template.Array:
		sort = "is a list"
	case template.Object:
		sort = "is an object"
	case template.Integer, template.Number:
		if in.Minimum != nil && in.Maximum != nil {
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
