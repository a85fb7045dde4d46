package compliance_test

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/check/tagusage"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/internal/tagsync/compliance"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

var (
	tags = providertest.Tags
	now  = time.Date(2030, 6, 1, 12, 0, 0, 0, time.UTC)
)

func parse(tb testing.TB, text string) *inventory.Inventory {
	tb.Helper()
	inv, err := inventory.Parse(inventory.File{Name: "inv.yaml", Data: []byte(text)})
	providertest.Must(tb, err)
	return inv
}

const estate = `
accounts: [{name: aws, type: aws, regions: [eu]}, {name: gcp, type: gcp}, {name: az, type: azure}, {name: vc, type: vsphere}]
projects: [{name: Shop}]
taxonomy:
  - {name: Env, values: [Prod, Dev], requiredOn: [resources, "s3:bucket"]}
  - {name: pci, values: [""]}
  - {name: site, values: [north], appliesTo: [computes]}
  - name: owner
    requiredOn: [vm]
    exempt:
      - {select: {tags: ["stage:lab"]}, until: 2030-06-02, reason: moving}
      - {select: {all: true}, until: 2030-06-01}
`

func listing(inv *inventory.Inventory, account string, resources ...provider.Resource) reconcile.AccountListing {
	l := reconcile.AccountListing{Account: *inv.Account(account)}
	for _, r := range resources {
		r.Name = r.ID
		l.Resources = append(l.Resources, reconcile.NewSubject(r))
	}
	return l
}

func build(inv *inventory.Inventory, listings ...reconcile.AccountListing) *compliance.Report {
	return compliance.Build(compliance.Input{
		Taxonomy: inv.Taxonomy, Accounts: compliance.Live(inv, listings), Catalog: tagusage.NewCatalog(inv), Now: now,
	})
}

func vm(id string, texts ...string) provider.Resource {
	return provider.Resource{ID: id, Type: provider.VM, Tags: tags(texts...)}
}

