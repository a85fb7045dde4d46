package azure_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/azure/azuretest"
	"github.com/tagplane/tagplane/inventory"
)

func addEstate(fake *azuretest.ARM) {
	const card = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/networkInterfaces/vm0"
	fake.SubscriptionTags = map[string]string{"billing": "42"}
	for i, size := range []string{"Standard_D2s_v5", "standard_b1ls", "Standard_NC4as_T4_v3", "Retired"} {
		vm := azuretest.Resource{Type: azuretest.VM, Name: fmt.Sprint("vm", i)}
		if vm.Properties.Hardware.Size = size; i < 2 {
			vm.Zones, vm.Tags = []string{"2"}, map[string]string{"Tagplane.ID": fmt.Sprint("id", i)}
		}
		if i == 0 {
			vm.Properties.Network.Interfaces = []azuretest.Resource{{ID: card}}
		}
		fake.Add(vm)
	}
	subnet := func(name string, p azuretest.Properties) azuretest.Resource {
		return azuretest.Resource{Name: name, Properties: p}
	}
	fake.Add(azuretest.Resource{Type: azuretest.VirtualNetwork, Name: "hub", Tags: map[string]string{"net": "prod"}, Properties: azuretest.Properties{
		DHCP: map[string][]string{"dnsServers": {"10.0.0.53"}},
		Subnets: []azuretest.Resource{
			subnet("web", azuretest.Properties{Prefix: "10.0.1.0/24", Configurations: []azuretest.Resource{{ID: strings.ToUpper(card) + "/ipConfigurations/a"}, {}, {}}}),
			subnet("dual", azuretest.Properties{Prefixes: []string{"fd00::/64", "10.0.2.0/29", "10.0.3.0/28"}}),
			subnet("GatewaySubnet", azuretest.Properties{Prefix: "10.0.4.0/27"}),
			subnet("sql", azuretest.Properties{Prefix: "10.0.5.0/27", Delegations: make([]azuretest.Ref, 1)}),
		},
	}})
	for _, group := range []string{"Blue", "Green"} {
		fake.Add(azuretest.Resource{Type: azuretest.SecurityGroup, Group: group, Name: "web", Tags: map[string]string{"sg": group}})
	}
	fake.Add(azuretest.Resource{Type: azuretest.LoadBalancer, Name: "front", Tags: map[string]string{"public": ""}})
}

func TestDiscover(t *testing.T) {
	fake, p := start(t)
	fake.PageSize = 1
	addEstate(fake)
	inv, err := p.Discover(t.Context())
	must(t, err)
	got := []string{fmt.Sprint(inv.Accounts[0].Regions, inv.Accounts[0].ExternalTags)}
	for _, c := range inv.Computes {
		got = append(got, fmt.Sprint(c.Name, " ", c.Capacity.CPU, c.Used, c.Managed))
	}
	for _, f := range inv.Flavors {
		got = append(got, fmt.Sprint(f.InstanceType, f.Size))
	}
	for _, n := range inv.Networks {
		got = append(got, fmt.Sprint(n.Name, " ", n.CIDR, n.Gateway, n.DNS, *n.FreeIPs, n.ExternalTags))
	}
	for _, g := range inv.SecurityGroups {
		got = append(got, fmt.Sprint(g.Name, " ", g.ExternalTags))
	}
	for _, b := range inv.LoadBalancers {
		got = append(got, fmt.Sprint(b.Name, " ", b.ExternalTags))
	}
	for _, s := range inv.StorageProfiles {
		got = append(got, s.StoragePolicy)
	}
	for _, m := range inv.Machines {
		got = append(got, fmt.Sprintf("%s %s %d %v %v", m.Name, m.Compute, m.CPU, m.Networks, m.Tags))
	}
	if diff := cmp.Diff([]string{
		"[westeurope] [billing:42]",
		"westeurope 104 {2 {4 28672 1}} []",
		"westeurope-1 100 {0 {0 0 0}} []",
		"westeurope-2 103 {2 {3 8704 0}} [id0 id1]",
		"westeurope-3 100 {0 {0 0 0}} []",
		"Standard_B1ls{1 512 0}", "Standard_D2s_v5{2 8192 0}", "Standard_F1{0 0 0}", "Standard_NC4as_T4_v3{4 28672 1}",
		"hub/dual 10.0.2.0/29 10.0.2.1 [10.0.0.53] 14 [net:prod]",
		"hub/web 10.0.1.0/24 10.0.1.1 [10.0.0.53] 248 [net:prod]",
		"blue/web [sg:Blue]", "green/web [sg:Green]", "front [public]",
		"Premium_LRS", "Premium_ZRS", "StandardSSD_LRS",
		"vm0 westeurope-2 2 [hub/web] [Tagplane.ID:id0]", "vm1 westeurope-2 1 [] [Tagplane.ID:id1]", "vm2 westeurope 4 [] []", "vm3 westeurope 0 [] []",
	}, got); diff != "" {
		t.Error(diff)
	}
}

func TestDiscoverNamedRegions(t *testing.T) {
	fake := azuretest.NewARM(t)
	addEstate(fake)
	fake.FreeCores = 0
	account := fake.Account("az")
	account.Regions = []string{"westus"}
	inv, err := open(t, account, azuretest.Env()).Discover(t.Context())
	must(t, err)
	if len(inv.Networks) != 0 || len(inv.Computes) != 1 || inv.Computes[0].IsAvailable() {
		t.Errorf("a region with no zones, networks or quota gave %+v and %+v", inv.Computes, inv.Networks)
	}
	account.Regions = []string{"west-europe"}
	if _, err = open(t, account, azuretest.Env()).Discover(t.Context()); !errors.Is(err, provider.ErrSetup) || !strings.Contains(err.Error(), `"westeurope"`) {
		t.Errorf("a misspelt region gave %v", err)
	}
}

func TestDiscoverTellsADenialFromAnOutage(t *testing.T) {
	fake, p := start(t)
	addEstate(fake)
	refuse(fake, azuretest.LoadBalancer, http.StatusForbidden, "AuthorizationFailed")
	inv, err := p.Discover(t.Context())
	must(t, err)
	if !slices.Equal(inv.NotImported, []inventory.Kind{inventory.LoadBalancers}) || len(inv.Warnings) != 1 || len(inv.Networks) == 0 {
		t.Errorf("not imported: %v, with the warnings %v", inv.NotImported, inv.Warnings)
	}
	refuse(fake, azuretest.LoadBalancer, http.StatusInternalServerError, "InternalServerError")
	if _, err := p.Discover(t.Context()); err == nil {
		t.Error("an outage looked like a subscription without load balancers")
	}
}
