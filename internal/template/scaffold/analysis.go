package scaffold

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/internal/template/expr"
	"github.com/tagplane/tagplane/placement"
)

// The bounds on the search, for each template.
const (
	maxTrials    = 2000
	maxInstances = 200_000
	// maxRounds bounds how often a placeholder may bring the need for another to light.
	maxRounds = 8
)

// ask is what one template asks for with one set of inputs.
type ask struct {
	template  *template.Template
	chosen    template.Values
	resources []placement.Resource
}

// analysis finds the requests that templates can make.
type analysis struct {
	subjects []*subject
	options  template.Options
	blanks   []*blank

	requests []ask
	limited  []string // the files with more combinations than were tried
	warnings diag.List
}

// subject is one template with the inputs that were given for it.
type subject struct {
	*template.Template
	given      template.Values
	references []template.Reference
	// guesses are the values that were tried although the template does not offer them.
	guesses map[string][]expr.Value
}

func newAnalysis(templates []*template.Template, options template.Options) (*analysis, error) {
	s := &analysis{options: options}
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

func (s *analysis) run() error {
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
func (s *analysis) optionsFor(sub *subject) template.Options {
	options := s.options
	options.Groups = template.NewGroups(s.propertyGroups())
	options.Inputs = maps.Clone(sub.given)
	for _, b := range s.blanks {
		if b.kind == freeInput && b.subject == sub {
			options.Inputs[b.name()] = b.value
		}
	}
	return options
}

// explore visits the combinations with the given inputs, and then those that the
// inputs offer besides. It reports whether it left any out.
func (s *analysis) explore(sub *subject, limit int, visit func(trial template.Trial, asGiven bool)) (limited bool) {
	options := s.optionsFor(sub)
	choices := sub.widen(sub.Choices(options.Groups))
	free := template.Values{}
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
		coverage := sub.Explore(options, template.Exploration{Choices: choices, Limit: limit}, func(trial template.Trial) bool {
			visit(trial, asGiven)
			instances += len(trial.Evaluation.Instances)
			return instances <= maxInstances
		})
		limited = limited || coverage.Limited || coverage.TooLarge || instances > maxInstances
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

// collect adds a template's different requests. It fails if the given inputs allow none.
func (s *analysis) collect(sub *subject) error {
	var firstErr error
	works := false
	seen := map[string]bool{}
	warned := map[diag.Pos]bool{}
	warn := func(err error, chosen template.Values) {
		for _, problem := range diag.From(err) {
			if !warned[problem.Pos] {
				warned[problem.Pos] = true
				problem.Severity = diag.Warning
				problem.Message += with(chosen)
				s.warnings.Add(problem)
			}
		}
	}
	limited := s.explore(sub, maxTrials, func(trial template.Trial, asGiven bool) {
		if trial.Err != nil {
			if firstErr == nil {
				firstErr = trial.Err
			}
			if !sub.isGuess(trial.Chosen) {
				warn(trial.Err, trial.Chosen)
			}
			return
		}
		works = works || asGiven
		resources := trial.Evaluation.Resources()
		if key := signature(resources); !seen[key] {
			seen[key] = true
			s.requests = append(s.requests, ask{sub.Template, trial.Chosen, resources})
			s.warnings.Add(trial.Evaluation.Warnings...)
		}
	})
	if !works {
		return firstErr
	}
	_, err := sub.Evaluate(s.optionsFor(sub))
	warn(slices.DeleteFunc(diag.From(err), isLack), nil)
	if limited {
		s.limited = append(s.limited, sub.File)
	}
	return nil
}

func isLack(problem diag.Problem) bool {
	return problem.Code == template.MissingInput || problem.Code == template.MissingGroup
}

func with(chosen template.Values) string {
	if flags := chosen.Flags(); flags != "" {
		return " (with " + flags + ")"
	}
	return ""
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
		text = fmt.Appendf(text, "%q %q %q;", r.AccountType, r.GroupID, r.Helpers)
		text = append(text, constraintsKey(r.Constraints)+"/"+constraintsKey(r.BootDisk)...)
		for _, disk := range r.DataDisks {
			text = append(text, "/"+constraintsKey(disk.Constraints)...)
		}
	}
	return string(text)
}
