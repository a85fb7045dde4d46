package aria

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

func (c *converter) convertZones() {
	var kept []zone
	var claims []claim
	for _, z := range c.zones {
		if region, ok := c.regionOf("zone", z.regional); ok {
			kept = append(kept, z)
			claims = append(claims, claim{id: z.ID, name: z.label(), hint: region.Account()})
		}
	}
	computes := indexComputes(c.inv.Computes)
	for i, name := range c.name("zone", claims) {
		given := kept[i]
		z := inventory.Zone{Meta: meta(given.object, name), Region: c.zoneRegions[given.ID], Capabilities: c.capabilities(given.object)}
		var known bool
		if z.Policy, known = policyOf(given.PlacementPolicy); !known {
			c.caveat(inventory.Caveat{Effect: inventory.EffectRanks, Zones: []string{name}},
				"the zone %q has the placement policy %s, so Aria may choose another of its computes", name, given.PlacementPolicy.word())
		}
		if given.Folder.trimmed() != "" {
			c.warn("the folder of the zone %q is left out; it says where machines are filed, not where they run", name)
		}
		c.setMembers(&z, given, computes)
		z.Overcommit = inventory.Overcommit{
			CPU:      c.overcommit(&z, given, "CPU", func(m *host) amount { return m.MaxCPUPercent }),
			MemoryMB: c.overcommit(&z, given, "MEMORY", func(m *host) amount { return m.MaxMemoryPercent }),
		}
		c.zoneNames[given.ID] = name
		c.inv.Zones = append(c.inv.Zones, z)
	}
}

// computeIndex has positions in the inventory's computes, in order, so that no zone reads them all.
type computeIndex struct {
	byID  map[string][]int
	byTag map[tag.Tag][]int
}

func indexComputes(computes []inventory.Compute) computeIndex {
	ix := computeIndex{byID: map[string][]int{}, byTag: map[tag.Tag][]int{}}
	for i := range computes {
		id := computes[i].AriaID
		ix.byID[id] = append(ix.byID[id], i)
		for _, t := range computes[i].Tags {
			ix.byTag[t] = append(ix.byTag[t], i)
		}
	}
	return ix
}

// withRarest returns the computes that have the rarest of some tags.
func (ix computeIndex) withRarest(tags []tag.Tag) []int {
	if len(tags) == 0 {
		return nil
	}
	return ix.byTag[slices.MinFunc(tags, func(a, b tag.Tag) int { return cmp.Compare(len(ix.byTag[a]), len(ix.byTag[b])) })]
}

// setMembers gives a zone exactly the computes that Aria lists for it. Its
// filter is kept wherever that gives the same members, so that retagging a
// compute moves it between zones as it would in Aria.
func (c *converter) setMembers(z *inventory.Zone, given zone, computes computeIndex) {
	isMember := map[string]bool{}
	for _, member := range given.computes {
		isMember[string(member.ID)] = true
	}
	filter := c.tags(z.Name, given.TagsToMatch)
	passes := func(compute *inventory.Compute) bool {
		return compute.Region == z.Region && len(filter) > 0 && !slices.ContainsFunc(filter, func(t tag.Tag) bool { return !compute.Tags.Has(t) })
	}
	for _, i := range computes.withRarest(filter) {
		if compute := &c.inv.Computes[i]; passes(compute) && !isMember[compute.AriaID] {
			c.warn("the zone %q lists its computes by name: its tag filter would also take %q, which Aria does not list for it", z.Name, compute.Name)
			filter = nil
			break
		}
	}
	if len(filter) > 0 {
		z.ComputeTags = tag.NewSet(filter...)
	}
	var members []int
	for id := range isMember {
		members = append(members, computes.byID[id]...)
	}
	slices.Sort(members)
	for _, i := range members {
		if compute := &c.inv.Computes[i]; compute.Region == z.Region && !passes(compute) {
			z.Computes = append(z.Computes, compute.Name)
		}
	}
	z.Empty = len(given.computes) == 0
}

// overcommit returns how far Aria fills a zone's computes with one resource,
// or 0 if it sets no bound, which is its default.
func (c *converter) overcommit(z *inventory.Zone, given zone, resource string, own func(*host) amount) *float64 {
	enforced, usual := c.overallocation(resource)
	if !enforced || !c.isVSphere(z.Region) {
		return new(0.0)
	}
	percents := []amount{}
	for _, member := range given.computes {
		percents = append(percents, cmp.Or(own(c.hosts.add(z.Region, member)), usual))
	}
	if len(percents) == 0 {
		percents = append(percents, usual)
	}
	least := slices.Min(percents)
	most := slices.Max(percents)
	if least < most {
		c.caveat(inventory.Caveat{Effect: inventory.EffectRefuses, Zones: []string{z.Name}},
			"Aria allocates from %d%% to %d%% of the %s of the computes in the zone %q; all are taken to allow the most",
			least, most, strings.ToLower(resource), z.Name)
	}
	return new(float64(most) / 100)
}

// overallocation returns whether the organization bounds a resource, and at what percentage.
func (e *estate) overallocation(resource string) (enforced bool, percent amount) {
	for _, s := range e.settings {
		switch key := s.Key.word(); {
		case key == "PREVENT_COMPUTE_"+resource+"_OVERALLOCATION":
			enforced = s.Value.word() == "TRUE"
		case strings.Contains(key, resource) && strings.HasSuffix(key, "ALLOCATION_PERCENT"):
			percent = amount(s.Value.number())
		}
	}
	return enforced, cmp.Or(percent, 100)
}

// policyOf reads a placement policy; the default is left unwritten.
func policyOf(given text) (policy inventory.Policy, known bool) {
	policy, known = map[string]inventory.Policy{
		"": "", "DEFAULT": "", "SPREAD": inventory.PolicySpread, "SPREAD_MEMORY": inventory.PolicySpreadMemory, "BINPACK": inventory.PolicyBinpack,
	}[given.word()]
	return policy, known
}
