// Package cli assembles the tagplane command. Each family of commands is a
// package of its own, so that its tests link only what it needs.
package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/ariacmd"
	"github.com/tagplane/tagplane/internal/cli/blobcmd"
	"github.com/tagplane/tagplane/internal/cli/capacitycmd"
	"github.com/tagplane/tagplane/internal/cli/checkcmd"
	"github.com/tagplane/tagplane/internal/cli/clientcmd"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/databasecmd"
	"github.com/tagplane/tagplane/internal/cli/hookcmd"
	"github.com/tagplane/tagplane/internal/cli/importcmd"
	"github.com/tagplane/tagplane/internal/cli/lintcmd"
	"github.com/tagplane/tagplane/internal/cli/nodescmd"
	"github.com/tagplane/tagplane/internal/cli/placecmd"
	"github.com/tagplane/tagplane/internal/cli/reconcilecmd"
	"github.com/tagplane/tagplane/internal/cli/servecmd"
	"github.com/tagplane/tagplane/internal/cli/serverflag"
	"github.com/tagplane/tagplane/internal/cli/tagscmd"
	"github.com/tagplane/tagplane/internal/cli/templatecmd"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/azure/storage"
	"github.com/tagplane/tagplane/internal/provider/clouds"
)

// Run runs tagplane with args and returns its exit code.
func Run(ctx context.Context, c *console.Console, args []string) int {
	return c.Execute(ctx, Root(c), args)
}

// Root returns the whole tree of commands.
func Root(c *console.Console) *cobra.Command {
	root := &cobra.Command{
		Use:   "tagplane",
		Short: "Make tags decide where workloads run, and keep them right afterwards",
		Long: `tagplane makes tags decide where workloads run, and keeps them right afterwards.

Exit codes: 0 done; 1 the answer is no; 2 bad usage or input; 3 an outside
service failed.`,
		Example: `  tagplane examples
  tagplane simulate examples/templates/three-tier.yaml -i examples/inventory

  tagplane init web.yaml > inventory.yaml
  tagplane simulate web.yaml -i inventory.yaml`,
	}
	tags := tagscmd.Group(c)
	tags.AddCommand(reconcilecmd.Tags(c, clouds.Open, serverflag.Tagging(c))...)
	tags.AddCommand(lintcmd.Usage(c), clientcmd.Rules(c))
	imports := importcmd.Command(c, clouds.Open)
	blobs := blobcmd.New(c, storage.Opener{Env: provider.Env{Getenv: c.Getenv}})

	addGroup(root, "Place", append(templatecmd.Commands(c), placecmd.Simulate(c), placecmd.Replay(c), lintcmd.Lint(c), lintcmd.Impact(c), checkcmd.Command(c))...)
	addGroup(root, "Plan capacity", capacitycmd.Drain(c), capacitycmd.Fit(c))
	addGroup(root, "Troubleshoot Aria", ariacmd.Explain(c), ariacmd.Verify(c))
	addGroup(root, "Tag", tags, hookcmd.Group(c), blobs)
	addGroup(root, "Discover", imports, nodescmd.Command(c))
	addGroup(root, "Run and use a server", append(clientcmd.Commands(c), servecmd.Command(c, clouds.Open), databasecmd.Group(c))...)
	root.AddCommand(lintcmd.Schema(c), examplesCommand(c))
	c.AddVersion(root)
	return root
}

// addGroup adds commands under a heading of the help.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}
