package starter

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/expr"
	"github.com/tagplane/tagplane/internal/suggest"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/placement"
)

// The bounds on the search, for each template.
const (
	maxTrials    = 2000
	maxInstances = 200_000
	// maxRounds bounds how often a placeholder may bring the need for another to light.
	maxRounds = 8
)

// request is what one template asks for with one set of inputs.
type request struct {
	template  *template.Template
	chosen    template.Values
	resources []placement.Resource
}

// survey finds the requests that templates can make.
type survey struct {
	subjects []*subject
	options  template.Options
	blanks   []*blank

	requests []request
	limited  bool
	warnings diag.List
}

// subject is one template with the inputs that were given for it.
type subject struct {
	*template.Template
	given      template.Values
	references []template.Reference
}

func newSurvey(templates []*template.Template, options template.Options) (*survey, error) {
	s := &survey{options: options}
	var names []string
	undeclared := maps.Clone(options.Inputs)
	for _, t := range templates {
		sub := &subject{Template: t, given: template.Values{}, references: t.References()}
		for path, value := range options.Inputs {
			if t.Declares(path, nil) || len(templates) == 1 {
				sub.given[path] = value
				delete(undeclared, path)
			}
		}
		for _, in := range t.Inputs(nil) {
			names = append(names, in.Name)
		}
		s.subjects = append(s.subjects, sub)
	}
	var problems diag.List
	for path, value := range undeclared {
		problems.Errorf(value.Pos(), "none of the templates has an input %q%s", path, suggest.Hint(path, names))
	}
	return s, problems.Err()
}

func (s *survey) run() error {
	var problems diag.List
	for _, sub := range s.subjects {
		s.blankGroupInputs(sub)
		for range maxRounds {
			s.fit(sub)
			if !s.blankWhatIsMissing(sub) {
				break
			}
		}
		s.blankGroupValues(sub)
		s.fit(sub)
	}
	// Only now are the groups complete, which templates share.
	for _, sub := range s.subjects {
		problems.Add(diag.From(s.collect(sub))...)
	}
	return problems.Err()
}

// optionsFor returns the options with the placeholders as they stand.
func (s *survey) optionsFor(sub *subject) template.Options {
	options := s.options
	options.Groups, options.Inputs = template.NewGroups(s.propertyGroups()), maps.Clone(sub.given)
	for _, b := range s.blanks {
		if b.kind == freeInput && b.subject == sub {
			options.Inputs[b.name()] = b.value
		}
	}
	return options
}

// explore visits the combinations with the given inputs, and then those that the
// inputs offer besides. It reports whether it left any out.
func (s *survey) explore(sub *subject, limit int, visit func(trial template.Trial, asGiven bool)) (limited bool) {
	options := s.optionsFor(sub)
	choices, free := sub.widen(sub.Choices(options.Groups)), template.Values{}
	varied := false
	for _, choice := range choices {
		if given := options.Inputs.Get(choice.Path); len(choice.Values) > 0 && !given.IsNull() {
			varied = true
		} else if !given.IsNull() {
			free[choice.Path] = given
		}
	}
	pass := func(asGiven bool) {
		instances := 0
		coverage := sub.Explore(options, choices, limit, func(trial template.Trial) bool {
			visit(trial, asGiven)
			instances += len(trial.Evaluation.Instances)
			return instances <= maxInstances
		})
		limited = limited || coverage.Limited || instances > maxInstances
	}
	pass(true)
	if varied {
		for i, choice := range choices {
			if given := options.Inputs.Get(choice.Path); len(choice.Values) > 0 && !given.IsNull() && !choice.Complete {
				choices[i].Values = append([]expr.Value{given}, choice.Values...)
			}
		}
		options.Inputs = free
		pass(false)
	}
	return limited
}

