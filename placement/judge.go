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
			case !found && d.trial != nil && !e.placer.index.knows(d.trial.projectZone.zone.region.account.Name, class.List()):
				j.Standing = Unchecked
			}
			if j.Standing == Unmet || j.Standing == Met && c.Constraint.Not {
				j.Missing = e.missingTags(&c.Constraint, class)
			}
			judged = append(judged, j)
		}
	}
	disk := -1
	for class, want := range it.allConstraints {
		if class == OnStorage {
			disk++
		}
		switch {
		case d.status == Skipped, len(want) == 0 && class != OnCompute:
		case d.kubernetes != nil:
			add(class, want, d.kubernetes.tags, true)
		case d.trial != nil && class == OnStorage:
			if profile := d.trial.disksOf(it)[disk].profile; profile != nil {
				add(class, want, profile.tags, true)
			} else {
				add(class, want, nil, false)
			}
		case d.trial != nil && it.kind == ZoneHelper:
			add(class, want, d.trial.projectZone.zone.tags, true)
		case d.trial != nil:
			c := &d.trial.choices[index]
			tags, found := e.chosenTags(class, d.trial.projectZone.zone, c)
			add(class, want, tags, found)
			if class == OnCompute && c.hasCompute {
				add(class, c.image.constraints, tags, found)
			}
		case len(want) > 0:
			start := len(judged)
			field := e.field(it, class, want)
			add(class, want, field.closest, field.size > 0)
			for i := start; i < len(judged); i++ {
				if j := &judged[i]; !j.Constraint.Soft && j.Standing != Overridden {
					j.RulesOut = field.failing(&j.Constraint)
					j.Candidates = field.size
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
	case class == OnSecurityGroup && c.securityGroup != nil:
		return c.securityGroup.AllTags(), true
	case class == OnLoadBalancer && c.loadBalancer != nil:
		return c.loadBalancer.AllTags(), true
	}
	return nil, false
}

func (e *explainer) tagsIn(z *zone, slot int) tag.Set {
	return slices.Concat(e.placer.index.computeIn(slot).AllTags(), z.tags)
}

// field is all the candidates of one class in a project's available zones.
type field struct {
	size    int
	closest tag.Set // the tags of the one that fails the fewest hard constraints
	failing func(*tag.Constraint) int
}

func (e *explainer) field(it *item, class Class, want constraints) field {
	if class == OnCompute && it.takesCompute() {
		return e.computeField(it)
	}
	var candidates []tag.Set
	if it.kind == Kubernetes {
		for _, g := range e.placer.project.kubernetes {
			candidates = append(candidates, g.tags)
		}
	}
	seen := map[*region]bool{}
	for to := range e.placer.project.eachZone {
		switch r := to.zone.region; {
		case to.zone.closed != "":
		case it.kind == ZoneHelper:
			candidates = append(candidates, to.zone.tags)
		case !seen[r]:
			seen[r] = true
			candidates = append(candidates, it.offers(class, r, nil)...)
		}
	}
	f := field{size: len(candidates), failing: func(c *tag.Constraint) int { return failing(c, candidates) }}
	least := 0
	for i, tags := range candidates {
		distance := 0
		for _, c := range want {
			if c.OverriddenBy == nil && !c.Constraint.Holds(tags) {
				distance += lenientCost(c.Constraint.Cost())
			}
		}
		if i == 0 || distance < least {
			f.closest = tags
			least = distance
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
	lenient := slices.Clone(it.terms[:it.tagged])
	for i := range lenient {
		lenient[i].cost = lenientCost(lenient[i].cost)
	}
	var f field
	var open []*zone
	ceiling := noCeiling
	for to := range e.placer.project.eachZone {
		z := to.zone
		if z.closed != "" {
			continue
		}
		open = append(open, z)
		f.size += z.pool.computes
		if found, ok := e.placer.bestCompute(e.placer.newQuery(z, it, lenient, load{}), nil, ceiling); ok {
			f.closest = e.tagsIn(z, found.slot)
			ceiling = found.penalty - 1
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
		tags := make([]tag.Set, len(r.storage))
		for i, p := range r.storage {
			tags[i] = p.tags
		}
		return tags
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
