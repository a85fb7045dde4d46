package fit

import (
	"slices"

	"github.com/tagplane/tagplane/internal/base/grade"
	"github.com/tagplane/tagplane/internal/report"
)

// Grade is bad if nothing more fits, or if what was counted is not what was written.
func (count *Count) Grade() grade.Grade {
	full := count.Complete && count.Fits != nil && *count.Fits == 0
	return grade.Of(full || slices.ContainsFunc(count.Warnings, report.IsSlip), !count.Complete || len(count.NotChecked)+len(count.Warnings) > 0)
}
