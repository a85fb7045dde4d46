package aria

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/inventory"
)

// host is a compute in its region.
type host struct {
	compute
	region inventory.Region
	name   string
}

// inRegion is an id or a name within a region.
type inRegion struct {
	region inventory.Region
	key    text
}

// hosts are the computes to import: those of zones, and those that a machine or
// a storage profile names.
type hosts struct {
	all []*host
	// byKey finds one by Aria's id, its cloud's id, its availability zone or its name.
	byKey map[inRegion]*host
	// byAriaID is for a machine whose region is not given.
	byAriaID map[text]*host
	fabric   map[text]compute
}

// bareID drops vSphere's type from an id such as Datastore:datastore-18.
func bareID(id text) text {
	if kind, bare, ok := strings.Cut(id.trimmed(), ":"); ok && strings.ContainsRune(bare, '-') && !strings.ContainsAny(kind+bare, ": ") {
		return text(bare)
	}
	return text(id.trimmed())
}

func (h *hosts) add(region inventory.Region, m compute) *host {
	if known := h.byKey[inRegion{region, m.ID}]; known != nil && known.ID == m.ID {
		return known
	}
	if fuller, ok := h.fabric[m.ID]; ok {
		m.ExternalID = cmp.Or(m.ExternalID, fuller.ExternalID)
		m.ExternalZoneID = cmp.Or(m.ExternalZoneID, fuller.ExternalZoneID)
		m.MaxCPUPercent = cmp.Or(m.MaxCPUPercent, fuller.MaxCPUPercent)
		m.MaxMemoryPercent = cmp.Or(m.MaxMemoryPercent, fuller.MaxMemoryPercent)
	}
	added := &host{compute: m, region: region}
	h.all = append(h.all, added)
	h.byAriaID[m.ID] = added
	for _, key := range []text{m.Name, m.ExternalZoneID} {
		if key != "" && h.byKey[inRegion{region, key}] == nil {
			h.byKey[inRegion{region, key}] = added
		}
	}
	h.byKey[inRegion{region, cmp.Or(bareID(m.ExternalID), m.ID)}] = added
	h.byKey[inRegion{region, m.ID}] = added
	return added
}

// findHost returns the compute that an id stands for, taking one that is in no zone from the fabric.
func (c *converter) findHost(region inventory.Region, id text) *host {
	if id = bareID(id); id == "" {
		return nil
	}
	if known := c.hosts.byKey[inRegion{region, id}]; known != nil {
		return known
	}
	for _, m := range c.computes {
		if m.ID == id || bareID(m.ExternalID) == id && slices.Contains(c.regionsOf(m.regional), region) {
			return c.hosts.add(region, m)
		}
	}
	return nil
}

func (c *converter) collectZoneHosts() {
	c.hosts = hosts{byKey: map[inRegion]*host{}, byAriaID: map[text]*host{}, fabric: map[text]compute{}}
	for _, m := range c.computes {
		c.hosts.fabric[m.ID] = m
	}
	for _, z := range c.zones {
		if regions := c.regionsOf(z.regional); len(regions) == 1 {
			c.zoneRegions[z.ID] = regions[0]
			for _, member := range z.computes {
				c.hosts.add(regions[0], member)
			}
		}
	}
}

// hostOf returns the compute that a machine runs on, or nil.
func (c *converter) hostOf(p *machineProperties) *host {
	var link text
	if p.PlacementLink != "" {
		link = text(path.Base(p.PlacementLink.trimmed()))
	}
	linked := c.hosts.byAriaID[link]
	if linked != nil && (linked.kind() == inventory.ResourcePool || p.HostRef == "") {
		return linked
	}
	regions := c.regionsOfMachine(p)
	for _, region := range regions {
		if found := c.findHost(region, p.HostRef); found != nil {
			return found
		}
	}
	if linked != nil || len(regions) != 1 {
		return linked
	}
	region := regions[0]
	if found := c.findHost(region, link); found != nil {
		return found
	}
	if p.HostRef != "" {
		// Aria's fabric does not list it, but the machine runs there.
		ref := object{ID: bareID(p.HostRef), ExternalID: p.HostRef, Name: cmp.Or(p.Zone, bareID(p.HostRef))}
		return c.hosts.add(region, compute{regional: regional{object: ref}, unlisted: true})
	}
	if found := c.findHost(region, p.Zone); found != nil {
		return found
	}
	for _, z := range c.zones {
		if z.ID == p.CloudZone && len(z.computes) == 1 {
			return c.hosts.add(region, z.computes[0])
		}
	}
	return nil
}

// regionsOfMachine returns those that the machine may be in.
func (c *converter) regionsOfMachine(p *machineProperties) []inventory.Region {
	var all, named []inventory.Region
	for _, r := range c.regions {
		region, ok := c.regionByID[r.ID]
		if !ok {
			continue
		}
		if owner := c.accountByID[p.AccountID]; owner != nil && owner.Name == region.Account() || owner == nil && string(p.Account) == region.Account() {
			all = append(all, region)
			names := []text{bareID(r.ExternalRegionID), cmp.Or(r.Name, r.ID)}
			if slices.Contains(names, bareID(p.Datacenter)) || slices.Contains(names, p.Region) {
				named = append(named, region)
			}
		}
	}
	if region, ok := c.zoneRegions[p.CloudZone]; ok && named == nil {
		return []inventory.Region{region}
	} else if named != nil {
		return named
	}
	return all
}

func (c *converter) convertComputes() {
	claims := make([]claim, len(c.hosts.all))
	for i, h := range c.hosts.all {
		claims[i] = claim{id: h.ID, scope: string(h.region), name: h.label()}
	}
	for i, name := range c.name("compute", claims) {
		h := c.hosts.all[i]
		h.name = name
		converted := inventory.Compute{
			Meta: meta(h.object, name), Region: h.region, Type: h.kind(),
			Capabilities: c.capabilities(h.object), Availability: availableUnless(h.isOut()),
		}
		if h.unlisted {
			converted.AriaID = ""
		}
		c.inv.Computes = append(c.inv.Computes, converted)
	}
}

func (m compute) kind() inventory.ComputeType {
	switch strings.NewReplacer(" ", "", "_", "").Replace(m.Type.word()) {
	case "RESOURCEPOOL":
		return inventory.ResourcePool
	case "AVAILABILITYZONE", "ZONE":
		return inventory.AvailabilityZone
	case "HOST":
		return inventory.Host
	}
	return ""
}

// isOut reports whether the compute is known not to run. Clusters and
// availability zones often have no power state at all.
func (m compute) isOut() bool {
	return slices.Contains([]string{"OFF", "GUEST_OFF", "SUSPEND"}, m.PowerState.word()) ||
		slices.Contains([]string{"PROVISIONING", "SUSPEND", "STOPPED", "RETIRED"}, m.LifecycleState.word())
}
