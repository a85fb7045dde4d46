package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

func (g group) zones() []Zone {
	zones := make([]Zone, len(g.Zones))
	for i := range g.Zones {
		v := &g.Zones[i]
		zones[i] = Zone{Name: v.Name, Verdict: v.Verdict, Priority: v.Priority, Cause: v.Cause}
		switch {
		case v.Cause == "":
			zones[i].Detail = g.ranking(v)
		case g.alone() || v.Verdict == placement.ByAvailability || v.Verdict == placement.ByLimit:
			zones[i].Detail = g.obstacle(v)
		default:
			zones[i].Detail = v.Resource.ID.Name + ": " + g.obstacle(v)
		}
	}
	return zones
}

// ranking words the standing of a zone that passed the filters.
func (g group) ranking(v *placement.ZoneVerdict) string {
	winner := &g.Zones[0]
	switch v.Verdict {
	case placement.ByPriority:
		return fmt.Sprintf("would do, but priority %d comes after %d", v.Priority, winner.Priority)
	case placement.BySoft:
		return fmt.Sprintf("would do, but unmet soft constraints weigh %d here, against %d", v.Penalty, winner.Penalty)
	case placement.ByPolicy:
		return fmt.Sprintf("would do, but has %s, against %s", g.load(v), g.load(winner))
	case placement.ByName:
		return "as good as " + winner.Name + "; only the name decided"
	}
	runnerUp := placement.ByAvailability
	if len(g.Zones) > 1 {
		runnerUp = g.Zones[1].Verdict
	}
	switch runnerUp {
	case placement.ByPriority:
		return fmt.Sprintf("the best priority (%d) of those that would do", v.Priority)
	case placement.BySoft:
		return "meets the soft constraints best"
	case placement.ByPolicy:
		return fmt.Sprintf("the least loaded, with %s (policy %s)", g.load(v), g.explanation.Project.Policy)
	case placement.ByName:
		return "first by name; Aria may take any of the tied zones"
	}
	return "the only zone that would do"
}

func (g group) load(v *placement.ZoneVerdict) string {
	if g.explanation.Project.Policy == inventory.PolicySpread {
		return words.Count(v.Used, "machine") + " on " + words.Count(v.Total, "host")
	}
	return fmt.Sprintf("%.4g%% of its memory in use", 100*float64(v.Used)/float64(v.Total))
}

// obstacle words the reason that a filter took a zone out.
func (g group) obstacle(v *placement.ZoneVerdict) string {
	if v.OwnUse && v.Cause != placement.NotApart && v.Cause != placement.NeededByOthers {
		return g.causeIn(v) + ", after what this request's other resources take"
	}
	return g.causeIn(v)
}

func (g group) causeIn(v *placement.ZoneVerdict) string {
	r := v.Resource
	switch v.Cause {
	case placement.AccountUnavailable:
		return "its account " + v.Account.Name + " is marked unavailable"
	case placement.ZoneUnavailable:
		return "it is marked unavailable"
	case placement.NoComputes:
		return "it holds no available compute"
	case placement.WrongCloud:
		if r.AccountType != "" && r.AccountType != v.Account.Type {
			return fmt.Sprintf("its accountType is %s, not %s", r.AccountType, v.Account.Type)
		}
		if len(r.Type.Clouds()) == 0 {
			return "no machine runs in an nsx account"
		}
		return fmt.Sprintf("%s needs %s, not %s", r.Type, clouds(r.Type), v.Account.Type)
	case placement.NoFlavor:
		return fmt.Sprintf("%s has no flavor %q%s", v.Region, r.Flavor, suggest.Hint(r.Flavor, []string{v.Nearest}))
	case placement.NoImage:
		return fmt.Sprintf("%s has no image %q%s", v.Region, r.Image, suggest.Hint(r.Image, []string{v.Nearest}))
	case placement.NoNetworkProfile:
		return fmt.Sprintf("%s has no network profile", v.Region)
	case placement.NoNetworkOfType:
		return fmt.Sprintf("no network profile in %s %s", v.Region, networkNeed(r))
	case placement.NoAddresses:
		return fmt.Sprintf("needs %s, and no matching network has more than %s", Amount(placement.Addresses, v.Shortages[0].Asked), words.Number(v.Shortages[0].Left))
	case placement.NoCommonProfile:
		return fmt.Sprintf("no one network profile in %s serves all of the networks", v.Region)
	case placement.OutOfReach:
		return "its networks reach none of the computes that would do"
	case placement.NoServingSecurityGroup:
		return fmt.Sprintf("no security group that matches %s serves the networks that its machines can have", r.ID.Name)
	case placement.OverLimit:
		short := v.Shortages[0]
		limit := "limit"
		if v.ProjectWide {
			limit = "limit over all of its zones"
		}
		return fmt.Sprintf("needs %s, and the project's %s leaves %s", Amount(short.Measure, short.Asked), limit, words.Number(short.Left))
	case placement.NoRoom:
		return shortOfRoom(v)
	case placement.NoNetworkForAddress:
		return "no matching network can give " + g.staticAddresses(r.ID)
	case placement.StorageOutOfReach:
		return "no compute that would do reaches matching storage" + storageRules(v.Storage)
	case placement.NoStorageProfile:
		return g.noStorageProfile(v)
	case placement.NoMatchingZone:
		var unmet []string
		for _, out := range v.RuledOut {
			unmet = append(unmet, quote(out.Constraint.String()))
		}
		return "the tags of the zone and its account do not meet " + words.All(unmet)
	case placement.NoDatastoreRoom:
		short := v.Shortages[0]
		return fmt.Sprintf("needs %s, and no matching datastore in reach has more than %s GB free", Amount(short.Measure, short.Asked), words.Number(short.Left))
	case placement.OnlyDedicated:
		return "every matching compute is dedicated to " + cmp.Or(words.Any(v.Dedicated.Strings()), "a tag") + ", which it does not ask for"
	case placement.NotApart:
		return notApart(v)
	case placement.NeededByOthers:
		return "it would fit, but other resources of this request need the room"
	}
	return g.ruledOut(v)
}

