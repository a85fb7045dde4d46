package lintcmd

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/schema"
)

// Schema returns `schema`.
func Schema(c *console.Console) *cobra.Command {
	return &cobra.Command{
		Use:   "schema [inventory | expectations]",
		Short: "Print the JSON Schema of inventory or expectations files, for editors",
		Long: `Print the JSON Schema of inventory files, or of expectations files, for
completion and checks in editors.

Keep it outside the inventory's folder, and start each inventory file with:

  # yaml-language-server: $schema=../inventory.schema.json`,
		Example:   "  tagplane schema > inventory.schema.json",
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		ValidArgs: []string{"inventory", "expectations"},
		RunE: func(_ *cobra.Command, args []string) error {
			if slices.Contains(args, "expectations") {
				return c.JSON(schema.Expectations())
			}
			return c.JSON(schema.Inventory())
		},
	}
}
