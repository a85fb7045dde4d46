package impact

import (
	"fmt"
	"slices"

	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// negations returns the hard negations that choose a resource's compute.
func negations(r *placement.Resource, project *inventory.Project) (found tag.Constraints) {
	isNegation := func(c tag.Constraint) bool { return c.Not && !c.Soft }
	if r.Type.Kind() != placement.Machine || !slices.ContainsFunc(r.Constraints, isNegation) && !slices.ContainsFunc(project.Constraints.Compute, isNegation) {
		return nil
	}
	for _, combined := range tag.Combine(r.Constraints, project.Constraints.Compute) {
		if isNegation(combined.Constraint) && combined.OverriddenBy == nil {
			found = append(found, combined.Constraint)
		}
	}
	return found
}

// disarmed says which of a resource's negations ruled out computes, and now rules
// out none of them. A negation fails open, so nothing else would show that.
func disarmed(before, after *decider, was, is *placement.Resource) (reason string) {
	if after.project == nil {
		return ""
	}
	for _, negation := range negations(was, before.project) {
		if example := freed(before, after, &negation); example != "" && slices.ContainsFunc(negations(is, after.project), negation.Same) {
			return fmt.Sprintf("%q no longer rules out any of the computes that it did, such as %s", negation, example)
		}
	}
	return ""
}

// freed names a compute that a negation ruled out and that the project still has,
// unless it still rules out one of those.
func freed(before, after *decider, negation *tag.Constraint) (example string) {
	key := negation.String()
	if known, ok := after.freed[key]; ok {
		return known
	}
	defer func() { after.freed[key] = example }()
	earlier := before.computes()
	later := after.computes()
	hasZone := func(zone *inventory.Zone) bool {
		return slices.ContainsFunc(after.project.Zones, func(z inventory.ProjectZone) bool { return z.Name == zone.Name })
	}
	for _, zone := range before.project.Zones {
		for _, i := range earlier.excluded(negation, zone.Name) {
			compute := &before.inv.Computes[i]
			now, kept := later.byName[computeName{compute.Region, compute.Name}]
			for n := 0; kept && n < len(later.zonesOf[now]); n++ {
				if z := later.zonesOf[now][n]; !hasZone(z) {
					continue
				} else if _, still := slices.BinarySearch(later.excluded(negation, z.Name), now); still {
					return ""
				} else if example == "" {
					example = compute.Name
				}
			}
		}
	}
	return example
}

// resourceOf returns a case's instance, or nil.
func resourceOf(c *choices.Case, id placement.ID) *placement.Resource {
	at, found := slices.BinarySearchFunc(c.Resources, id, func(r placement.Resource, id placement.ID) int { return r.ID.Compare(id) })
	if !found {
		return nil
	}
	return &c.Resources[at]
}
