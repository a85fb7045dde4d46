package aria

import (
	"cmp"
	"errors"
	"net/netip"
	"slices"

	"github.com/tagplane/tagplane/inventory"
)

// profileRegions maps each id that the network profiles link to under a name
// to the regions of those profiles.
func (c *converter) profileRegions(link string) map[text][]inventory.Region {
	regions := map[text][]inventory.Region{}
	for _, profile := range c.networkProfiles {
		for _, id := range profile.linked(link) {
			regions[id] = append(regions[id], c.oneRegion("network profile", profile.regional)...)
		}
	}
	return regions
}

// convertNetworks takes the networks that are in a profile, as no other can be
// chosen, and those that a machine is on.
func (c *converter) convertNetworks() {
	regions := c.profileRegions("fabric-networks")
	inUse := map[inRegion]bool{}
	for _, m := range c.running {
		for _, n := range m.machine.Networks {
			inUse[inRegion{m.host.region, n.Name}] = true
		}
	}
	where := func(n network) []inventory.Region {
		used := slices.DeleteFunc(c.regionsOf(n.regional), func(region inventory.Region) bool { return !inUse[inRegion{region, n.Name}] })
		return append(used, regions[n.ID]...)
	}
	free := c.freeAddresses()
	unreachable := map[inRegion]bool{}
	for _, l := range locate(c, "network", c.networks, where) {
		cidr, err := netip.ParsePrefix(l.object.CIDR.trimmed())
		if err != nil && l.object.CIDR.trimmed() != "" {
			c.warn("the CIDR %q of the network %q cannot be read, and is left out", l.object.CIDR, l.meta.Name)
		}
		computes, reached := c.reach(l.region, l.object)
		if !reached {
			c.warn("the network %q is left out: its availability zone %s is in no cloud zone", l.meta.Name, l.object.ZoneID)
			unreachable[inRegion{l.region, l.object.ID}] = true
			continue
		}
		if slices.ContainsFunc(c.externalRanges, func(r ipRange) bool { return slices.Contains(r.networks(), l.object.ID) }) {
			c.caveat(inventory.Caveat{Effect: inventory.EffectRefuses, Zones: c.zonesIn(l.region)},
				"an external IPAM hands out addresses in %s, and does not tell Aria how many are left", l.region)
		}
		c.networkNames[inRegion{l.region, l.object.ID}] = l.meta.Name
		if l.meta.Name == l.object.label() { // a machine's namesake of several is not known
			c.networkNames[inRegion{l.region, bareID(l.object.Name)}] = l.meta.Name
		}
		c.inv.Networks = append(c.inv.Networks, inventory.Network{
			Meta: l.meta, Region: l.region, CIDR: cidr, Capabilities: c.capabilities(l.object.object),
			Public: bool(l.object.Public), Default: bool(l.object.Default), Computes: computes, FreeIPs: free[l.object.ID],
		})
	}
	c.convertNetworkProfiles(unreachable)
}

// reach returns the computes of a subnet's availability zone, or none for a
// network that is in no single one. It reports false if no compute is there.
func (c *converter) reach(region inventory.Region, n network) (computes []string, reached bool) {
	zone := n.ZoneID
	if zone == "" {
		return nil, true
	}
	for _, h := range c.hosts.all {
		if h.region == region && (h.ExternalZoneID == zone || h.ExternalID == zone || h.Name == zone) {
			computes = append(computes, h.name)
		}
	}
	// Other clouds' subnets span their region, whatever they give as their zone.
	return computes, len(computes) > 0 || c.inv.Account(region.Account()).Type != inventory.AWS
}

