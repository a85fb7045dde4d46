package discover

import (
	"context"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
)

// site is a vCenter with one cluster and network, or an NSX manager with one group.
type site struct {
	provider.Identifier
	provider.Tagger
	account inventory.Account
}

func (site) Close() error { return nil }

func (s site) Discover(context.Context) (*inventory.Inventory, error) {
	if s.account.Type == inventory.NSX {
		groups := []inventory.SecurityGroup{{Meta: inventory.Meta{Name: "web"}}}
		return &inventory.Inventory{Accounts: []inventory.Account{s.account}, SecurityGroups: groups}, nil
	}
	s.account.Regions = []string{"dc1"}
	return &inventory.Inventory{
		Accounts: []inventory.Account{s.account},
		Computes: []inventory.Compute{{Meta: inventory.Meta{Name: "gold"}, Region: "vc/dc1"}},
		Networks: []inventory.Network{{Meta: inventory.Meta{Name: "app"}, Region: "vc/dc1"}},
	}, nil
}

func TestAnImportLoadsAloneAndBesideOurs(t *testing.T) {
	ours := inventory.File{Name: "ours.yaml", Data: []byte(`accounts:
  - {name: vc, type: vsphere, endpoint: vc.example.com, nsx: edge, tags: [private], available: false}
  - {name: edge, type: nsx, description: ours}`)}
	before, err := inventory.Parse(ours)
	if err != nil {
		t.Fatal(err)
	}
	importer := Importer{Open: func(_ context.Context, account inventory.Account, _ provider.Env) (provider.Provider, error) {
		return site{account: account}, nil
	}}
	found, err := importer.Account(t.Context(), *before.Account("vc"), before.Account("edge"))
	if err != nil {
		t.Fatal(err)
	}
	MakePlaceable(found, "default")
	text, err := File(found)
	if err != nil {
		t.Fatal(err)
	}
	imported := inventory.File{Name: "imported.yaml", Data: text}
	alone, _ := inventory.Parse(imported)
	if vc := alone.Account("vc"); len(vc.Tags) > 0 || !vc.IsAvailable() || alone.Account("edge").Description != "" {
		t.Errorf("the import repeats what was written by hand:\n%s", text)
	}
	merged, err := inventory.Parse(ours, imported)
	if err != nil {
		t.Fatal(err)
	}
	got := []string{
		string(merged.SecurityGroups[0].Region), merged.NetworkProfiles[0].Networks[0], merged.Projects[0].Zones[0].Name, alone.Account("vc").NSX,
	}
	if diff := cmp.Diff([]string{"vc/dc1", "app", "vc-dc1", "edge"}, got); diff != "" {
		t.Error(diff)
	}
}
