package impact

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// side is an inventory that is ready for placing.
type side struct {
	inv   *inventory.Inventory
	site  choices.Site
	usage *placement.Usage
	// unserved has the reason for each project that no integration serves.
	unserved map[string]string
}

func newSide(inv *inventory.Inventory) *side {
	unserved := map[string]string{}
	for i := range inv.Projects {
		if refused := engine.CheckIntegration(inv, &inv.Projects[i]).Only(diag.Error); len(refused) > 0 {
			unserved[inv.Projects[i].Name] = refused[0].Message
		}
	}
	return &side{inv, choices.SiteOf(inv), placement.NewIndex(inv).NewUsage(), unserved}
}

// readsLike reports whether a template gives the same in a project of both sides.
func (s *side) readsLike(other *side, project string) bool {
	mine, theirs := s.inv.Project(project), other.inv.Project(project)
	return s.inv.Org == other.inv.Org && (mine == nil || theirs == nil || mine.ID == theirs.ID && maps.Equal(mine.Properties, theirs.Properties)) &&
		slices.EqualFunc(s.inv.PropertyGroups, other.inv.PropertyGroups, func(a, b inventory.PropertyGroup) bool {
			return a.Name == b.Name && bytes.Equal(a.Values, b.Values) && bytes.Equal(a.Inputs, b.Inputs)
		})
}

// outcome is what becomes of one case on one side.
type outcome struct {
	instances map[placement.ID]landing
	// refusal is why the whole request fails before anything is placed.
	refusal string
}

// landing is what becomes of one instance.
type landing struct {
	place report.Place
	// tagError is why its cloud refuses its tags, which fails a request that has a place.
	tagError string
}

// of returns an instance's place, and why it fails unless that is for placement
// to explain. One that the case does not have is skipped.
func (o outcome) of(id placement.ID, heedTags bool) (_ report.Place, reason string) {
	got := o.instances[id]
	if reason = o.refusal; heedTags {
		reason = cmp.Or(reason, got.tagError)
	}
	if reason != "" {
		return report.Place{Status: placement.Failed}, reason
	}
	return cmp.Or(got.place, report.Place{Status: placement.Skipped}), ""
}

// placer places the cases of one template on a side. It is not safe for concurrent use.
type placer struct {
	*side
	tags choices.TagCheck
}

func (s *side) placer() *placer { return &placer{s, choices.TagCheck{Settings: s.inv.Settings}} }

// place places a case. Earlier is the same case on the earlier side.
func (p *placer) place(project string, c, earlier *choices.Case) outcome {
	switch {
	case p.inv.Project(project) == nil:
		return outcome{refusal: "the project is not in the inventory"}
	case slices.ContainsFunc(c.Errors, func(problem diag.Problem) bool { return problem.Code == template.BadInput }):
		return outcome{} // this side does not offer the choice
	case len(c.Errors) > 0:
		return outcome{refusal: c.Errors[0].Message}
	case len(c.Unknowns) > len(earlier.Unknowns) && !slices.Contains(p.inv.NotImported, inventory.PropertyGroups):
		return outcome{refusal: c.Unknowns[0].Message}
	case c.Resources == nil || len(c.Unknowns) > len(earlier.Unknowns):
		return outcome{}
	case p.unserved[project] != "":
		return outcome{refusal: p.unserved[project]}
	}
	result, err := p.usage.Place(placement.Request{Project: project, Resources: c.Resources})
	if err != nil {
		return outcome{refusal: err.Error()}
	}
	o := outcome{instances: make(map[placement.ID]landing, len(result.Resources))}
	for i := range result.Resources {
		placed := &result.Resources[i]
		got := landing{place: report.PlaceOf(placed)}
		problems, _ := p.tags.Problems(&c.Instances[i], placed, result.Project)
		if refused := problems.Only(diag.Error); len(refused) > 0 {
			got.tagError = refused[0].Message
		}
		o.instances[placed.ID] = got
	}
	return o
}
