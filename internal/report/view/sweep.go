package view

import (
	"cmp"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/grade"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/check/impact"
	"github.com/tagplane/tagplane/internal/check/lint"
)

// Simulator returns the address at which a template can be tried with a line
// marked, or "" if the file is not one. It is nil where there is no server.
type Simulator func(file string, line int, project string, inputs choices.Inputs) string

// Address is "" without a server.
func (s Simulator) Address(file string, line int, project string, inputs choices.Inputs) string {
	if s == nil {
		return ""
	}
	return s(file, line, project, inputs)
}

// Lint is what the templates "grid" and "findings" draw. Its lists may be narrowed
// or paged, while Report stays whole.
type Lint struct {
	*lint.Report
	Simulator
	// Findings has the errors first.
	Findings []lint.Finding
	Projects []string
	Rows     []GridRow
}

// GridRow is a template in each project.
type GridRow struct {
	File string
	// Cells has one entry for each project, which is nil if it was not tried there.
	Cells []*gridCell
	// Grade is the worst of its cells and its findings.
	Grade   grade.Grade
	Untried bool
}

type gridCell struct {
	*lint.Cell
	Warnings int
	// Line is that of the worst finding that concerns it.
	Line int
}

// Grade is never good over a warning.
func (c *gridCell) Grade() grade.Grade {
	return grade.Worst(c.Status.Grade(), grade.Of(false, c.Warnings > 0))
}

// NewLint prepares a report for drawing.
func NewLint(r *lint.Report, simulator Simulator) *Lint {
	severities := []diag.Severity{diag.Error, diag.Warning}
	l := &Lint{Report: r, Simulator: simulator, Findings: slices.SortedStableFunc(slices.Values(r.Findings), func(a, b lint.Finding) int {
		return slices.Index(severities, a.Severity) - slices.Index(severities, b.Severity)
	})}
	for _, row := range r.Grid {
		for _, cell := range row.Cells {
			if at, found := slices.BinarySearch(l.Projects, cell.Project); !found {
				l.Projects = slices.Insert(l.Projects, at, cell.Project)
			}
		}
	}
	byFile := map[string][]*lint.Finding{}
	for i := range l.Findings {
		byFile[l.Findings[i].File] = append(byFile[l.Findings[i].File], &l.Findings[i])
	}
	for _, row := range r.Grid {
		l.Rows = append(l.Rows, l.newRow(row, byFile[row.File]))
	}
	return l
}

func (l *Lint) newRow(row lint.Row, findings []*lint.Finding) GridRow {
	drawn := GridRow{File: row.File, Cells: make([]*gridCell, len(l.Projects)), Untried: len(row.Cells) == 0}
	drawn.Grade = grade.Of(len(findings) > 0 && findings[0].Severity == diag.Error, drawn.Untried || len(findings) > 0)
	for i := range row.Cells {
		cell := &gridCell{Cell: &row.Cells[i]}
		for _, f := range findings {
			if f.Project != cell.Project && !slices.Contains(f.Projects, cell.Project) && (f.Project != "" || len(f.Projects) > 0) {
				continue
			}
			cell.Line = cmp.Or(cell.Line, f.Line)
			if f.Severity == diag.Warning {
				cell.Warnings++
			}
		}
		at, _ := slices.BinarySearch(l.Projects, cell.Project)
		drawn.Cells[at] = cell
		drawn.Grade = grade.Worst(drawn.Grade, cell.Grade())
	}
	return drawn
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

// GridIsWorse reports whether the grid has something worse than the headline counts.
func (l *Lint) GridIsWorse() bool {
	return l.Grade() != grade.Of(l.Summary.Errors > 0, l.Summary.Warnings > 0)
}

// AddressOf opens a finding in a project that has it.
func (l *Lint) AddressOf(f lint.Finding) string {
	project := f.Project
	if project == "" && len(f.Projects) > 0 {
		project = f.Projects[0]
	}
	return l.Address(f.File, f.Line, project, f.Inputs)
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
