// Package tagscmd holds the tags command, to which other packages add, and
// tags render and tags rename.
package tagscmd

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/tagsync/gardener"
	"github.com/tagplane/tagplane/tag/dialect"
)

const terraform console.Format = "terraform"

const allDialects = "all"

// Group returns the tags command, with render and rename in it.
func Group(c *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "tags",
		Short:   "Show the tags that each cloud gets, and keep them right",
		Example: "  tagplane tags render --dialect all 'Cost Center=R&D'",
	}
	cmd.AddCommand(render(c), renameCommand(c))
	return cmd
}

type renderCommand struct {
	console   *console.Console
	format    *console.Format
	inventory *console.InventoryFlag
	policy    *dialect.Policy

	dialect      *string
	resourceType string

	overrides gardener.Overrides
	bastion   string
}

func render(c *console.Console) *cobra.Command {
	r := &renderCommand{console: c}
	cmd := &cobra.Command{
		Use:   "render {--dialect CLOUD KEY=VALUE... | SHOOT.yaml}",
		Short: "Show what a cloud makes of some tags, or the tags of a Gardener Shoot",
		Long: `Show what a cloud makes of some tags, or which tags the Azure resources of a
Gardener Shoot get. Nothing is written to any cloud.

A changed value or a dropped tag is a warning. A set that the cloud would refuse
is exit code 1.`,
		Example: `  tagplane tags render --dialect all 'Cost Center=R&D' owner=ops@example.com
  tagplane tags render --dialect azure --type dns -o terraform 1st=a
  tagplane tags render shoot.yaml --bastion cli-1234`,
		Args: cobra.MinimumNArgs(1),
		RunE: r.run,
	}
	var names []string
	for _, d := range dialect.All() {
		names = append(names, d.Name())
	}
	r.dialect = console.ChoiceFlag(cmd, "dialect", "", "", "the cloud", append(names, allDialects)...)
	r.format = console.FormatFlag(cmd, console.Text, console.JSON, terraform)
	r.inventory = c.InventoryFlag(cmd)
	r.policy = console.ChoiceFlag(cmd, "on-collision", "", "",
		"when two tags become one key (default: settings.onCollision, else last)",
		dialect.KeepLast, dialect.Refuse, dialect.Suffix)
	flags := cmd.Flags()
	flags.StringVar(&r.resourceType, "type", "", "the AWS or Azure resource `TYPE`, such as vm or Microsoft.Storage/storageAccounts")
	flags.StringVar(&r.bastion, "bastion", "", "also show the Shoot's bastion of this `NAME`")
	flags.StringVar(&r.overrides.TechnicalID, "technical-id", "", "the Shoot's technical `ID`")
	flags.StringVar(&r.overrides.ResourceGroup, "resource-group", "", "the Shoot's resource group `NAME`")
	for _, forShoots := range []string{"bastion", "technical-id", "resource-group"} {
		cmd.MarkFlagsMutuallyExclusive("dialect", forShoots)
	}
	return cmd
}

func (r *renderCommand) run(_ *cobra.Command, args []string) error {
	if *r.policy == "" && r.inventory.Given() {
		inv, err := r.inventory.Load()
		if err != nil {
			return err
		}
		*r.policy = dialect.Policy(inv.Settings.OnCollision)
	}
	switch {
	case *r.dialect != "":
		return r.renderPairs(args)
	case len(args) > 1 || r.resourceType != "" || looksLikePair(args[0]):
		return fmt.Errorf("give one Shoot manifest, or name a cloud for KEY=VALUE tags, as in --dialect %s", allDialects)
	}
	return r.renderShoot(args[0])
}

func looksLikePair(arg string) bool {
	isManifest := strings.HasSuffix(arg, ".yaml") || strings.HasSuffix(arg, ".yml") || strings.HasSuffix(arg, ".json")
	return strings.Contains(arg, "=") && !isManifest
}

// report is a result that can be printed in each format.
type report interface {
	text(console.Styles) string
	variables() []attribute
}

func (r *renderCommand) print(result report) error {
	var text string
	switch *r.format {
	case console.JSON:
		return r.console.JSON(result)
	case terraform:
		text = tfvars(result.variables())
	default:
		text = result.text(r.console.Styles())
	}
	_, err := io.WriteString(r.console.Stdout, text)
	return err
}
