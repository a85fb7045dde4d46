package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

func (g group) failure(n int, subject Subject) Failure {
	f := Failure{Group: n, Resource: g.names()[0], SearchStopped: g.SearchStopped}
	if len(g.Zones) == 0 {
		list := "zones"
		if g.Kubernetes {
			list = "kubernetesZones"
		}
		f.Message = g.project + " has no " + list
		f.Advice = "list one under the project's " + list
	} else {
		// The zone that came furthest through the filters is the nearest miss.
		closest := &g.Zones[0]
		f.Resource = closest.Resource.ID.Name
		f.Message = g.cause(closest)
		// A resource that could go nowhere even alone is the cause, whichever zone names it.
		for i := 0; i < len(g.Zones) && g.Zones[i].Verdict == closest.Verdict; i++ {
			if hard := g.unmeetable(&g.Zones[i]); hard != nil {
				f.Resource = g.Zones[i].Resource.ID.Name
				f.Message, f.At = g.blame(hard)
				break
			}
		}
		if (len(g.Fixes) == 0 || closest.Cause == placement.OnlyDedicated) && g.explanation.Complete {
			f.Advice = advice(closest)
		}
	}
	if f.At.Line == 0 && subject.Place != nil {
		f.At = subject.Place(f.Resource)
	}
	if subject.Line != nil {
		f.Excerpt = excerpt(subject.Line(f.At))
	}
	return f
}

// excerpt keeps only a line that holds a constraint and nothing else, since any
// other could hold a password too.
func excerpt(line string) string {
	entry, isItem := strings.CutPrefix(strings.TrimSpace(line), "- ")
	if entry = strings.TrimSpace(entry); isItem && strings.HasPrefix(entry, "tag:") {
		return line
	}
	return ""
}

func byConstraints(v *placement.ZoneVerdict) bool {
	return len(v.RuledOut) > 0 || v.Cause == placement.NoSecurityGroup || v.Cause == placement.NoLoadBalancer || v.Cause == placement.NoStorageProfile
}

// unmeetable returns the hard constraints of the resource at fault in a zone
// that rule something out, if nothing in any zone meets them all.
func (g group) unmeetable(v *placement.ZoneVerdict) (hard []placement.Judged) {
	at := slices.IndexFunc(g.Members, func(i int) bool { return g.explanation.Resources[i].ID == v.Resource.ID })
	if !byConstraints(v) || at < 0 {
		return nil
	}
	unmet := false
	for _, j := range g.explanation.Reasons[g.Members[at]].Constraints {
		if j.Class == v.Class && !j.Constraint.Soft && (j.RulesOut > 0 || j.Standing == placement.Unmet) {
			hard = append(hard, j)
			unmet = unmet || j.Standing == placement.Unmet
		}
	}
	if !unmet {
		return nil
	}
	return hard
}

// blame names the one constraint that nothing meets, or else all that conflict.
func (g group) blame(hard []placement.Judged) (message string, at diag.Pos) {
	var texts []string
	for _, j := range hard {
		if j.RulesOut == j.Candidates {
			return g.noneMeets(j), j.Constraint.Pos
		}
		texts = append(texts, quote(j.Constraint.String()))
	}
	return fmt.Sprintf("no one %s meets %s together, though each is met somewhere", g.noun(hard[0].Class), words.All(texts)), hard[0].Constraint.Pos
}

func (g group) noneMeets(j placement.Judged) string {
	c := j.Constraint
	noun := g.noun(j.Class)
	where := " that " + g.project + " can use"
	var text string
	switch {
	case len(j.Missing) == 1 && !c.Not && c.Form != tag.AnyOf:
		text = g.missing(j, j.Missing[0])
	case c.Form != tag.Exact:
		text = fmt.Sprintf("no %s%s meets %q", noun, where, c)
	case c.Not:
		text = fmt.Sprintf("every %s%s has the tag %q", noun, where, c.Tag)
	default:
		text = fmt.Sprintf("no %s%s has the tag %q", noun, where, c)
	}
	if j.Source == tag.FromProject {
		return "the project asks for " + quote(c.String()) + ", but " + text
	}
	return text
}

