package template

import (
	"maps"
	"slices"

	"github.com/tagplane/tagplane/internal/template/expr"
)

// The limits on all the trials of one template together.
const (
	MaxExploredSteps     = 200_000_000
	MaxExploredInstances = 100_000
)

// Exploration says what Explore tries.
type Exploration struct {
	Choices []Choice
	// Limit is the number of trials after which only untried values are tried.
	Limit int
	// Vocabulary, if not nil, has inputs without a list tried with each value that
	// makes one of its names, and with one that makes none.
	Vocabulary func() *Vocabulary
	// Sampled are the inputs that need no sampling again.
	Sampled []string
	// Watch, if not nil, asks for more trials. It needs a Vocabulary.
	Watch *Watch
}

// Trial is the evaluation of one combination of choices.
type Trial struct {
	// Chosen are the choices that mattered. With the given inputs they reproduce the trial.
	Chosen Values
	// Guessed are those of their paths whose values are free text that the template does not offer.
	Guessed []string
	// Arbitrary is set if some value was chosen for naming nothing.
	Arbitrary  bool
	Evaluation *Evaluation
	Err        error

	// isEvaluated is set if the last choice changed nothing, so that Evaluation still stands.
	isEvaluated bool
}

// Coverage says how much Explore tried.
type Coverage struct {
	Trials int
	// Limited is set if combinations were left out. Each value was still tried once.
	Limited bool
	// TooLarge is set if it stopped at a limit on its work, with values left untried.
	TooLarge bool
	// Open are the paths of the inputs that reached placement and can have values
	// for which no trial stands.
	Open []string
	// Underived are those of them that an expression takes apart or calculates with.
	Underived []string
	// Sampled are the paths of the inputs that only give a tag its value. Each of their
	// values is tried once, and the trials that do not choose one have its default.
	Sampled []string
}

// Explore evaluates each combination of choices that can make a difference to the
// decision. An input is varied only in the combinations where it does, and never
// if options gives it. Visit returns false to stop.
func (t *Template) Explore(options Options, what Exploration, visit func(Trial) bool) Coverage {
	x := explorer{
		Exploration: what, template: t, options: options, visit: visit, given: options.Inputs,
		choices: map[string]Choice{}, tried: map[triedValue]bool{}, open: map[string]bool{},
	}
	for _, choice := range what.Choices {
		x.choices[choice.Path] = choice
	}
	x.coverage.Sampled = slices.Clone(what.Sampled)
	x.options.PlacementOnly = true
	x.options.watch = what.Watch
	x.options.Inputs = Values{}
	maps.Copy(x.options.Inputs, x.given)
	x.walk(Trial{Chosen: Values{}})
	x.coverage.Open = slices.Sorted(maps.Keys(x.open))
	return x.coverage
}

type explorer struct {
	Exploration
	template *Template
	options  Options
	given    Values
	choices  map[string]Choice
	visit    func(Trial) bool

	tried    map[triedValue]bool
	open     map[string]bool
	coverage Coverage
	// deriving are the inputs that have a stand-in now, and traced counts such evaluations.
	deriving         []*derivation
	traced           int
	budget           expr.Evaluator
	steps, instances int
	// asAmounts are the inputs on this branch that take only a few values, as they seemed to be only amounts.
	asAmounts []string
}

type triedValue struct{ path, value string }

