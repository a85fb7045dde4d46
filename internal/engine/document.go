package engine

import (
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/internal/template"
)

// Document words the outcome, with the reasons if it was explained. It leaves
// out the inventory's own warnings, which may be about other projects.
func (o *Outcome) Document() *report.Document {
	var doc *report.Document
	if o.Explanation == nil {
		doc = report.Placed(o.Result)
	} else {
		doc = report.Explained(o.Explanation, report.Subject{Resources: o.resources, Place: o.placeOf, Line: o.Template.Line})
	}
	doc.Template, doc.Lease = o.Template.File, o.Lease
	doc.Warnings = o.Warnings().Strings()
	o.addTagsTo(doc)
	return doc
}

func (e *Evaluated) placeOf(resource string) diag.Pos {
	instances := e.Evaluation.Instances
	at, found := slices.BinarySearchFunc(instances, resource, func(in template.Instance, name string) int {
		return strings.Compare(in.ID.Name, name)
	})
	if !found {
		return diag.Pos{File: e.Template.File}
	}
	return instances[at].Pos
}