// cause sums up the zones' verdicts where no one constraint is to blame.
func (g group) cause(closest *placement.ZoneVerdict) string {
	var peers []placement.ZoneVerdict // the zones that could have taken anything at all
	for _, v := range g.Zones {
		if v.Verdict != placement.ByAvailability {
			peers = append(peers, v)
		}
	}
	all := func(like func(v *placement.ZoneVerdict) bool) bool {
		return !slices.ContainsFunc(peers, func(v placement.ZoneVerdict) bool { return !like(&v) })
	}
	sameCause := all(func(v *placement.ZoneVerdict) bool { return v.Cause == closest.Cause })
	sameResource := all(func(v *placement.ZoneVerdict) bool { return v.Resource == closest.Resource })
	r := closest.Resource
	zones := "no zone of " + g.project
	switch {
	case len(peers) == 0:
		return zones + " is available"
	case !sameResource && !g.alone():
		return fmt.Sprintf("%s are connected, and no one zone suits them all; in the closest, %s, %s fails: %s",
			words.Some(g.names(), 4), closest.Name, r.ID.Name, g.obstacle(closest))
	case sameCause && closest.Cause == placement.WrongCloud && len(r.Type.Clouds()) > 0:
		return fmt.Sprintf("%s needs %s, and %s is there", r.Type, clouds(r.Type), zones)
	case sameCause && closest.Cause == placement.NoFlavor:
		return fmt.Sprintf("%s has the flavor %q%s", zones, r.Flavor, suggest.Hint(r.Flavor, nearestIn(peers)))
	case sameCause && closest.Cause == placement.NoImage:
		return fmt.Sprintf("%s has the image %q%s", zones, r.Image, suggest.Hint(r.Image, nearestIn(peers)))
	case len(g.Zones) == 1:
		return fmt.Sprintf("in the only zone, %s: %s", closest.Name, g.obstacle(closest))
	}
	return fmt.Sprintf("in the closest zone, %s: %s", closest.Name, g.obstacle(closest))
}

func nearestIn(zones []placement.ZoneVerdict) (names []string) {
	for _, v := range zones {
		names = append(names, v.Nearest)
	}
	return names
}

// advice says what would get a group past the filter that stopped it in a zone.
func advice(v *placement.ZoneVerdict) string {
	r := v.Resource
	switch v.Cause {
	case placement.AccountUnavailable, placement.ZoneUnavailable, placement.NoComputes:
		return "give the project a zone that is available and holds an available compute"
	case placement.WrongCloud:
		if r.AccountType != "" {
			return "give the project a zone in that cloud, or change the accountType"
		}
		return "give the project a zone in that cloud, or use a type that is tied to none, such as Cloud.Machine"
	case placement.NoFlavor:
		return fmt.Sprintf("add a flavor mapping named %q to %s, or ask for one that is there", r.Flavor, v.Region)
	case placement.NoImage:
		return fmt.Sprintf("add an image mapping named %q to %s, or ask for one that is there", r.Image, v.Region)
	case placement.NoNetworkProfile, placement.NoNetworkOfType:
		return fmt.Sprintf("add a network profile to %s that %s", v.Region, networkNeed(r))
	case placement.NoCommonProfile:
		return "put the networks that these resources need in one network profile"
	case placement.NoAddresses:
		return "ask for fewer machines, or give a matching network more addresses"
	case placement.OutOfReach:
		return "add a network that a matching compute reaches"
	case placement.NoServingSecurityGroup:
		return "tag a security group that lists a matching network, or a network that a matching security group lists"
	case placement.NoNetworkForAddress:
		return "ask for an address inside a matching network, or tag the network that holds this one"
	case placement.NoStorageProfile:
		return fmt.Sprintf("add a matching storage profile to %s%s", v.Region, storageRules(v.Storage))
	case placement.StorageOutOfReach:
		return "mount a matching datastore on a matching compute, or add a storage profile that serves one"
	case placement.NoDatastoreRoom:
		return "ask for a smaller disk, or give a matching storage profile a datastore with room"
	case placement.OnlyDedicated:
		return "ask for " + cmp.Or(words.Any(v.Dedicated.Strings()), "that tag") + " in a hard constraint, if that is where it belongs"
	case placement.NotApart:
		return "ask for fewer machines, or add computes to " + v.Name + " that keep them apart"
	case placement.NeededByOthers:
		return "ask for less, or give the project more room"
	case placement.OverLimit:
		return fmt.Sprintf("ask for less, or raise the project's limit on %s in %s", v.Shortages[0].Measure, v.Name)
	case placement.NoRoom:
		if r.ID.Counted && !r.PerInstance {
			return "all instances of " + r.ID.Name + " go to one compute; allocatePerInstance: true lets them spread"
		}
		return "ask for less, or add capacity to " + v.Name
	}
	return "tag something in " + v.Name + " so that it meets the hard constraints"
}
