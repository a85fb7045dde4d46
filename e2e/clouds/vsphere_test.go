//go:build e2e

package clouds_test

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tagplane/tagplane/internal/cli/clitest"
	"github.com/tagplane/tagplane/internal/provider/nsx/nsxtest"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/internal/provider/vsphere/vspheretest"
	"github.com/tagplane/tagplane/inventory"
)

var tags = providertest.Tags

// Each script gets a vCenter and an NSX manager, named in inventory/accounts.yaml.
func TestVSphere(t *testing.T) {
	clitest.Run(t, func(env *testscript.Env) error {
		vc, manager := vspheretest.Start(t), nsxtest.Start(t)
		for path, attached := range map[string][]string{
			"host/DC0_C0": {"env:dev"}, "host/DC0_C1": {"env:prod", "pci"},
			"network/DC0_DVPG0": {"net:app"}, "datastore/LocalDS_1": {"tier:gold"},
		} {
			vc.Attach(vc.Ref(path).String(), tags(attached...)...)
		}
		vc.Create("web", tags("env:prod", "pci"))
		vc.Create("scratch", tags("env:dev"))
		manager.Add("Group", "/infra/domains/default/groups/web", "web-servers", "", tags("sg:web"))
		manager.Add("Segment", "/infra/segments/app", "DC0_DVPG0", `{"subnets": [{"gateway_address": "10.1.0.1/24"}]}`, nil)

		variables := vspheretest.Variables()
		maps.Copy(variables, nsxtest.Variables())
		for name, value := range variables {
			env.Setenv(name, value)
		}
		vc.Account.NSX = manager.Account.Name
		text, err := (&inventory.Inventory{Accounts: []inventory.Account{vc.Account, manager.Account}}).YAML()
		if err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Join(env.WorkDir, "inventory"), 0o755); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(env.WorkDir, "inventory", "accounts.yaml"), text, 0o600)
	})
}
