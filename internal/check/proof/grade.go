package proof

import "github.com/tagplane/tagplane/internal/base/grade"

// Grade is good only if every expectation was proved.
func (r *Report) Grade() grade.Grade { return grade.Of(r.Summary.Violated > 0, !r.AllHold()) }
