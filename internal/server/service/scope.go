package service

import (
	"slices"

	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// scope returns the part of an inventory that some grants may see. It names
// what is shown, so that a list which is added to the model stays hidden.
func scope(inv *inventory.Inventory, grants auth.Grants) *inventory.Inventory {
	if grants.IsAdmin() {
		return inv
	}
	part := &inventory.Inventory{
		Org: inv.Org, Settings: inv.Settings, PropertyGroups: inv.PropertyGroups, NotImported: inv.NotImported,
		Projects:      keep(inv.Projects, func(p *inventory.Project) bool { return grants.Sees(p.Name) }),
		LeasePolicies: keep(inv.LeasePolicies, func(l *inventory.LeasePolicy) bool { return l.Project == "" || grants.Sees(l.Project) }),
	}
	scopeZones(inv, part)
	scopeIntegrations(inv, part)
	regions := map[inventory.Region]bool{}
	accounts := map[string]bool{}
	for _, zone := range part.Zones {
		regions[zone.Region] = true
		accounts[zone.Region.Account()] = true
	}
	part.Flavors = keep(inv.Flavors, func(x *inventory.Flavor) bool { return regions[x.Region] })
	part.Images = keep(inv.Images, func(x *inventory.Image) bool { return regions[x.Region] })
	part.Networks = keep(inv.Networks, func(x *inventory.Network) bool { return regions[x.Region] })
	part.NetworkProfiles = keep(inv.NetworkProfiles, func(x *inventory.NetworkProfile) bool { return regions[x.Region] })
	part.StorageProfiles = keep(inv.StorageProfiles, func(x *inventory.StorageProfile) bool { return regions[x.Region] })
	part.Datastores = keep(inv.Datastores, func(x *inventory.Datastore) bool { return regions[x.Region] })
	part.Machines = keep(inv.Machines, func(x *inventory.Machine) bool { return x.Project != "" && grants.Sees(x.Project) })
	part.SecurityGroups = keep(inv.SecurityGroups, func(x *inventory.SecurityGroup) bool { return regions[x.Region] })
	part.LoadBalancers = keep(inv.LoadBalancers, func(x *inventory.LoadBalancer) bool { return regions[x.Region] })
	for _, account := range inv.Accounts {
		accounts[account.NSX] = accounts[account.NSX] || accounts[account.Name]
	}
	part.Accounts = keep(inv.Accounts, func(a *inventory.Account) bool { return accounts[a.Name] })
	for i := range part.Accounts {
		a := &part.Accounts[i]
		a.Connection = inventory.Connection{}
		a.Regions = keep(a.Regions, func(name *string) bool { return regions[inventory.NewRegion(a.Name, *name)] })
	}
	part.Taxonomy = scopeTaxonomy(inv.Taxonomy, part)
	return part
}

// scopeTaxonomy leaves out the exemptions of what part does not show, and those
// that name resources, which may be anyone's.
func scopeTaxonomy(taxonomy []inventory.TagKey, part *inventory.Inventory) []inventory.TagKey {
	taxonomy = slices.Clone(taxonomy)
	for i := range taxonomy {
		var shown []inventory.Exemption
		for _, e := range taxonomy[i].Exempt {
			given := e.Select
			e.Select.Projects = keep(given.Projects, func(name *string) bool { return part.Project(*name) != nil })
			e.Select.Accounts = keep(given.Accounts, func(name *string) bool { return part.Account(*name) != nil })
			lost := len(given.Projects) > 0 && len(e.Select.Projects) == 0 || len(given.Accounts) > 0 && len(e.Select.Accounts) == 0
			if !lost && len(given.Names) == 0 {
				shown = append(shown, e)
			}
		}
		taxonomy[i].Exempt = shown
	}
	return taxonomy
}

// scopeZones gives part the zones of its projects, and their computes.
func scopeZones(inv, part *inventory.Inventory) {
	zones := map[string]bool{}
	kubernetesZones := map[string]bool{}
	for _, project := range part.Projects {
		for _, zone := range project.Zones {
			zones[zone.Name] = true
		}
		for _, zone := range project.KubernetesZones {
			kubernetesZones[zone.Name] = true
		}
	}
	part.Zones = keep(inv.Zones, func(z *inventory.Zone) bool { return zones[z.Name] })
	part.KubernetesZones = keep(inv.KubernetesZones, func(z *inventory.KubernetesZone) bool { return kubernetesZones[z.Name] })
	shown := make([]bool, len(inv.Computes))
	for z, members := range inv.Members() {
		if zones[inv.Zones[z].Name] {
			for _, c := range members {
				shown[c] = true
			}
		}
	}
	for c, compute := range inv.Computes {
		if shown[c] {
			compute.Managed = nil
			part.Computes = append(part.Computes, compute)
		}
	}
}

// scopeIntegrations gives part the integrations that its projects ask for,
// without their addresses.
func scopeIntegrations(inv, part *inventory.Inventory) {
	for _, integration := range inv.Integrations {
		asks := func(project inventory.Project) bool {
			_, met := project.Constraints.Extensibility.Penalty(integration.AllTags())
			return met && len(project.Constraints.Extensibility) > 0
		}
		if slices.ContainsFunc(part.Projects, asks) {
			part.Integrations = append(part.Integrations, inventory.Integration{Meta: integration.Meta, Capabilities: integration.Capabilities})
		}
	}
}

// tagsOf returns the tags that an inventory offers, and their keys alone.
func tagsOf(inv *inventory.Inventory) map[tag.Tag]bool {
	tags := map[tag.Tag]bool{}
	add := func(t tag.Tag) { tags[t], tags[tag.Tag{Key: t.Key}] = true, true }
	for carrier := range inv.Carriers() {
		for _, t := range carrier.AllTags() {
			add(t)
		}
	}
	for _, account := range inv.Accounts {
		add(account.Type.Tag())
	}
	return tags
}

// keep returns a copy of the items that are wanted.
func keep[T any](items []T, wanted func(*T) bool) (kept []T) {
	for i := range items {
		if wanted(&items[i]) {
			kept = append(kept, items[i])
		}
	}
	return kept
}
