package lintcmd

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/check/impact"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/sweepflags"
	"github.com/tagplane/tagplane/internal/report/view"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/inventory"
)

type impactCommand struct {
	console        *console.Console
	sweep          *sweepflags.Flags
	format         *console.Format
	from, to       []string
	remove, rename []string
	inventory      *console.InventoryFlag
	base, failOn   []string
}

// Impact returns `impact`.
func Impact(c *console.Console) *cobra.Command {
	i := &impactCommand{console: c}
	cmd := &cobra.Command{
		Use:   "impact TEMPLATE-or-DIR... --from INV --to INV",
		Short: "Show what a change to an inventory or to templates breaks, moves or fixes",
		Long: `Place every choice of the templates on two inventories, and show what breaks,
moves or is fixed, and which edit did it. In place of --to, ask what removing or
renaming a tag would do. With --base, compare two versions of the templates.

The exit code is 1 if something breaks, a running machine is stranded, or
something that the change may reach could not be checked.`,
		Example: `  tagplane impact templates/ --from old/ --to inventory/ -o markdown
  tagplane impact templates/ --from inventory/ --rename-tag env:prod=env:live
  tagplane impact templates/ --base old-templates/ -i inventory/ --fail-on moved`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error { return i.run(cmd.Context(), paths) },
	}
	i.sweep = sweepflags.Add(c, cmd)
	i.format = console.FormatFlag(cmd, console.Text, console.JSON, console.HTML, markdownFormat)
	flags := cmd.Flags()
	flags.StringArrayVar(&i.from, "from", nil, "the inventory before: a `PATH` to a file or a folder; repeatable")
	flags.StringArrayVar(&i.to, "to", nil, "the inventory after: a `PATH` to a file or a folder; repeatable")
	flags.StringArrayVar(&i.remove, "remove-tag", nil, "take `TAG` off every object; a key alone means any value; repeatable")
	flags.StringArrayVar(&i.rename, "rename-tag", nil, "rename a tag or a key on every object, as `OLD=NEW`; repeatable")
	flags.StringArrayVar(&i.base, "base", nil, "the templates before: a `PATH` for each TEMPLATE-or-DIR, in the same order")
	flags.StringSliceVar(&i.failOn, "fail-on", nil, "also exit 1 for a change of this `KIND`: moved, narrowed, widened or fixed; repeatable")
	i.inventory = c.InventoryFlag(cmd)
	cmd.MarkFlagsOneRequired("to", "remove-tag", "rename-tag", "base")
	cmd.MarkFlagsMutuallyExclusive("from", "inventory")
	return cmd
}

func (i *impactCommand) run(ctx context.Context, paths []string) error {
	failOn, err := i.failingKinds()
	if err != nil {
		return err
	}
	before, err := i.earlier()
	if err != nil {
		return err
	}
	after, err := i.changed(before)
	if err != nil {
		return err
	}
	j, err := i.sweep.Start("comparing", paths, before)
	if err != nil {
		return err
	}
	// In a folder a broken template is lint's to report, and must not fail every comparison.
	for _, file := range j.Files {
		if file.Template == nil && (slices.Contains(paths, file.Name) || file.Name == source.StdinName) {
			j.Problems.Add(file.Problems.Only(diag.Error)...)
		}
	}
	options := impact.Options{Options: j.Options}
	if options.Base, err = i.earlierTemplates(paths, j); err != nil {
		j.Finish()
		return err
	}
	report, err := impact.Run(ctx, before, after, j.Files, options)
	if j.Finish(); err != nil {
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
	return j.Verdict(report.Fails(failOn...))
}

func (i *impactCommand) failingKinds() (kinds []impact.Kind, _ error) {
	for _, word := range i.failOn {
		if kinds = append(kinds, impact.Kind(word)); !slices.Contains(impact.Broken.Choices(), impact.Kind(word)) {
			return nil, fmt.Errorf("--fail-on takes moved, narrowed, widened or fixed, not %q", word)
		}
	}
	return kinds, nil
}

func (i *impactCommand) earlier() (*inventory.Inventory, error) {
	switch {
	case len(i.from) > 0:
		return i.console.LoadInventory(i.from...)
	case i.inventory.Given():
		return i.inventory.Load()
	}
	return nil, errors.New("the inventory before is needed: give --from PATH, or -i PATH")
}

// earlierTemplates matches a file to a file, and those in a folder by their paths in it.
func (i *impactCommand) earlierTemplates(paths []string, j *sweepflags.Job) (*impact.Base, error) {
	if len(i.base) == 0 {
		return nil, nil
	}
	if len(i.base) != len(paths) {
		return nil, fmt.Errorf("give one --base for each TEMPLATE-or-DIR: there are %d and %d", len(i.base), len(paths))
	}
	base := &impact.Base{Of: map[*choices.File]*choices.File{}}
	for n, path := range i.base {
		found := choices.Find(i.console.Stdin, path)
		if err := found.Problems.Err(); err != nil {
			return nil, err
		}
		for _, old := range found.Files {
			relative, _ := filepath.Rel(path, old.Name) // it was found below the path
			name := filepath.Join(paths[n], relative)
			isLater := func(f *choices.File) bool {
				return filepath.Clean(f.Name) == name || paths[n] == "-" && f.Name == source.StdinName
			}
			if at := slices.IndexFunc(j.Files, isLater); at >= 0 {
				base.Of[j.Files[at]] = old
			} else {
				base.Dropped = append(base.Dropped, old)
			}
		}
		if len(found.Files) > 0 && len(base.Of) == 0 {
			return nil, fmt.Errorf("no template of %s is also in %s; give two files, or two folders that hold the same paths", path, paths[n])
		}
	}
	return base, nil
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
