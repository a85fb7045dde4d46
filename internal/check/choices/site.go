package choices

import (
	"maps"
	"slices"
	"sync"

	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
)

// Site is what templates read from an inventory. The zero Site is no inventory.
type Site struct {
	Org    string
	Groups *template.Groups

	vocabulary func() *template.Vocabulary
	// aria is set if only what Aria enforces counts.
	aria bool
}

// SiteOf prepares an inventory, which may be nil. Free text is tried with the
// names that it has, and those that the others have.
func SiteOf(inv *inventory.Inventory, others ...*inventory.Inventory) Site {
	if inv == nil {
		return Site{}
	}
	return Site{
		Org: inv.Org, Groups: template.NewGroups(inv.PropertyGroups), aria: inv.Settings.Target == inventory.TargetAria,
		vocabulary: sync.OnceValue(func() *template.Vocabulary { return vocabularyOf(append(others, inv)) }),
	}
}

func vocabularyOf(inventories []*inventory.Inventory) *template.Vocabulary {
	tags := map[string]bool{}
	flavors := map[string]bool{}
	images := map[string]bool{}
	for _, inv := range inventories {
		for carrier := range inv.Carriers() {
			for _, t := range carrier.AllTags() {
				tags[t.String()] = true
			}
		}
		for i := range inv.Accounts {
			tags[inv.Accounts[i].Type.Tag().String()] = true
		}
		for i := range inv.Flavors {
			flavors[inv.Flavors[i].Name] = true
		}
		for i := range inv.Images {
			images[inv.Images[i].Name] = true
		}
	}
	return &template.Vocabulary{
		Tags: slices.Sorted(maps.Keys(tags)), Flavors: slices.Sorted(maps.Keys(flavors)), Images: slices.Sorted(maps.Keys(images)),
	}
}
