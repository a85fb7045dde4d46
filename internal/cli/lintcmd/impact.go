package lintcmd

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/impact"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/report/view"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/inventory"
)

type impactCommand struct {
	console        *console.Console
	sweep          *sweepFlags
	format         *console.Format
	from, to       []string
	remove, rename []string
}

// Impact returns `impact`.
func Impact(c *console.Console) *cobra.Command {
	i := &impactCommand{console: c}
	cmd := &cobra.Command{
		Use:   "impact TEMPLATE-or-DIR... --from INV --to INV",
		Short: "Show what an inventory change breaks, moves or fixes",
		Long: `Place every choice of the templates on two inventories, and show what breaks,
moves or is fixed, and which edit did it. In place of --to, ask what removing or
renaming a tag would do. The exit code is 1 if something breaks.`,
		Example: `  tagplane impact templates/ --from old/ --to inventory/ -o markdown
  tagplane impact templates/ --from inventory/ --rename-tag env:prod=env:live`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error { return i.run(cmd.Context(), paths) },
	}
	i.sweep, i.format = addSweepFlags(c, cmd), console.FormatFlag(cmd, console.Text, console.JSON, console.HTML, markdownFormat)
	flags := cmd.Flags()
	flags.StringArrayVar(&i.from, "from", nil, "the inventory before: a `PATH` to a file or a folder; repeatable")
	flags.StringArrayVar(&i.to, "to", nil, "the inventory after: a `PATH` to a file or a folder; repeatable")
	flags.StringArrayVar(&i.remove, "remove-tag", nil, "take `TAG` off every object; a key alone means any value; repeatable")
	flags.StringArrayVar(&i.rename, "rename-tag", nil, "rename a tag or a key on every object, as `OLD=NEW`; repeatable")
	_ = cmd.MarkFlagRequired("from") // it fails only for a flag that does not exist
	cmd.MarkFlagsOneRequired("to", "remove-tag", "rename-tag")
	return cmd
}

func (i *impactCommand) run(ctx context.Context, paths []string) error {
	before, err := i.console.LoadInventory(i.from...)
	if err != nil {
		return err
	}
	after, err := i.changed(before)
	if err != nil {
		return err
	}
	j, err := i.sweep.start("comparing", paths, before)
	if err != nil {
		return err
	}
	// In a folder a broken template is lint's to report, and must not fail every comparison.
	for _, file := range j.Files {
		if file.Template == nil && (slices.Contains(paths, file.Name) || file.Name == source.StdinName) {
			j.Problems.Add(file.Problems.Only(diag.Error)...)
		}
	}
	report, err := impact.Run(ctx, before, after, j.Files, j.options)
	if j.finish(); err != nil {
		return err
	}
	i.console.Warn(report.NotChecked...)
	switch *i.format {
	case console.JSON:
		err = i.console.JSON(report)
	case console.HTML:
		err = view.WriteImpact(i.console.Stdout, report)
	case markdownFormat:
		err = printText(i.console, report.Markdown())
	default:
		err = printText(i.console, ImpactText(i.console, report))
	}
	if err != nil {
		return err
	}
	return j.verdict(report.Summary.Broken > 0)
}

// changed returns the later inventory, with the what-ifs applied.
func (i *impactCommand) changed(inv *inventory.Inventory) (_ *inventory.Inventory, err error) {
	if len(i.to) > 0 {
		if inv, err = i.console.LoadInventory(i.to...); err != nil {
			return nil, err
		}
	}
	for _, text := range i.remove {
		if inv, err = impact.RemoveTag(inv, text); err != nil {
			return nil, err
		}
	}
	for _, pair := range i.rename {
		from, to, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fmt.Errorf("--rename-tag takes OLD=NEW, as in env:prod=env:live, not %q", pair)
		}
		if inv, err = impact.RenameTag(inv, from, to); err != nil {
			return nil, err
		}
	}
	return inv, nil
}