// staticAddresses names those that machines ask of a network.
func (g group) staticAddresses(network placement.ID) string {
	var asked []string
	for i := range g.resources {
		for _, address := range g.resources[i].Addresses {
			if address.Network == network {
				asked = append(asked, address.Addr.String())
			}
		}
	}
	if len(asked) == 1 {
		return "the static address " + asked[0]
	}
	return strings.TrimSpace("the static addresses " + words.Some(asked, 3))
}

func (g group) noStorageProfile(v *placement.ZoneVerdict) string {
	rules := storageRules(v.Storage)
	switch {
	case rules == "" || v.Candidates == 0:
		return g.ruledOut(v)
	case len(v.RuledOut) == 0:
		return fmt.Sprintf("%s has no storage profile%s", v.Region, rules)
	}
	return g.ruledOut(v) + "; it also needs one" + rules
}

// storageRules returns words such as ` for the datastore "ds1" and encryption`, or "".
func storageRules(rules placement.StorageRules) string {
	var needs []string
	if rules.Datastore != "" {
		needs = append(needs, "the datastore "+quote(rules.Datastore))
	}
	if rules.StoragePolicy != "" {
		needs = append(needs, "the storage policy "+quote(rules.StoragePolicy))
	}
	if rules.Encrypted {
		needs = append(needs, "encryption")
	}
	if len(needs) == 0 {
		return ""
	}
	return " for " + words.All(needs)
}

func notApart(v *placement.ZoneVerdict) string {
	if key := v.Apart.Tag.Key; key != "" {
		return fmt.Sprintf("its machines must be apart by %s, and the matching computes have only %s of that tag to go round", key, words.Count(v.Matching, "value"))
	}
	return "its machines must be on different computes, with only " + words.Count(v.Matching, "matching compute") + " to go round"
}

func clouds(t placement.Type) string {
	var names []string
	for _, cloud := range t.Clouds() {
		names = append(names, string(cloud))
	}
	return words.Any(names)
}

func networkNeed(r *placement.Resource) string {
	switch {
	case r.NetworkType.OnDemand():
		return "has the isolation that " + words.A(string(r.NetworkType)) + " network needs"
	case r.NetworkType == placement.NetworkPublic:
		return "has a public network"
	}
	return "has a network"
}

// Amount returns words such as "4 CPUs".
func Amount(measure placement.Measure, n int64) string {
	switch measure {
	case placement.MemoryMB:
		return words.Number(n) + " MB of memory"
	case placement.StorageGB:
		return words.Number(n) + " GB of storage"
	case placement.Machines:
		return words.Count(n, "machine")
	case placement.Addresses:
		return words.Count(n, "address")
	}
	return words.Count(n, strings.ToUpper(string(measure)))
}

func shortOfRoom(v *placement.ZoneVerdict) string {
	var asked, left []string
	for _, short := range v.Shortages {
		asked = append(asked, Amount(short.Measure, short.Asked))
		if short.Left < short.Asked {
			left = append(left, Amount(short.Measure, short.Left))
		}
	}
	need := "needs " + words.All(asked)
	switch {
	case len(v.Shortages) == 1 && v.Shortages[0].Measure == placement.Machines:
		return "needs room for " + asked[0] + ", and maxMachines leaves no matching compute more than " + words.Number(v.Shortages[0].Left)
	case len(left) == 0:
		return fmt.Sprintf("%s, and none of the %s has all of that free", need, words.Count(v.Matching, "matching compute"))
	case v.Matching == 1:
		return fmt.Sprintf("%s, and the one matching compute has %s free", need, words.All(left))
	}
	return fmt.Sprintf("%s, and the %s have at most %s free", need, words.Count(v.Matching, "matching compute"), words.All(left))
}

// ruledOut counts what each hard constraint left out.
func (g group) ruledOut(v *placement.ZoneVerdict) string {
	noun := g.noun(v.Class)
	if v.Class == placement.OnNetwork && v.Resource.NetworkType.OnDemand() {
		noun = "isolating profile"
	}
	if v.Candidates == 0 {
		return fmt.Sprintf("%s has no %s", v.Region, noun)
	}
	var total, parts []string
	for _, out := range v.RuledOut {
		name := quote(out.Constraint.String())
		if out.Source != tag.FromTemplate {
			name = "the " + string(out.Source) + "'s " + name
		}
		if out.Count == v.Candidates {
			total = append(total, name)
		} else {
			parts = append(parts, name+" rules out "+share(out.Count, v.Candidates, noun))
		}
	}
	switch all := share(v.Candidates, v.Candidates, noun); {
	case g.Kubernetes:
		return "does not meet " + words.All(total)
	case len(total) == 1:
		parts = slices.Insert(parts, 0, total[0]+" rules out "+all)
	case len(total) > 1:
		parts = slices.Insert(parts, 0, words.All(total)+" each rule out "+all)
	}
	return strings.Join(parts, "; ")
}
