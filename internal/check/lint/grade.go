package lint

import "github.com/tagplane/tagplane/internal/base/grade"

// Grade is the worst of the findings and of the grid, whose cells no switch or baseline changes.
func (r *Report) Grade() grade.Grade {
	worst := grade.Of(r.Summary.Errors > 0, r.Summary.Warnings > 0)
	for _, row := range r.Grid {
		for _, cell := range row.Cells {
			worst = grade.Worst(worst, cell.Status.Grade())
		}
	}
	return worst
}

// Grade is good only for Placed.
func (s Status) Grade() grade.Grade { return grade.Of(s == Failed, s != Placed) }
