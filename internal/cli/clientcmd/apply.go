package clientcmd

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/check/impact"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/lintcmd"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/bundle"
	"github.com/tagplane/tagplane/inventory"
)

type applying struct {
	inventory                  *console.InventoryFlag
	yes, dryRun, shortenLeases bool
}

// applied is what apply prints as JSON.
type applied struct {
	*apitypes.Preview
	// Revision is nil if nothing was stored.
	Revision *apitypes.Revision `json:"revision,omitempty"`
}

func apply(c *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply -i INVENTORY",
		Short: "Show what an inventory changes on the server, then store it",
		Long: `Show how an inventory differs from the server's, and what that breaks or moves
among the stored templates. Then ask, and store it with its hooks' scripts.

It replaces the whole inventory. Removing what a deployment uses is refused, with
exit code 1. With --dry-run the exit code is that of impact.

The use that the server's own imports found is kept. A lease policy that is lifted
or lengthened moves the dates of deployments; a tighter one leaves them, unless
you give --shorten-leases.`,
		Example: "  tagplane apply -i inventory/\n  tagplane apply -i inventory/ --dry-run -o json",
		Args:    cobra.NoArgs,
	}
	a := &applying{inventory: c.InventoryFlag(cmd)}
	cmd.Flags().BoolVarP(&a.yes, "yes", "y", false, "do not ask before storing")
	cmd.Flags().BoolVar(&a.dryRun, "dry-run", false, "show the difference, and store nothing")
	cmd.Flags().BoolVar(&a.shortenLeases, "shorten-leases", false, "cut longer leases to the policies, with a day's notice")
	return connect(c, cmd, a.run)
}

func (a *applying) run(ctx context.Context, s session) error {
	if !a.inventory.Given() {
		return errors.New("an inventory is needed: give -i PATH, or set TAGPLANE_INVENTORY")
	}
	files, local, err := bundle.Read(s.Stdin, a.inventory.Paths()...)
	if err != nil {
		return err
	}
	s.Warn(local.Warnings...)
	inv, err := apitypes.InventoryOf(files)
	if err != nil {
		return err
	}
	application := apitypes.Application{Inventory: inv, ShortenLeases: a.shortenLeases}
	preview, err := s.server.Preview(ctx, application)
	if err != nil {
		return err
	}
	s.Warn(preview.Impact.NotChecked...)
	if s.format == console.Text {
		fmt.Fprint(s.Stdout, previewText(s, preview)+leasesText(s, preview.Leases))
	} else if !a.yes && !a.dryRun {
		fmt.Fprint(s.Stderr, previewText(s, preview)+leasesText(s, preview.Leases))
	}
	if err := a.agree(s, preview); err != nil || a.dryRun || changesNothing(preview) {
		if shown := show(s, applied{Preview: preview}, ""); shown != nil {
			return shown
		}
		return err
	}
	application.Base = &preview.Base
	stored, err := s.server.Apply(ctx, application)
	if err != nil {
		return err
	}
	outcome := sentence("Stored as revision %d.", stored.Revision.Number)
	if stored.Unchanged {
		outcome = sentence("The leases are shortened.")
	}
	return show(s, applied{preview, &stored.Revision}, "\n"+outcome)
}

func (a *applying) agree(s session, preview *apitypes.Preview) error {
	var inUse diag.List
	for _, use := range preview.InUse {
		inUse.Errorf(diag.Pos{}, "%s; keep it, or delete the deployments first", use)
	}
	switch {
	case len(inUse) > 0:
		return console.No(inUse)
	case a.dryRun && preview.Impact.Fails():
		return console.ErrNo
	case a.dryRun || changesNothing(preview):
		return nil
	case s.Strict() && s.Warnings() > 0:
		return console.No(errors.New("--strict is set and there are warnings, so nothing was stored"))
	case a.yes:
		return nil
	}
	return s.Confirm("Store this inventory?")
}

func previewText(s session, preview *apitypes.Preview) string {
	if preview.Unchanged {
		return sentence("The server has this inventory already, as revision %d.", preview.Base)
	}
	text := sentence("Changes since revision %d:", preview.Base)
	switch {
	case preview.Base == 0:
		return sentence("The server has no inventory yet. This one has:") + census(preview.Impact.Edits)
	case len(preview.Impact.Edits) == 0:
		return sentence("Only the files' names, layout or comments differ from revision %d.", preview.Base)
	}
	table := console.Table{Indent: "  ", Width: s.Width()}
	for _, edit := range preview.Impact.Edits {
		table.Row(marks[edit.Action], console.Safe(edit.Summary))
	}
	if text += table.String(); preview.Impact.Summary.Templates == 0 && len(preview.Impact.Leases) == 0 {
		return text + "\nNo template was tried; store some with `tagplane templates store`.\n"
	}
	return text + "\n" + lintcmd.ImpactText(s.Console, preview.Impact)
}

func changesNothing(preview *apitypes.Preview) bool {
	return preview.Unchanged && !slices.ContainsFunc(preview.Leases, apitypes.LeaseChange.Moves)
}

func leasesText(s session, changes []apitypes.LeaseChange) string {
	if len(changes) == 0 {
		return ""
	}
	table := console.Table{Indent: "  ", Width: s.Width()}
	for _, change := range changes {
		table.Row(safe(change.Project+"/"+change.Deployment, change.Summary())...)
	}
	text := "\nThe leases of " + words.Count(len(changes), "deployment") + ":\n" + table.String()
	if slices.ContainsFunc(changes, func(c apitypes.LeaseChange) bool { return c.BeyondPolicy }) {
		text += "--shorten-leases cuts the longer ones to the policy.\n"
	}
	return text
}

// census counts the objects of each kind.
func census(edits []*impact.Edit) (text string) {
	counts := map[inventory.Kind]int{}
	for _, edit := range edits {
		counts[edit.Kind] += len(edit.Objects)
	}
	for _, kind := range inventory.Accounts.Choices() {
		if counts[kind] > 0 {
			text += "  " + words.Count(counts[kind], kind.Noun()) + "\n"
		}
	}
	return text
}

var marks = map[impact.Action]string{impact.Added: "+", impact.Changed: "~", impact.Removed: "-"}
