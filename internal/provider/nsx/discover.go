package nsx

import (
	"context"
	"net/netip"
	"slices"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
)

// Discover reads segments, groups and load balancers. A manager has no regions,
// so they go in the first that the account names, or in "default".
func (m *Manager) Discover(ctx context.Context) (*inventory.Inventory, error) {
	account := m.account
	if len(account.Regions) == 0 {
		account.Regions = []string{"default"}
	}
	inv := &inventory.Inventory{Accounts: []inventory.Account{account}}
	region := inventory.NewRegion(account.Name, account.Regions[0])

	segments, err := m.objects(ctx, "Segment")
	if err != nil {
		return nil, err
	}
	for _, o := range segments {
		inv.Networks = append(inv.Networks, o.network(region))
	}
	provider.Distinguish(inv.Networks, func(n *inventory.Network) *inventory.Meta { return &n.Meta })

	groups, err := m.objects(ctx, "Group")
	if err := provider.SkipDenied(inv, inventory.SecurityGroups, err); err != nil {
		return nil, err
	}
	for _, o := range groups {
		group := inventory.SecurityGroup{Meta: o.meta(), Region: region, Capabilities: o.capabilities()}
		inv.SecurityGroups = append(inv.SecurityGroups, group)
	}
	provider.Distinguish(inv.SecurityGroups, func(g *inventory.SecurityGroup) *inventory.Meta { return &g.Meta })

	services, err := m.objects(ctx, "LBService")
	if err := provider.SkipDenied(inv, inventory.LoadBalancers, err); err != nil {
		return nil, err
	}
	for _, o := range services {
		balancer := inventory.LoadBalancer{Meta: o.meta(), Region: region, Capabilities: o.capabilities()}
		inv.LoadBalancers = append(inv.LoadBalancers, balancer)
	}
	provider.Distinguish(inv.LoadBalancers, func(b *inventory.LoadBalancer) *inventory.Meta { return &b.Meta })
	return inv, nil
}

func (m *Manager) objects(ctx context.Context, resourceType string) ([]object, error) {
	found, err := provider.All(searchLocal(ctx, m, resourceType))
	return slices.DeleteFunc(found, object.internal), err
}

func (o object) meta() inventory.Meta {
	return inventory.Meta{Name: o.Name, ID: o.Path, Description: o.Description}
}

func (o object) capabilities() inventory.Capabilities { return provider.Discovered(plain(o.Tags)) }

// network takes the segment's IPv4 subnet, or else its first.
func (o object) network(region inventory.Region) inventory.Network {
	network := inventory.Network{Meta: o.meta(), Region: region, Capabilities: o.capabilities()}
	for _, subnet := range o.Subnets {
		gateway, err := netip.ParsePrefix(subnet.Gateway)
		if err == nil && (!network.CIDR.IsValid() || gateway.Addr().Is4()) {
			network.CIDR = gateway.Masked()
			network.Gateway = gateway.Addr()
		}
	}
	return network
}
