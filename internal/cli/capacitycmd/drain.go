package capacitycmd

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/check/drain"
	"github.com/tagplane/tagplane/internal/check/expectations"
	"github.com/tagplane/tagplane/internal/check/margin"
	"github.com/tagplane/tagplane/internal/check/tagusage"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/serverflag"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/placement"
)

type drainCommand struct {
	*console.Console
	inventory *console.InventoryFlag
	server    *serverflag.Flag
	format    *console.Format
	margins   *margin.Margins

	selection           drain.Selection
	projects, templates []string
	each                bool
	// expectations has no name without the flag.
	expectations source.File
}

// Drain returns the command `drain`.
func Drain(c *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "drain [COMPUTE]...",
		Short: "Plan where the machines of some computes would go",
		Long: `Plan where the machines of some computes would go. It changes nothing.

Each machine keeps its constraints, its networks, its class of storage and its
distance from others. If no plan moves them all, it exits 1 with one that moves
as many as can be moved. With --each it tries the loss of every compute in turn.

A compute whose name is in several regions is written ACCOUNT/REGION/NAME. With a
server and no -i, it uses the server's inventory, deployments and templates.`,
		Example: `  tagplane drain legacy-1 -i examples/inventory
  tagplane drain --zone london -i inventory/ -o csv > moves.csv
  tagplane drain --each -i inventory/ --spare-hosts 1`,
	}
	d := &drainCommand{
		Console: c, inventory: c.InventoryFlag(cmd), server: serverflag.Add(c, cmd), margins: addMarginFlags(cmd),
		format: console.FormatFlag(cmd, console.Text, console.JSON, console.CSV),
	}
	cmd.Flags().StringArrayVar(&d.selection.Zones, "zone", nil, "drain every compute of the zone `NAME`; repeatable")
	cmd.Flags().BoolVar(&d.each, "each", false, "try each compute alone, and list those that the rest could not stand in for")
	cmd.Flags().StringArrayVar(&d.projects, "project", nil, "plan only for the machines of the project `NAME`; repeatable")
	cmd.Flags().StringArrayVar(&d.templates, "templates", nil, "a `PATH` of templates, whose tags a machine with unknown constraints keeps; repeatable")
	expectationsPath := cmd.Flags().String("expectations", "", "a `FILE` of expectations, whose claims the machines keep too")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		d.selection.Computes = args
		if len(args)+len(d.selection.Zones) == 0 && !d.each {
			return errors.New("name a compute to drain, or give --zone or --each")
		}
		found := choices.Find(c.Stdin, d.templates...)
		for _, file := range found.Files {
			found.Problems.Add(file.Problems...)
		}
		if err := found.Problems.Err(); err != nil {
			return err
		}
		if *expectationsPath != "" {
			var err error
			if d.expectations, err = source.Read(*expectationsPath, c.Stdin, expectations.Limit); err != nil {
				return err
			}
		}
		if d.server.Replaces(d.inventory) {
			return d.remotely(cmd.Context(), found.Files)
		}
		return d.locally(cmd.Context(), found.Files)
	}
	return cmd
}

func (d *drainCommand) locally(ctx context.Context, templates []*choices.File) error {
	inv, err := d.inventory.Load()
	if err != nil {
		return err
	}
	options := drain.Options{Margins: *d.margins, Projects: d.projects}
	if d.expectations.Name != "" {
		var problems diag.List
		if options.Expectations, problems = expectations.Parse(d.expectations); problems.Err() != nil {
			return problems.Err()
		}
		d.Warn(problems...)
	}
	if len(templates) > 0 {
		if options.Templates, err = tagusage.Collect(ctx, inv, templates, choices.Options{Now: d.Now()}); err != nil {
			return err
		}
	}
	usage := placement.NewIndex(inv).NewUsage()
	if !d.each {
		return d.printPlan(drain.Run(usage, d.selection, options))
	}
	update, finish := d.Progress("computes tried:")
	options.Progress = update
	losses, err := drain.Each(ctx, usage, d.selection, options)
	finish()
	return d.printLosses(losses, err)
}

func (d *drainCommand) remotely(ctx context.Context, templates []*choices.File) error {
	server, err := d.server.Client()
	if err != nil {
		return err
	}
	req := apitypes.DrainRequest{Selection: d.selection, Margins: *d.margins, Projects: d.projects}
	if d.expectations.Name != "" {
		req.Expectations = &apitypes.File{Name: d.expectations.Name, Text: string(d.expectations.Text)}
	}
	for _, file := range templates {
		req.Templates = append(req.Templates, apitypes.File{Name: file.Name, Text: string(file.Text)})
	}
	if d.each {
		return d.printLosses(server.DrainEach(ctx, req))
	}
	return d.printPlan(server.Drain(ctx, req))
}
