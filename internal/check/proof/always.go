package proof

import (
	"fmt"
	"slices"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

func claimOf(class placement.Class) Claim {
	switch class {
	case placement.OnStorage:
		return OnStorage
	case placement.OnNetwork:
		return OnNetwork
	}
	return OnCompute
}

// spot is something that a machine can be on, with the tags that a claim judges it by.
// One of the class OnStorage that has no profile is a disk that gets none.
type spot struct {
	placement.Place
	placement.Attachment
	storage *inventory.StorageProfile
}

func (r *run) tagsOf(s spot) tag.Set {
	switch {
	case s.Compute != nil:
		return computeTags(r.inv, s.Zone, s.Compute)
	case s.Profile != nil:
		return s.Tags()
	case s.storage != nil:
		return s.storage.AllTags()
	}
	return nil
}

// computeTags returns a compute's tags in a zone, which may be nil.
func computeTags(inv *inventory.Inventory, zone *inventory.Zone, compute *inventory.Compute) tag.Set {
	sets := []tag.Set{compute.AllTags()}
	if account := inv.Account(compute.Region.Account()); account != nil {
		sets = append(sets, account.AllTags(), tag.Set{account.Type.Tag()})
	}
	if zone != nil {
		sets = append(sets, zone.AllTags())
	}
	return tag.Union(sets...)
}

func meets(claimed tag.Constraints, tags tag.Set) bool {
	_, met := claimed.Penalty(tags)
	return met
}

// alwaysCheck is one class of an always in one scene.
type alwaysCheck struct {
	*claimCheck
	class   placement.Class
	claimed tag.Constraints
	verdict map[spot]bool
	offends map[unitKey]bool
}

// breach is the machines of one resource that can break a claim.
type breach struct {
	machines *subject
	members  []member
}

func (c *claimCheck) checkAlways(class placement.Class, claimed tag.Constraints) {
	a := &alwaysCheck{claimCheck: c, class: class, claimed: claimed, verdict: map[spot]bool{}, offends: map[unitKey]bool{}}
	for _, machines := range c.chosen {
		a.checkInterfaces(machines)
	}
	// Most claims hold, and one look at all the places together shows it.
	if _, found := a.offending(c.reachOf(c.selection)); !found {
		return
	}
	var breaches []*breach
	for _, machines := range c.chosen {
		at := slices.IndexFunc(breaches, func(b *breach) bool { return b.machines.ID.Name == machines.ID.Name })
		if at < 0 {
			at = len(breaches)
			breaches = append(breaches, &breach{machines: machines})
		}
		breaches[at].members = a.appendOffenders(breaches[at].members, machines)
	}
	for _, b := range breaches {
		if len(b.members) > 0 {
			a.report(b)
		}
	}
}

// appendOffenders appends the machines of a subject that can break the claim, one for each case and unit.
func (a *alwaysCheck) appendOffenders(offenders []member, machines *subject) []member {
	what := "can break the claim about its " + string(claimOf(a.class))
	for _, unit := range machines.units {
		key := unitKey{a.requests[unit[0].inCase], unit[0].position}
		offends, known := a.offends[key]
		if !known {
			_, offends = a.offending(a.placesOfMember(unit[0]))
			a.offends[key] = offends
		}
		if !offends {
			continue
		}
		for n, m := range unit {
			if (n == 0 || m.inCase != unit[n-1].inCase) && a.isProof(machines, m.inCase, what) {
				offenders = append(offenders, m)
			}
		}
	}
	return offenders
}

// checkInterfaces says where a claim about networks has nothing to judge.
func (a *alwaysCheck) checkInterfaces(machines *subject) {
	if a.class != placement.OnNetwork {
		return
	}
	for _, nic := range machines.Interfaces {
		if nic.Network.Name == "" {
			a.tally.notChecked.addf(codeNotKnown, nic.Pos, "an interface of %s names no network of the template, so its network is not known", machines.ID.Name)
		}
	}
	if len(machines.Interfaces)+len(a.project.Constraints.Network) == 0 {
		a.tally.notes.addf(codeVacuous, machines.Pos, "%s names no network, so the one that its cloud gives it is not judged", machines.ID.Name)
	}
}

func (a *alwaysCheck) breaks(s spot) bool {
	broken, known := a.verdict[s]
	if !known {
		broken = !meets(a.claimed, a.run.tagsOf(s))
		a.verdict[s] = broken
	}
	return broken
}

// offending returns the first of some places that breaks the claim.
func (a *alwaysCheck) offending(places placement.Places) (_ spot, found bool) {
	switch a.class {
	case placement.OnCompute:
		for place := range places.Violating(a.claimed) {
			return spot{Place: place}, true
		}
	case placement.OnNetwork:
		for _, network := range places.Networks {
			if s := (spot{Attachment: network}); a.breaks(s) {
				return s, true
			}
		}
	default:
		for _, profile := range places.StorageProfiles {
			if s := (spot{storage: profile}); a.breaks(s) {
				return s, true
			}
		}
		return spot{}, places.Unprofiled && a.breaks(spot{}) && !a.lacks(inventory.StorageProfiles)
	}
	return spot{}, false
}

// offendingToday is offending for where a machine goes today.
func (a *alwaysCheck) offendingToday(m member) (_ spot, found bool) {
	placed := a.placedToday(m.inCase)
	if placed == nil {
		return spot{}, false
	}
	in := &a.Cases[m.inCase].Instances[m.instance]
	own := &placed[m.instance]
	of := func(id placement.ID) *placement.Placement { return &placed[a.decide(m.inCase).Request.IndexOf(id)] }
	var spots []spot
	switch a.class {
	case placement.OnCompute:
		spots = append(spots, spot{Place: placement.Place{Zone: own.Zone, Compute: own.Compute}})
	case placement.OnNetwork:
		if own.NetworkProfile != nil {
			spots = append(spots, spot{Attachment: placement.Attachment{Network: own.Network, Profile: own.NetworkProfile}})
		}
		for _, id := range in.Networks {
			spots = append(spots, spot{Attachment: placement.Attachment{Network: of(id).Network, Profile: of(id).NetworkProfile}})
		}
	default:
		spots = append(spots, spot{storage: own.StorageProfile})
		for _, disk := range own.DataDisks {
			spots = append(spots, spot{storage: disk.Profile})
		}
		for _, id := range in.Disks {
			spots = append(spots, spot{storage: of(id).StorageProfile})
		}
	}
	if at := slices.IndexFunc(spots, a.breaks); at >= 0 {
		return spots[at], true
	}
	return spot{}, false
}

// report picks the shortest case that breaks the claim today, or else the shortest that can.
func (a *alwaysCheck) report(b *breach) {
	slices.SortStableFunc(b.members, func(x, y member) int { return a.shortestFirst(x.inCase, y.inCase) })
	chosen := b.members[0]
	where, _ := a.offending(a.placesOfMember(chosen))
	example := Counterexample{Claim: claimOf(a.class), Resource: b.machines.ID.Name}
	cases := make([]int, 0, len(b.members))
	tries := a.triesToday()
	for n, m := range b.members {
		cases = append(cases, m.inCase)
		if example.Today || n >= tries {
			continue
		}
		if today, found := a.offendingToday(m); found {
			chosen = m
			where = today
			example.Today = true
		}
	}
	verb := map[bool]string{true: "gets", false: "can get"}[example.Today]
	example.Message = fmt.Sprintf("%s %s %s", example.Resource, verb, example.describe(where, a.claimed, a.run.tagsOf(where)))
	if placed := a.placedToday(chosen.inCase); !example.Today && a.class == placement.OnCompute && placed != nil {
		example.Message += "; today it gets " + placed[chosen.instance].Compute.Name
	}
	a.add(example, chosen.inCase, cases, b.machines.Pos)
}

// describe fills in a place that does not meet a claim, and puts it into words.
func (x *Counterexample) describe(s spot, claimed tag.Constraints, tags tag.Set) string {
	unmet := slices.DeleteFunc(slices.Clone(claimed), func(c tag.Constraint) bool { return c.Holds(tags) })
	x.Unmet = texts(unmet)
	var what string
	switch {
	case s.Compute != nil && s.Zone != nil:
		x.Zone = s.Zone.Name
		x.Compute = s.Compute.Name
		what = fmt.Sprintf("the compute %s in the zone %s", x.Compute, x.Zone)
	case s.Compute != nil:
		x.Compute = s.Compute.Name
		what = "the compute " + x.Compute
	case s.Network != nil:
		x.Network = s.Network.Name
		what = "the network " + x.Network
	case s.Profile != nil:
		what = "a new network of the profile " + s.Profile.Name
	case s.storage != nil:
		x.StorageProfile = s.storage.Name
		what = "the storage profile " + x.StorageProfile
	default:
		what = "a disk with no storage profile"
	}
	if s.Profile != nil {
		x.NetworkProfile = s.Profile.Name
	}
	return what + ", which " + faults(unmet)
}
