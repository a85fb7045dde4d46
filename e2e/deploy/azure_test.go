//go:build e2e

package deploy_test

import (
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/provider/azure/azuretest"
	"github.com/tagplane/tagplane/tag"
)

func TestOnAzure(t *testing.T) {
	arm := azuretest.NewARM(t)
	arm.AddNetwork("vnet", "app", "10.0.1.0/24")
	account := arm.Account("az")
	account.ResourceGroup, account.Regions = azuretest.Group, []string{azuretest.Region}
	site{
		account: account, env: azuretest.Env(), dialect: "azure",
		written: `
computes:
  - {name: westeurope-2, region: az/westeurope, tags: ["tier:web"]}
  - {name: westeurope-3, region: az/westeurope, tags: ["tier:data"]}
zones: [{name: main, region: az/westeurope}]
flavors: [{name: small, region: az/westeurope, instanceType: Standard_D2s_v5, cpu: 2, memoryMB: 8192}]
images: [{name: linux, region: az/westeurope, image: "Canonical:ubuntu-24_04-lts:server:latest"}]
networks: [{name: vnet/app, region: az/westeurope, tags: ["net:back", "net:front"], ipRanges: [{from: 10.0.1.100, to: 10.0.1.109}]}]
networkProfiles: [{name: all, region: az/westeurope, networks: [vnet/app]}]
`,
		look: func() map[string]sighting {
			machines := map[string]sighting{}
			for _, vm := range arm.All(azuretest.VM) {
				var tags tag.Set
				for key, value := range vm.Tags {
					tags = append(tags, tag.Tag{Key: key, Value: value})
				}
				machines[vm.Name] = sighting{vm.Location + "-" + strings.Join(vm.Zones, ""), tag.NewSet(tags...), vm.Properties.Power == "running"}
			}
			return machines
		},
	}.live(t)
	if left := arm.All(azuretest.Disk, azuretest.NIC, azuretest.PublicIP); len(left) > 0 {
		t.Errorf("it left %+v", left)
	}
}
