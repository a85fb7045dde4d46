package view

import (
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/placement"
)

// These bound a page, however many instances a template has.
const (
	maxRuns    = 200
	maxFunnels = 24
)

// Placement is what the template "placement" draws.
type Placement struct {
	*report.Document
	Headline string
	Troubles []*Trouble
	// Lost are the slips that made it ask for less than was written.
	Lost    []Lost
	Funnels []funnel
	Graph   *graph
	// Runs and Tagged are instances that have the same to say.
	Runs, Tagged []run
	// These count the instances and the funnels that are past the bounds.
	Omitted, OmittedFunnels int
}

// Trouble is a failure with its ways out.
type Trouble struct {
	report.Failure
	Remedies []Remedy
}

// Lost is a slip in the template.
type Lost struct {
	diag.Problem
	// Key, if set, gives it a button that submits it as the field "mend".
	Key string
}

// Remedy is a proved fix.
type Remedy struct {
	Message string
	// Key, if set, gives the fix a button that submits it as the field "fix".
	Key string
}

type run struct {
	*report.Resource
	Label string
	// Shown is Status, or heldBack.
	Shown placement.Status
}

// heldBack is a resource that fails only because it is connected to one that does.
const heldBack placement.Status = "held back"

func shownStatus(doc *report.Document, r *report.Resource) placement.Status {
	name := report.BaseName(r.Name)
	if r.Status == placement.Failed && !slices.ContainsFunc(doc.Failures, func(f report.Failure) bool { return f.Resource == name }) {
		return heldBack
	}
	return r.Status
}

// NewPlacement prepares a document for drawing.
func NewPlacement(doc *report.Document) *Placement {
	p := &Placement{Document: doc, Headline: headline(doc), Troubles: troubles(doc), Graph: newGraph(doc)}
	for _, slip := range doc.Slips() {
		p.Lost = append(p.Lost, Lost{Problem: slip})
	}
	sections := doc.Sections()
	// Failures come first.
	slices.SortStableFunc(sections, func(a, b report.Section) int { return standing(a[0]) - standing(b[0]) })
	for _, section := range sections {
		switch {
		case len(section[0].Zones) == 0:
		case len(p.Funnels) < maxFunnels:
			p.Funnels = append(p.Funnels, newFunnel(section))
		default:
			p.OmittedFunnels++
		}
		for _, alike := range section.Runs() {
			if len(p.Runs) < maxRuns {
				p.Runs = append(p.Runs, run{alike[0], alike.Label(), shownStatus(doc, alike[0])})
			} else {
				p.Omitted += len(alike)
			}
		}
	}
	for _, alike := range doc.TagRuns() {
		if r := alike[0]; len(r.TagOrigins)+len(r.StandardTags)+len(r.HookLog) > 0 && len(p.Tagged) < maxRuns {
			p.Tagged = append(p.Tagged, run{r, alike.Label(), r.Status})
		}
	}
	return p
}

// Placed reports whether the request would go ahead.
func (p *Placement) Placed() bool { return p.Status == placement.Placed }

func standing(r *report.Resource) int {
	return slices.Index([]placement.Status{placement.Failed, placement.Placed, placement.Skipped}, r.Status)
}

func headline(doc *report.Document) string {
	counts := map[placement.Status]int{}
	var zones []string
	for _, r := range doc.Resources {
		counts[r.Status]++
		if zone := r.Zone + r.KubernetesZone; zone != "" && !slices.Contains(zones, zone) {
			zones = append(zones, zone)
		}
	}
	placed := counts[placement.Placed]
	failed := counts[placement.Failed]
	switch {
	case failed > 0:
		return words.Number(failed) + " of " + words.Count(placed+failed, "resource") + " cannot be placed"
	case doc.Status != placement.Placed:
		return "It has a place, but " + doc.RefusedPart()
	}
	text := words.Count(placed, "resource") + " placed in " + words.Some(zones, 3)
	if len(zones) == 0 {
		text = "Nothing here needs a place"
	}
	switch {
	case doc.Caveat() != "" && len(zones) == 0:
		return "Nothing was placed: the request is " + doc.Caveat()
	case doc.Caveat() != "":
		return text + ", but " + doc.Caveat()
	case len(doc.Warnings) > 0:
		return text + ", with " + words.Count(len(doc.Warnings), "warning")
	case doc.Searched:
		return text + ", after a search"
	}
	return text
}

// troubles gives once the failure that several instances of a resource share.
func troubles(doc *report.Document) (all []*Trouble) {
	for _, failure := range doc.Failures {
		at := slices.IndexFunc(all, func(t *Trouble) bool { return t.Resource == failure.Resource && t.Message == failure.Message })
		if at < 0 {
			at = len(all)
			all = append(all, &Trouble{Failure: failure})
		}
		for _, message := range doc.Suggestions(failure.Group) {
			if remedy := (Remedy{Message: message}); !slices.Contains(all[at].Remedies, remedy) {
				all[at].Remedies = append(all[at].Remedies, remedy)
			}
		}
	}
	return all
}