// walk is a search of the decision tree: it evaluates, and branches on an input
// that turned out to matter. It returns false to stop.
func (x *explorer) walk(at Trial) bool {
	if x.steps > MaxExploredSteps || x.instances > MaxExploredInstances || x.options.Work.Err() != nil {
		x.coverage.TooLarge = true
		return false
	}
	if !at.isEvaluated {
		at.Evaluation, at.Err = x.template.Evaluate(x.options)
		x.steps += at.Evaluation.Steps
	}
	at.isEvaluated = false
	for _, d := range x.deriving {
		d.observe(at.Evaluation)
		if x.Watch != nil {
			d.observeTags(at.Evaluation, x.Watch.Tags)
		}
	}
	if x.traced += min(len(x.deriving), 1); len(x.deriving) > 0 && x.traced > 4*x.Limit {
		return false
	}
	if choice, found := x.next(at); found {
		return x.branch(at, choice)
	}
	if len(x.deriving) > 0 {
		// After an error, some of what reads the stand-in may not have been evaluated.
		for _, d := range x.deriving {
			d.Opaque = d.Opaque || at.Evaluation.Broken
		}
		return true
	}
	for _, path := range x.asAmounts {
		if at.Evaluation.shapes(path) {
			x.leaveUnderived(path)
		}
	}
	x.coverage.Trials++
	x.instances += len(at.Evaluation.Instances)
	trial := at
	trial.Chosen = maps.Clone(at.Chosen)
	return x.visit(trial) && x.sample(at)
}

func (x *explorer) isFree(path string, at Trial) bool {
	_, chosen := at.Chosen[path]
	return !chosen && (len(x.given) == 0 || x.given.Get(path).IsNull())
}

func (x *explorer) next(at Trial) (Choice, bool) {
	paths := at.Evaluation.PlacementInputs
	if ev := at.Evaluation; x.Watch != nil {
		// Amounts go last, when the other choices have shown whether they are more than that.
		paths = slices.Concat(ev.WatchedInputs, ev.ShapingInputs, ev.countingInputs, paths)
	} else if x.Vocabulary != nil && slices.ContainsFunc(paths, func(path string) bool { return x.isAmount(path, ev) }) {
		isAmount := func(path string) bool { return x.isAmount(path, ev) }
		paths = append(slices.DeleteFunc(slices.Clone(paths), isAmount), paths...)
	}
	for _, path := range paths {
		if !x.isFree(path, at) {
			continue
		}
		choice := x.choices[path]
		derivable := x.isDerivable(choice, at)
		if !choice.Complete && !derivable {
			x.open[path] = true
		}
		if len(choice.Values) > 0 || derivable || x.isWatchedCount(choice, at) {
			return choice, true
		}
	}
	for _, path := range at.Evaluation.refusableInputs {
		if choice := x.choices[path]; len(x.deriving) == 0 && x.isFree(path, at) && choice.offersOthers() {
			return choice, true
		}
	}
	return Choice{}, false
}

// isDefault reports whether giving a value is the same as giving none.
func (c Choice) isDefault(v expr.Value) bool {
	usual := c.Input.Default
	return c.Path == c.Input.Name && v.IsScalar() && v.Kind() == usual.Kind() && v.Spelling() == usual.Spelling()
}

func (c Choice) offersOthers() bool {
	return len(c.Values) > 1 || len(c.Values) == 1 && !c.Input.HasDefault
}

func (x *explorer) isDerivable(choice Choice, at Trial) bool {
	const maxDepth = 8
	in := choice.Input
	if x.Vocabulary == nil || in == nil || choice.Complete || in.Encrypted || in.Type == Array || in.Type == Object || len(x.deriving) == maxDepth {
		return false
	}
	if x.Watch != nil {
		return at.Evaluation.shapes(choice.Path)
	}
	// A number that is only a size or a count is judged by its ends.
	if in.isNumber() {
		return slices.Contains(at.Evaluation.namingInputs, choice.Path)
	}
	return slices.Contains(at.Evaluation.PlacementInputs, choice.Path)
}

// isAmount reports whether an input is a number that so far names nothing. Such ones
// go last, when the other choices have shown whether they are more than a size.
func (x *explorer) isAmount(path string, ev *Evaluation) bool {
	choice := x.choices[path]
	return choice.Input != nil && choice.Input.isNumber() && !choice.Complete && !slices.Contains(ev.namingInputs, path)
}

func (x *explorer) isWatchedCount(choice Choice, at Trial) bool {
	return x.Watch != nil && choice.Input != nil && !choice.Complete && at.Evaluation.IsCount(choice.Path)
}

func (x *explorer) leaveUnderived(path string) {
	x.open[path] = true
	if !slices.Contains(x.coverage.Underived, path) {
		x.coverage.Underived = append(x.coverage.Underived, path)
	}
}

