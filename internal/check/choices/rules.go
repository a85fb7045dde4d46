package choices

import (
	"encoding/json"
	"slices"

	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// HardRules returns the same text for cases that differ only in their preferences and
// their sizes, and so have the same possible places.
func (c *Case) HardRules() string {
	if c.hardRules != "" {
		return c.hardRules
	}
	hard := func(all tag.Constraints) tag.Constraints {
		return slices.DeleteFunc(slices.Clone(all), func(c tag.Constraint) bool { return c.Soft })
	}
	resources := slices.Clone(c.Resources)
	for i := range resources {
		r := &resources[i]
		// For other kinds, having any constraint can be a rule.
		if r.Type.Kind() == placement.Machine {
			r.Constraints = hard(r.Constraints)
		}
		r.CPU, r.MemoryMB = nil, nil
	}
	text, _ := json.Marshal(resources) // they are plain data
	c.hardRules = string(text)
	return c.hardRules
}
