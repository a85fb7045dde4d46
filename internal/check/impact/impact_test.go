package impact

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/check/choices/choicestest"
	"github.com/tagplane/tagplane/internal/engine/lease"
	"github.com/tagplane/tagplane/internal/testkit"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

func run(t choicestest.Failer, before, after *inventory.Inventory, files []*choices.File, projects ...string) *Report {
	t.Helper()
	report, err := Run(context.Background(), before, after, files, Options{Options: choices.Options{Projects: projects}})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

const (
	estate = `
accounts: [{name: vc, type: vsphere, regions: [dc]}]
computes:
  - {name: a, region: vc/dc, tags: [env:dev], used: {machines: 1}}
  - {name: b, region: vc/dc, tags: [env:prod]}
zones: [{name: z, region: vc/dc, tags: [pci]}]
flavors: [{name: small, region: vc/dc}]
loadBalancers: [{name: lb, region: vc/dc, tags: [shared]}]
propertyGroups: [{name: site, values: {flavor: small}}]
projects: [{name: p, zones: [z]}]`
	app = `
inputs: {env: {enum: [dev, prod, qa]}, note: {enum: [x, y]}}
resources:
  vm: {type: Cloud.Machine, properties: {name: '${input.note}', flavor: '${propgroup.site.flavor}', constraints: ['env:${input.env}', pci]}}
  lb: {type: Cloud.LoadBalancer, properties: {constraints: [shared]}}`
)

func TestChangesAndTheirCauses(t *testing.T) {
	for name, test := range map[string]struct{ edits, want []string }{
		"only the edit that did it is blamed": {
			[]string{"env:prod", "env:live", "machines: 1", "machines: 2"},
			[]string{"broken vm when env=prod <- compute b in vc/dc: tags lost env:prod, and gained env:live"},
		},
		"a new compute fixes a choice": {
			[]string{"computes:", "computes:\n  - {name: c, region: vc/dc, tags: [env:qa]}"},
			[]string{"fixed vm when env=qa <- compute c in vc/dc: added"},
		},
		"a rename is a move, not a break": {
			[]string{"name: a,", "name: c,"},
			[]string{"moved vm when env=dev <- compute c in vc/dc: added + compute a in vc/dc: removed"},
		},
		"a tag that moves down to one compute": {
			[]string{", tags: [pci]", "", "[env:prod]", "[env:prod, pci]"},
			[]string{"broken vm when env=dev <- zone z: tags lost pci"},
		},
		"a property group is read again": {
			[]string{"flavor: small}", "flavor: large}"},
			[]string{"broken vm when env=dev, or when env=prod <- property group site: values changed"},
		},
		"a property group is gone": {
			[]string{"name: site", "name: other"},
			[]string{"broken lb <- property group site: removed", "broken vm when env=dev, or when env=prod <- property group site: removed"},
		},
		"what was not imported has not changed": {
			[]string{"loadBalancers: [", "x-a: [", "propertyGroups: [", "notImported: [loadBalancers, propertyGroups]\nx-b: ["}, nil,
		},
		"a twin with an earlier name is no move": {
			[]string{"computes:", "computes:\n  - {name: '0', region: vc/dc, tags: [env:prod]}"},
			[]string{"widened vm when env=prod <- compute 0 in vc/dc: added"},
		},
		"a project is gone": {
			[]string{"name: p,", "name: q,"},
			[]string{"broken lb <- project p: removed", "broken vm when env=dev, or when env=prod <- project p: removed"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			after := choicestest.Inventory(t, strings.NewReplacer(test.edits...).Replace(estate))
			var got []string
			for _, c := range run(t, choicestest.Inventory(t, estate), after, []*choices.File{choicestest.File("app.yaml", app)}).Changes {
				got = append(got, fmt.Sprintf("%s %s%s <- %s", c.Kind, c.Resource, c.When, strings.Join(c.CauseSummaries(), " + ")))
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestChangesBeyondCapabilityTags(t *testing.T) {
	const estate = `
settings: {onCollision: last}
accounts: [{name: az, type: azure, regions: [west], endpoint: old.example.com}]
computes: [{name: a, region: az/west, tags: [site:a]}, {name: b, region: az/west, tags: [site:b]}]
zones: [{name: z, region: az/west}]
leasePolicies: [{name: l, maxDays: 30}]
integrations: [{name: i, tags: [cmdb], url: "https://example.com/?code=1"}]
projects: [{name: p, zones: [z], properties: {site: a}, resourceTags: [x, y], constraints: {extensibility: [cmdb]}}]`
	file := choicestest.File("t.yaml", `
resources:
  vm: {type: Cloud.Machine, properties: {constraints: ['site:${self.site}'], tags: [{key: Team, value: a}, {key: team, value: b}]}}`)
	for _, test := range []struct {
		both, edits []string
		want        string
	}{
		{nil, []string{"site: a", "site: b"}, "moved: compute a → b <- project p: properties changed"},
		{nil, []string{"last", "error"}, `broken: vm: on azure, "team=b" and "Team=a" share`},
		{nil, []string{"last", "error"}, "<- settings.onCollision went from last to error"},
		{[]string{"last", "error"}, []string{"error", "suffix"}, "fixed: now goes to z/a <- settings.onCollision"},
		{[]string{"last", "error"}, []string{"[site:a]", "[]"}, "<- compute a in az/west: tags lost site:a"},
		{nil, []string{"30", "7"}, "in p: 30 days at a time → 7 days at a time"},
		{nil, []string{"leasePolicies", "x-gone"}, "in p: 30 days at a time → no bounds"},
		{nil, []string{"[x, y]", "[y, x]"}, "project p: resourceTags changed order"},
		{nil, []string{"tags: [cmdb]", "tags: []"}, "i does not meet cmdb <- integration i: tags lost cmdb"},
		{nil, []string{"code=1", "code=hunter2"}, "integration i: url changed"},
		{nil, []string{"old.", "new."}, "account az: endpoint changed"},
	} {
		before := strings.NewReplacer(test.both...).Replace(estate)
		r := run(t, choicestest.Inventory(t, before), choicestest.Inventory(t, strings.NewReplacer(test.edits...).Replace(before)), []*choices.File{file})
		got := r.LeaseStories()
		for _, c := range r.Changes {
			got = append(got, fmt.Sprintf("%s: %s <- %s", c.Kind, c.Outcome(), strings.Join(c.CauseSummaries(), " + ")))
		}
		if len(got) == 0 && len(r.Edits) > 0 {
			got = append(got, r.Edits[0].Summary)
		}
		if len(got) != 1 || !strings.Contains(got[0], test.want) {
			t.Errorf("%q: got %q, want %s", test.edits, got, test.want)
		}
	}
}

func TestLearningOfAGroupBreaksNothing(t *testing.T) {
	before := strings.Replace(estate, "propertyGroups:", "notImported: [propertyGroups]\nx-unread:", 1)
	after := strings.Replace(estate, "flavor: small}", "flavor: unmapped}", 1)
	report := run(t, choicestest.Inventory(t, before), choicestest.Inventory(t, after), []*choices.File{choicestest.File("app.yaml", app)})
	if len(report.Changes) > 0 || len(report.NotChecked) == 0 {
		t.Errorf("got the changes %v, and not checked %v", report.Changes, report.NotChecked)
	}
}

func TestLeasesThatWereNotImportedHaveNotChanged(t *testing.T) {
	const project = "projects: [{name: p}]\n"
	before, after := project+"leasePolicies: [{name: l, maxDays: 30}]", project+"notImported: [leasePolicies]"
	report := run(t, choicestest.Inventory(t, before), choicestest.Inventory(t, after), nil)
	if len(report.Leases) > 0 || !strings.Contains(report.NotChecked.Error(), "leases were not compared") {
		t.Errorf("got the leases %v, and not checked %v", report.Leases, report.NotChecked)
	}
}

func plainKind(before, after placement.Placement) Kind {
	switch {
	case before.Status == placement.Failed && after.Status == placement.Failed:
		return ""
	case after.Status == placement.Failed:
		return Broken
	case before.Status == placement.Failed:
		return Fixed
	case before.Zone.Name != after.Zone.Name || before.Compute.Name != after.Compute.Name:
		return Moved
	}
	return ""
}

// stillFits reports whether a resource goes to its earlier place once nothing else is available.
func stillFits(t *rapid.T, inv *inventory.Inventory, file *choices.File, project string, inputs choices.Inputs, earlier placement.Placement) bool {
	only := withOwnLists(inv)
	for i := range only.Computes {
		only.Computes[i].Available = new(only.Computes[i].Name == earlier.Compute.Name)
	}
	for i := range only.Zones {
		only.Zones[i].Available = new(only.Zones[i].Name == earlier.Zone.Name)
	}
	return slices.ContainsFunc(choicestest.Place(t, only, file, project, inputs).Resources, func(p placement.Placement) bool {
		return p.ID == earlier.ID && p.Status == placement.Placed
	})
}

// Against placing every combination the plain way on both sides.
func TestChangesAgreeWithTryingEverything(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		before, after, file := choicestest.RandomInventory(t), choicestest.RandomInventory(t), choicestest.RandomTemplate(t)
		project := rapid.SampledFrom([]string{"p", "q"}).Draw(t, "project")
		changes := run(t, before, after, []*choices.File{file}, project).Changes
		for _, inputs := range choicestest.Combinations() {
			later := choicestest.Place(t, after, file, project, inputs).Resources
			for i, earlier := range choicestest.Place(t, before, file, project, inputs).Resources {
				var got Kind
				if at := slices.IndexFunc(changes, func(c Change) bool {
					return c.Resource == earlier.ID.Name && choicestest.Fits(c.When, inputs) && !c.RoomAside && c.Kind != Narrowed && c.Kind != Widened
				}); at >= 0 {
					got = changes[at].Kind
				}
				want := plainKind(earlier, later[i])
				// Nothing here but names ranks one place over another.
				if want == Moved && got == "" && stillFits(t, after, file, project, inputs, earlier) {
					continue
				}
				if got != want {
					t.Fatalf("with %v, %s is %q, want %q", inputs, earlier.ID, got, want)
				}
			}
		}
		// The causes alone are enough.
		d := diff(before, after)
		for _, c := range changes {
			if c.RoomAside || c.Kind == Narrowed || c.Kind == Widened {
				continue
			}
			causes := slices.DeleteFunc(slices.Clone(d.edits), func(e *Edit) bool { return !slices.Contains(c.CauseSummaries(), e.Summary) })
			partial := choicestest.Place(t, d.with(causes), file, project, c.Inputs).Resources
			got := partial[slices.IndexFunc(partial, func(p placement.Placement) bool { return p.ID == c.instance })]
			if len(causes) == 0 || got.Status != c.After.Status || c.Kind == Moved && got.Compute.Name != c.After.Compute {
				t.Fatalf("%v do not make %s %s", c.CauseSummaries(), c.Resource, c.Kind)
			}
		}
	})
}

func TestRetaggingLeavesTheOriginalAlone(t *testing.T) {
	inv := choicestest.Inventory(t, estate)
	renamed, err := RenameTag(inv, "env", "stage")
	if err != nil {
		t.Fatal(err)
	}
	removed, err := RemoveTag(renamed, "stage:dev")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, edit := range slices.Concat(diff(choicestest.Inventory(t, estate), inv).edits, diff(inv, removed).edits) {
		got = append(got, edit.Summary)
	}
	want := []string{"compute a in vc/dc: tags lost env:dev", "compute b in vc/dc: tags lost env:prod, and gained stage:prod"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if _, err := RemoveTag(inv, "env:prd"); err == nil || !strings.Contains(err.Error(), `did you mean "env:prod"`) {
		t.Errorf("got %v", err)
	}
}

func TestMarkdownFitsInAComment(t *testing.T) {
	var report Report
	for i := range 3000 {
		name := fmt.Sprint("t", i)
		report.Changes = append(report.Changes, Change{Template: name, Kind: []Kind{Broken, Moved, Fixed}[i%3]})
		report.Edits = append(report.Edits, &Edit{Summary: name + " changed"})
		report.Leases = append(report.Leases, LeaseChange{Project: name, After: &lease.Lease{MaxDays: new(int64(i))}})
		report.NotChecked.Warningf(report.Edits[0].Pos, "%s", name)
	}
	if text := report.Markdown(); len(text) > 65_536 || strings.Count(text, " more;") != 6 {
		t.Errorf("%d bytes, with %d sections cut short", len(text), strings.Count(text, " more;"))
	}
}

func BenchmarkImpact(b *testing.B) {
	before := choicestest.Inventory(b, choicestest.LargeInventory())
	after, err := RenameTag(before, "env:test", "env:qa")
	if err != nil {
		b.Fatal(err)
	}
	for _, n := range []int{50, 500} {
		b.Run(fmt.Sprint("templates=", n), func(b *testing.B) {
			var files []*choices.File
			for _, text := range choicestest.LargeTemplates(n) {
				files = append(files, choices.Parse(text))
			}
			for b.Loop() {
				b.ReportMetric(float64(len(run(b, before, after, files).Changes)), "changes")
			}
		})
	}
}

// BenchmarkEditsOfEachCompute has as many causes as computes.
func BenchmarkEditsOfEachCompute(b *testing.B) {
	for _, n := range []int{100, 1000} {
		b.Run(fmt.Sprint("computes=", n), func(b *testing.B) {
			before, after := choicestest.Inventory(b, choicestest.Hosts(n, "host")), choicestest.Inventory(b, choicestest.Hosts(n, "machine"))
			files := []*choices.File{choices.Parse(choicestest.ByHost(n))}
			for b.Loop() {
				b.ReportMetric(float64(len(run(b, before, after, files).Changes)), "changes")
			}
		})
	}
}
