package web

import (
	"context"
	"slices"
	"time"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/grade"
	"github.com/tagplane/tagplane/internal/check/lint"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/report/view"
)

// sweepLifetime is short, since a sweep also depends on the use of the moment.
const sweepLifetime = 15 * time.Second

const tryingTemplates = "Trying every template against the inventory"

type lintPage struct {
	Projects, Templates, Rules []option
	lintFilter
	Working                                *working
	Lint                                   *view.Lint
	GridPager, ColumnsPager, FindingsPager pager
}

// lintFilter narrows what is shown. The headline stays that of the whole report.
type lintFilter struct {
	Template string
	Rule     lint.RuleID
	Failing  bool
}

func showLint(v *visit) error {
	library, err := v.library()
	if err != nil {
		return err
	}
	service := v.Service
	who := v.who
	project := v.form.Get("project")
	question := apitypes.LintRequest{Sweep: apitypes.Sweep{Stored: true}}
	if project != "" {
		question.Projects = []string{project}
	}
	whole, ready, err := await(v, topic{"lint " + project, library.version, sweepLifetime}, func(ctx context.Context) (*view.Lint, error) {
		report, err := service.Lint(ctx, who, question)
		if err != nil {
			return nil, err
		}
		return view.NewLint(report, library.simulatorAddress), nil
	})
	if err != nil {
		return err
	}
	filter := lintFilter{v.form.Get("template"), lint.RuleID(v.form.Get("rule")), v.form.Has("failing")}
	p := &lintPage{
		Projects:   options("All projects", project, projectNames(library.Estate)),
		Templates:  options("All templates", filter.Template, library.paths),
		Rules:      options("All rules", string(filter.Rule), slices.Sorted(slices.Values(lint.RuleNames()))),
		lintFilter: filter, Working: v.workingUnless(ready, tryingTemplates),
	}
	if ready {
		p.list(v, filter.narrow(*whole))
	}
	return v.show(page{Name: "lint", Title: "Lint", Body: p, Address: v.here(), Refresh: refreshUnless(ready)})
}

func (f lintFilter) narrow(l view.Lint) *view.Lint {
	l.Findings = slices.DeleteFunc(slices.Clone(l.Findings), func(finding lint.Finding) bool {
		return f.Failing && finding.Severity != diag.Error || f.Template != "" && finding.File != f.Template || f.Rule != "" && finding.Rule != f.Rule
	})
	found := map[string]bool{}
	for _, finding := range l.Findings {
		found[finding.File] = true
	}
	l.Rows = slices.DeleteFunc(slices.Clone(l.Rows), func(row view.GridRow) bool {
		return f.Failing && row.Grade != grade.Bad || f.Template != "" && row.File != f.Template || f.Rule != "" && !found[row.File]
	})
	return &l
}

func (p *lintPage) list(v *visit, l *view.Lint) {
	p.Lint = l
	l.Rows, p.GridPager = paged(v, "page", l.Rows)
	l.Findings, p.FindingsPager = paged(v, "findings", l.Findings)
	var columns []string
	columns, p.ColumnsPager = paged(v, "projects", l.Projects)
	l.KeepColumns(columns)
	p.GridPager.Span += " templates"
	p.ColumnsPager.Span += " projects"
}
