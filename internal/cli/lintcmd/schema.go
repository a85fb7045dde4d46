package lintcmd

import (
	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/schema"
)

// Schema returns `schema`.
func Schema(c *console.Console) *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of inventory files, for editors",
		Long: `Print the JSON Schema of inventory files, for completion and checks in editors.

Keep it outside the inventory's folder, and start each inventory file with:

  # yaml-language-server: $schema=../inventory.schema.json`,
		Example: "  tagplane schema > inventory.schema.json",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return c.JSON(schema.Inventory()) },
	}
}
