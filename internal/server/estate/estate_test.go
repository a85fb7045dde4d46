package estate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/server/estate"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

const site = `
accounts: [{name: vc, type: vsphere, regions: [dc], tags: [private]}, {name: nsx, type: nsx}]
computes:
  - {name: a, region: vc/dc, tags: ["env:prod"], externalTags: [ssd], capacity: {cpu: 10, memoryMB: 8}, used: {machines: 2, cpu: 4}}
  - {name: b, region: vc/dc, tags: ["env:dev", "room:Hall 1"], used: {machines: 1, cpu: 3}, available: false}
  - {name: spare, region: vc/dc, tags: [nvme]}
zones:
  - {name: east, region: vc/dc, computes: [a, b], tags: [pci]}
  - {name: west, region: vc/dc, computes: [a], tags: [cheap], overcommit: {cpu: 2.3, memoryMB: 0}}
`

func selection(t *testing.T, filter string, q estate.Query) *estate.Selection {
	t.Helper()
	inv, err := inventory.Parse(inventory.File{Name: "site.yaml", Data: []byte(site)})
	if err != nil {
		t.Fatal(err)
	}
	if q.Filter, err = estate.ParseFilter(filter); err != nil {
		t.Fatal(err)
	}
	return estate.New(inv, inv.Members()).Select(q, placement.NewIndex(inv).NewUsage().OnComputes())
}

func TestFilter(t *testing.T) {
	for _, c := range []struct {
		filter string
		query  estate.Query
		want   string
	}{
		{want: "a b spare east west nsx vc"},
		{filter: "env:prod, ssd", want: "a east west vc"},
		{filter: "private !env:*", want: "spare vc"},
		{filter: "ssd|nvme", want: "a spare east west vc"},
		{filter: `"room:Hall 1"`, want: "b east vc"},
		{filter: "!pci", want: "a spare west vc"},
		{filter: "pci cheap", want: ""}, // no one zone gives both
		{query: estate.Query{Zone: "west"}, want: "a west vc"},
		{query: estate.Query{Account: "nsx"}, want: "nsx"},
		{query: estate.Query{Name: "SPA"}, want: "spare vc"},
	} {
		s := selection(t, c.filter, c.query)
		var names []string
		for _, i := range s.Computes {
			names = append(names, s.Compute(i).Name)
		}
		for _, zone := range s.Zones {
			names = append(names, zone.Name)
		}
		for _, account := range s.Accounts {
			names = append(names, account.Name)
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("%q %+v found %q, want %q", c.filter, c.query, got, c.want)
		}
	}
}

func TestLoadAndOffers(t *testing.T) {
	s := selection(t, "", estate.Query{Account: "vc"})
	want := estate.Load{Matching: 3, Machines: 3, CPU: estate.Measure{Used: 4, Capacity: 23, Unbounded: 3}}
	if got := s.Accounts[0].Load; got != want {
		t.Errorf("a compute in two zones must count once: got %+v, want %+v", got, want)
	}
	if east, west := s.Zones[0], s.Zones[1]; east.CPU.Capacity != 10 || east.Memory.Capacity != 8 || west.CPU.Capacity != 23 || west.Memory.Capacity != 0 {
		t.Errorf("each zone has its own overcommit: got %+v and %+v", east.Load, west.Load)
	}
	var offers []string
	for _, o := range s.Compute(0).Offers[:5] {
		offers = append(offers, fmt.Sprintf("%s/%s/%v", o.Tag, o.From, o.External))
	}
	if got := strings.Join(offers, " "); got != "env:prod//false ssd//true pci/zone east/false cheap/zone west/false private/account vc/false" {
		t.Errorf("offers: %s", got)
	}
}

func TestBadFilters(t *testing.T) {
	for text, want := range map[string]string{
		`"open`: "closing quote", "! pci": "must follow", "ssd:soft": "is soft", "a|": `in "a|"`, strings.Repeat("a ", 65): "at most 64",
	} {
		if _, err := estate.ParseFilter(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzFilter(f *testing.F) {
	for _, seed := range []string{"env:prod", "a|b", "k:*", "room:Hall 1", `say:"hi"`, "x:soft", "!a, b", "spaced :"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = estate.ParseFilter(text)
		if parsed, err := tag.Parse(text); err == nil {
			filter, err := estate.ParseFilter(estate.Term(parsed))
			if err != nil {
				t.Fatalf("the term of %q cannot be read: %v", text, err)
			}
			inv := &inventory.Inventory{Accounts: make([]inventory.Account, 1), Computes: make([]inventory.Compute, 2)}
			inv.Computes[1].Tags = tag.Set{parsed}
			found := estate.New(inv, nil).Select(estate.Query{Filter: filter}, make([]inventory.Use, 2)).Computes
			if !slices.Equal(found, []int{1}) && parsed != inv.Accounts[0].Type.Tag() {
				t.Errorf("the term of %q finds %v", text, found)
			}
		}
	})
}
