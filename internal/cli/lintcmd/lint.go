package lintcmd

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/check/lint"
	"github.com/tagplane/tagplane/internal/check/lint/lintout"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/serverflag"
	"github.com/tagplane/tagplane/internal/cli/sweepflags"
	"github.com/tagplane/tagplane/internal/report/view"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/inventory"
)

type lintCommand struct {
	console   *console.Console
	inventory *console.InventoryFlag
	server    *serverflag.Flag
	sweep     *sweepflags.Flags
	format    *console.Format
	baseline  baselineFlags
	disable   []string
	listRules bool
}

// Lint returns `lint`.
func Lint(c *console.Console) *cobra.Command {
	l := &lintCommand{console: c}
	cmd := &cobra.Command{
		Use:   "lint [TEMPLATE or DIR]...",
		Short: "Find what can never be placed, and what is wrong with the tags",
		Long: `Check templates, an inventory, or both. With both, every combination of the
choices that reach placement is placed in every project. With a server and no
-i, its inventory is used, and its stored templates if none is named.

The exit code is 1 if a finding is an error, or with --strict, a warning.
To switch a rule off for a line and its block, or for a file, write a comment:

  # tagplane: disable=RULE
  # tagplane: disable-file=RULE`,
		Example: `  tagplane lint templates/
  tagplane lint templates/ -i inventory/ -o sarif > lint.sarif
  tagplane lint templates/ -i inventory/ --baseline known.json --update-baseline`,
		RunE: func(cmd *cobra.Command, paths []string) error { return l.run(cmd.Context(), paths) },
	}
	l.inventory = c.InventoryFlag(cmd)
	l.server = serverflag.Add(c, cmd)
	l.sweep = sweepflags.Add(c, cmd)
	l.format = console.FormatFlag(cmd, console.Text, console.JSON, console.HTML, sarifFormat, githubFormat)
	flags := cmd.Flags()
	flags.StringVar(&l.baseline.path, "baseline", "", "leave out the findings that `FILE` records")
	flags.BoolVar(&l.baseline.update, "update-baseline", false, "record today's findings in the baseline")
	flags.StringSliceVar(&l.disable, "disable", nil, "switch `RULE` off everywhere; repeatable")
	flags.BoolVar(&l.listRules, "rules", false, "list the rules")
	// This fails only for a flag that is missing or already registered.
	_ = cmd.RegisterFlagCompletionFunc("disable", cobra.FixedCompletions(lint.RuleNames(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (l *lintCommand) run(ctx context.Context, paths []string) error {
	l.sweep.Remote = l.server.Replaces(l.inventory)
	switch {
	case l.listRules:
		return l.printRules()
	case len(paths) == 0 && !l.inventory.Given() && !l.sweep.Remote:
		return errors.New("name templates or folders to check, an inventory with -i, or both")
	}
	inv, options, err := l.prepare()
	if err != nil {
		return err
	}
	j, err := l.sweep.Start("linting", paths, inv)
	if err != nil {
		return err
	}
	options.Options = j.Options
	report, err := l.report(ctx, j, inv, options)
	if j.Finish(); err != nil {
		return err
	}
	if err := l.baseline.apply(l.console, report, j.Problems); err != nil {
		return err
	}
	if err := l.print(report); err != nil {
		return err
	}
	if inv == nil && !l.sweep.Remote {
		l.console.Notef("nothing was placed; give an inventory with -i to try every choice")
	}
	return j.Verdict(report.Summary.Errors > 0 || l.console.Strict() && report.Summary.Warnings > 0)
}

// prepare refuses bad flags before any long work.
func (l *lintCommand) prepare() (inv *inventory.Inventory, options lint.Options, err error) {
	for _, name := range l.disable {
		if !slices.Contains(lint.RuleNames(), name) {
			return nil, options, fmt.Errorf("there is no rule %q%s (see --rules)", name, suggest.Hint(name, lint.RuleNames()))
		}
		options.Disable = append(options.Disable, lint.RuleID(name))
	}
	if err := l.baseline.read(); err != nil || !l.inventory.Given() || l.sweep.Remote {
		return nil, options, err
	}
	// Not through the flag's Load: its warnings are findings here, and comments count.
	files, err := inventory.ReadFiles(l.console.Stdin, l.inventory.Paths()...)
	if err != nil {
		return nil, options, err
	}
	for _, file := range files {
		if text, err := source.Decode(file.Name, file.Data); err == nil && !text.IsJSONObject() {
			options.InventoryFiles = append(options.InventoryFiles, text)
		}
	}
	inv, err = inventory.LoadFiles(files...)
	return inv, options, err
}

func (l *lintCommand) print(report *lint.Report) error {
	switch *l.format {
	case console.JSON:
		return l.console.JSON(report)
	case console.HTML:
		return view.WriteLint(l.console.Stdout, report)
	case sarifFormat:
		return l.console.JSON(lintout.SARIF(report))
	case githubFormat:
		return printText(l.console, lintout.GitHub(report)+report.Headline()+"\n")
	}
	return printText(l.console, lintText(l.console, report))
}

func (l *lintCommand) printRules() error {
	if *l.format == console.JSON {
		return l.console.JSON(struct {
			Rules []lint.Rule `json:"rules"`
		}{lint.Rules()})
	}
	table := console.Table{Width: l.console.Width()}
	for _, rule := range lint.Rules() {
		table.Row(string(rule.ID), string(rule.Severity), rule.Summary)
	}
	return printText(l.console, table.String())
}
