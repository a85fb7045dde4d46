package capacitycmd

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/check/fit"
	"github.com/tagplane/tagplane/internal/check/margin"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/inputflags"
	"github.com/tagplane/tagplane/internal/cli/serverflag"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/placement"
)

type fitCommand struct {
	*console.Console
	inventory *console.InventoryFlag
	server    *serverflag.Flag
	inputs    *inputflags.Flags
	margins   *margin.Margins
	project   *string
}

// Fit returns the command `fit`.
func Fit(c *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fit TEMPLATE",
		Short: "Count how many more of a request fit, and say what runs out",
		Long: `Count how many more requests of a template would be placed, one after another,
and say what runs out. It changes nothing, and exits 1 if not even one fits.

With a server and no -i, it uses the server's inventory and its present use.`,
		Example: `  tagplane fit examples/templates/three-tier.yaml -i examples/inventory
  tagplane fit web.yaml -i inventory/ --project shop --input size=large --spare-hosts 1`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.FixedCompletions([]string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt),
	}
	f := &fitCommand{
		Console: c, inventory: c.InventoryFlag(cmd), server: serverflag.Add(c, cmd), inputs: inputflags.AddInputs(c, cmd), margins: addMarginFlags(cmd),
	}
	f.project = f.inventory.ProjectFlag(cmd, "project `NAME`; not needed if there is only one")
	format := console.FormatFlag(cmd, console.Text, console.JSON, console.CSV)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		run := f.locally
		if f.server.Replaces(f.inventory) {
			run = f.remotely
		}
		count, err := run(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		c.Warn(count.Warnings...)
		switch *format {
		case console.JSON:
			err = c.JSON(count)
		case console.CSV:
			err = f.writeCSV(count)
		default:
			err = f.writeText(count)
		}
		return answer(count.Unlimited || *count.Fits > 0, err)
	}
	return cmd
}

func (f *fitCommand) locally(ctx context.Context, path string) (*fit.Count, error) {
	t, templateErr := template.Read(path, f.Stdin)
	options, inputsErr := f.inputs.Options()
	inv, inventoryErr := f.inventory.Load()
	if err := errors.Join(templateErr, inputsErr, inventoryErr); err != nil {
		return nil, err
	}
	site := engine.NewSite(inv)
	request, err := site.Evaluate(engine.Request{Template: t, Project: *f.project, Options: options})
	if errors.Is(err, placement.ErrNoProject) && *f.project == "" && len(inv.Projects) > 1 {
		return nil, fmt.Errorf("--project is needed: %w", err)
	} else if err != nil {
		return nil, err
	}
	return fit.Run(ctx, site.Snapshot(), request, fit.Options{Margins: *f.margins})
}

func (f *fitCommand) remotely(ctx context.Context, path string) (*fit.Count, error) {
	server, serverErr := f.server.Client()
	req, templateErr := serverflag.Request(f.Console, path)
	inputs, inputsErr := f.inputs.JSON()
	if err := errors.Join(serverErr, templateErr, inputsErr); err != nil {
		return nil, err
	}
	req.Project = *f.project
	req.Inputs = inputs
	return server.Fit(ctx, apitypes.FitRequest{Request: req, Margins: *f.margins})
}

func (f *fitCommand) writeCSV(count *fit.Count) error {
	rows := [][]string{{"", "unlimited", "", ""}}
	if !count.Unlimited {
		rows = [][]string{{"", strconv.FormatInt(*count.Fits, 10), count.LimitedBy, count.Reason}}
	}
	for _, zone := range count.Zones {
		rows = append(rows, []string{zone.Name, strconv.FormatInt(zone.Fits, 10), zone.LimitedBy, zone.Reason})
	}
	for _, text := range count.NotChecked {
		f.Notef("not checked: %s", text)
	}
	for _, note := range count.Notes {
		f.Notef("%s", note)
	}
	return f.CSV([]string{"zone", "fits", "limitedBy", "reason"}, slices.Values(rows))
}

func (f *fitCommand) writeText(count *fit.Count) error {
	p := newPage(f.Console)
	subject := filepath.Base(count.Template) + " in the project " + count.Project
	switch {
	case count.Unlimited:
		p.paragraph(p.Graded(count.Grade(), "unlimited:"), "the inventory bounds nothing that "+subject+" takes")
	case !count.Complete:
		p.paragraph(p.Graded(count.Grade(), "fits:"), "at least "+words.Number(*count.Fits)+" more of "+subject+"; counting stopped at its bound")
	case *count.Fits == 0:
		p.paragraph(p.Bad("fits:"), "no more of "+subject)
	default:
		p.paragraph(p.Graded(count.Grade(), "fits:"), words.Number(*count.Fits)+" more of "+subject)
	}
	if count.Reason != "" {
		p.paragraph(p.Bold("limited by "+console.Safe(count.LimitedBy)+":"), count.Reason)
	}
	var zones, remedies [][]string
	for _, zone := range count.Zones {
		zones = append(zones, []string{zone.Name, words.Number(zone.Fits), zone.Reason})
	}
	for i, remedy := range count.Remedies {
		remedies = append(remedies, []string{strconv.Itoa(i+1) + ".", remedy})
	}
	p.table("zones", zones)
	p.table("for one more", remedies)
	return p.finish(f.Console, count.Notes, count.NotChecked)
}
