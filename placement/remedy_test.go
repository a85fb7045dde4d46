package placement_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// crowded is nearly full, with some of it unavailable.
func crowded(r *rand.Rand) *inventory.Inventory {
	const region = "vc/dc"
	named := func(name string) inventory.Meta { return inventory.Meta{Name: name} }
	inv := &inventory.Inventory{
		Accounts:   []inventory.Account{{Meta: named("vc"), Type: inventory.VSphere, Regions: []string{"dc"}}},
		Zones:      []inventory.Zone{{Meta: named("z"), Region: region}},
		Datastores: []inventory.Datastore{{Meta: named("ds"), Region: region, FreeGB: new(5 + r.Int64N(30))}},
		Projects:   []inventory.Project{{Meta: named("p"), Zones: []inventory.ProjectZone{{Name: "z"}}}},
	}
	inv.Projects[0].Limits.CPU = r.Int64N(40)
	inv.Projects[0].Zones[0].Limits.Machines = r.Int64N(12)
	for i := range 5 {
		c := inventory.Compute{Meta: named(fmt.Sprint("c", i)), Region: region, Capacity: inventory.Size{CPU: 12, MemoryMB: 12}}
		c.Used.Size = inventory.Size{CPU: 4 + r.Int64N(10), MemoryMB: 4 + r.Int64N(9)}
		c.Tags = tag.Set{{Key: "env", Value: []string{"prod", "test"}[r.IntN(2)]}}
		c.Available = new(r.IntN(5) > 0)
		inv.Computes = append(inv.Computes, c)
	}
	return inv
}

// applyRemedy edits the inventory as a person would.
func applyRemedy(t *testing.T, inv *inventory.Inventory, remedy placement.Remedy) {
	for _, ref := range remedy.Unavailable {
		inv.Compute(ref.Region, ref.Name).Available = nil
	}
	for _, s := range remedy.Room {
		switch c := inv.Compute(s.Object.Region, s.Object.Name); {
		case s.Object.Kind == inventory.Datastores:
			*inv.Datastores[0].FreeGB += s.Amount
		case s.Object.Kind == inventory.Projects:
			inv.Projects[0].Limits.CPU += s.Amount
		case s.Object.Kind == inventory.Zones:
			inv.Projects[0].Zones[0].Limits.Machines += s.Amount
		case s.Measure == placement.CPU && c.Used.CPU >= s.Amount:
			c.Used.CPU -= s.Amount
		case s.Measure == placement.MemoryMB && c.Used.MemoryMB >= s.Amount:
			c.Used.MemoryMB -= s.Amount
		default:
			t.Fatalf("%+v cannot be freed", s)
		}
	}
}

func TestEachRemedyWorksAndFreesNoMoreThanItMust(t *testing.T) {
	kinds := map[string]int{}
	for seed := range uint64(600) {
		fresh := func() *inventory.Inventory { return crowded(rand.New(rand.NewPCG(seed, 1))) }
		r := rand.New(rand.NewPCG(seed, 2))
		var req placement.Request
		for i := range 1 + r.IntN(3) {
			req.Resources = append(req.Resources, placement.Resource{
				ID: placement.ID{Name: fmt.Sprint("m", i)}, Type: "Cloud.Machine", CPU: new(1 + r.Int64N(6)), MemoryMB: new(1 + r.Int64N(6)), StorageGB: r.Int64N(10),
				Constraints: tag.Constraints{{Tag: tag.Tag{Key: "env", Value: []string{"prod", "prod", "test", "prd"}[r.IntN(4)]}}},
			})
		}
		usage := placement.NewIndex(fresh()).NewUsage()
		explanation, err := usage.Explain(req)
		if err != nil {
			t.Fatal(err)
		}
		for _, remedy := range usage.Remedies(req, explanation) {
			places := func(remedy placement.Remedy) bool {
				inv := fresh()
				applyRemedy(t, inv, remedy)
				var mended placement.Request
				for i, reasons := range explanation.Reasons {
					if explanation.Resources[i].Status == placement.Placed || slices.Contains(remedy.Groups, reasons.Group) {
						mended.Resources = append(mended.Resources, req.Resources[i].Respelt(remedy.Respellings))
					}
				}
				result, err := placement.NewIndex(inv).NewUsage().Place(mended)
				return err == nil && result.Placed
			}
			if !places(remedy) {
				t.Fatalf("seed %d: %+v does not work", seed, remedy)
			}
			for i := range remedy.Room {
				less := remedy
				less.Room = slices.Clone(remedy.Room)
				if less.Room[i].Amount--; len(req.Resources) == 1 && places(less) {
					t.Fatalf("seed %d: %+v frees too much", seed, remedy)
				}
			}
			kinds[fmt.Sprint(len(remedy.Respellings) > 0, len(remedy.Unavailable) > 0, len(remedy.Room) > 0)]++
		}
	}
	if len(kinds) != 7 {
		t.Errorf("not every mix of spelling, availability and room came up: %v", kinds)
	}
}

func TestWhatCountsAsASlip(t *testing.T) {
	inv := crowded(rand.New(rand.NewPCG(1, 1)))
	inv.Zones[0].Tags = tag.NewSet(tag.Tag{Key: "pci"}, tag.Tag{Key: "rack", Value: "4"}, tag.Tag{Key: "location", Value: "perth"},
		tag.Tag{Key: "tier", Value: "a"}, tag.Tag{Key: "env", Value: "prod"}, tag.Tag{Key: "gpu2"}, tag.Tag{Key: "os", Value: "ubuntu-24"},
		tag.Tag{Key: "az", Value: "us-west-2a"}, tag.Tag{Key: "net", Value: "internal"}, tag.Tag{Key: "cpu"})
	index := placement.NewIndex(inv)
	for written, want := range map[string]string{
		"pic": "[pci]", "PCI": "[pci]", "pc1": "[pci]", "evn:prdo": "[env:prod]", "env-prod": "[env:prod]", "rak:4": "[rack:4]", "rack:04": "[rack:4]",
		"environment:production": "[env:prod]", "net:intrenall": "[net:internal]", "az:us-wset-2a": "[az:us-west-2a]",
		"az:us-east-2a": "[]", "az:us-west-2b": "[]", "net:external": "[]", "env:nonprod": "[]",
		"pci": "[]", "rack:5": "[]", "rak:5": "[]", "location:paris": "[]", "tier:b": "[]", "gpu": "[]", "gpu3": "[]", "os:ubuntu-22": "[]", "env": "[]",
	} {
		asked, _ := tag.Parse(written)
		if got := fmt.Sprint(index.Meant(asked, false)); got != want {
			t.Errorf("%s: got %s, want %s", written, got, want)
		}
	}
}
