package view

import (
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/check/impact"
	"github.com/tagplane/tagplane/internal/check/lint"
)

// Simulator returns the address at which a template can be tried, or "" if the
// file is not one. It is nil where there is no server.
type Simulator func(file, project string, inputs choices.Inputs) string

// Address is "" without a server.
func (s Simulator) Address(file, project string, inputs choices.Inputs) string {
	if s == nil {
		return ""
	}
	return s(file, project, inputs)
}

// Lint is what the templates "grid" and "findings" draw.
type Lint struct {
	*lint.Report
	Simulator
	Projects []string
	Rows     []gridRow
}

type gridRow struct {
	File string
	// Cells has one entry for each project, which is nil if it was not tried there.
	Cells  []*lint.Cell
	Broken bool
}

// NewLint prepares a report for drawing.
func NewLint(r *lint.Report, simulator Simulator) *Lint {
	l := &Lint{Report: r, Simulator: simulator}
	for _, row := range r.Grid {
		for _, cell := range row.Cells {
			if at, found := slices.BinarySearch(l.Projects, cell.Project); !found {
				l.Projects = slices.Insert(l.Projects, at, cell.Project)
			}
		}
	}
	for _, row := range r.Grid {
		cells := make([]*lint.Cell, len(l.Projects))
		for i, cell := range row.Cells {
			at, _ := slices.BinarySearch(l.Projects, cell.Project)
			cells[at] = &row.Cells[i]
		}
		l.Rows = append(l.Rows, gridRow{row.File, cells, len(row.Cells) == 0})
	}
	return l
}

// KeepColumns narrows the grid to a run of its Projects.
func (l *Lint) KeepColumns(projects []string) {
	if len(projects) == 0 {
		return
	}
	from := slices.Index(l.Projects, projects[0])
	l.Projects = projects
	for i := range l.Rows {
		l.Rows[i].Cells = l.Rows[i].Cells[from : from+len(projects)]
	}
}

// ErrorsFirst returns a copy of findings in the order that they are best read in.
func ErrorsFirst(findings []lint.Finding) []lint.Finding {
	severities := []diag.Severity{diag.Error, diag.Warning}
	return slices.SortedStableFunc(slices.Values(findings), func(a, b lint.Finding) int {
		return slices.Index(severities, a.Severity) - slices.Index(severities, b.Severity)
	})
}

// Impact is what the template "impact" draws.
type Impact struct {
	*impact.Report
	Simulator
	Stories []impact.Story
}

// NewImpact prepares a report for drawing.
func NewImpact(r *impact.Report, simulator Simulator) *Impact {
	return &Impact{r, simulator, r.Stories()}
}
