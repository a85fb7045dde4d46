package agentcmd

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/nodeui"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/health/disks"
	"github.com/tagplane/tagplane/internal/node/health/tamper"
	"github.com/tagplane/tagplane/internal/source"
)

func healthCommand(s *shared) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "health",
		Short: "Check this host's storage, disks, certificates, files and services",
		Long: `Check this host's storage, disks, certificates, watched files and services
once, run the configuration's own checks, and print the results. It needs no
cluster, and exits 0 whatever it finds.`,
		Example: `  tagplane-agent health
  smartctl --json --all /dev/sda | tagplane-agent health --smart-report - -o json`,
		Args: cobra.NoArgs,
	}
	reports := cmd.Flags().StringArray("smart-report", nil, "judge this `FILE` from smartctl --json in place of the disks; repeatable")
	format := console.FormatFlag(cmd, console.Text, console.JSON)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		in, err := s.open()
		if err != nil {
			return err
		}
		if len(*reports) > 0 && slices.Contains(in.config.Off, catalog.Disks) {
			return errors.New("--smart-report needs the disks check, which the configuration switches off")
		}
		for _, path := range *reports {
			file, err := source.Read(path, s.Stdin, source.Limit{Kind: "a SMART report", MiB: 8})
			if path == "-" {
				path = source.StdinName
			}
			in.config.Disks.Saved = append(in.config.Disks.Saved, disks.SavedReport{Name: path, JSON: file.Text, Err: err})
		}
		report := in.config.Monitor(in.host).Run(cmd.Context(), s.Now())
		if err := cmd.Context().Err(); err != nil {
			return err
		}
		if *format == console.JSON {
			return s.JSON(report)
		}
		return printHealth(s.Console, in.keys.Domains(), report)
	}
	return cmd
}

func printHealth(c *console.Console, domains []catalog.Domain, report health.Report) error {
	table := console.Table{Width: c.Width()}
	for _, domain := range domains {
		if doc, ok := report[domain]; ok {
			nodeui.AddDomain(&table, c.Styles(), domain, doc)
		} else {
			table.Row(string(domain), c.Styles().Dim("off"), "")
		}
	}
	_, err := fmt.Fprint(c.Stdout, table.String())
	return err
}

func baselineCommand(s *shared) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "baseline",
		Short: "Record the watched files as they are now, for the tamper check",
		Long: `Record the SHA-256, mode and owner of the watched files, for the tamper check.
Run it when a node is set up, and after each change that you meant to make. It
lists the changes that it accepts.`,
		Example: "  tagplane-agent baseline",
		Args:    cobra.NoArgs,
	}
	format := console.FormatFlag(cmd, console.Text, console.JSON)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		in, err := s.open()
		if err != nil {
			return err
		}
		recorded, err := tamper.New(in.host, in.config.Tamper).Record(cmd.Context(), s.Now())
		if err != nil {
			return err
		}
		if *format == console.JSON {
			return s.JSON(recorded)
		}
		table := console.Table{Width: s.Width()}
		for _, change := range recorded.Accepted {
			table.Row("accepted", console.Safe(change.Path+": "+strings.Join(change.Reasons, ", ")))
		}
		_, err = fmt.Fprintf(s.Stdout, "%sRecorded %s in %s.\n", table.String(), words.Count(recorded.Paths, "path"), recorded.Baseline)
		return err
	}
	return cmd
}
