package report

import (
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/grade"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/placement"
)

// Grade is bad for a request that is placed without a requirement that it was
// meant to have, since it may be placed just where it must not be.
func (doc *Document) Grade() grade.Grade {
	return grade.Of(doc.Status != placement.Placed || len(doc.Slips()) > 0, len(doc.Warnings)+len(doc.NotChecked) > 0 || doc.Searched)
}

// Slips returns the warnings that say that less was asked for than was written.
func (doc *Document) Slips() diag.List {
	return slices.DeleteFunc(slices.Clone(doc.WarningDetails), func(p diag.Problem) bool { return !IsSlip(p) })
}

// IsSlip reports whether a warning is one of those.
func IsSlip(p diag.Problem) bool {
	return slices.Contains([]diag.Code{template.LostRequirement, placement.MisspeltNegation, template.UnknownInput, template.UnknownResource}, p.Code)
}

// Unchecked returns NotChecked as plain problems, without those that are among Slips.
func (doc *Document) Unchecked() (problems diag.List) {
	for _, unchecked := range doc.NotChecked {
		if !IsSlip(unchecked.Problem) {
			problems.Add(unchecked.Problem)
		}
	}
	return problems.Sorted()
}

// OtherWarnings returns those that are among neither Slips nor Unchecked.
func (doc *Document) OtherWarnings() diag.List {
	return slices.DeleteFunc(slices.Clone(doc.WarningDetails), func(p diag.Problem) bool {
		return IsSlip(p) || slices.ContainsFunc(doc.NotChecked, func(u engine.Unchecked) bool { return u.Problem == p })
	})
}

// Caveat ends the sentence "it is placed, but". It is empty if there is nothing to add.
func (doc *Document) Caveat() string {
	switch slips, unchecked := len(doc.Slips()) > 0, len(doc.Unchecked()) > 0; {
	case slips && unchecked:
		return "not as written, and not fully checked"
	case slips:
		return "not as written"
	case unchecked:
		return "not fully checked"
	}
	return ""
}
