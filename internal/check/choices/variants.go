package choices

import (
	"iter"
	"maps"
	"slices"

	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
)

// Variants evaluates the whole template, not only what the decision reads: with
// its defaults, and then with each other choice of one input at a time. It yields
// those of the first project, and of each other one where they could differ, by index.
func (p *Planner) Variants(projects []*inventory.Project) iter.Seq2[int, []Case] {
	return func(yield func(int, []Case) bool) {
		first := p.variants(projects[0], true)
		asked := slices.ContainsFunc(first, func(c Case) bool { return c.ComputesWithProject })
		mixed := slices.ContainsFunc(first, func(c Case) bool { return c.MixedProject })
		more := yield(0, first)
		for i := 1; more && asked && i < len(projects); i++ {
			more = yield(i, p.variants(projects[i], mixed))
		}
	}
}

// variants stops after the defaults unless asked for all, or they mix the project with an input.
func (p *Planner) variants(project *inventory.Project, all bool) []Case {
	const maxVariants, maxInstances, maxSteps = 256, 20_000, template.MaxExploredSteps / 4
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
	steps := 0
	for _, choice := range open {
		for _, value := range choice.Values[1:min(len(choice.Values), max(maxVariants-len(variants), 1)+1)] {
			last := &variants[len(variants)-1]
			instances += len(last.Instances)
			if steps += last.Steps; instances >= maxInstances || steps > maxSteps {
				return variants
			}
			chosen := maps.Clone(first)
			chosen[choice.Path] = value
			variants = append(variants, p.evaluate(p.options(project, chosen), chosen))
		}
	}
	return variants
}