func (x *explorer) branch(at Trial, choice Choice) bool {
	path := choice.Path
	values := choice.Values
	var arbitrary expr.Value
	if x.isDerivable(choice, at) {
		var derived []expr.Value
		if derived, arbitrary = x.derive(at, choice); !arbitrary.IsNull() {
			derived = append(derived, arbitrary)
		}
		values = slices.Concat(values, derived)
	} else if x.Watch != nil && !choice.Complete && !at.Evaluation.shapes(path) {
		if x.isWatchedCount(choice, at) {
			values = slices.Concat(values, x.smallCounts(choice.Input, values))
		}
		x.asAmounts = append(x.asAmounts, path)
		defer func() { x.asAmounts = x.asAmounts[:len(x.asAmounts)-1] }()
	}
	// Text that only gives a tag its value takes no place away, so any is as good as the default.
	guessed := !choice.Input.IsRange() && slices.Contains(at.Evaluation.PlacementInputs, path)
	if len(values) == 0 {
		// It stays unknown, which the evaluation reports.
		x.open[path] = true
		values = []expr.Value{{}}
	}
	for i, value := range values {
		if len(x.deriving) == 0 && !x.worthTrying(path, value, i) {
			continue
		}
		next := at
		next.isEvaluated = at.Err == nil && choice.isDefault(value)
		if i >= len(choice.Values) && guessed && !value.IsNull() {
			next.Guessed = append(slices.Clip(at.Guessed), path)
		}
		next.Arbitrary = at.Arbitrary || i == len(values)-1 && !arbitrary.IsNull()
		if !x.with(next, path, value, x.walk) {
			return false
		}
	}
	return true
}

func (x *explorer) worthTrying(path string, value expr.Value, i int) bool {
	key := triedValue{path, value.Reveal()}
	if i > 0 && x.tried[key] && x.coverage.Trials >= x.Limit {
		x.coverage.Limited = true
		return false
	}
	x.tried[key] = true
	return true
}

func (x *explorer) with(at Trial, path string, value expr.Value, fn func(Trial) bool) bool {
	at.Chosen[path] = value
	x.options.Inputs[path] = value
	defer delete(at.Chosen, path)
	defer delete(x.options.Inputs, path)
	return fn(at)
}

// derive walks all that follows a choice with a stand-in for it, to learn which
// of its values make a difference.
func (x *explorer) derive(at Trial, choice Choice) (values []expr.Value, arbitrary expr.Value) {
	if values, ok := choice.Input.wholeRange(choice.Values); ok {
		return values, expr.Value{}
	}
	d := newDerivation(choice.Input, x.Vocabulary(), &x.budget, len(x.deriving))
	before := x.options.traces
	x.deriving = append(x.deriving, d)
	x.options.traces = append(slices.Clip(before), tracedInput{choice.Path, &d.Trace, choice.Input.IsRange()})
	finished := x.with(at, choice.Path, d.standIn(), x.walk)
	x.deriving = x.deriving[:len(x.deriving)-1]
	x.options.traces = before
	if values, arbitrary = d.values(choice.Values); d.Opaque || !finished || x.budget.Exhausted() {
		x.leaveUnderived(choice.Path)
	}
	// A pattern may take values that make no name, though none was found. A proof needs one.
	if x.Watch != nil && arbitrary.IsNull() {
		x.leaveUnderived(choice.Path)
	}
	return values, arbitrary
}

// sample tries the other values of each input that a trial is the first to put in a tag.
func (x *explorer) sample(at Trial) bool {
	for _, path := range at.Evaluation.tagValueInputs {
		choice := x.choices[path]
		if !x.isFree(path, at) || !choice.offersOthers() || slices.Contains(x.coverage.Sampled, path) {
			continue
		}
		x.coverage.Sampled = append(x.coverage.Sampled, path)
		for i, value := range choice.Values {
			if (i > 0 || choice.Input.Default.IsNull()) && !x.with(at, path, value, x.walk) {
				return false
			}
		}
	}
	return true
}
