package web

import (
	"context"
	"slices"
	"time"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/lint"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/report/view"
)

// sweepLifetime is short, since a sweep also depends on the use of the moment.
const sweepLifetime = 15 * time.Second

type lintPage struct {
	Projects []option
	Failing  bool
	// Lint is nil while it is being worked out.
	Lint                                   *view.Lint
	GridPager, ColumnsPager, FindingsPager pager
}

func showLint(v *visit) error {
	library, err := v.library()
	if err != nil {
		return err
	}
	service, who, project := v.Service, v.who, v.form.Get("project")
	question := apitypes.LintRequest{Sweep: apitypes.Sweep{Stored: true}}
	if project != "" {
		question.Projects = []string{project}
	}
	report, ready, err := await(v, topic{"lint " + project, library.version, sweepLifetime}, func(ctx context.Context) (*lint.Report, error) {
		report, err := service.Lint(ctx, who, question)
		if err == nil {
			report.Findings = view.ErrorsFirst(report.Findings)
		}
		return report, err
	})
	if err != nil {
		return err
	}
	p := lintPage{Projects: options("All projects", project, projectNames(library.Estate)), Failing: v.form.Has("failing")}
	if ready {
		shown := *report
		if p.Failing {
			shown.Findings = slices.DeleteFunc(slices.Clone(shown.Findings), func(f lint.Finding) bool { return f.Severity != diag.Error })
			shown.Grid = slices.DeleteFunc(slices.Clone(shown.Grid), func(row lint.Row) bool {
				return len(row.Cells) > 0 && !slices.ContainsFunc(row.Cells, func(cell lint.Cell) bool { return cell.Status == lint.Failed })
			})
		}
		shown.Grid, p.GridPager = paged(v, "page", shown.Grid)
		shown.Findings, p.FindingsPager = paged(v, "findings", shown.Findings)
		p.Lint = view.NewLint(&shown, library.simulatorAddress)
		var columns []string
		columns, p.ColumnsPager = paged(v, "projects", p.Lint.Projects)
		p.Lint.KeepColumns(columns)
		p.GridPager.Span += " templates"
		p.ColumnsPager.Span += " projects"
	}
	return v.show(page{Name: "lint", Title: "Lint", Body: p, Address: v.here(), Refresh: refreshUnless(ready)})
}
