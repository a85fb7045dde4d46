package provider

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// Distinguish makes the names of one region's objects of one kind unique. All
// that share a name get the end of their id after it, so that no result depends
// on the order of a listing.
func Distinguish[T any](objects []T, meta func(*T) *inventory.Meta) {
	for _, suffix := range []func(id string) string{lastSegment, func(id string) string { return id }} {
		count := map[string]int{}
		for i := range objects {
			count[meta(&objects[i]).Name]++
		}
		for i := range objects {
			if m := meta(&objects[i]); count[m.Name] > 1 {
				m.Name += "-" + suffix(m.ID)
			}
		}
	}
}

func lastSegment(id string) string { return id[strings.LastIndexByte(id, '/')+1:] }

// Discovered returns the capabilities of an object that has these tags in its cloud.
func Discovered(tags tag.Set) inventory.Capabilities {
	if len(tags) == 0 {
		return inventory.Capabilities{}
	}
	return inventory.Capabilities{ExternalTags: tag.NewSet(tags...)}
}

// SkipDenied records that a kind could not be imported, if err is ErrDenied.
// It returns any other error, since a hole would look like an empty cloud.
func SkipDenied(inv *inventory.Inventory, kind inventory.Kind, err error) error {
	if !errors.Is(err, ErrDenied) {
		return err
	}
	if !slices.Contains(inv.NotImported, kind) {
		inv.NotImported = append(inv.NotImported, kind)
	}
	inv.Warnings.Warningf(diag.Pos{}, "%s were not imported: %v", kind, err)
	return nil
}

// WarnDenied is SkipDenied for what is no kind of object, such as the use of a zone.
func WarnDenied(inv *inventory.Inventory, what string, err error) error {
	if !errors.Is(err, ErrDenied) {
		return err
	}
	inv.Warnings.Warningf(diag.Pos{}, "%s could not be read: %v", what, err)
	return nil
}

// ChooseRegions returns, sorted, those of a cloud's regions that the account
// names, or else all.
func ChooseRegions(account inventory.Account, known []string) ([]string, error) {
	known = slices.Compact(slices.Sorted(slices.Values(known)))
	for _, name := range account.Regions {
		if !slices.Contains(known, name) {
			return nil, Setupf("there is no region %q%s", name, suggest.HintOrList(name, known))
		}
	}
	return slices.DeleteFunc(known, func(name string) bool {
		return len(account.Regions) > 0 && !slices.Contains(account.Regions, name)
	}), nil
}

// CountMachine adds a machine to a compute's use. id is its tag IDKey, or "".
// A copy of one of our machines has the same id, which is listed once.
func CountMachine(compute *inventory.Compute, size inventory.Size, id string) {
	compute.Used.Machines++
	compute.Used.CPU += size.CPU
	compute.Used.MemoryMB += size.MemoryMB
	compute.Used.GPU += size.GPU
	if at, listed := slices.BinarySearch(compute.Managed, id); id != "" && !listed {
		compute.Managed = slices.Insert(compute.Managed, at, id)
	}
}

// AddMachines adds those of one region, each under a name of its own.
func AddMachines(inv *inventory.Inventory, machines []inventory.Machine) {
	Distinguish(machines, func(m *inventory.Machine) *inventory.Meta { return &m.Meta })
	for i := range machines {
		machines[i].Networks = slices.Compact(slices.Sorted(slices.Values(machines[i].Networks)))
	}
	slices.SortFunc(machines, func(a, b inventory.Machine) int { return strings.Compare(a.Name, b.Name) })
	inv.Machines = append(inv.Machines, machines...)
}

// Flavors maps each of a region's machine types under its own name.
func Flavors(region inventory.Region, sizes map[string]inventory.Size) []inventory.Flavor {
	flavors := make([]inventory.Flavor, 0, len(sizes))
	for _, name := range slices.Sorted(maps.Keys(sizes)) {
		flavors = append(flavors, inventory.Flavor{Meta: inventory.Meta{Name: name}, Region: region, InstanceType: name, Size: sizes[name]})
	}
	return flavors
}