func TestVerdicts(t *testing.T) {
	inv := parse(t, estate)
	report := build(inv,
		listing(inv, "aws",
			vm("right", "Env:Prod", "owner:ann", "site:anything"), vm("wrong", "Env:prod", "pci:yes"), vm("excused", "Env:Dev", "stage:lab"),
			provider.Resource{ID: "disk", Type: provider.Disk}, provider.Resource{ID: "subnet", Type: provider.Network},
			provider.Resource{ID: "bucket", Type: "s3:bucket"}),
		listing(inv, "gcp", vm("lower-case", "env:prod", "owner:ann", "tagplane_project:shop")),
		listing(inv, "az", vm("any-case", "ENV:Prod", "Owner:ann")),
		listing(inv, "vc", vm("key-alone", "env:Prod", "owner:owner", "PCI:PCI")),
	)
	var got []string
	for _, r := range report.Resources {
		got = append(got, fmt.Sprintln(r.Name, r.Project, r.Status(), r.Missing, r.Invalid, r.Exempt))
	}
	want := []string{
		"right  compliant [] [] []\n", "wrong  non-compliant [owner] [Env:prod pci:yes] []\n", "excused  exempt [] [] [owner]\n",
		"disk  non-compliant [Env] [] []\n", "subnet  compliant [] [] []\n", "bucket  non-compliant [Env] [] []\n",
		"lower-case Shop compliant [] [] []\n", "any-case  compliant [] [] []\n", "key-alone  compliant [] [] []\n",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	if i := slices.IndexFunc(report.Spellings, func(s compliance.Spelling) bool { return s.Suggested == "Env:Prod" }); i < 0 ||
		slices.ContainsFunc(report.Spellings[i].Variants, func(v compliance.Variant) bool { return slices.Contains(v.Accounts, "gcp") }) {
		t.Errorf("the only spelling that a cloud takes is no variant: %+v", report.Spellings)
	}
	const summary = "5 of 8 resources compliant (62.5%), and 1 exempt; " +
		"[{Env {8 5 0 3}} {owner {6 4 1 1}} {pci {2 1 0 1}}] [{owner 2030-06-01  true 0} {owner 2030-06-02 moving false 1}]"
	if got := fmt.Sprint(report.Headline(), "; ", report.Totals.ByKey, report.Exemptions); got != summary {
		t.Errorf("got  %s\nwant %s", got, summary)
	}
}

func TestWhatWasNotListedIsNeverCompliant(t *testing.T) {
	inv := parse(t, estate)
	failed := listing(inv, "az")
	failed.Err = errors.New("403")
	report := build(inv, listing(inv, "aws", vm("right", "Env:Prod", "owner:ann")), failed)
	rows := slices.Collect(report.Rows())
	if !strings.HasSuffix(report.Headline(), "not covered: everything in az") || len(report.Incomplete()) != 1 || rows[0][5] != "not covered" {
		t.Errorf("got %s, with the rows %q", report.Headline(), rows)
	}
}

func TestOnlyAllAreAHundredPercent(t *testing.T) {
	if got := (compliance.Count{Compliant: 99_999, NonCompliant: 1}).Share(); got != "99.9%" {
		t.Errorf("got %s", got)
	}
}

func TestTheProposedRulesMendTheSpellings(t *testing.T) {
	inv := parse(t, `
accounts: [{name: aws, type: aws, regions: [eu]}]
computes: [{name: a, region: aws/eu, externalTags: ["Tier:gold"]}]
zones: [{name: z, region: aws/eu, computeTags: ["Tier:gold"]}]
taxonomy: [{name: env, values: [prod, "no"]}, {name: tier}, {name: "a: \"b\" #c"}]`)
	cloud := providertest.NewMemory()
	for id, held := range map[string]tag.Set{
		"1": tags("Env:Prod", "Name:web-a", "Tier:gold"), "2": tags("environment:production", "name:weba", "aws:x:y"), "3": tags("env:No"),
		"4": {{Key: "A: \"b\" #c", Value: "x"}},
	} {
		cloud.Put(provider.Resource{ID: id, Type: provider.VM, NativeType: "instance", Tags: held})
	}
	h := providertest.NewHarness(t, inv.Accounts[0], cloud)
	listings, err := h.List(t.Context(), inv.Accounts, provider.Query{})
	providertest.Must(t, err)
	text := build(inv, listings...).Rules()
	h.Sync(h.Rules(text))
	providertest.WantTags(t, cloud, "1", "env:prod", "Name:web-a", "Tier:gold")
	providertest.WantTags(t, cloud, "2", "env:prod", "Name:weba", "aws:x:y")
	providertest.WantTags(t, cloud, "3", "env:no")
	if !cloud.Tags("4").HasKey(`a: "b" #c`) || !strings.Contains(text, `"Tier:gold" is tied to a tag that decides`) {
		t.Errorf("4 has %v after:\n%s", cloud.Tags("4"), text)
	}
}

func TestAnImportsMachinesAreJudged(t *testing.T) {
	inv := parse(t, `
accounts: [{name: vc, type: vsphere, regions: [dc]}, {name: unread, type: aws, notImported: [machines]}]
computes: [{name: a, region: vc/dc}]
projects: [{name: shop}]
machines: [{name: db, region: vc/dc, compute: a, project: shop, tags: {Owner: ann}}]
taxonomy: [{name: owner, requiredOn: [resources]}]`)
	report := compliance.Build(compliance.Input{Taxonomy: inv.Taxonomy, Accounts: compliance.Imported(inv, inv.Accounts, provider.Query{})})
	const want = "0 of 1 resource compliant (0%); not covered: machines in unread"
	if report.Headline() != want || report.Resources[0].Project != "shop" || report.Spellings[0].Suggested != "owner:ann" {
		t.Errorf("got %s: %+v", report.Headline(), report)
	}
}

func TestUsersTextStaysTextInThePage(t *testing.T) {
	const markup = `<script>alert(1)</script>`
	inv := parse(t, estate)
	l := listing(inv, "aws", vm(markup, "Env:"+markup, "ENV:"+markup, "tagplane.project:"+markup))
	l.Gaps = []provider.Gap{{What: markup, Reason: markup}}
	var page strings.Builder
	providertest.Must(t, build(inv, l).WriteHTML(&page))
	if text := page.String(); strings.Contains(text, "<script") || strings.Contains(text, "ZgotmplZ") || !strings.Contains(text, "&lt;script&gt;") {
		t.Error(text)
	}
}

// BenchmarkReport judges 100,000 resources of six tags, with 5,000 distinct ones
// among them, and writes the report. B/op is all that is allocated, freed or not.
func BenchmarkReport(b *testing.B) {
	inv := parse(b, estate)
	word := func(n int) string {
		return strings.Map(func(r rune) rune { return 'a' + r - '0' }, fmt.Sprint(n*7919+1_000_003))
	}
	resources := make([]provider.Resource, 100_000)
	for i := range resources {
		resources[i] = vm(fmt.Sprint("eu/i-", i), []string{"Env:Prod", "env:prod", "environment:development"}[i%3],
			"app:"+word(i%4000), "owner:"+word(i%700), "cost-center:"+fmt.Sprint(i%250), "tagplane.project:"+word(i%46), "backup")
	}
	l := listing(inv, "aws", resources...)
	for name, write := range map[string]func(*compliance.Report) error{
		"json":  func(r *compliance.Report) error { return json.NewEncoder(io.Discard).Encode(r) },
		"csv":   func(r *compliance.Report) error { return csv.NewWriter(io.Discard).WriteAll(slices.Collect(r.Rows())) },
		"html":  func(r *compliance.Report) error { return r.WriteHTML(io.Discard) },
		"rules": func(r *compliance.Report) error { _, err := io.WriteString(io.Discard, r.Rules()); return err },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				providertest.Must(b, write(build(inv, l)))
			}
		})
	}
}
