package choices

import (
	"slices"

	"github.com/tagplane/tagplane/inventory"
)

// Running returns an inventory's machines, and then a server's own. One of those
// takes the place of a listed machine of its name, as more is known of it.
func Running(inv *inventory.Inventory, own []inventory.Machine) []inventory.Machine {
	if len(own) == 0 {
		return inv.Machines
	}
	isOwn := make(map[inventory.Ref]bool, len(own))
	for i := range own {
		isOwn[inventory.Ref{Region: own[i].Region, Name: own[i].Name}] = true
	}
	listed := slices.DeleteFunc(slices.Clone(inv.Machines), func(m inventory.Machine) bool { return isOwn[inventory.Ref{Region: m.Region, Name: m.Name}] })
	return append(listed, own...)
}
