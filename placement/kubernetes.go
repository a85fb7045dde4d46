package placement

import (
	"cmp"
	"slices"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// kubernetesZone is a Kubernetes zone as one project may use it.
type kubernetesZone struct {
	zone     *inventory.KubernetesZone
	account  *inventory.Account // or nil
	priority int64
	tags     tag.Set // the zone's and its account's
	closed   bool    // its account is unavailable
}

func (ix *Index) kubernetesZonesOf(p *inventory.Project) []kubernetesZone {
	var zones []kubernetesZone
	listed := ix.inventory.KubernetesZones
	for _, entry := range p.KubernetesZones {
		i := slices.IndexFunc(listed, func(z inventory.KubernetesZone) bool { return z.Name == entry.Name })
		if i < 0 {
			continue
		}
		g := kubernetesZone{&listed[i], ix.inventory.Account(listed[i].Account), entry.Priority, listed[i].AllTags(), false}
		if g.account != nil {
			g.tags = tag.Union(g.tags, g.account.AllTags())
			g.closed = !ix.available(g.account.Availability)
		}
		zones = append(zones, g)
	}
	slices.SortFunc(zones, func(a, b kubernetesZone) int {
		return cmp.Or(cmp.Compare(a.priority, b.priority), cmp.Compare(a.zone.Name, b.zone.Name))
	})
	return zones
}

// judge says why an item cannot use the zone, or else what it costs.
func (g *kubernetesZone) judge(it *item) (penalty int, cause Cause) {
	penalty, ok := it.constraints[OnCompute].penalty(g.tags)
	switch {
	case g.closed:
		return 0, AccountUnavailable
	case !ok:
		return 0, NoMatchingCompute
	}
	return penalty, ""
}

// chooseKubernetes goes by priority, penalty and name. It may return nil.
func (p *project) chooseKubernetes(it *item) (best *kubernetesZone) {
	least := 0
	for i := range p.kubernetes {
		g := &p.kubernetes[i]
		if penalty, cause := g.judge(it); cause == "" && (best == nil || g.priority == best.priority && penalty < least) {
			best = g
			least = penalty
		}
	}
	return best
}
