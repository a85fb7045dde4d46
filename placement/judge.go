package placement

import (
	"slices"

	"github.com/tagplane/tagplane/tag"
)

// judge gives each of an item's constraints its standing.
func (e *explainer) judge(it *item, d decision, index int) []Judged {
	var judged []Judged
	add := func(class Class, want constraints, tags tag.Set, found bool) {
		for _, c := range want {
			j := Judged{Combined: c, Class: class, Standing: Unmet}
			switch {
			case c.OverriddenBy != nil:
				j.Standing = Overridden
			case found && c.Constraint.Holds(tags):
				j.Standing = Met
			}
			if j.Standing == Unmet || j.Standing == Met && c.Constraint.Not {
				j.Missing = e.missingTags(&c.Constraint, class)
			}
			judged = append(judged, j)
		}
	}
	for class, want := range it.constraints {
		switch class := Class(class); {
		case d.status == Skipped:
		case d.kubernetes != nil:
			add(class, want, d.kubernetes.tags, true)
		case d.trial != nil:
			c := &d.trial.choices[index]
			tags, found := e.chosenTags(class, d.trial.projectZone.zone, c)
			add(class, want, tags, found)
			if class == OnCompute && c.hasCompute {
				add(class, c.image.constraints, tags, found)
			}
		case len(want) > 0:
			start := len(judged)
			field := e.field(it, class)
			add(class, want, field.closest, field.size > 0)
			for i := start; i < len(judged); i++ {
				if j := &judged[i]; !j.Constraint.Soft && j.Standing != Overridden {
					j.RulesOut, j.Candidates = field.failing(&j.Constraint), field.size
				}
			}
		}
	}
	return judged
}

// chosenTags returns the tags that a choice was judged by, if it holds an
// object of that class.
func (e *explainer) chosenTags(class Class, z *zone, c *choice) (tags tag.Set, found bool) {
	switch {
	case class == OnCompute && c.hasCompute:
		return e.tagsIn(z, c.slot), true
	case class == OnNetwork && c.network != nil:
		return tag.Union(c.network.AllTags(), c.profile.tags), true
	case class == OnNetwork && c.profile != nil:
		return c.profile.tags, true
	case class == OnStorage && c.storage != nil:
		return c.storage.AllTags(), true
	case class == OnSecurityGroup && c.securityGroup != nil:
		return c.securityGroup.AllTags(), true
	case class == OnLoadBalancer && c.loadBalancer != nil:
		return c.loadBalancer.AllTags(), true
	}
	return nil, false
}

func (e *explainer) tagsIn(z *zone, slot int) tag.Set {
	return slices.Concat(e.index.computeIn(slot).AllTags(), z.tags)
}

// field is all the candidates of one class in a project's available zones.
type field struct {
	size    int
	closest tag.Set // the tags of the one that fails the fewest hard constraints
	failing func(*tag.Constraint) int
}

func (e *explainer) field(it *item, class Class) field {
	if class == OnCompute && it.kind != Kubernetes {
		return e.computeField(it)
	}
	var candidates []tag.Set
	if it.kind == Kubernetes {
		for _, g := range e.project.kubernetes {
			candidates = append(candidates, g.tags)
		}
	}
	seen := map[*region]bool{}
	for to := range e.project.eachZone {
		if r := to.zone.region; to.zone.closed() == "" && !seen[r] {
			seen[r], candidates = true, append(candidates, it.offers(class, r, nil)...)
		}
	}
	f := field{size: len(candidates), failing: func(c *tag.Constraint) int { return failing(c, candidates) }}
	least := 0
	for i, tags := range candidates {
		distance := 0
		for _, c := range it.constraints[class] {
			if c.OverriddenBy == nil && !c.Constraint.Holds(tags) {
				distance += lenientCost(c.Constraint.Cost())
			}
		}
		if i == 0 || distance < least {
			f.closest, least = tags, distance
		}
	}
	return f
}

// lenientCost lets a hard constraint go unmet, at the price of many soft ones.
func lenientCost(cost int) int {
	if cost == 0 {
		return 1 << 12
	}
	return cost
}

func (e *explainer) computeField(it *item) field {
	lenient := slices.Clone(it.terms)
	for i := range lenient {
		lenient[i].cost = lenientCost(lenient[i].cost)
	}
	var f field
	var open []*zone
	ceiling := noCeiling
	for to := range e.project.eachZone {
		z := to.zone
		if z.closed() != "" {
			continue
		}
		open, f.size = append(open, z), f.size+z.pool.computes
		if found, ok := e.search(z, lenient, nil, size{}, ceiling); ok {
			f.closest, ceiling = e.tagsIn(z, found.slot), found.penalty-1
		}
	}
	f.failing = func(c *tag.Constraint) (count int) {
		for _, z := range open {
			count += e.failingComputes(z, c)
		}
		return count
	}
	return f
}

// offers returns the tags of each of a region's objects that the item's
// constraints of a class choose among. Computes are not a region's to offer.
func (it *item) offers(class Class, r *region, reaching *pool) []tag.Set {
	switch class {
	case OnNetwork:
		return it.networkOffers(r, reaching)
	case OnStorage:
		return tagsOf(r.storage)
	case OnSecurityGroup:
		return tagsOf(r.securityGroups)
	case OnLoadBalancer:
		return tagsOf(r.loadBalancers)
	}
	return nil
}

func tagsOf[T any](offers []offer[T]) []tag.Set {
	tags := make([]tag.Set, len(offers))
	for i, o := range offers {
		tags[i] = o.tags
	}
	return tags
}
