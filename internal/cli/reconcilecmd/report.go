package reconcilecmd

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/tagsync/compliance"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/livetags"
)

const (
	htmlFormat  console.Format = "html"
	rulesFormat console.Format = "rules"
)

type reportCmd struct {
	*backend
	format    *console.Format
	request   livetags.ReportRequest
	types     []string
	templates []string
	failUnder float64
}

func (f commands) reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Hold every live resource against the taxonomy",
		Long: `Show which resources lack a required tag or have a value that the taxonomy does
not allow, with totals by key, project, account and type, and the tags that look
like spellings of one. Nothing is changed.

-o rules prints the rename rules that would mend the spellings, for you to prune.

Exit codes: 0 compliant; 1 not compliant; 3 something could not be listed.`,
		Example: `  tagplane tags report -i inventory/
  tagplane tags report -i inventory/ -o html > report.html
  tagplane tags report -i inventory/ --templates templates/ -o rules > spellings.yaml
  tagplane tags report -i inventory/ --from-inventory --fail-under 95`,
		Args: cobra.NoArgs,
	}
	r := &reportCmd{backend: f.newBackend(cmd, noLedger).withClouds(cmd)}
	r.format = console.FormatFlag(cmd, console.Text, console.JSON, console.CSV, htmlFormat, rulesFormat)
	flags := cmd.Flags()
	flags.StringArrayVar(&r.request.Accounts, "account", nil, "only the account `NAME`; repeatable")
	flags.StringArrayVarP(&r.request.Projects, "project", "p", nil, "only the resources of the project `NAME`; repeatable")
	flags.StringSliceVar(&r.types, "type", nil, "only this `TYPE`, such as vm or disk; repeatable")
	flags.StringVar(&r.request.Scope, "scope", "", "only in this resource group, region, zone or folder (`NAME`)")
	flags.BoolVar(&r.request.FromInventory, "from-inventory", false, "judge the inventory's machines, and ask no cloud")
	flags.StringArrayVarP(&r.templates, "templates", "t", nil, "also find spellings in a template or a folder of them, as a `PATH`; repeatable")
	flags.Float64Var(&r.failUnder, "fail-under", 100, "exit 1 only if less than this `PERCENT` is compliant")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return r.report(cmd.Context()) }
	return cmd
}

func (r *reportCmd) report(ctx context.Context) error {
	if r.failUnder < 0 || r.failUnder > 100 || math.IsNaN(r.failUnder) {
		return errors.New("--fail-under is from 0 to 100")
	}
	for _, name := range r.types {
		r.request.Types = append(r.request.Types, provider.Type(strings.TrimSpace(name)))
	}
	found := choices.Find(r.Stdin, r.templates...)
	if err := found.Problems.Err(); err != nil {
		return err
	}
	if len(r.templates) > 0 && len(found.Files) == 0 {
		return errors.New("--templates names no template")
	}
	for _, file := range found.Files {
		r.Warn(file.Problems.Only(diag.Error)...)
	}
	return r.run(ctx, func(service livetags.Service) error {
		finish := r.progress("reading resources")
		report, err := service.Report(ctx, r.request, found.Files)
		if finish(); err != nil {
			return err
		}
		for _, warning := range report.Warnings {
			r.Warn(diag.Warningf(diag.Pos{}, "%s", warning))
		}
		return cmp.Or(r.write(report), r.verdict(report))
	})
}

func (r *reportCmd) write(report *compliance.Report) (err error) {
	switch *r.format {
	case console.Text:
		return writeReport(r.Stdout, r.Styles(), r.Width(), report)
	case console.JSON:
		return r.JSON(report)
	case console.CSV:
		err = r.CSV(report.Header(), report.Rows())
	case htmlFormat:
		err = report.WriteHTML(r.Stdout)
	case rulesFormat:
		_, err = io.WriteString(r.Stdout, report.Rules())
	}
	r.Notef("%s", console.Safe(report.Headline()))
	return err
}

// verdict is yes only if resources were found, there was something to hold them
// to, and all that can be listed was. Rules are a draft, and no verdict.
func (r *reportCmd) verdict(report *compliance.Report) error {
	var failures []error
	for _, gap := range report.Incomplete() {
		failures = append(failures, errors.New(gap.In(gap.Account)))
	}
	percent, judged := report.Totals.Percent()
	switch {
	case len(failures) > 0:
		return console.Unavailable(errors.Join(failures...))
	case *r.format == rulesFormat:
		return nil
	case len(report.Keys) == 0:
		return console.No(errors.New("nothing was checked; declare keys for resources in the inventory's taxonomy"))
	}
	return noUnless(report.Totals.Resources > 0 && (!judged || percent >= r.failUnder))
}
