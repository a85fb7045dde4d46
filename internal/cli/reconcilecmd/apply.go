package reconcilecmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/livetags"
)

// applyCmd is the part that apply and undo share.
type applyCmd struct {
	*backend
	format  *console.Format
	yes     bool
	options reconcile.Options
}

func newApplyCmd(cmd *cobra.Command, w *backend) *applyCmd {
	a := &applyCmd{backend: w, format: console.FormatFlag(cmd, console.Text, console.JSON)}
	cmd.Flags().BoolVarP(&a.yes, "yes", "y", false, "do not ask before writing")
	cmd.Flags().IntVar(&a.options.MaxRemovals, "max-removals", reconcile.DefaultMaxRemovals,
		"refuse a plan with more than `N` removals and overwrites")
	return a
}

func (f commands) applyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply FILE",
		Short: "Bring the tags of live resources in line with rules, a Shoot or a saved plan",
		Long: `Plan, show the plan, ask, and then write the tags. Each write is recorded in the
ledger, so that it can be undone and so that only your own tags are ever taken
back. If an apply is stopped, run it again.

Exit codes: 0 in sync; 1 refused, or conflicts remain; 3 some resources failed.`,
		Example: `  tagplane tags apply rules.yaml -i inventory.yaml
  tagplane tags apply plan.json -i inventory.yaml --yes`,
		Args: cobra.ExactArgs(1),
	}
	p := f.newPlanCmd(cmd)
	a := newApplyCmd(cmd, p.backend)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return p.run(cmd.Context(), func(service livetags.Service) (err error) {
			var plan *reconcile.Plan
			if plan, a.options.Saved, err = p.plan(cmd.Context(), service, args[0]); err != nil {
				return err
			}
			return a.apply(cmd.Context(), service, plan)
		})
	}
	return cmd
}

func (f commands) undoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "undo RUN",
		Short: "Restore the tags that a run changed, where nobody has changed them since",
		Long: `Restore the tags that a run changed. A key that has been changed since is left
as it is, and shown as a conflict. An undo is a run too, and can be undone.

Change the rules as well, or the next apply repeats the run.`,
		Example: "  tagplane tags undo 12 -i inventory.yaml",
		Args:    cobra.ExactArgs(1),
	}
	a := newApplyCmd(cmd, f.newBackend(cmd, ledgerMustExist).withClouds(cmd))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		id, err := parseRun(args[0])
		if err != nil {
			return err
		}
		return a.run(cmd.Context(), func(service livetags.Service) error {
			finish := a.progress("reading resources")
			plan, err := service.PlanUndo(cmd.Context(), id)
			if finish(); errors.Is(err, reconcile.ErrNothingToUndo) {
				return console.No(err)
			} else if err != nil {
				return err
			}
			return a.apply(cmd.Context(), service, plan)
		})
	}
	return cmd
}

func (a *applyCmd) apply(ctx context.Context, service livetags.Service, plan *reconcile.Plan) error {
	if err := a.agree(plan); err != nil {
		return err
	}
	if len(plan.Steps) > 0 {
		if err := a.openLedger(ctx, ledgerCreate); err != nil {
			return err
		}
	}
	result, err := a.write(ctx, service, plan)
	if _, stale := errors.AsType[*reconcile.StaleError](err); stale {
		return console.No(err)
	}
	if result == nil {
		return err
	}
	shown := a.show(plan, result)
	if err != nil {
		return console.Unavailable(err)
	}
	failures := slices.Concat(plan.Failures, result.Failures())
	return cmp.Or(shown, unreadable(failures), noUnless(len(plan.Conflicts)+result.Run.Outcomes[reconcile.Stale] == 0))
}

// agree shows the plan, and returns nil if it may be carried out.
func (a *applyCmd) agree(plan *reconcile.Plan) (err error) {
	if *a.format == console.Text {
		err = writePlan(a.Stdout, a.Styles(), a.Width(), plan)
	} else if !a.yes {
		err = writePlan(a.Stderr, console.Plain(), a.Width(), plan)
	}
	switch {
	case err != nil || len(plan.Steps)+len(plan.Upkeep) == 0:
		return err
	case a.Strict() && a.Warnings() > 0:
		return console.No(errors.New("--strict is set and there are warnings, so nothing was changed"))
	}
	if err := plan.CheckRemovals(a.options.MaxRemovals); err != nil {
		return console.No(fmt.Errorf("%w; nothing was changed. If it is right, give --max-removals %d", err, plan.Removals()))
	}
	if a.yes || len(plan.Steps) == 0 {
		return nil
	}
	return a.Confirm("Change the tags of " + words.Count(len(plan.Steps), "resource") + "?")
}

func (a *applyCmd) write(ctx context.Context, service livetags.Service, plan *reconcile.Plan) (*reconcile.Result, error) {
	if a.local != nil && a.ledger == nil { // nothing to write, and no ledger to tidy
		run := reconcile.Run{Owner: plan.Owner, State: reconcile.Finished, Started: a.Now().UTC(), Outcomes: map[reconcile.Outcome]int{}}
		return &reconcile.Result{Run: run, Records: []reconcile.Record{}}, nil
	}
	defer a.progress("applying")()
	a.options.Actor = cmp.Or(a.Getenv("USER"), a.Getenv("USERNAME"))
	return service.Apply(ctx, plan, a.options)
}

func (a *applyCmd) show(plan *reconcile.Plan, result *reconcile.Result) error {
	if *a.format == console.JSON {
		return a.JSON(struct {
			Plan *reconcile.Plan `json:"plan"`
			*reconcile.Result
		}{plan, result})
	}
	if len(plan.Steps) == 0 {
		return nil
	}
	return writeOutcome(a.Stdout, a.Styles(), a.Width(), result)
}
