package azure

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/inventory"
)

type networkProperties struct {
	DHCP struct {
		DNSServers []string `json:"dnsServers"`
	} `json:"dhcpOptions"`
	Subnets []envelope[subnetProperties] `json:"subnets"`
}

type subnetProperties struct {
	Prefix      string      `json:"addressPrefix"`
	Prefixes    []string    `json:"addressPrefixes"`
	InUse       []reference `json:"ipConfigurations"`
	Delegations []struct{}  `json:"delegations"`
}

// reservedAddresses is how many of each range Azure keeps: the first four and the last.
const reservedAddresses = 5

// subnets returns the subnets that a machine can join. Subnets have no tags of
// their own, and so get their virtual network's.
func (d *discovery) subnets(region inventory.Region, vnet envelope[networkProperties]) []inventory.Network {
	var dns []netip.Addr
	for _, text := range vnet.Properties.DHCP.DNSServers {
		if address, err := netip.ParseAddr(text); err == nil {
			dns = append(dns, address)
		}
	}
	var found []inventory.Network
	for _, subnet := range distinct(vnet.Properties.Subnets) {
		if isServiceSubnet(subnet.Name) || len(subnet.Properties.Delegations) > 0 {
			continue
		}
		network := inventory.Network{
			Meta:         inventory.Meta{Name: vnet.Name + "/" + subnet.Name, ID: subnet.ID},
			Region:       region,
			Capabilities: vnet.external(),
			DNS:          dns,
		}
		if ranges := subnet.Properties.ipv4(); len(ranges) > 0 {
			free := -int64(len(subnet.Properties.InUse))
			for _, prefix := range ranges {
				free += int64(1)<<(32-prefix.Bits()) - reservedAddresses
			}
			network.CIDR = ranges[0]
			network.Gateway = ranges[0].Addr().Next()
			network.FreeIPs = new(max(free, 0))
		}
		for _, address := range subnet.Properties.InUse {
			card, _, _ := strings.Cut(strings.ToLower(address.ID), "/ipconfigurations/")
			d.subnetsOf[card] = append(d.subnetsOf[card], network.Name)
		}
		found = append(found, network)
	}
	return found
}

func (s subnetProperties) ipv4() (ranges []netip.Prefix) {
	for _, text := range append([]string{s.Prefix}, s.Prefixes...) {
		if prefix, err := netip.ParsePrefix(text); err == nil && prefix.Addr().Is4() && !slices.Contains(ranges, prefix.Masked()) {
			ranges = append(ranges, prefix.Masked())
		}
	}
	return ranges
}

func isServiceSubnet(name string) bool {
	switch name {
	case "GatewaySubnet", "AzureBastionSubnet", "AzureFirewallSubnet", "AzureFirewallManagementSubnet", "RouteServerSubnet":
		return true
	}
	return false
}