// freeAddresses sums each network's ranges. It leaves out a network of which one has no counter.
func (c *converter) freeAddresses() map[text]*int64 {
	counters := map[text]*amount{}
	rangesOf := map[text][]text{}
	for _, r := range c.ipRanges {
		counters[r.ID] = r.Available
		for _, id := range r.networks() {
			rangesOf[id] = append(rangesOf[id], r.ID)
		}
	}
	for _, n := range c.networks {
		for _, r := range n.ranges {
			counters[r.ID] = cmp.Or(r.Available, counters[r.ID])
			rangesOf[n.ID] = append(rangesOf[n.ID], r.ID)
		}
	}
	free := map[text]*int64{}
	for network, ranges := range rangesOf {
		if slices.ContainsFunc(ranges, func(id text) bool { return counters[id] == nil }) {
			c.caveat(inventory.Caveat{Effect: inventory.EffectRefuses}, "Aria does not say how many addresses are left in every IP range, so such a network never counts as full")
			continue
		}
		var sum int64
		for _, id := range slices.Compact(slices.Sorted(slices.Values(ranges))) {
			sum = min(sum+int64(*counters[id]), inventory.MaxAmount)
		}
		free[network] = &sum
	}
	return free
}

func (c *converter) convertNetworkProfiles(unreachable map[inRegion]bool) {
	const noun = "network profile"
	for _, l := range locate(c, noun, c.networkProfiles, func(p networkProfile) []inventory.Region { return c.oneRegion(noun, p.regional) }) {
		profile := inventory.NetworkProfile{
			Meta: l.meta, Region: l.region, Capabilities: c.capabilities(l.object.object), Isolation: c.isolation(l.object),
		}
		for _, id := range l.object.linked("fabric-networks") {
			if name, ok := c.networkNames[inRegion{l.region, id}]; ok {
				profile.Networks = append(profile.Networks, name)
			} else if !unreachable[inRegion{l.region, id}] {
				c.warn("the network profile %q names the network %s, which is not listed and is left out", l.meta.Name, id)
			}
		}
		if len(l.object.linked("security-groups")) > 0 {
			c.warn("the network profile %q is imported without its security groups, which Aria adds to each machine on it", l.meta.Name)
		}
		c.inv.NetworkProfiles = append(c.inv.NetworkProfiles, profile)
	}
}

func (c *converter) isolation(p networkProfile) inventory.Isolation {
	switch p.Isolation.word() {
	case "", "NONE":
		return ""
	case "SECURITY_GROUP":
		return inventory.IsolationSecurityGroup
	case "SUBNET":
	default:
		c.warn("the network profile %q has the isolation %s, which has no counterpart; it gets subnet", p.label(), p.Isolation.word())
	}
	return inventory.IsolationSubnet
}

func (c *converter) convertSecurityGroups() {
	byProfile := c.profileRegions("security-groups")
	where := func(g regional) []inventory.Region {
		regions := append(c.regionsOf(g), byProfile[g.ID]...)
		if len(regions) == 0 && len(g.Tags) > 0 {
			c.warn("the security group %q is left out: it is in no listed region", g.label())
		}
		return regions
	}
	for _, l := range locate(c, "security group", c.securityGroups, where) {
		c.inv.SecurityGroups = append(c.inv.SecurityGroups, inventory.SecurityGroup{
			Meta: l.meta, Region: l.region, Capabilities: c.capabilities(l.object.object),
		})
	}
}

// convertLoadBalancers passes over those that belong to a deployment, unless a
// profile offers them to others.
func (c *converter) convertLoadBalancers() {
	byProfile := c.profileRegions("load-balancers")
	for id := range byProfile {
		listed := slices.ContainsFunc(c.loadBalancers, func(b loadBalancer) bool { return b.ID == id })
		if !listed && c.unread[part(inventory.LoadBalancers)] == nil {
			c.unread[part(inventory.LoadBalancers)] = errors.New("network profiles name some that are not listed")
		}
	}
	where := func(b loadBalancer) []inventory.Region {
		if b.DeploymentID != "" {
			return byProfile[b.ID]
		}
		return append(c.regionsOf(b.regional), byProfile[b.ID]...)
	}
	for _, l := range locate(c, "load balancer", c.loadBalancers, where) {
		c.inv.LoadBalancers = append(c.inv.LoadBalancers, inventory.LoadBalancer{
			Meta: l.meta, Region: l.region, Capabilities: c.capabilities(l.object.object),
		})
	}
}
