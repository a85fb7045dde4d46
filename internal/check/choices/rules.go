package choices

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// LikeFlavors gives each flavor the first that is mapped in the same regions. With
// room set aside, that is all that tells two flavors apart.
type LikeFlavors map[string]string

// LikeFlavorsOf returns those that hold on each of some inventories.
func LikeFlavorsOf(inventories ...*inventory.Inventory) LikeFlavors {
	mapped := map[string]string{}
	for n, inv := range inventories {
		regions := map[string][]string{}
		for i := range inv.Flavors {
			flavor := &inv.Flavors[i]
			regions[flavor.Name] = append(regions[flavor.Name], string(flavor.Region))
		}
		for name, list := range regions {
			slices.Sort(list)
			mapped[name] += fmt.Sprintf("%d%q", n, list)
		}
	}
	first := map[string]string{}
	like := LikeFlavors{}
	for _, name := range slices.Sorted(maps.Keys(mapped)) {
		like[name] = cmp.Or(first[mapped[name]], name)
		first[mapped[name]] = like[name]
	}
	return like
}

// KeepHardRules leaves of a copy of a resource only what its possible places depend on:
// no sizes, no preferences for a compute, and not where its constraints are written.
func (like LikeFlavors) KeepHardRules(r *placement.Resource) {
	r.Constraints = withoutPlaces(r.Constraints)
	// For other kinds, having any constraint can be a rule.
	if r.Type.Kind() == placement.Machine {
		r.Constraints = slices.DeleteFunc(r.Constraints, func(c tag.Constraint) bool { return c.Soft })
	}
	r.Flavor = cmp.Or(like[r.Flavor], r.Flavor)
	r.CPU = nil
	r.MemoryMB = nil
	r.GPU = nil
	r.StorageGB = 0
	r.BootDisk = withoutPlaces(r.BootDisk)
	r.DataDisks = slices.Clone(r.DataDisks)
	for i := range r.DataDisks {
		r.DataDisks[i].SizeGB = 0
		r.DataDisks[i].Constraints = withoutPlaces(r.DataDisks[i].Constraints)
	}
}

func withoutPlaces(list tag.Constraints) tag.Constraints {
	list = slices.Clone(list)
	for i := range list {
		list[i].Pos = diag.Pos{}
	}
	return list
}

// Rules stands for all cases that have the same possible places.
type Rules [sha256.Size]byte

// HardRules returns a case's. It must always be given the same flavors.
func (c *Case) HardRules(like LikeFlavors) Rules {
	if c.hardRules == (Rules{}) {
		resources := slices.Clone(c.Resources)
		for i := range resources {
			like.KeepHardRules(&resources[i])
		}
		text, _ := json.Marshal(resources) // they are plain data
		c.hardRules = sha256.Sum256(text)
	}
	return c.hardRules
}
