package blobcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/provider/azure/blob"
)

// deletion is one run of "blob delete".
type deletion struct {
	*console.Console
	format      *console.Format
	container   string
	prefix      blob.Prefix
	yes, dryRun bool
}

type deleteReport struct {
	Container string        `json:"container"`
	Prefix    string        `json:"prefix"`
	Blobs     []blob.Result `json:"blobs"`
	Near      []blob.Folder `json:"near,omitempty"`
}

func deleteCommand(c *console.Console, storage Storage) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "delete CONTAINER PREFIX --account NAME",
		Short: "Delete the blobs under a prefix, and mark those that are immutable",
		Long: `Show the blobs under a prefix, ask, and delete them with their snapshots.

A blob that an immutability policy protects gets the tag
` + blob.MarkKey + `=true beside its other tags; see "blob lifecycle".
A blob that was written since it was shown is kept.

Gardener keeps a cluster's backups under ID--SHOOTUID, and a cluster that was
made again differs only in the UID. A prefix that matches nothing lists the
folders near it, each with its newest write.

Exit 1 if nothing matches or a blob was kept and not marked, 3 if Azure failed.`,
		Example: `  tagplane blob delete backups shoot--web--old--$SHOOT_UID --account azure-prod -i inventory.yaml
  tagplane blob delete logs web/2025 --dry-run --account azure-prod`,
		Args: cobra.ExactArgs(2),
	}
	d := &deletion{Console: c, format: console.FormatFlag(cmd, console.Text, console.JSON)}
	flags := addAccountFlags(c, cmd)
	cmd.Flags().BoolVar(&d.prefix.Partial, "partial", false, "let PREFIX end inside a path segment, within one top folder")
	cmd.Flags().BoolVar(&d.yes, "yes", false, "do not ask")
	cmd.Flags().BoolVar(&d.dryRun, "dry-run", false, "show the blobs and stop")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		d.container = args[0]
		d.prefix.Text = args[1]
		if err := d.prefix.Validate(); err != nil {
			return err
		}
		account, err := flags.account()
		if err != nil {
			return err
		}
		container, err := storage.Container(account, d.container)
		if err != nil {
			return err
		}
		return d.run(cmd.Context(), container)
	}
	return cmd
}

func (d *deletion) run(ctx context.Context, container blob.Container) error {
	selection, err := d.show(ctx, container)
	blobs := selection.Blobs
	switch {
	case err != nil:
		return err
	case len(blobs) == 0:
		return cmp.Or(d.printJSON([]blob.Result{}, selection.Near), console.ErrNo)
	case d.dryRun:
		return d.printJSON(blob.Untried(blobs), nil)
	}
	if !d.yes {
		if err := d.Confirm("Delete " + words.Count(len(blobs), "blob") + "?"); err != nil {
			return err
		}
	}
	update, finish := d.Progress("deleting")
	results := blob.Delete(ctx, container, blobs, update)
	finish()
	if err := d.report(results); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return verdict(results)
}

// show lists the blobs and prints them. Beside JSON, it does so only for a
// user who is about to be asked, or whose prefix selects nothing.
func (d *deletion) show(ctx context.Context, container blob.Container) (blob.Selection, error) {
	update, finish := d.Progress("listing")
	selection, err := blob.Select(ctx, container, d.prefix, update)
	finish()
	if errors.Is(err, blob.ErrNoContainer) {
		return selection, fmt.Errorf("the storage account has no container %q", d.container)
	}
	if err != nil {
		return selection, console.Unavailable(fmt.Errorf("listing container %q: %w", d.container, err))
	}
	switch text := d.selectionText(selection); {
	case *d.format == console.Text:
		_, err = fmt.Fprint(d.Stdout, text)
	case !d.yes && !d.dryRun || len(selection.Blobs) == 0:
		_, err = fmt.Fprint(d.Stderr, text)
	}
	return selection, err
}

func (d *deletion) report(results []blob.Result) error {
	for _, result := range results {
		if result.Lingers() {
			d.Warn(diag.Problem{Message: lingerText(result)})
		}
	}
	if *d.format == console.JSON {
		return d.printJSON(results, nil)
	}
	_, err := fmt.Fprint(d.Stdout, d.resultsText(results))
	return err
}

func (d *deletion) printJSON(results []blob.Result, near []blob.Folder) error {
	if *d.format != console.JSON {
		return nil
	}
	return d.JSON(deleteReport{d.container, d.prefix.Text, results, near})
}

func verdict(results []blob.Result) error {
	switch n := tally(results); {
	case n[blob.Failed] > 0:
		return console.Unavailable(errors.New(words.Count(n[blob.Failed], "blob") + " could not be deleted or marked"))
	case n[blob.Deleted]+n[blob.Marked] < len(results):
		return console.ErrNo
	}
	return nil
}

func tally(results []blob.Result) map[blob.Outcome]int {
	counts := map[blob.Outcome]int{}
	for _, result := range results {
		counts[result.Outcome]++
	}
	return counts
}
