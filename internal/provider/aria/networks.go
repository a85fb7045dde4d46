package aria

import (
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

// convertNetworks takes the networks that are in a profile. No other can be
// chosen, and a network has no region of its own.
func (c *converter) convertNetworks() {
	type key struct {
		region inventory.Region
		id     text
	}
	names := map[key]string{}
	regions := c.profileRegions("fabric-networks")
	for _, l := range locate(c, "network", c.networks, func(n network) []inventory.Region { return regions[n.ID] }) {
		cidr, err := netip.ParsePrefix(l.object.CIDR.trimmed())
		if err != nil && l.object.CIDR.trimmed() != "" {
			c.warn("the CIDR %q of the network %q cannot be read, and is left out", l.object.CIDR, l.meta.Name)
		}
		names[key{l.region, l.object.ID}] = l.meta.Name
		c.inv.Networks = append(c.inv.Networks, inventory.Network{
			Meta: l.meta, Region: l.region, CIDR: cidr, Capabilities: c.capabilities(l.object.object),
			Public: bool(l.object.Public), Default: bool(l.object.Default),
		})
	}
	const noun = "network profile"
	for _, l := range locate(c, noun, c.networkProfiles, func(p networkProfile) []inventory.Region { return c.oneRegion(noun, p.regional) }) {
		profile := inventory.NetworkProfile{
			Meta: l.meta, Region: l.region, Capabilities: c.capabilities(l.object.object), Isolation: c.isolation(l.object),
		}
		for _, id := range l.object.linked("fabric-networks") {
			if name, ok := names[key{l.region, id}]; ok {
				profile.Networks = append(profile.Networks, name)
			} else {
				c.warn("the network profile %q names the network %s, which is not listed and is left out", l.meta.Name, id)
			}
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
		if !listed && c.unread[inventory.LoadBalancers] == nil {
			c.unread[inventory.LoadBalancers] = errors.New("network profiles name some that are not listed")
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
