// Package ariacmd has the commands that hold tagplane against a real Aria:
// explain and verify.
package ariacmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/check/explain"
	"github.com/tagplane/tagplane/internal/cli/ariaflags"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/hook"
	"github.com/tagplane/tagplane/internal/provider/aria"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/inventory"
)

type explainJob struct {
	console   *console.Console
	source    *ariaflags.Flags
	inventory *console.InventoryFlag
	format    *console.Format
	project   *string

	failed, allZones bool
	since            string
	hooks            hook.Options
}

// Explain returns the command `explain`.
func Explain(c *console.Console) *cobra.Command {
	job := &explainJob{console: c}
	cmd := &cobra.Command{
		Use:   "explain (DEPLOYMENT | --failed)",
		Short: "Say why a deployment failed in Aria, and how to fix it",
		Long: `Read a deployment's failed request from Aria, by its name or id, and make it again
on the inventory: the same project, template version and inputs. It shows Aria's
message beside the cause and the proved fixes.

--failed does so for every deployment that has failed lately, grouped by cause.
It exits 0 if tagplane refuses each request too, and so has its cause.

` + ariaflags.Help,
		Example: `  tagplane explain checkout-17 --url https://aria.example.com -i inventory/
  tagplane explain --failed --since 7d -i inventory/`,
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) > 1 || job.failed == (len(args) == 1):
				return errors.New("give one deployment's name or id, or --failed")
			case !job.failed && cmd.Flags().Changed("since"):
				return errors.New("--since goes with --failed")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return job.run(cmd.Context(), args) },
	}
	job.source = ariaflags.Add(c, cmd)
	job.inventory = c.InventoryFlag(cmd)
	job.format = console.FormatFlag(cmd, console.Text, console.JSON)
	job.project = job.inventory.ProjectFlag(cmd, "only the requests of the project `NAME`")
	flags := cmd.Flags()
	flags.BoolVar(&job.failed, "failed", false, "explain every deployment that has failed since --since")
	flags.StringVar(&job.since, "since", "7d", "a `TIME` ago such as 7d or 12h, or a date such as 2026-05-01")
	flags.BoolVar(&job.allZones, "all-zones", false, "list every zone's verdict, however many there are")
	flags.BoolVar(&job.hooks.Programs, "allow-programs", false, "run hooks in Python and PowerShell, which no sandbox holds")
	return cmd
}

func (job *explainJob) run(ctx context.Context, args []string) error {
	c := job.console
	since, sinceErr := parseSince(job.since, c.Now())
	inv, inventoryErr := job.inventory.Load()
	if err := errors.Join(sinceErr, inventoryErr); err != nil {
		return err
	}
	site := engine.NewSite(inv)
	if *job.project != "" {
		if _, err := site.Index.Project(*job.project); err != nil {
			return err
		}
	}
	requests, err := job.fetch(ctx, args, since, inv.Project(*job.project))
	if err != nil {
		return err
	}
	r, err := explain.Run(ctx, site, requests, job.hooks)
	if errors.Is(err, hook.ErrUnavailable) {
		return console.Unavailable(err)
	} else if err != nil {
		return err
	}
	c.Warn(explain.Age(inv, written(inv), requests)...)
	text := &explainText{console: c, allZones: job.allZones}
	switch {
	case *job.format == console.JSON:
		err = c.JSON(r)
	case job.failed:
		err = text.causes(r, since)
	default:
		err = text.answers(r)
	}
	if err == nil && r.Summary.Explained < len(r.Requests) {
		return console.ErrNo
	}
	return err
}

func (job *explainJob) fetch(ctx context.Context, args []string, since time.Time, only *inventory.Project) ([]explain.Request, error) {
	var failures []aria.Failure
	err := job.source.Use(func(source aria.Source) (err error) {
		if !job.failed {
			failures, err = aria.FailuresOf(ctx, source, strings.TrimSpace(args[0]))
			return err
		}
		progress, finish := job.console.Progress("reading requests")
		defer finish()
		failures, err = aria.FailuresSince(ctx, source, since, progress)
		return err
	})
	var requests []explain.Request
	for _, f := range failures {
		if only == nil || only.Name == f.Project || only.AriaID == f.ProjectID {
			requests = append(requests, explain.Request{
				Deployment: f.Deployment, DeploymentID: f.DeploymentID, Project: f.Project, ProjectID: f.ProjectID,
				Template: f.Template, Version: f.Version, Requester: f.Requester, At: f.At, AriaMessage: f.Message,
				File: source.File{Name: f.File.Name, Text: []byte(f.File.Text)}, Unknown: f.Unknown, Recorded: f.Inputs,
			})
		}
	}
	if err == nil && len(requests) == 0 && !job.failed {
		err = fmt.Errorf("the deployment %q is not in the project %s", args[0], only.Name)
	}
	return requests, err
}

// written returns when the file with the inventory's zones was, or zero.
func written(inv *inventory.Inventory) time.Time {
	if len(inv.Zones) > 0 {
		if info, err := os.Stat(inv.Zones[0].Pos.File); err == nil {
			return info.ModTime()
		}
	}
	return time.Time{}
}

func parseSince(text string, now time.Time) (time.Time, error) {
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if at, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return at, nil
		}
	}
	if digits, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.ParseUint(digits, 10, 16); err == nil && days > 0 {
			return now.AddDate(0, 0, -int(days)), nil
		}
	}
	if ago, err := time.ParseDuration(text); err == nil && ago > 0 {
		return now.Add(-ago), nil
	}
	return time.Time{}, fmt.Errorf("--since takes a time ago such as 7d or 12h, or a date such as 2026-05-01, not %q", text)
}
