package drain

import (
	"slices"

	"github.com/tagplane/tagplane/internal/base/grade"
)

// Grade is bad only if it is proved that some machine has nowhere to go.
func (p *Plan) Grade() grade.Grade {
	return grade.Worst(p.Findings.Grade(), grade.Of(p.Status == Stuck && p.Complete, p.Status == Stuck))
}

// Grade is the worst of the computes.
func (l *Losses) Grade() grade.Grade {
	proved := slices.ContainsFunc(l.Computes, func(loss Loss) bool { return loss.Complete })
	return grade.Worst(l.Findings.Grade(), grade.Of(proved, len(l.Computes) > 0))
}

// Grade is the best that an answer with these findings can have.
func (f Findings) Grade() grade.Grade { return grade.Of(false, len(f.Unplanned)+len(f.NotChecked) > 0) }
