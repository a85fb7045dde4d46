// Package engine is the one decision. [Site.Evaluate] applies a request's inputs
// to its template, and [Decide] says where the result goes, with its tags, names
// and addresses, or why it is refused. A simulation prints a decision, a
// deployment commits one, and lint and impact make one for each choice of inputs.
//
// Both are pure. Hooks run outside, and their results are passed in.
package engine

import (
	"sync"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/engine/ipam"
	"github.com/tagplane/tagplane/internal/engine/lease"
	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// Site is an inventory prepared for requests. It is safe for concurrent use.
type Site struct {
	Inventory *inventory.Inventory
	Index     *placement.Index
	Groups    *template.Groups
	Taxonomy  *tagging.Taxonomy

	policies map[string]func() *policy // by project
	meant    meantCache
	members  func() map[string][]int // each zone's computes
	views    func() map[string]*View // by project
}

// policy is what holds for every request of a project.
type policy struct {
	lease *lease.Lease
	// earlyHooks run before provisioning.
	earlyHooks  []Subscription
	integration diag.List
}

// NewSite prepares a valid inventory, which must not change afterwards.
func NewSite(inv *inventory.Inventory) *Site {
	s := &Site{
		Inventory: inv, Index: placement.NewIndex(inv), Groups: template.NewGroups(inv.PropertyGroups),
		Taxonomy: tagging.NewTaxonomy(inv.Taxonomy),
		policies: make(map[string]func() *policy, len(inv.Projects)),
	}
	for i := range inv.Projects {
		project := &inv.Projects[i]
		s.policies[project.Name] = sync.OnceValue(func() *policy {
			hooks, problems := Subscriptions(inv, project, inventory.ReservationPre, inventory.AllocationPre, inventory.ProvisionPre)
			return &policy{lease.For(inv, project.Name), hooks, problems}
		})
	}
	s.views = sync.OnceValue(func() map[string]*View { return viewsOf(inv.Projects) })
	s.members = sync.OnceValue(func() map[string][]int {
		byZone := map[string][]int{}
		for z, members := range inv.Members() {
			byZone[inv.Zones[z].Name] = members
		}
		return byZone
	})
	return s
}

// EarlyHooks returns the hooks that run for a project's machines before they are made.
func (s *Site) EarlyHooks(project *inventory.Project) []Subscription {
	return s.policies[project.Name]().earlyHooks
}

// Snapshot is a site with what is in use there. Deciding only reads it.
type Snapshot struct {
	*Site
	Usage     *placement.Usage
	Addresses ipam.Held
}

// Snapshot returns the use that the inventory itself states.
func (s *Site) Snapshot() Snapshot { return Snapshot{Site: s, Usage: s.Index.NewUsage()} }
