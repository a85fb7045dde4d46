package impact

import "github.com/tagplane/tagplane/internal/base/grade"

// Grade is good only if templates were tried, nothing was left out, and at most something is fixed.
func (r *Report) Grade() grade.Grade {
	s := r.Summary
	changes := s.Moved + s.Narrowed + s.Widened + len(r.Leases) + len(r.Choices)
	return grade.Of(s.Broken+s.Stranded > 0, changes+len(r.NotChecked) > 0 || s.Templates == 0)
}