// widen adds the values that an open choice is likely to be given: all of a short
// range, all options of a list together, and what expressions compare it with.
func (sub *subject) widen(choices []template.Choice) []template.Choice {
	const shortRange = 32
	for i := range choices {
		choice, in := &choices[i], choices[i].Input
		if choice.Complete || in.Encrypted {
			continue
		}
		more := sub.comparands(expr.RootInput, choice.Path)
		if in.Type == template.Integer && in.Minimum != nil && in.Maximum != nil && *in.Maximum-*in.Minimum <= shortRange {
			for step := range shortRange {
				more = append(more, expr.Number(*in.Minimum+float64(step)))
			}
		}
		if in.Items != nil && len(in.Items.Options) > 1 {
			var all []expr.Value
			for _, option := range in.Items.Options {
				all = append(all, option.Value)
			}
			more = append(more, expr.List(all...))
		}
		// Text that is only compared has one more case: none of those.
		if len(more) > 0 && len(choice.Values) == 0 && in.Type == template.String {
			more = append(more, expr.Text("other"))
		}
		for _, v := range more {
			if in.Accepts(v) && !slices.ContainsFunc(choice.Values, v.Equal) {
				choice.Values = append(choice.Values, v)
			}
		}
	}
	return choices
}

func (sub *subject) comparands(root, path string) []expr.Value {
	var values []expr.Value
	for _, ref := range sub.references {
		if ref.Placement && ref.Root == root && strings.Join(ref.Path, ".") == path {
			values = append(values, ref.Comparands()...)
		}
	}
	return values
}

// collect adds a template's different requests. It fails if the given inputs allow none.
func (s *survey) collect(sub *subject) error {
	var firstErr error
	works, seen, warned := false, map[string]bool{}, map[diag.Pos]bool{}
	warn := func(err error, chosen template.Values) {
		for _, problem := range diag.From(err) {
			if !warned[problem.Pos] {
				warned[problem.Pos], problem.Severity, problem.Message = true, diag.Warning, problem.Message+with(chosen)
				s.warnings.Add(problem)
			}
		}
	}
	limited := s.explore(sub, maxTrials, func(trial template.Trial, asGiven bool) {
		if trial.Err != nil {
			if firstErr == nil {
				firstErr = trial.Err
			}
			warn(trial.Err, trial.Chosen)
			return
		}
		works = works || asGiven
		resources := trial.Evaluation.Resources()
		if key := signature(resources); !seen[key] {
			seen[key], s.requests = true, append(s.requests, request{sub.Template, trial.Chosen, resources})
			s.warnings.Add(trial.Evaluation.Warnings...)
		}
	})
	if !works {
		return firstErr
	}
	_, err := sub.Evaluate(s.optionsFor(sub))
	warn(slices.DeleteFunc(diag.From(err), isLack), nil)
	if s.limited = s.limited || limited; limited {
		s.warnings.Warningf(diag.Pos{File: sub.File}, "the inputs have too many combinations to try them all, so some may not place")
	}
	return nil
}

func isLack(problem diag.Problem) bool {
	return problem.Code == template.MissingInput || problem.Code == template.MissingGroup
}

func with(chosen template.Values) string {
	if len(chosen) == 0 {
		return ""
	}
	return " (with " + chosen.Flags() + ")"
}

// signature is equal for requests that placement cannot tell apart.
func signature(resources []placement.Resource) string {
	var text []byte
	for _, r := range resources {
		text = fmt.Appendf(text, "%q %v %q %q %d %q %v %q %q;", r.ID, r.PerInstance, r.Flavor, r.Image, r.StorageGB, r.NetworkType, r.Existing, r.Networks, r.Links)
		for _, size := range []*int64{r.CPU, r.MemoryMB, r.GPU} {
			if text = append(text, ','); size != nil {
				text = fmt.Append(text, *size)
			}
		}
		text = append(text, constraintsKey(r.Constraints)+"/"+constraintsKey(r.BootDisk)...)
	}
	return string(text)
}
