package clientcmd_test

import (
	"context"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/checkcmd"
	"github.com/tagplane/tagplane/internal/cli/clientcmd"
	"github.com/tagplane/tagplane/internal/cli/clitest"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/lintcmd"
	"github.com/tagplane/tagplane/internal/cli/placecmd"
	"github.com/tagplane/tagplane/internal/cli/reconcilecmd"
	"github.com/tagplane/tagplane/internal/cli/serverflag"
	"github.com/tagplane/tagplane/internal/hook/sandbox"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server"
	"github.com/tagplane/tagplane/internal/server/deploy/deploytest"
	"github.com/tagplane/tagplane/internal/server/servertest"
	"github.com/tagplane/tagplane/inventory"
)

func TestMain(m *testing.M) {
	sandbox.RunIfChild()
	clitest.Main(m, "tagplane", func(c *console.Console) []*cobra.Command {
		tags := &cobra.Command{Use: "tags"}
		tags.AddCommand(append(reconcilecmd.Tags(c, nil, serverflag.Tagging(c)), clientcmd.Rules(c), lintcmd.Usage(c))...)
		return append(clientcmd.Commands(c), placecmd.Simulate(c), lintcmd.Lint(c), checkcmd.Command(c), tags)
	})
}

func TestScripts(t *testing.T) {
	clitest.Run(t, func(env *testscript.Env) error {
		machines, tags := deploytest.NewCloud(), servertest.NewCloud()
		machines.Fail(func(call, name string) error {
			if strings.Contains(strings.ToLower(call), "create") && strings.HasPrefix(name, "doomed") {
				return provider.Refusef("the cloud says no")
			}
			return nil
		})
		var config server.Config
		config.Control.Engine.Open = func(ctx context.Context, account inventory.Account, env provider.Env) (provider.Provider, error) {
			if account.Type == inventory.AWS {
				return tags.Open(ctx, account, env)
			}
			return machines.Open(ctx, account, env)
		}
		env.Setenv("TAGPLANE_SERVER", servertest.Start(t, config).URL)
		env.Setenv("TAGPLANE_TOKEN", servertest.AdminToken)
		return nil
	})
}
