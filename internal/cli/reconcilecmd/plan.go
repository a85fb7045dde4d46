package reconcilecmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/atomicfile"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/livetags"
)

var planLimit = source.Limit{Kind: "a rules file or saved plan", MiB: 512}

// planCmd is the part that plan and apply share.
type planCmd struct {
	*backend
	shoot livetags.ShootOptions
}

func (f commands) newPlanCmd(cmd *cobra.Command) *planCmd {
	p := &planCmd{backend: f.newBackend(cmd, ledgerIfAny).withClouds(cmd)}
	ShootFlags(cmd, &p.shoot)
	return p
}

// ShootFlags adds the flags for what a Shoot's manifest does not say.
func ShootFlags(cmd *cobra.Command, shoot *livetags.ShootOptions) {
	flags := cmd.Flags()
	flags.StringVar(&shoot.Account, "account", "", "for a Shoot: the `NAME` of its Azure account")
	flags.StringVar(&shoot.Bastion, "bastion", "", "for a Shoot: also its bastion of this `NAME`")
	flags.StringVar(&shoot.TechnicalID, "technical-id", "", "for a Shoot: its technical `ID`")
	flags.StringVar(&shoot.ResourceGroup, "resource-group", "", "for a Shoot: its resource group's `NAME`")
}

// plan plans the rules or the Shoot in a file, or reads the plan saved in it.
func (p *planCmd) plan(ctx context.Context, service livetags.Service, path string) (plan *reconcile.Plan, saved bool, err error) {
	file, err := source.Read(path, p.Stdin, planLimit)
	if err != nil {
		return nil, false, err
	}
	if saved = reconcile.IsSavedPlan(file.Text); !saved {
		plan, err = p.planFile(ctx, service, file)
	} else if plan, err = reconcile.ReadPlan(file.Text); err != nil {
		err = diag.Errorf(diag.Pos{File: file.Name}, "%v", err)
	}
	if err != nil {
		return nil, saved, err
	}
	for _, warning := range plan.Warnings {
		p.Warn(diag.Warningf(diag.Pos{}, "%s", warning))
	}
	return plan, saved, nil
}

func (p *planCmd) planFile(ctx context.Context, service livetags.Service, file source.File) (*reconcile.Plan, error) {
	if err := livetags.Limit.Check(file.Name, int64(len(file.Text))); err != nil {
		return nil, err
	}
	finish := p.progress("reading resources")
	planned, err := service.Plan(ctx, livetags.Request{File: file, Shoot: p.shoot})
	if finish(); err != nil {
		return nil, err
	}
	p.Warn(planned.Warnings...)
	for _, note := range planned.Notes {
		p.Notef("%s", note)
	}
	return planned.Plan, nil
}

func (f commands) planCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan FILE",
		Short: "Show how rules or a Shoot would change the tags of live resources",
		Long: `Show, for each live resource, the tags that a rules file or a Gardener Shoot
would add, change and remove, and what it would leave alone and why. Nothing is
changed. Given a saved plan, it shows that.

Exit codes: 0 in sync; 1 out of sync; 3 something could not be read.`,
		Example: `  tagplane tags plan rules.yaml -i inventory.yaml
  tagplane tags plan rules.yaml -i inventory.yaml --out plan.json
  tagplane tags plan shoot.yaml -i inventory.yaml --account azure-prod`,
		Args: cobra.ExactArgs(1),
	}
	p := f.newPlanCmd(cmd)
	format := console.FormatFlag(cmd, console.Text, console.JSON)
	out := cmd.Flags().String("out", "", "also save the plan in `FILE`, for apply")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := checkPlanPath(*out); err != nil {
			return err
		}
		return p.run(cmd.Context(), func(service livetags.Service) error {
			plan, _, err := p.plan(cmd.Context(), service, args[0])
			if err != nil {
				return err
			}
			if *format == console.JSON {
				err = plan.WriteJSON(f.Stdout)
			} else {
				err = writePlan(f.Stdout, f.Styles(), f.Width(), plan)
			}
			if err == nil && *out != "" {
				err = f.save(plan, *out)
			}
			return cmp.Or(err, unreadable(plan.Failures), noUnless(plan.InSync()))
		})
	}
	return cmd
}

func noUnless(yes bool) error {
	if yes {
		return nil
	}
	return console.ErrNo
}

// checkPlanPath keeps a slip of the hand from replacing the rules or the ledger.
func checkPlanPath(path string) error {
	if path == "-" {
		return errors.New("--out takes a file's name, since the plan is shown on standard output")
	}
	if info, err := os.Stat(path); err != nil || info.Size() == 0 {
		return nil // saving reports what is wrong with the place
	}
	if file, err := source.Read(path, nil, planLimit); err != nil || !reconcile.IsSavedPlan(file.Text) {
		return fmt.Errorf("%s exists and is not a saved plan; give --out another name", path)
	}
	return nil
}

func (f commands) save(plan *reconcile.Plan, path string) error {
	if err := atomicfile.Stream(path, 0o600, plan.Save); err != nil {
		return fmt.Errorf("saving the plan: %w", err)
	}
	f.Notef("saved; `tagplane tags apply %s` carries out exactly this plan", path)
	return nil
}
