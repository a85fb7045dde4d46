package proof

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// maxSearches bounds the pairs of one request's machines that are searched for a meeting.
const maxSearches = 2000

// meeting is two instances of a case that can share a place.
type meeting struct {
	placement.Meeting
	inCase int
	a, b   chosenInstance
}

// apartCheck is an apart in one scene.
type apartCheck struct {
	*claimCheck
	by string
	// meetings has one for each case in which two resources can meet, by their names.
	meetings map[[2]string][]meeting
	order    [][2]string
}

func (c *claimCheck) checkApart() {
	a := &apartCheck{claimCheck: c, by: c.e.Apart.By, meetings: map[[2]string][]meeting{}}
	for _, i := range c.chosenCases {
		if instances := c.machines[i]; len(instances) > 1 {
			c.tally.pairs++
			a.checkCase(i, instances)
		}
	}
	for _, names := range a.order {
		a.report(a.meetings[names])
	}
}

func (a *apartCheck) checkCase(i int, instances []chosenInstance) {
	if a.requests[i] == nil || a.allKeptApart(i, instances) {
		return
	}
	possible := a.placesOf(i)
	if !possible.Placeable && possible.Complete {
		return
	}
	met := map[[2]string]bool{}
	searches := 0
	for n, first := range instances {
		for _, second := range instances[n+1:] {
			names := [2]string{first.machines.ID.Name, second.machines.ID.Name}
			if met[names] || a.allKeptApart(i, []chosenInstance{first, second}) {
				continue
			}
			found, answer := a.together(first.member, second.member, a.by)
			if searches++; answer == placement.Unknown || searches > maxSearches {
				a.outOfSteps(first.machines.Pos)
				return
			}
			if answer == placement.No && a.by != "" {
				a.checkKey(first.machines, possible.Resources[first.position])
				a.checkKey(second.machines, possible.Resources[second.position])
			}
			const what = "can share a place with another machine"
			if answer == placement.Yes && a.isProof(first.machines, i, what) && a.isProof(second.machines, i, what) {
				met[names] = true
				if a.meetings[names] == nil {
					a.order = append(a.order, names)
				}
				a.meetings[names] = append(a.meetings[names], meeting{found, i, first, second})
			}
		}
	}
}

// allKeptApart reports whether one constraint of some instances separates them all,
// as the claim asks. It saves a search for each pair.
func (a *apartCheck) allKeptApart(i int, instances []chosenInstance) bool {
	resources := a.requests[i].resources
	first := &resources[instances[0].position]
	return slices.ContainsFunc(first.Constraints, func(rule tag.Constraint) bool {
		lacksRule := func(other chosenInstance) bool {
			r := &resources[other.position]
			return !slices.ContainsFunc(r.Constraints, func(c tag.Constraint) bool {
				return c.Form == tag.Apart && c.Tag == rule.Tag && cmp.Or(c.Group, r.ID.Name) == cmp.Or(rule.Group, first.ID.Name)
			})
		}
		return rule.Form == tag.Apart && rule.Tag.Key == a.by && !slices.ContainsFunc(instances, lacksRule)
	})
}

// checkKey says if a machine can get a compute without the key. Whether that one
// shares what the key stands for with another is not known.
func (a *apartCheck) checkKey(machines *subject, places placement.Places) {
	for place := range places.Violating(tag.Constraints{{Form: tag.Exists, Tag: tag.Tag{Key: a.by}}}) {
		const format = "%s can get the compute %s, which has no tag %s to tell it from others by"
		a.tally.notChecked.addf(codeNotKnown, machines.Pos, format, machines.ID.Name, place.Compute.Name, a.by)
		return
	}
}

// meetToday returns where two instances are today, if they share a place there.
func (a *apartCheck) meetToday(m meeting) (_ placement.Meeting, found bool) {
	placed := a.placedToday(m.inCase)
	if placed == nil {
		return placement.Meeting{}, false
	}
	one := &placed[m.a.instance]
	other := &placed[m.b.instance]
	today := placement.Meeting{A: placement.Place{Zone: one.Zone, Compute: one.Compute}, B: placement.Place{Zone: other.Zone, Compute: other.Compute}}
	if a.by != "" {
		theirs := computeTags(a.run.inv, other.Zone, other.Compute)
		for _, value := range computeTags(a.run.inv, one.Zone, one.Compute).Values(a.by) {
			if theirs.Has(tag.Tag{Key: a.by, Value: value}) {
				today.Value = value
				return today, true
			}
		}
	}
	return today, one.Compute == other.Compute
}

func (a *apartCheck) report(meetings []meeting) {
	slices.SortStableFunc(meetings, func(x, y meeting) int { return a.shortestFirst(x.inCase, y.inCase) })
	chosen := meetings[0]
	isToday := false
	var cases []int
	tries := a.triesToday()
	for n, m := range meetings {
		cases = append(cases, m.inCase)
		if isToday || n >= tries {
			continue
		}
		if m.Meeting, isToday = a.meetToday(m); isToday {
			chosen = m
		}
	}
	instances := a.Cases[chosen.inCase].Instances
	first := instances[chosen.a.instance].ID
	second := instances[chosen.b.instance].ID
	verb := map[bool]string{true: "share", false: "can share"}[isToday]
	a.add(Counterexample{
		Claim: Apart, Resource: first.Name, With: second.Name, Zone: chosen.A.Zone.Name, Compute: chosen.A.Compute.Name, Today: isToday,
		Message: fmt.Sprintf("%s and %s %s %s", first, second, verb, shared(chosen.Meeting, a.by)),
	}, chosen.inCase, cases, chosen.a.machines.Pos)
}

// shared words what two machines have in common.
func shared(m placement.Meeting, by string) string {
	if m.A.Compute.Name == m.B.Compute.Name && m.A.Compute.Region == m.B.Compute.Region {
		return "the compute " + m.A.Compute.Name
	}
	return fmt.Sprintf("%q, on the computes %s and %s", tag.Tag{Key: by, Value: m.Value}, m.A.Compute.Name, m.B.Compute.Name)
}
