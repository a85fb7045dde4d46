package provisioning

import (
	"maps"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/internal/server/deployment"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// Found is what a template can read of something that existed already.
type Found struct {
	Instance deployment.Instance `json:"instance"`
	Values   map[string]string   `json:"values"`
}

// FoundIn describes the existing networks and security groups that were chosen.
func FoundIn(result *placement.Result) []Found {
	var all []Found
	for _, p := range result.Resources {
		var meta inventory.Meta
		values := map[string]string{}
		switch kind := p.Type.Kind(); {
		case p.Network != nil && kind != placement.Machine:
			meta = p.Network.Meta
			values = networkAttributes(p.Network)
		case p.SecurityGroup != nil:
			meta = p.SecurityGroup.Meta
		default:
			continue
		}
		values["name"] = meta.Name
		values["resourceName"] = meta.Name
		values["id"] = meta.ID
		values["resourceId"] = meta.ID
		all = append(all, Found{deployment.Instance(p.ID), values})
	}
	return all
}

func networkAttributes(n *inventory.Network) map[string]string {
	values := map[string]string{"resourceName": n.Name, "gateway": text(n.Gateway)}
	servers := make([]string, len(n.DNS))
	for i, server := range n.DNS {
		servers[i] = server.String()
	}
	values["dns"] = strings.Join(servers, ",")
	if n.CIDR.IsValid() {
		values["networkCidr"] = n.CIDR.String()
		values["prefixLength"] = strconv.Itoa(n.CIDR.Bits())
		values["netmask"] = net.IP(net.CIDRMask(n.CIDR.Bits(), n.CIDR.Addr().BitLen())).String()
	}
	return known(values)
}

// attributesOf is what a template can read of a resource so far. Its name and
// static addresses are known before it is made.
func attributesOf(r *deployment.Resource, inv *inventory.Inventory) template.Attributes {
	a := template.Attributes{Values: map[string]string{
		"name": r.Handle.Name, "resourceName": r.Handle.Name, "id": r.Handle.CloudID, "resourceId": r.Handle.CloudID,
		"account": r.Handle.Region.Account(), "region": r.Handle.Region.Name(), "zone": r.Zone, "compute": r.Compute,
	}}
	count := len(r.Interfaces)
	if count == 0 && r.Machine != nil {
		count = len(r.Machine.Interfaces) // the image's or the cloud's own
	}
	a.Networks = make([]map[string]string, count)
	for i := range count {
		nic := deployment.Interface{Entry: i}
		values := map[string]string{}
		if i < len(r.Interfaces) {
			nic = r.Interfaces[i]
			values = networkAttributes(r.NetworkIn(inv, nic))
		}
		values["address"] = text(r.Address(i))
		values["deviceIndex"] = strconv.Itoa(i)
		if r.Machine != nil && i < len(r.Machine.Interfaces) {
			values["mac_address"] = r.Machine.Interfaces[i].MAC
			values["publicAddress"] = text(r.Machine.Interfaces[i].PublicAddress)
		}
		if i == 0 && nic.Public {
			a.Values["address"] = values["publicAddress"]
		} else if i == 0 {
			a.Values["address"] = values["address"]
		}
		a.Networks[nic.Entry] = known(values)
	}
	known(a.Values)
	return a
}

// known drops the empty values, so that the template sees them as unknown.
func known(values map[string]string) map[string]string {
	maps.DeleteFunc(values, func(_, value string) bool { return value == "" })
	return values
}

func text(address netip.Addr) string {
	if !address.IsValid() {
		return ""
	}
	return address.String()
}
