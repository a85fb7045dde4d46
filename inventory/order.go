package inventory

import (
	"cmp"
	"reflect"
	"slices"
)

// sort puts every list whose order has no meaning into one order. It replaces
// the lists, so that sorting a shallow copy leaves the original alone.
func (inv *Inventory) sort() {
	for _, kind := range Kind("").Choices() {
		sortObjects(kind, inv.list(kind))
	}
	inv.NotImported = sortedSet(inv.NotImported)
	for i := range inv.Accounts {
		inv.Accounts[i].Regions = sortedSet(inv.Accounts[i].Regions)
		inv.Accounts[i].NotImported = sortedSet(inv.Accounts[i].NotImported)
	}
	inv.Imports = slices.Clone(inv.Imports)
	for i := range inv.Imports {
		inv.Imports[i].Kinds = sortedSet(inv.Imports[i].Kinds)
		inv.Imports[i].Regions = sortedSet(inv.Imports[i].Regions)
	}
	slices.SortStableFunc(inv.Imports, func(a, b Import) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), slices.Compare(a.Regions, b.Regions))
	})
	inv.Caveats = slices.SortedStableFunc(slices.Values(inv.Caveats), func(a, b Caveat) int { return cmp.Compare(a.Reason, b.Reason) })
	for i := range inv.Zones {
		inv.Zones[i].Computes = sortedSet(inv.Zones[i].Computes)
	}
	for i := range inv.Networks {
		inv.Networks[i].Computes = sortedSet(inv.Networks[i].Computes)
		inv.Networks[i].IPRanges = slices.SortedFunc(slices.Values(inv.Networks[i].IPRanges), compareRanges)
	}
	for i := range inv.NetworkProfiles {
		inv.NetworkProfiles[i].Networks = sortedSet(inv.NetworkProfiles[i].Networks)
	}
	for i := range inv.StorageProfiles {
		inv.StorageProfiles[i].Computes = sortedSet(inv.StorageProfiles[i].Computes)
		inv.StorageProfiles[i].Datastores = sortedSet(inv.StorageProfiles[i].Datastores)
	}
	for i := range inv.Datastores {
		inv.Datastores[i].Computes = sortedSet(inv.Datastores[i].Computes)
	}
	for i := range inv.Machines {
		inv.Machines[i].Networks = sortedSet(inv.Machines[i].Networks)
		inv.Machines[i].Datastores = sortedSet(inv.Machines[i].Datastores)
		inv.Machines[i].AntiAffinity = sortedSet(inv.Machines[i].AntiAffinity)
	}
	for i := range inv.SecurityGroups {
		inv.SecurityGroups[i].Networks = sortedSet(inv.SecurityGroups[i].Networks)
	}
	for i := range inv.Projects {
		sortObjects("", reflect.ValueOf(&inv.Projects[i].Zones).Elem())
		sortObjects("", reflect.ValueOf(&inv.Projects[i].KubernetesZones).Elem())
	}
	for i := range inv.Hooks {
		inv.Hooks[i].Projects = sortedSet(inv.Hooks[i].Projects)
	}
}

func sortedSet[T cmp.Ordered](list []T) []T {
	if len(list) == 1 {
		return list
	}
	return slices.Compact(slices.Sorted(slices.Values(list)))
}

func compareRanges(a, b IPRange) int { return cmp.Or(a.From.Compare(b.From), a.To.Compare(b.To)) }

func sortObjects(kind Kind, list reflect.Value) {
	if list.Len() == 0 {
		return
	}
	ids := make([]identity, list.Len())
	order := make([]int, list.Len())
	for i := range ids {
		ids[i] = identify(kind, list.Index(i))
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int {
		a := &ids[i]
		b := &ids[j]
		return cmp.Or(cmp.Compare(a.region, b.region), cmp.Compare(a.name, b.name), cmp.Compare(a.image, b.image), i-j)
	})
	if kind == Computes && slices.IsSorted(order) {
		return // the one large list, and nothing inside it is sorted afterwards
	}
	sorted := reflect.MakeSlice(list.Type(), len(order), len(order))
	for to, from := range order {
		sorted.Index(to).Set(list.Index(from))
	}
	list.Set(sorted)
}
