package choices

import (
	"cmp"
	"context"
	"maps"
	"math/big"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/pace"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/internal/template/expr"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// Planner makes the plans of one template. It is not safe for concurrent use.
type Planner struct {
	site    Site
	file    *File
	base    template.Options
	explore template.Exploration
	// computesNetworkType is set if a networkType is an expression.
	computesNetworkType bool
	shared              *Plan // of every project, unless the template reads which one it is in
}

// Planner prepares a file, which must not be broken. In the context that Each gives,
// its plans end early if that does, and Each then drops them.
func (s Site) Planner(ctx context.Context, f *File, options Options) *Planner {
	given := maps.Clone(options.Inputs)
	maps.DeleteFunc(given, func(path string, _ expr.Value) bool { return !f.Template.Declares(path, s.Groups) })
	return &Planner{
		site: s, file: f,
		base:                template.Options{Inputs: given, Groups: s.Groups, Env: template.Env{Org: s.Org}, Now: options.Now, Work: pace.From(ctx)},
		explore:             template.Exploration{Choices: f.Template.Choices(s.Groups), Limit: cmp.Or(options.Limit, DefaultLimit), Vocabulary: s.vocabulary, Watch: options.Watch},
		computesNetworkType: slices.ContainsFunc(f.Template.References(), func(r template.Reference) bool { return r.Property == "networkType" }),
	}
}

// Plan is every combination of one template's choices that can make a
// difference to the decision, evaluated. It is not safe for concurrent use.
type Plan struct {
	// Cases start with the defaults.
	Cases []Case
	// Gaps say what the cases leave out.
	Gaps []Gap

	underived []string             // as in template.Coverage
	sampled   []string             // as in template.Coverage
	differing map[setting]*big.Int // the cases that give a path another value
	askers    map[blame]*Set       // the cases that ask for each thing
	// perProject is set if another project may have another plan.
	perProject bool
}

// Case is one combination of inputs.
type Case struct {
	// Inputs are the choices that mattered. Any value of the others gives the same.
	Inputs Inputs
	// Guessed and Arbitrary are as in template.Trial. Nothing promises a requester
	// that guessed text has a place.
	Guessed   []string
	Arbitrary bool
	*template.Evaluation
	// Errors are the template's mistakes, and Unknowns the values that placement
	// needs but no one has given.
	Errors, Unknowns diag.List
	// Resources are what to place, or nil if there is no telling. With Unknowns
	// they ask for less than a real request would: failing to place them proves
	// something, but placing them does not.
	Resources []placement.Resource

	planner   *Planner
	prepared  *engine.Instances
	values    template.Values
	hardRules Rules
}

// Plan returns the plan for a project, which is nil if there is no inventory.
// Projects that the template cannot tell apart get the same one.
func (p *Planner) Plan(project *inventory.Project) *Plan {
	if p.shared != nil {
		return p.shared
	}
	plan := p.planWith(project, nil)
	if !plan.perProject {
		p.shared = plan
	}
	return plan
}

// planWith varies the inputs that are not fixed.
func (p *Planner) planWith(project *inventory.Project, fixed template.Values) *Plan {
	plan := &Plan{}
	options := p.options(project, fixed)
	options.AnyRequest = true
	coverage := p.file.Template.Explore(options, p.explore, func(trial template.Trial) bool {
		maps.Copy(trial.Chosen, fixed)
		plan.Cases = append(plan.Cases, p.newCase(trial))
		plan.perProject = plan.perProject || trial.Evaluation.AskedProject
		return true
	})
	plan.sampled = coverage.Sampled
	plan.underived = coverage.Underived
	plan.Gaps = p.gaps(plan, coverage)
	return plan
}

// Again evaluates the inputs of another planner's case.
func (p *Planner) Again(c *Case, project *inventory.Project) *Case {
	values := p.respelt(c.values)
	options := p.options(project, p.declared(values))
	options.PlacementOnly = true
	options.AnyRequest = true
	return new(p.evaluate(options, values))
}

func (p *Planner) respelt(earlier template.Values) template.Values {
	if p.file.Respell == nil {
		return earlier
	}
	values := template.Values{}
	for path, value := range earlier {
		values[path] = p.file.Respell(path, value)
	}
	return values
}

// declared returns those of another template's values that this one has inputs for.
func (p *Planner) declared(values template.Values) template.Values {
	own := maps.Clone(values)
	maps.DeleteFunc(own, func(path string, _ expr.Value) bool { return !p.file.Template.Declares(path, p.site.Groups) })
	return own
}

// Pair splits each case of another planner's plan until it is one case of this
// planner too. It returns the other's plan so split, and this one's side of each case.
func (p *Planner) Pair(other *Plan, project *inventory.Project) (paired *Plan, own []Case) {
	paired = &Plan{Gaps: slices.Clone(other.Gaps), sampled: slices.Clone(other.sampled)}
	defer func() { p.explore.Sampled = nil }()
	for _, c := range other.Cases {
		p.explore.Sampled = paired.sampled
		parts := p.planWith(project, p.declared(p.respelt(c.values)))
		for _, part := range parts.Cases {
			whole := c
			whole.Inputs = Inputs{}
			whole.values = template.Values{}
			for _, from := range []*Case{&part, &c} {
				maps.Copy(whole.Inputs, from.Inputs)
				maps.Copy(whole.values, from.values)
			}
			paired.Cases = append(paired.Cases, whole)
			own = append(own, part)
		}
		paired.perProject = paired.perProject || parts.perProject
		paired.sampled = parts.sampled
		for _, gap := range parts.Gaps {
			if !slices.Contains(paired.Gaps, gap) {
				paired.Gaps = append(paired.Gaps, gap)
			}
		}
		if len(own) > 2*p.explore.Limit && len(own) > len(other.Cases) {
			paired.Gaps = append(paired.Gaps, p.tooMany("the two versions together have too many combinations; raise --max-combinations to try all"))
			break
		}
	}
	return paired, own
}

func (p *Planner) options(project *inventory.Project, chosen template.Values) template.Options {
	options := engine.InProject(p.base, project)
	options.Inputs = template.Values{}
	maps.Copy(options.Inputs, p.base.Inputs)
	maps.Copy(options.Inputs, chosen)
	return options
}

func (p *Planner) evaluate(options template.Options, chosen template.Values) Case {
	evaluation, err := p.file.Template.Evaluate(options)
	return p.newCase(template.Trial{Chosen: chosen, Evaluation: evaluation, Err: err})
}

func (p *Planner) newCase(trial template.Trial) Case {
	c := Case{
		Inputs: Inputs{}, Guessed: trial.Guessed, Arbitrary: trial.Arbitrary, Evaluation: trial.Evaluation,
		planner: p, values: trial.Chosen,
	}
	for path, value := range trial.Chosen {
		if !value.IsNull() {
			c.Inputs[path], _ = value.MarshalJSON() // a value always has a form in JSON
		}
	}
	prepared, err := engine.Prepare(p.file.Template, trial.Evaluation)
	for _, problem := range append(diag.From(trial.Err), diag.From(err)...) {
		if template.IsUnknown(problem) {
			c.Unknowns.Add(problem)
		} else {
			c.Errors.Add(problem)
		}
	}
	// An unknown networkType is the one unknown that does not just ask for less.
	if len(c.Errors) > 0 || len(c.Unknowns) > 0 && p.computesNetworkType {
		return c
	}
	c.prepared = prepared
	c.Resources = prepared.Resources
	for i := range c.Resources {
		r := &c.Resources[i]
		r.Existing = r.Existing && len(r.Constraints) > 0 // they were unknown
	}
	return c
}
