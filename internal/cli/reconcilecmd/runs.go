package reconcilecmd

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/livetags"
)

func (f commands) runsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "runs [RUN]",
		Short:   "List the ledger's runs, or show what one of them did",
		Example: "  tagplane tags runs\n  tagplane tags runs 12 -o json",
		Args:    cobra.MaximumNArgs(1),
	}
	w := f.newBackend(cmd, ledgerIfAny)
	format := console.FormatFlag(cmd, console.Text, console.JSON)
	limit := cmd.Flags().Int("limit", 20, "list the newest `N` runs")
	cmd.Flag("inventory").Usage = "with an inventory `PATH`, the runs are the local ledger's and not the server's, as for apply and undo"
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *limit < 1 {
			return errors.New("--limit is at least 1")
		}
		if len(args) == 0 {
			return w.run(cmd.Context(), func(service livetags.Service) error {
				return w.listRuns(cmd.Context(), service, *limit, *format)
			})
		}
		id, err := parseRun(args[0])
		if w.use = ledgerMustExist; err != nil {
			return err
		}
		return w.run(cmd.Context(), func(service livetags.Service) error {
			result, err := service.Run(cmd.Context(), id)
			if err != nil {
				return err
			}
			if *format == console.JSON {
				return f.JSON(result)
			}
			return writeRun(f.Stdout, f.Styles(), f.Width(), result)
		})
	}
	return cmd
}

func parseRun(text string) (reconcile.RunID, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil || id < 1 {
		return 0, fmt.Errorf("%q is not the number of a run; `tagplane tags runs` lists them", text)
	}
	return reconcile.RunID(id), nil
}

func (w *backend) listRuns(ctx context.Context, service livetags.Service, limit int, format console.Format) (err error) {
	runs := []reconcile.Run{}
	if w.local == nil || w.ledger != nil {
		if runs, err = service.Runs(ctx, 0, limit); err != nil {
			return err
		}
	}
	if format == console.JSON {
		return w.JSON(struct {
			Runs []reconcile.Run `json:"runs"`
		}{runs})
	}
	if len(runs) == 0 {
		w.Notef("there are no runs yet")
		return nil
	}
	table := console.Table{Width: w.Width()}
	bold := w.Styles().Bold
	table.Row(bold("RUN"), bold("STARTED (UTC)"), bold("OWNER"), bold("STATE"), bold("RESOURCES"))
	for _, run := range runs {
		summary := tally(run.Outcomes)
		if run.Undoes != 0 {
			summary += fmt.Sprintf("; undoes %d", run.Undoes)
		}
		if run.UndoneBy != 0 {
			summary += fmt.Sprintf("; undone by %d", run.UndoneBy)
		}
		table.Row(fmt.Sprint(run.ID), run.Started.Format(time.DateTime), console.Safe(run.Owner), string(run.Ending()), summary)
	}
	_, err = fmt.Fprint(w.Stdout, &table)
	return err
}

// tally words a run's outcomes: "3 applied, 1 failed".
func tally(counts map[reconcile.Outcome]int) string {
	var parts []string
	for _, outcome := range []reconcile.Outcome{
		reconcile.Applied, reconcile.Unchanged, reconcile.Gone, reconcile.Stale, reconcile.Failed, reconcile.Intended,
	} {
		if counts[outcome] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[outcome], outcome))
		}
	}
	if len(parts) == 0 {
		return "none"
	}
	return strings.Join(parts, ", ")
}
