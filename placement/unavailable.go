package placement

import (
	"iter"
	"slices"

	"github.com/tagplane/tagplane/inventory"
)

// availabilities yields the accounts, zones and computes that are marked unavailable.
func availabilities(inv *inventory.Inventory) iter.Seq2[inventory.Ref, *inventory.Availability] {
	return func(yield func(inventory.Ref, *inventory.Availability) bool) {
		offer := func(kind inventory.Kind, region inventory.Region, name string, a *inventory.Availability) bool {
			return a.IsAvailable() || yield(inventory.Ref{Kind: kind, Region: region, Name: name}, a)
		}
		for i := range inv.Accounts {
			if a := &inv.Accounts[i]; !offer(inventory.Accounts, "", a.Name, &a.Availability) {
				return
			}
		}
		for i := range inv.Zones {
			if z := &inv.Zones[i]; !offer(inventory.Zones, "", z.Name, &z.Availability) {
				return
			}
		}
		for i := range inv.Computes {
			if c := &inv.Computes[i]; !offer(inventory.Computes, c.Region, c.Name, &c.Availability) {
				return
			}
		}
	}
}

// unavailable returns the unavailable objects that a project might otherwise use.
func (ix *Index) unavailable(project *inventory.Project) (closed []inventory.Ref) {
	for ref := range availabilities(ix.inventory) {
		inZone := func(listed inventory.ProjectZone) bool {
			z := ix.zones[listed.Name]
			return z != nil && (ref.Region == z.Region || ref.Kind == inventory.Zones && ref.Name == z.Name ||
				ref.Kind == inventory.Accounts && ref.Name == z.Region.Account())
		}
		if slices.ContainsFunc(project.Zones, inZone) || ref.Kind == inventory.Accounts && len(project.KubernetesZones) > 0 {
			closed = append(closed, ref)
		}
	}
	return closed
}
