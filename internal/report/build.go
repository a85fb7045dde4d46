package report

import (
	"encoding/json"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// Subject is what a report needs to know of the request.
type Subject struct {
	Resources []placement.Resource
	// Place returns where a resource is written. It may be nil.
	Place func(resource string) diag.Pos
	// Line returns the text of the line at a place, or "". It may be nil.
	Line func(diag.Pos) string
	// AnyProject makes failures say "the project" without its name.
	AnyProject bool
}

// Placed describes a result without the reasons for it.
func Placed(result *placement.Result) *Document {
	doc := &Document{
		Status: placement.Placed, Project: result.Project.Name, Resources: make([]Resource, len(result.Resources)),
		Fixes: []Fix{}, Warnings: result.Warnings.Strings(),
	}
	doc.Complete = result.Placed || result.Complete
	if doc.Searched = result.Searched; doc.Searched {
		doc.Moved = result.Moved.String()
		doc.MovedFor = result.MovedFor.String()
	}
	if !result.Placed {
		doc.Status = placement.Failed
	}
	for i := range result.Resources {
		doc.Resources[i] = resource(&result.Resources[i])
	}
	return doc
}

// Explained describes a result with all of its reasons.
func Explained(e *placement.Explanation, subject Subject) *Document {
	doc := Placed(&e.Result)
	links := linksOf(subject.Resources)
	project := "the project " + e.Project.Name
	if subject.AnyProject {
		project = "the project"
	}
	for n := range e.Groups {
		g := group{Group: &e.Groups[n], explanation: e, project: project, resources: subject.Resources}
		zones := g.zones()
		for _, i := range g.Members {
			r := &doc.Resources[i]
			r.Group = n
			r.Zones = zones
			r.Links = links[e.Resources[i].ID]
			r.TiedComputes = e.Reasons[i].TiedComputes
			for _, judged := range e.Reasons[i].Constraints {
				r.Constraints = append(r.Constraints, g.constraint(judged))
			}
		}
		if g.Status == placement.Failed {
			doc.Failures = append(doc.Failures, g.failure(n, subject))
			if doc.Complete {
				doc.addFixes(g, n)
			}
		}
	}
	return doc
}

func linksOf(resources []placement.Resource) map[placement.ID][]string {
	links := map[placement.ID][]string{}
	for i := range resources {
		r := &resources[i]
		for _, id := range slices.Compact(slices.SortedFunc(slices.Values(slices.Concat(r.Networks, r.Links)), placement.ID.Compare)) {
			links[r.ID] = append(links[r.ID], id.String())
		}
	}
	return links
}

func resource(p *placement.Placement) Resource {
	r := Resource{Name: p.ID.String(), Type: p.Type, Place: PlaceOf(p), Size: p.Size}
	if p.Flavor != nil {
		r.Flavor = p.Flavor.Name
		r.InstanceType = p.Flavor.InstanceType
	}
	if p.Compute != nil && len(p.Compute.Dedicated) > 0 {
		r.Dedicated = p.Compute.Dedicated.Strings()
	}
	for _, storage := range p.DataDisks {
		place := PlaceOf(&placement.Placement{StorageProfile: storage.Profile, Datastore: storage.Datastore})
		r.Disks = append(r.Disks, Disk{place.StorageProfile, place.Datastore})
	}
	return r
}

// SearchNote says what came of a search that was needed, or returns "".
func (doc *Document) SearchNote() string {
	switch {
	case !doc.Complete:
		return "the search ran out of steps, so a place may exist; ask for fewer machines at once, or free some room"
	case !doc.Searched:
		return ""
	case doc.MovedFor == "" || doc.Moved == doc.MovedFor:
		return "the search had to move " + doc.Moved + " from its first choice; Aria is not known to search, and may refuse this request"
	}
	return "the search moved " + doc.Moved + " from its first choice to make room for " + doc.MovedFor + "; Aria is not known to search, and may refuse this request"
}

// UnmarshalJSON reads a document that was stored before there was a search as complete.
func (doc *Document) UnmarshalJSON(data []byte) error {
	type fields Document
	doc.Complete = true
	return json.Unmarshal(data, (*fields)(doc))
}

// group is a placement.Group with what is needed to word it.
type group struct {
	*placement.Group
	explanation *placement.Explanation
	project     string // in words
	resources   []placement.Resource
}

// names returns the group's resources, each once however many instances it has.
func (g group) names() []string {
	var names []string
	for _, i := range g.Members {
		names = append(names, g.explanation.Resources[i].ID.Name)
	}
	return slices.Compact(names)
}

func (g group) alone() bool {
	resources := g.explanation.Resources
	return resources[g.Members[0]].ID.Name == resources[g.Members[len(g.Members)-1]].ID.Name
}

// addFixes leaves out a fix that an earlier instance of the same resource already gave.
func (doc *Document) addFixes(g group, n int) {
	for _, proved := range g.Fixes {
		fix := Fix{Resource: proved.Drop[0].Resource, Zone: proved.Zone, Group: n}
		var owners []string
		dropped := map[string][]string{}
		for _, d := range proved.Drop {
			text := d.Constraint.String()
			owner := d.Resource
			if d.Source == tag.FromProject {
				owner = "the project's " + d.Class.String() + " constraints"
			}
			fix.Drop = append(fix.Drop, text)
			fix.Changes = append(fix.Changes, Change{d.Resource, text, d.Class.String(), d.Source, d.Constraint.Pos})
			if dropped[owner] == nil {
				owners = append(owners, owner)
			}
			dropped[owner] = append(dropped[owner], quote(text))
		}
		var steps []string
		for _, owner := range owners {
			steps = append(steps, words.All(dropped[owner])+" from "+owner)
		}
		fix.Message = "drop " + words.All(steps) + ", which weakens the request, and it goes to " + proved.Zone
		if !slices.ContainsFunc(doc.Fixes, func(f Fix) bool { return f.Resource == fix.Resource && f.Message == fix.Message }) {
			doc.Fixes = append(doc.Fixes, fix)
		}
	}
}
