package choices

import (
	"maps"
	"slices"
)

// Excused returns those of some failing cases that are nobody's fault. Free text is
// at fault only if its default fails, or it has none and every value does; one case
// then stands for all those values.
func (p *Plan) Excused(failing *Set) *Set {
	var excused Set
	groups := map[string][]int{} // the cases that differ only in what was guessed
	for i := range p.Cases {
		c := &p.Cases[i]
		if len(c.Guessed) == 0 {
			continue
		}
		if slices.ContainsFunc(c.Guessed, func(path string) bool { return c.planner.hasDefault(path) || slices.Contains(p.underived, path) }) {
			excused.Add(i)
			continue
		}
		others := maps.Clone(c.Inputs)
		for _, path := range c.Guessed {
			delete(others, path)
		}
		groups[others.String()] = append(groups[others.String()], i)
	}
	for _, group := range groups {
		if !slices.ContainsFunc(group, func(i int) bool { return !failing.Has(i) }) {
			group = group[1:]
		}
		for _, i := range group {
			excused.Add(i)
		}
	}
	// Those that do not fail still show which inputs a failure takes.
	excused.bits.And(&excused.bits, &failing.bits)
	return &excused
}

func (p *Planner) hasDefault(path string) bool {
	for _, choice := range p.explore.Choices {
		if choice.Path == path {
			return len(choice.Values) > 0
		}
	}
	return false
}
