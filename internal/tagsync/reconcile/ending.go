package reconcile

import (
	"slices"

	"github.com/tagplane/tagplane/internal/base/grade"
)

// maxLeft bounds each list of findings that is stored with a run.
const maxLeft = 200

// Left is what a run's plan wanted and had no step for.
type Left struct {
	// Unread and Conflicted count the plan's failures and conflicts. The lists have the first of them.
	Unread     int       `json:"unread,omitempty"`
	Conflicted int       `json:"conflicted,omitempty"`
	Failures   []Finding `json:"failures,omitempty"`
	Conflicts  []Finding `json:"conflicts,omitempty"`
}

func (p *Plan) left() Left {
	// Appending to nil leaves an empty list nil, as it reads back.
	first := func(all []Finding) []Finding { return append([]Finding(nil), all[:min(len(all), maxLeft)]...) }
	return Left{len(p.Failures), len(p.Conflicts), first(p.Failures), first(p.Conflicts)}
}

// Ending sums up a run: its State, unless that would hide what it did not do.
type Ending string

// The endings besides the states.
const (
	// EndedFailed could not write to a resource, or could not read an account.
	EndedFailed Ending = "failed"
	// EndedIncomplete left a conflict, or a resource that changed after planning.
	EndedIncomplete Ending = "incomplete"
)

// Ending is "finished" only for a run that did all that its plan wanted.
func (r Run) Ending() Ending {
	switch {
	case r.State != Finished:
		return Ending(r.State)
	case r.Outcomes[Failed]+r.Left.Unread > 0:
		return EndedFailed
	case r.Outcomes[Stale]+r.Outcomes[Intended]+r.Left.Conflicted > 0:
		return EndedIncomplete
	}
	return Ending(Finished)
}

// Grade is bad as soon as anything has failed, even while the run goes on.
func (r Run) Grade() grade.Grade {
	return grade.Of(r.Outcomes[Failed]+r.Left.Unread > 0, r.Ending() != Ending(Finished))
}

// Done counts the steps that have come to an end.
func (r Run) Done() (n int) {
	for outcome, count := range r.Outcomes {
		if outcome != Intended {
			n += count
		}
	}
	return n
}

// WorstFirst returns a copy of the records, with the failures first.
func (r *Result) WorstFirst() []Record {
	order := []Outcome{Failed, Stale, Intended, Gone, Applied, Unchanged}
	return slices.SortedStableFunc(slices.Values(r.Records), func(a, b Record) int {
		return slices.Index(order, a.Outcome) - slices.Index(order, b.Outcome)
	})
}
