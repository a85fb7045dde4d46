package choices

import (
	"cmp"
	"maps"
	"math/big"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/internal/template/expr"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// Site is what templates read from an inventory. The zero Site is no inventory.
type Site struct {
	Org    string
	Groups *template.Groups
}

// SiteOf prepares an inventory, which may be nil.
func SiteOf(inv *inventory.Inventory) Site {
	if inv == nil {
		return Site{}
	}
	return Site{inv.Org, template.NewGroups(inv.PropertyGroups)}
}

// Planner makes the plans of one template. It is not safe for concurrent use.
type Planner struct {
	file    *File
	options Options
	base    template.Options
	choices []template.Choice
	traits  traits
	shared  *Plan // of every project, unless the template reads which one it is in
}

// Planner prepares a file, which must not be broken.
func (s Site) Planner(f *File, options Options) *Planner {
	given := maps.Clone(options.Inputs)
	maps.DeleteFunc(given, func(path string, _ expr.Value) bool { return !f.Template.Declares(path, s.Groups) })
	return &Planner{
		file: f, options: options, choices: f.Template.Choices(s.Groups), traits: traitsOf(f.Template),
		base: template.Options{Inputs: given, Groups: s.Groups, Env: template.Env{Org: s.Org}, Now: options.Now},
	}
}

// Plan is every combination of one template's choices that can make a
// difference to placement, evaluated. It is not safe for concurrent use.
type Plan struct {
	// Cases start with the defaults.
	Cases []Case
	// Gaps say what the cases leave out.
	Gaps []Gap

	differing map[setting]*big.Int // the cases that give a path another value
}

// Case is one combination of inputs.
type Case struct {
	// Inputs are the choices that mattered. Any value of the others gives the same.
	Inputs Inputs
	*template.Evaluation
	// Errors are the template's mistakes, and Unknowns the values that placement
	// needs but no one has given.
	Errors, Unknowns diag.List
	// Resources are what to place, or nil if there is no telling. With Unknowns
	// they ask for less than a real request would: failing to place them proves
	// something, but placing them does not.
	Resources []placement.Resource

	values template.Values
}

// maxInstances bounds the memory of a plan whose counts run into the thousands.
const maxInstances = 250_000

// Plan returns the plan for a project, which is nil if there is no inventory.
// Projects that the template cannot tell apart get the same one.
func (p *Planner) Plan(project *inventory.Project) *Plan {
	if p.shared != nil {
		return p.shared
	}
	plan, instances, perProject := &Plan{}, 0, p.traits.readsProject
	coverage := p.file.Template.Explore(p.in(project), p.choices, cmp.Or(p.options.Limit, DefaultLimit), func(trial template.Trial) bool {
		plan.Cases = append(plan.Cases, p.newCase(trial))
		instances += len(trial.Evaluation.Instances)
		perProject = perProject || trial.Evaluation.AskedProject
		return instances < maxInstances
	})
	plan.Gaps = p.gaps(plan, coverage, instances >= maxInstances)
	if !perProject {
		p.shared = plan
	}
	return plan
}

// Again evaluates the inputs of another planner's case.
func (p *Planner) Again(c *Case, project *inventory.Project) *Case {
	options := p.in(project)
	options.PlacementOnly = true
	return new(p.evaluate(options, c.values))
}

func (p *Planner) in(project *inventory.Project) template.Options {
	options := p.base
	if project != nil {
		options.Env.Project, options.Env.ProjectID, options.ProjectProperties = project.Name, project.ID, project.Properties
	}
	return options
}

func (p *Planner) evaluate(options template.Options, chosen template.Values) Case {
	options.Inputs = template.Values{}
	maps.Copy(options.Inputs, p.base.Inputs)
	maps.Copy(options.Inputs, chosen)
	evaluation, err := p.file.Template.Evaluate(options)
	return p.newCase(template.Trial{Chosen: chosen, Evaluation: evaluation, Err: err})
}

func (p *Planner) newCase(trial template.Trial) Case {
	c := Case{Inputs: Inputs{}, Evaluation: trial.Evaluation, values: trial.Chosen}
	for path, value := range trial.Chosen {
		c.Inputs[path], _ = value.MarshalJSON() // a value always has a form in JSON
	}
	for _, problem := range diag.From(trial.Err) {
		switch problem.Code {
		case template.MissingInput, template.MissingGroup, template.UnknownValue:
			c.Unknowns.Add(problem)
		default:
			c.Errors.Add(problem)
		}
	}
	// An unknown networkType is the one unknown that does not just ask for less.
	if len(c.Errors) == 0 && (len(c.Unknowns) == 0 || !p.traits.computesNetworkType) {
		c.Resources = trial.Evaluation.Resources()
	}
	for i := range c.Resources {
		r := &c.Resources[i]
		r.Existing = r.Existing && len(r.Constraints) > 0 // they were unknown
	}
	return c
}

// Variants evaluates the whole template, not only what placement reads: with
// its defaults, and then with each other choice of one input at a time, until
// they hold maxInstances.
func (p *Planner) Variants(project *inventory.Project) []Case {
	const most = 256
	open := slices.DeleteFunc(slices.Clone(p.choices), func(c template.Choice) bool {
		return len(c.Values) == 0 || !p.base.Inputs.Get(c.Path).IsNull()
	})
	first := template.Values{}
	for _, choice := range open {
		if choice.Input.Default.IsNull() {
			first[choice.Path] = choice.Values[0]
		}
	}
	variants := []Case{p.evaluate(p.in(project), first)}
	instances := 0
	for _, choice := range open {
		for _, value := range choice.Values[1:min(len(choice.Values), max(most-len(variants), 1)+1)] {
			if instances += len(variants[len(variants)-1].Instances); instances >= maxInstances {
				return variants
			}
			chosen := maps.Clone(first)
			chosen[choice.Path] = value
			variants = append(variants, p.evaluate(p.in(project), chosen))
		}
	}
	return variants
}
