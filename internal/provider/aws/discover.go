package aws

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// The keys by which an import shows where an object lies, so that a constraint can ask for it.
const (
	zoneKey = "aws.zone"
	vpcKey  = "aws.vpc"
)

// Discover implements provider.Discoverer.
func (c *Cloud) Discover(ctx context.Context) (*inventory.Inventory, error) {
	account := c.account
	var err error
	if account.Regions, err = c.regions(ctx); err != nil {
		return nil, err
	}
	inv := &inventory.Inventory{Accounts: []inventory.Account{account}}
	for _, name := range account.Regions {
		s := regionImport{c.client(name), inventory.NewRegion(account.Name, name), inv}
		if err := s.run(ctx); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return inv, nil
}

// regionImport adds one region to an inventory.
type regionImport struct {
	api    *client
	region inventory.Region
	inv    *inventory.Inventory
}

func (s regionImport) run(ctx context.Context) error {
	instances, err := provider.All(s.api.existingInstances(ctx))
	if err != nil {
		return err
	}
	sizes, err := s.api.sizes(ctx)
	if err != nil {
		return err
	}
	if err := s.computes(ctx, instances, sizes); err != nil {
		return err
	}
	subnets, err := s.networks(ctx)
	if err != nil {
		return err
	}
	if err := s.networkProfiles(ctx, subnets); err != nil {
		return err
	}
	if err := s.machines(ctx, instances, sizes); err != nil {
		return err
	}
	s.storage()
	if err := provider.SkipDenied(s.inv, inventory.SecurityGroups, s.securityGroups(ctx, subnets)); err != nil {
		return err
	}
	return provider.SkipDenied(s.inv, inventory.LoadBalancers, s.loadBalancers(ctx))
}

// networks returns the names that it gave to each VPC's subnets.
func (s regionImport) networks(ctx context.Context) (map[string][]string, error) {
	subnets, err := provider.All(s.api.subnets(ctx))
	if err != nil {
		return nil, err
	}
	subnets = slices.DeleteFunc(subnets, func(subnet types.Subnet) bool { // of a zone that the account has left
		return !slices.ContainsFunc(s.inv.Computes, func(c inventory.Compute) bool {
			return c.Name == text(subnet.AvailabilityZone)
		})
	})
	networks := make([]inventory.Network, len(subnets))
	for i, subnet := range subnets {
		networks[i] = s.network(subnet)
	}
	provider.Distinguish(networks, func(n *inventory.Network) *inventory.Meta { return &n.Meta })
	s.inv.Networks = append(s.inv.Networks, networks...)

	members := map[string][]string{}
	for i, subnet := range subnets {
		members[text(subnet.VpcId)] = append(members[text(subnet.VpcId)], networks[i].Name)
	}
	return members, nil
}

func (s regionImport) network(subnet types.Subnet) inventory.Network {
	cidr, _ := netip.ParsePrefix(text(subnet.CidrBlock)) // an IPv6-only subnet has none
	place := tag.Set{{Key: zoneKey, Value: text(subnet.AvailabilityZone)}, {Key: vpcKey, Value: text(subnet.VpcId)}}
	network := inventory.Network{
		Meta: metaOf(subnet.SubnetId, subnet.Tags), Region: s.region, CIDR: cidr,
		Capabilities: provider.Discovered(tag.Union(fromEC2(subnet.Tags), place)),
		Public:       aws.ToBool(subnet.MapPublicIpOnLaunch), Default: aws.ToBool(subnet.DefaultForAz),
		Computes: []string{text(subnet.AvailabilityZone)},
	}
	if cidr.IsValid() {
		network.FreeIPs = new(int64(aws.ToInt32(subnet.AvailableIpAddressCount)))
	}
	return network
}

// networkProfiles makes one of each VPC, since an instance cannot span two.
func (s regionImport) networkProfiles(ctx context.Context, members map[string][]string) error {
	vpcs, err := provider.All(s.api.vpcs(ctx))
	var profiles []inventory.NetworkProfile
	for _, vpc := range vpcs {
		if networks := members[text(vpc.VpcId)]; len(networks) > 0 {
			profiles = append(profiles, inventory.NetworkProfile{
				Meta: metaOf(vpc.VpcId, vpc.Tags), Region: s.region,
				Capabilities: provider.Discovered(fromEC2(vpc.Tags)), Networks: slices.Sorted(slices.Values(networks)),
			})
		}
	}
	provider.Distinguish(profiles, func(p *inventory.NetworkProfile) *inventory.Meta { return &p.Meta })
	s.inv.NetworkProfiles = append(s.inv.NetworkProfiles, profiles...)
	return err
}

func metaOf(id *string, tags []types.Tag) inventory.Meta {
	return inventory.Meta{Name: cmp.Or(nameTag(tags), text(id)), ID: text(id)}
}

func (s regionImport) securityGroups(ctx context.Context, members map[string][]string) error {
	found, err := provider.All(s.api.securityGroups(ctx))
	groups := make([]inventory.SecurityGroup, len(found))
	for i, g := range found {
		groups[i] = inventory.SecurityGroup{
			Meta:         inventory.Meta{Name: text(g.GroupName), ID: text(g.GroupId), Description: text(g.Description)},
			Region:       s.region,
			Capabilities: provider.Discovered(append(fromEC2(g.Tags), tag.Tag{Key: vpcKey, Value: text(g.VpcId)})),
			Networks:     slices.Sorted(slices.Values(members[text(g.VpcId)])),
		}
	}
	provider.Distinguish(groups, func(g *inventory.SecurityGroup) *inventory.Meta { return &g.Meta })
	// A group in a VPC without subnets serves nothing, but with no list it would seem to serve all.
	groups = slices.DeleteFunc(groups, func(g inventory.SecurityGroup) bool { return len(g.Networks) == 0 })
	s.inv.SecurityGroups = append(s.inv.SecurityGroups, groups...)
	return err
}

func (s regionImport) loadBalancers(ctx context.Context) error {
	found, err := provider.All(listBalancers(ctx, s.api, ""))
	for _, r := range found {
		s.inv.LoadBalancers = append(s.inv.LoadBalancers, inventory.LoadBalancer{
			Meta: inventory.Meta{Name: r.Name, ID: r.ID}, Region: s.region, Capabilities: provider.Discovered(r.Tags),
		})
	}
	return err
}

// storage adds EBS's volume types, which no call lists and which have no tags.
func (s regionImport) storage() {
	for _, name := range []string{"gp2", "gp3", "io1", "io2", "sc1", "st1"} {
		s.inv.StorageProfiles = append(s.inv.StorageProfiles, inventory.StorageProfile{
			Meta: inventory.Meta{Name: name}, Region: s.region, StoragePolicy: name,
		})
	}
}
