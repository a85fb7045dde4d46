package aria

import (
	"slices"
	"strings"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

func (c *converter) convertZones() {
	var kept []zone
	var claims []claim
	var computes []compute
	regionsOf := map[text][]inventory.Region{}
	for _, z := range c.zones {
		region, ok := c.regionOf("zone", z.regional)
		if !ok {
			continue
		}
		kept, claims = append(kept, z), append(claims, claim{id: z.ID, name: z.label(), hint: region.Account()})
		c.inv.Zones = append(c.inv.Zones, inventory.Zone{
			Region: region, Capabilities: c.capabilities(z.object), Policy: c.policy("zone", z.label(), z.PlacementPolicy),
		})
		for _, member := range z.computes {
			if regionsOf[member.ID] == nil {
				computes = append(computes, member)
			}
			regionsOf[member.ID] = append(regionsOf[member.ID], region)
		}
	}
	byRegion := map[inventory.Region][]inventory.Compute{}
	for _, l := range locate(c, "compute", computes, func(m compute) []inventory.Region { return regionsOf[m.ID] }) {
		converted := inventory.Compute{
			Meta: l.meta, Region: l.region, Type: l.object.kind(),
			Capabilities: c.capabilities(l.object.object), Availability: availableUnless(l.object.isOut()),
		}
		c.inv.Computes, byRegion[l.region] = append(c.inv.Computes, converted), append(byRegion[l.region], converted)
	}
	for i, name := range c.name("zone", claims) {
		z := &c.inv.Zones[i]
		z.Meta, c.zoneNames[kept[i].ID] = meta(kept[i].object, name), name
		c.setMembers(z, kept[i], byRegion[z.Region])
	}
}

// setMembers gives a zone exactly the computes that Aria lists for it. Its
// filter is kept wherever that gives the same members, so that retagging a
// compute moves it between zones as it would in Aria.
func (c *converter) setMembers(z *inventory.Zone, given zone, inRegion []inventory.Compute) {
	isMember := map[string]bool{}
	for _, member := range given.computes {
		isMember[string(member.ID)] = true
	}
	filter := c.tags(z.Name, given.TagsToMatch)
	passes := func(compute inventory.Compute) bool {
		return len(filter) > 0 && !slices.ContainsFunc(filter, func(t tag.Tag) bool { return !compute.Tags.Has(t) })
	}
	if i := slices.IndexFunc(inRegion, func(m inventory.Compute) bool { return passes(m) && !isMember[m.ID] }); i >= 0 {
		c.warn("the zone %q lists its computes by name: its tag filter would also take %q, which Aria does not list for it", z.Name, inRegion[i].Name)
		filter = nil
	}
	if len(filter) > 0 {
		z.ComputeTags = tag.NewSet(filter...)
	}
	for _, compute := range inRegion {
		if isMember[compute.ID] && !passes(compute) {
			z.Computes = append(z.Computes, compute.Name)
		}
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
