package choices

import (
	"maps"
	"slices"

	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
)

// Variants evaluates the whole template, not only what the decision reads: with
// its defaults, and then with each other choice of one input at a time. It returns
// those of the first project, and of each other one where they could differ.
func (p *Planner) Variants(projects []*inventory.Project) map[*inventory.Project][]Case {
	first := p.variants(projects[0], true)
	all := map[*inventory.Project][]Case{projects[0]: first}
	if !slices.ContainsFunc(first, func(c Case) bool { return c.AskedProject }) {
		return all
	}
	mixed := slices.ContainsFunc(first, func(c Case) bool { return c.MixedProject })
	for _, project := range projects[1:] {
		all[project] = p.variants(project, mixed)
	}
	return all
}

// variants stops after the defaults unless asked for all, or they mix the project with an input.
func (p *Planner) variants(project *inventory.Project, all bool) []Case {
	const maxVariants = 256
	open := slices.DeleteFunc(slices.Clone(p.explore.Choices), func(c template.Choice) bool {
		return len(c.Values) == 0 || !p.base.Inputs.Get(c.Path).IsNull()
	})
	first := template.Values{}
	for _, choice := range open {
		if choice.Input.Default.IsNull() {
			first[choice.Path] = choice.Values[0]
		}
	}
	variants := []Case{p.evaluate(p.options(project, first), first)}
	if !all && !variants[0].MixedProject {
		return variants
	}
	instances := 0
	for _, choice := range open {
		for _, value := range choice.Values[1:min(len(choice.Values), max(maxVariants-len(variants), 1)+1)] {
			if instances += len(variants[len(variants)-1].Instances); instances >= maxInstances {
				return variants
			}
			chosen := maps.Clone(first)
			chosen[choice.Path] = value
			variants = append(variants, p.evaluate(p.options(project, chosen), chosen))
		}
	}
	return variants
}
