package placement

import (
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/inventory"
)

// knows reports whether the inventory is complete in a kind, for an account or
// for "". If it is not, finding nothing proves nothing.
func (ix *Index) knows(account string, kind inventory.Kind) bool {
	return !ix.inventory.Lacks(account, kind)
}

// sought has the kinds that a trial looked through before failing for a cause.
// Nothing can be reserved without one of these, so a gap in them still fails.
var sought = map[Cause][]inventory.Kind{
	NoFlavor:          {inventory.Flavors},
	NoImage:           {inventory.Images},
	NoNetworkProfile:  {inventory.Networks, inventory.NetworkProfiles},
	NoNetworkOfType:   {inventory.Networks, inventory.NetworkProfiles},
	NoMatchingNetwork: {inventory.Networks, inventory.NetworkProfiles},
	NoCommonProfile:   {inventory.Networks, inventory.NetworkProfiles},
	NoStorageProfile:  {inventory.StorageProfiles},
}

func (ix *Index) lacksSought() bool {
	for _, kinds := range sought {
		if slices.ContainsFunc(kinds, ix.inventory.LacksAny) {
			return true
		}
	}
	return false
}

// warnOfGaps says so if a zone refused a failed group for want of something that was not imported.
func (p *placer) warnOfGaps(g *group, warnings *diag.List) {
	if !p.index.lacksSought() || g.items[0].kind == Kubernetes {
		return
	}
	var t trial
	for _, tier := range p.project.tiers {
		for i := range tier {
			p.try(g, &tier[i], &t, noCeiling)
			for _, kind := range sought[t.cause] {
				if !p.index.knows(tier[i].zone.Region.Account(), kind) {
					const format = "the inventory lists %s under notImported, which may be why %s cannot be placed"
					warnings.Add(diag.Warningf(diag.Pos{}, format, kind, g.items[t.item].ID.Name).WithCode(NotChecked))
				}
			}
		}
	}
}
