package shootgoal_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/clitest"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/reconcilecmd"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/azure"
	"github.com/tagplane/tagplane/internal/provider/azure/azuretest"
	"github.com/tagplane/tagplane/inventory"
)

func TestMain(m *testing.M) {
	open := func(ctx context.Context, account inventory.Account, env provider.Env) (provider.Provider, error) {
		env.Sleep = azuretest.Env().Sleep
		return azure.Open(ctx, account, env)
	}
	clitest.Main(m, "tags", func(c *console.Console) []*cobra.Command { return reconcilecmd.Tags(c, open, nil) })
}

func TestScripts(t *testing.T) {
	clitest.Run(t, func(env *testscript.Env) error {
		g := garden{ARM: azuretest.NewARM(t)}
		g.add(azuretest.VM, "worker", "", cluster, role, inDB, "tier:old")
		g.add(azuretest.PublicIP, "half", "", "managed-by-gardener:true")
		path := filepath.Join(env.WorkDir, "inventory.yaml")
		env.Setenv(azuretest.TokenEnv, azuretest.Token)
		env.Setenv("TAGPLANE_INVENTORY", path)
		env.Setenv("TAGPLANE_LEDGER", filepath.Join(env.WorkDir, "ledger.db"))
		const account = "accounts: [{name: az, type: azure, endpoint: %q, caFile: %q, subscription: %s, tokenEnv: %s}]"
		return os.WriteFile(path, fmt.Appendf(nil, account, g.URL, g.CAFile, azuretest.Subscription, azuretest.TokenEnv), 0o600)
	})
}
