package aria

import (
	"cmp"
	"slices"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

func (c *converter) convertProjects() {
	c.inv.Projects = make([]inventory.Project, len(c.projects))
	for i, name := range nameAll(c, "project", c.projects) {
		p := c.projects[i]
		c.inv.Projects[i] = inventory.Project{
			Meta:   meta(p.object, name),
			Policy: c.projectPolicy(name, cmp.Or(p.PlacementPolicy, p.CustomProperties["__projectPlacementPolicy"])),
			Zones:  c.projectZones(name, p.Zones),
			Constraints: inventory.ProjectConstraints{
				Compute:       c.constraints(name, p.Constraints["compute"]),
				Network:       c.constraints(name, p.Constraints["network"]),
				Storage:       c.constraints(name, p.Constraints["storage"]),
				Extensibility: c.constraints(name, p.Constraints["extensibility"]),
			},
			ResourceTags: c.resourceTags(name, p.metadata.Tags),
		}
		c.projectByID[p.ID] = &c.inv.Projects[i]
		if len(p.Zones) > maxZones {
			c.caveat(inventory.Caveat{Effect: inventory.EffectRefuses, Projects: []string{name}},
				"the project %q has %d zones, and Aria fails a request to which more than %d apply", name, len(p.Zones), maxZones)
		}
	}
}

const maxZones = 100

func (c *converter) projectPolicy(project string, given text) inventory.Policy {
	policy, known := policyOf(given)
	if known && policy != inventory.PolicyBinpack {
		return policy
	}
	c.caveat(inventory.Caveat{Effect: inventory.EffectRanks, Projects: []string{project}},
		"the project %q has the placement policy %s, so Aria may choose another of its zones", project, given.word())
	return ""
}

func (c *converter) projectZones(project string, given []projectZone) []inventory.ProjectZone {
	var zones []inventory.ProjectZone
	for _, z := range given {
		name, ok := c.zoneNames[z.ZoneID]
		if !ok {
			c.warn("the project %q names the zone %s, which is not listed and is left out", project, z.ZoneID)
		}
		if !ok || slices.ContainsFunc(zones, func(have inventory.ProjectZone) bool { return have.Name == name }) {
			continue
		}
		if !c.isVSphere(c.zoneRegions[z.ZoneID]) {
			z.MaxStorageGB = 0 // Aria applies it nowhere else
		}
		zones = append(zones, inventory.ProjectZone{
			Name: name, Priority: int64(z.Priority),
			Limits: quota(z.MaxInstances, z.MaxCPU, z.MaxMemoryMB, z.MaxStorageGB),
			Used:   quota(z.Instances, z.CPU, z.MemoryMB, z.StorageGB),
		})
	}
	return zones
}

func quota(machines, cpu, memoryMB, storageGB amount) inventory.Quota {
	return inventory.Quota{Machines: int64(machines), CPU: int64(cpu), MemoryMB: int64(memoryMB), StorageGB: int64(storageGB)}
}

// resourceTags are sorted: Aria keeps them as a set, in no lasting order.
func (c *converter) resourceTags(project string, given wireTags) []tag.Tag {
	return slices.DeleteFunc(tag.NewSet(c.tags(project, given)...), func(t tag.Tag) bool {
		if tag.IsStandard(t.Key) {
			c.warn("the resource tag %q of the project %q is left out: only tagplane sets such keys", t.Key, project)
		}
		return tag.IsStandard(t.Key)
	})
}

// convertKubernetesZones gives a zone the tags of its clusters and namespaces
// too, which have no counterpart of their own.
func (c *converter) convertKubernetesZones() {
	for i, name := range nameAll(c, "Kubernetes zone", c.kubernetesZones) {
		z := c.kubernetesZones[i]
		own := len(z.Tags)
		for _, part := range slices.Concat(z.Clusters, z.Resources, z.SupervisorClusters, z.SupervisorNamespaces) {
			z.Tags = append(z.Tags, part.Tags...)
		}
		if len(z.Tags) > own {
			c.warn("the tags of the clusters and namespaces in the Kubernetes zone %q are pooled on the zone", name)
		}
		zone := inventory.KubernetesZone{Meta: meta(z.object, name), Capabilities: c.capabilities(z.object)}
		if provider := c.accountByID[z.ProviderID]; provider != nil {
			zone.Account = provider.Name
		}
		c.inv.KubernetesZones = append(c.inv.KubernetesZones, zone)
		for _, use := range z.Projects {
			p := c.projectByID[use.ProjectID]
			if p != nil && !slices.ContainsFunc(p.KubernetesZones, func(have inventory.ProjectKubernetesZone) bool { return have.Name == name }) {
				p.KubernetesZones = append(p.KubernetesZones, inventory.ProjectKubernetesZone{Name: name, Priority: int64(use.Priority)})
			}
		}
	}
}

func (c *converter) convertIntegrations() {
	for i, name := range nameAll(c, "integration", c.integrations) {
		o := c.integrations[i]
		c.inv.Integrations = append(c.inv.Integrations, inventory.Integration{Meta: meta(o, name), Capabilities: c.capabilities(o)})
	}
}
