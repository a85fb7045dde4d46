package report

import (
	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/placement"
)

// Decided words a decision, with the reasons if it was explained. It leaves out
// the inventory's own warnings, which may be about other projects.
func Decided(d *engine.Decision) *Document { return decided(d, false) }

// DecidedInAnyProject is Decided without the project's name in its failures.
func DecidedInAnyProject(d *engine.Decision) *Document { return decided(d, true) }

func decided(d *engine.Decision, anyProject bool) *Document {
	var doc *Document
	if d.Explanation == nil {
		doc = Placed(d.Result)
	} else {
		doc = Explained(d.Explanation, Subject{Resources: d.Request.Resources, Place: d.Request.PlaceOf, Line: d.Request.Template.Line, AnyProject: anyProject})
	}
	doc.addRemedies(d.Remedies)
	doc.MisspeltNegations = respellings(d.MisspeltNegations)
	doc.Template = d.Request.Template.File
	doc.Lease = d.Lease
	doc.WarningDetails = d.Warnings()
	doc.Warnings = doc.WarningDetails.Strings()
	doc.NotChecked = d.Unchecked
	if !d.Placed() {
		doc.Status = placement.Failed
	}
	for i, r := range d.Resources {
		doc.Resources[i].CloudName = r.Name
		for _, address := range d.AddressesOf(i) {
			doc.Resources[i].Addresses = append(doc.Resources[i].Addresses, address.Addr.String())
		}
		if r.Tags != nil {
			doc.Resources[i].Tags = NewTags(r.Tags)
		}
	}
	for _, refusal := range d.Refusals {
		if refusal.Stage != engine.Placing {
			doc.Refusals = append(doc.Refusals, refusal)
		}
		if refusal.Stage == engine.Hooking || refusal.Stage == engine.Tagging {
			doc.TagErrors.Add(refusal.Problem)
		}
	}
	doc.TagErrors = doc.TagErrors.Sorted()
	return doc
}

// Refused returns why a request that has a place fails all the same.
func (doc *Document) Refused() (problems diag.List) {
	for _, refusal := range doc.Refusals {
		problems.Add(refusal.Problem)
	}
	return problems.Sorted()
}

// RefusedPart ends the sentence "it has a place, but".
func (doc *Document) RefusedPart() string {
	if len(doc.TagErrors) == 0 {
		return "not the addresses that it asks for"
	}
	return "could not be tagged"
}
