package template

import (
	"maps"
	"slices"
)

// Trial is the evaluation of one combination of choices.
type Trial struct {
	// Chosen are the choices that mattered. With the given inputs they reproduce the trial.
	Chosen     Values
	Evaluation *Evaluation
	Err        error
}

// Coverage says how much Explore tried.
type Coverage struct {
	Trials int
	// Limited is set if combinations were left out. Each value was still tried once.
	Limited bool
	// Open are the paths of the inputs that reached placement and can have values that were not tried.
	Open []string
}

// Explore evaluates, for placement only, each combination of choices that can
// make a difference to it. An input is varied only in the combinations where it
// reaches placement, and never if options gives it. After limit trials, only
// values that have not been tried at all are. Visit returns false to stop.
func (t *Template) Explore(options Options, choices []Choice, limit int, visit func(Trial) bool) Coverage {
	options.PlacementOnly = true
	x := explorer{template: t, options: options, limit: limit, visit: visit, given: options.Inputs}
	x.choices, x.tried, x.open = map[string]Choice{}, map[string]int{}, map[string]bool{}
	for _, choice := range choices {
		x.choices[choice.Path] = choice
	}
	x.options.Inputs = Values{}
	maps.Copy(x.options.Inputs, x.given)
	x.walk(Values{})
	x.coverage.Open = slices.Sorted(maps.Keys(x.open))
	return x.coverage
}

type explorer struct {
	template *Template
	options  Options
	given    Values
	choices  map[string]Choice
	limit    int
	visit    func(Trial) bool

	tried    map[string]int // how many of each choice's values, which go in order
	open     map[string]bool
	coverage Coverage
}

// walk is a search of the decision tree: it evaluates, and branches on an input
// that turned out to matter. It returns false to stop.
func (x *explorer) walk(chosen Values) bool {
	evaluation, err := x.template.Evaluate(x.options)
	choice, found := x.next(evaluation.PlacementInputs, chosen)
	if !found {
		x.coverage.Trials++
		return x.visit(Trial{Chosen: maps.Clone(chosen), Evaluation: evaluation, Err: err})
	}
	defer delete(chosen, choice.Path)
	defer delete(x.options.Inputs, choice.Path)
	for i, value := range choice.Values {
		if i > 0 && i < x.tried[choice.Path] && x.coverage.Trials >= x.limit {
			x.coverage.Limited = true
			continue
		}
		x.tried[choice.Path] = max(x.tried[choice.Path], i+1)
		chosen[choice.Path], x.options.Inputs[choice.Path] = value, value
		if !x.walk(chosen) {
			return false
		}
	}
	return true
}

func (x *explorer) next(reached []string, chosen Values) (Choice, bool) {
	for _, path := range reached {
		if _, done := chosen[path]; done || len(x.given) > 0 && !x.given.Get(path).IsNull() {
			continue
		}
		choice := x.choices[path]
		if !choice.Complete {
			x.open[path] = true
		}
		if len(choice.Values) > 0 {
			return choice, true
		}
	}
	return Choice{}, false
}
