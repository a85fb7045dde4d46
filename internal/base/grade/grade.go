// Package grade is the one rule for the colour of an answer: whatever sums up
// others shows the worst of them. Each kind of answer works out its own Grade
// from typed outcomes, and the pages, the reports and the command line only draw it.
package grade

// Grade says how far an answer can be relied on.
type Grade string

// The grades, from the best.
const (
	// Good was checked, and nothing is wrong.
	Good Grade = "good"
	// Caution was not fully checked, or comes with a warning.
	Caution Grade = "caution"
	// Bad failed.
	Bad Grade = "bad"
)

// Choices lists the grades, from the best.
func (Grade) Choices() []Grade { return []Grade{Good, Caution, Bad} }

// Of grades one answer.
func Of(failed, doubtful bool) Grade {
	switch {
	case failed:
		return Bad
	case doubtful:
		return Caution
	}
	return Good
}

// Worst is Good for none. A grade that was never set counts as Caution.
func Worst(grades ...Grade) Grade {
	failed := false
	doubtful := false
	for _, g := range grades {
		failed = failed || g == Bad
		doubtful = doubtful || g != Good
	}
	return Of(failed, doubtful)
}
