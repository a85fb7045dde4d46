package view

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/placement"
)

func TestTheFunnelAccountsForEveryZone(t *testing.T) {
	var zones []report.Zone
	for _, verdict := range []placement.Verdict{
		placement.Chosen, placement.ByPolicy, placement.ByPriority, placement.ByPriority,
		placement.ByCapacity, placement.ByFlavor, placement.ByFlavor, placement.ByFlavor, placement.ByFlavor, placement.ByFlavor,
	} {
		zones = append(zones, report.Zone{Name: fmt.Sprint("z", len(zones)), Verdict: verdict})
	}
	f := newFunnel(report.Section{{Name: "web[0]", Place: report.Place{Compute: "c"}, Zones: zones}, {Name: "web[1]", Place: report.Place{Compute: "c"}}})
	var got []string
	for _, s := range f.Steps {
		got = append(got, fmt.Sprintf("%s: %d left, %d+%d out", s.Title, s.Left, len(s.Out), len(s.Folded)))
	}
	want := []string{
		"The project's zones: 10 left, 0+0 out",
		"Availability, cloud: 10 left, 0+0 out",
		"Flavor: 5 left, 3+2 out",
		"Image, network, storage, limits, constraints: 5 left, 0+0 out",
		"Capacity: 4 left, 1+0 out",
		"Ranked by priority: 2 left, 2+0 out",
		"Ranked by policy: 1 left, 1+0 out",
	}
	if !slices.Equal(got, want) {
		t.Errorf("the steps are:\n%s", strings.Join(got, "\n"))
	}
	if rank := f.Steps[6].Out[0].Rank; rank != 2 || f.Chosen.Name != "z0" || fmt.Sprint(f.Computes) != "[{c [web[0] web[1]]}]" {
		t.Errorf("the runner-up is #%d, and the end is %v with %v", rank, f.Chosen, f.Computes)
	}
}

func TestTheGraphHasEachResourceAndLinkOnce(t *testing.T) {
	g := newGraph(&report.Document{
		Resources: []report.Resource{
			{Name: "lb", Type: "Cloud.LoadBalancer", Place: report.Place{Status: placement.Failed}, Links: []string{"net", "web[0]", "web[1]"}},
			{Name: "net", Type: "Cloud.Network", Place: report.Place{Status: placement.Failed}},
			{Name: "web[0]", Type: "Cloud.Machine", Place: report.Place{Status: placement.Failed}, Links: []string{"net"}},
			{Name: "web[1]", Type: "Cloud.Machine", Place: report.Place{Status: placement.Failed}, Links: []string{"net"}},
		},
		Failures: []report.Failure{{Resource: "net"}},
	})
	var got []string
	for i, b := range g.Boxes {
		got = append(got, b.Label()+" "+string(b.Status))
		overlaps := slices.ContainsFunc(g.Boxes[:i], func(a *box) bool { return a.X == b.X && max(a.Y-b.Y, b.Y-a.Y) < boxHeight })
		if overlaps || b.Y < 0 || b.X+boxWidth > g.Width || b.Y+boxHeight > g.Height {
			t.Errorf("%s is at %d,%d of %d,%d", b.Name, b.X, b.Y, g.Width, g.Height)
		}
	}
	for _, l := range g.Links {
		got = append(got, l.Title)
	}
	if want := []string{"lb held back", "net failed", "web ×2 held back", "lb and net", "lb and web", "net and web"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
