// Package placecmd has the commands that place: simulate and replay.
package placecmd

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/inputflags"
	"github.com/tagplane/tagplane/internal/cli/reporttext"
	"github.com/tagplane/tagplane/internal/cli/serverflag"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/hook"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/internal/report/view"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/placement"
)

// Simulate returns the command `simulate`.
func Simulate(c *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "simulate TEMPLATE",
		Short: "Say where a template would be placed, and why",
		Long: `Say where a template would be placed, and why. It changes nothing and needs no
network, and no passwords. With a server and no -i, it uses the server's
inventory and its present use.

It shows each resource's place, each constraint with its source and status,
and each zone's verdict. If there is no place, it exits 1 with the cause and
with fixes that it has proved.`,
		Example: `  tagplane simulate examples/templates/three-tier.yaml -i examples/inventory
  tagplane simulate web.yaml -i inventory/ --project shop --input cloud=AWS
  tagplane simulate web.yaml -i inventory/ -o json | jq '.resources[].zone'`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.FixedCompletions([]string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt),
	}
	inventoryFlag := c.InventoryFlag(cmd)
	inputs := inputflags.Add(c, cmd)
	project := inventoryFlag.ProjectFlag(cmd, "project `NAME`; not needed if there is only one")
	output := AddOutput(c, cmd)
	server := serverflag.Add(c, cmd)
	programs := cmd.Flags().Bool("allow-programs", false, "run hooks in Python and PowerShell, which no sandbox holds")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if server.Replaces(inventoryFlag) {
			if *programs {
				return errors.New("--allow-programs is for an inventory given with -i; a server has its own, on serve")
			}
			doc, err := simulateRemotely(c, cmd, server, inputs, *project, args[0])
			if err != nil {
				return err
			}
			return output.PrintRemote(doc)
		}
		t, templateErr := template.Read(args[0], c.Stdin)
		options, inputsErr := inputs.Options()
		inv, inventoryErr := inventoryFlag.Load()
		if err := errors.Join(templateErr, inputsErr, inventoryErr); err != nil {
			return err
		}
		site := engine.NewSite(inv)
		evaluated, err := site.Evaluate(engine.Request{Template: t, Project: *project, Options: options})
		if errors.Is(err, placement.ErrNoProject) && *project == "" && len(inv.Projects) > 1 {
			return fmt.Errorf("--project is needed: %w", err)
		} else if err != nil {
			return err
		}
		decision, err := hook.Simulate(cmd.Context(), site.Snapshot(), evaluated, hook.Options{Programs: *programs})
		if errors.Is(err, hook.ErrUnavailable) {
			return console.Unavailable(err)
		} else if err != nil {
			return err
		}
		c.Warn(decision.Warnings()...)
		doc := report.Decided(decision)
		doc.Warnings = append(inv.Warnings.Strings(), doc.Warnings...)
		doc.WarningDetails = slices.Concat(inv.Warnings, doc.WarningDetails)
		return output.Print(doc)
	}
	return cmd
}

// Output is the flags that say how a placement report is printed.
type Output struct {
	console  *console.Console
	format   *console.Format
	allZones *bool
}

// AddOutput adds -o and --all-zones to cmd.
func AddOutput(c *console.Console, cmd *cobra.Command) *Output {
	return &Output{
		console:  c,
		format:   console.FormatFlag(cmd, console.Text, console.JSON, console.HTML),
		allZones: cmd.Flags().Bool("all-zones", false, "list every zone's verdict, however many there are"),
	}
}

// Print writes doc, and returns console.ErrNo if it says that the request failed.
func (o *Output) Print(doc *report.Document) (err error) {
	c := o.console
	switch *o.format {
	case console.JSON:
		printed := *doc
		printed.WarningDetails = nil
		err = c.JSON(&printed)
	case console.HTML:
		err = view.WritePlacement(c.Stdout, doc)
	default:
		err = reporttext.Write(c.Stdout, doc, reporttext.Options{Styles: c.Styles(), Width: c.Width(), AllZones: *o.allZones})
	}
	if err == nil && len(doc.Refusals) > 0 {
		return console.No(doc.Refused())
	}
	if err == nil && doc.Status != placement.Placed {
		return console.ErrNo
	}
	return err
}
