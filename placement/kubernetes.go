package placement

import (
	"cmp"
	"slices"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// kubernetesGrant is a project's right to use a Kubernetes zone.
type kubernetesGrant struct {
	zone     *inventory.KubernetesZone
	account  *inventory.Account // or nil
	priority int64
	tags     tag.Set // the zone's and its account's
}

func (ix *Index) kubernetesGrants(p *inventory.Project) []kubernetesGrant {
	var grants []kubernetesGrant
	zones := ix.inventory.KubernetesZones
	for _, entry := range p.KubernetesZones {
		i := slices.IndexFunc(zones, func(z inventory.KubernetesZone) bool { return z.Name == entry.Name })
		if i < 0 {
			continue
		}
		g := kubernetesGrant{&zones[i], ix.inventory.Account(zones[i].Account), entry.Priority, zones[i].AllTags()}
		if g.account != nil {
			g.tags = tag.Union(g.tags, g.account.AllTags())
		}
		grants = append(grants, g)
	}
	slices.SortFunc(grants, func(a, b kubernetesGrant) int {
		return cmp.Or(cmp.Compare(a.priority, b.priority), cmp.Compare(a.zone.Name, b.zone.Name))
	})
	return grants
}

// judge says why an item cannot use the zone, or else what it costs.
func (g *kubernetesGrant) judge(it *item) (penalty int, cause Cause) {
	penalty, ok := it.asks[OnCompute].penalty(g.tags)
	switch {
	case g.account != nil && !g.account.IsAvailable():
		return 0, AccountUnavailable
	case !ok:
		return 0, NoMatchingCompute
	}
	return penalty, ""
}

// chooseKubernetes goes by priority, penalty and name. It may return nil.
func (p *project) chooseKubernetes(it *item) (best *kubernetesGrant) {
	least := 0
	for i := range p.kubernetes {
		g := &p.kubernetes[i]
		if penalty, cause := g.judge(it); cause == "" && (best == nil || g.priority == best.priority && penalty < least) {
			best, least = g, penalty
		}
	}
	return best
}
