package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/placement"
)

// A step shows this many of the zones that it took out, and folds the rest away.
const zonesInView = 3

// funnel is the way from all of a project's zones to the one that a group got.
type funnel struct {
	Names     string
	Connected bool
	Steps     []step
	// Chosen is nil if no zone was left.
	Chosen   *report.Zone
	Computes []landing
}

// step is one band of a funnel: a filter or a ranking that took zones out, or a
// run of filters that took none.
type step struct {
	Title   string
	Ranking bool
	Left    int
	// Outline is the band's polygon, in a box of 100 by 100.
	Outline     string
	Out, Folded []rankedZone
}

type rankedZone struct {
	report.Zone
	// Rank is its place, from 1, among the zones that would do.
	Rank int
}

// landing is a compute, and the machines that go there.
type landing struct {
	Compute  string
	Machines []string
}

func titleOf(v placement.Verdict) string {
	switch v {
	case placement.ByAvailability:
		return "availability"
	case placement.ByCloudType:
		return "cloud"
	case placement.ByLimit:
		return "limits"
	case placement.ByConstraint:
		return "constraints"
	case placement.BySoft:
		return "soft constraints"
	}
	return string(v)
}

func newFunnel(section report.Section) funnel {
	zones := section[0].Zones
	f := funnel{Names: section.Names(), Connected: section.Connected(), Computes: landings(section)}
	out := map[placement.Verdict][]rankedZone{}
	for i, zone := range zones {
		out[zone.Verdict] = append(out[zone.Verdict], rankedZone{zone, i + 1})
	}
	if zones[0].Verdict == placement.Chosen {
		f.Chosen = &zones[0]
	}

	total := len(zones)
	left := total
	add := func(title string, ranking bool, out []rankedZone) {
		shown := len(out)
		if shown > zonesInView+1 {
			shown = zonesInView
		}
		f.Steps = append(f.Steps, step{sentence(title), ranking, left - len(out), outline(left, left-len(out), total), out[:shown], out[shown:]})
		left -= len(out)
	}
	add("the project's zones", false, nil)
	var passed []string
	addPassed := func() {
		if passed != nil {
			add(strings.Join(passed, ", "), false, nil)
		}
		passed = nil
	}
	verdicts := placement.Verdicts()
	firstRanking := slices.Index(verdicts, placement.ByPriority)
	for _, verdict := range verdicts[:firstRanking] {
		if len(out[verdict]) > 0 {
			addPassed()
			add(titleOf(verdict), false, out[verdict])
		} else if left > 0 {
			passed = append(passed, titleOf(verdict))
		}
	}
	addPassed()
	for _, verdict := range verdicts[firstRanking:] {
		if verdict != placement.Chosen && len(out[verdict]) > 0 {
			add("ranked by "+titleOf(verdict), true, out[verdict])
		}
	}
	return f
}

// Spout is the polygon of the last band.
func (f funnel) Spout() string { return outline(1, 1, f.Steps[0].Left) }

// outline narrows from one count to another. Even one zone in a thousand is
// wide enough to hold its number.
func outline(before, after, total int) string {
	half := func(count int) float64 {
		if count == 0 {
			return 0
		}
		return 12 + 38*float64(count)/float64(total)
	}
	top := half(before)
	bottom := half(after)
	return fmt.Sprintf("%.1f,0 %.1f,0 %.1f,100 %.1f,100", 50-top, 50+top, 50+bottom, 50-bottom)
}

func landings(section report.Section) (all []landing) {
	at := map[string]int{}
	for _, r := range section {
		if r.Compute == "" {
			continue
		}
		if _, seen := at[r.Compute]; !seen {
			at[r.Compute] = len(all)
			all = append(all, landing{Compute: r.Compute})
		}
		all[at[r.Compute]].Machines = append(all[at[r.Compute]].Machines, r.Name)
	}
	if more := len(all) - 2*zonesInView; more > 1 {
		all = append(all[:2*zonesInView], landing{Compute: "and " + words.Count(more, "more compute")})
	}
	return all
}
