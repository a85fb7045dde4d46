//go:build e2e

// Package clouds_test runs the AWS provider against moto, and the commands
// against moto and govmomi's simulator.
package clouds_test

import (
	"context"
	"testing"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/clitest"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/importcmd"
	"github.com/tagplane/tagplane/internal/cli/placecmd"
	"github.com/tagplane/tagplane/internal/cli/reconcilecmd"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/aws"
	"github.com/tagplane/tagplane/internal/provider/nsx"
	"github.com/tagplane/tagplane/internal/provider/vsphere"
	"github.com/tagplane/tagplane/inventory"
)

func TestMain(m *testing.M) {
	clitest.Main(m, "tagplane", func(c *console.Console) []*cobra.Command {
		tags := &cobra.Command{Use: "tags"}
		tags.AddCommand(reconcilecmd.Tags(c, openCloud, nil)...)
		return []*cobra.Command{importcmd.Command(c, openCloud), tags, placecmd.Simulate(c)}
	})
}

func openCloud(ctx context.Context, account inventory.Account, env provider.Env) (provider.Provider, error) {
	switch account.Type {
	case inventory.AWS:
		return aws.Open(ctx, account, env)
	case inventory.NSX:
		return nsx.Open(ctx, account, env)
	default:
		return vsphere.Open(ctx, account, env)
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
