// Package importcmd is `tagplane import`, and its source `aria`.
package importcmd

import (
	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/console"
)

// Command returns `import`, with the source aria. Other packages add theirs to it.
func Command(c *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import",
		Short: "Print an inventory discovered from Aria, a cloud or a cluster",
		Long: `Print an inventory discovered from Aria, a cloud or a cluster.

An import only reads. Its output is in a stable order, so two imports diff well.`,
		Example: "  tagplane import aria --url https://aria.example.com > inventory.yaml",
	}
	cmd.AddCommand(ariaCommand(c))
	return cmd
}
