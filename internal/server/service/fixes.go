package service

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template/edit"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// Each fix reads the template again, and each respelling places it again.
const (
	maxDrops       = 12
	maxRespellings = 4
)

// Mended is a template with one proved fix applied.
type Mended struct {
	// Group is the one that failed, and Message is as in the report's fix.
	Group   int
	Message string
	// Respelt is set if a tag is corrected, which the report does not offer.
	Respelt bool
	Text    string
}

// Mend returns the fixes of a failed simulation that are edits to its template,
// whose text sim must hold. A constraint of the project's is not the template's to drop.
func (s *Service) Mend(ctx context.Context, who auth.Principal, sim apitypes.Simulation, doc *report.Document) []Mended {
	file := source.File{Name: doc.Template, Text: []byte(sim.Template)}
	all := s.respellings(ctx, who, sim, file, doc)
	for _, fix := range doc.Fixes[:min(len(doc.Fixes), maxDrops)] {
		var places []diag.Pos
		for _, change := range fix.Changes {
			if change.Source == tag.FromTemplate {
				places = append(places, change.At)
			}
		}
		if edited, ok := edit.Drop(file, places...); ok && len(places) == len(fix.Changes) {
			all = append(all, Mended{Group: fix.Group, Message: fix.Message, Text: string(edited.Text)})
		}
	}
	return all
}

// respellings tries the tag that was probably meant, for each hard constraint that nothing meets.
func (s *Service) respellings(ctx context.Context, who auth.Principal, sim apitypes.Simulation, file source.File, doc *report.Document) (all []Mended) {
	var tried []diag.Pos
	for i, r := range doc.Resources {
		for _, c := range r.Constraints {
			slip := r.Status == placement.Failed && c.Hard && c.Status == placement.Unmet && c.Source == tag.FromTemplate && c.Nearest != ""
			if !slip || slices.Contains(tried, c.At) || len(tried) == maxRespellings {
				continue
			}
			tried = append(tried, c.At)
			written := strings.TrimPrefix(c.Tag, "!")
			edited, ok := edit.Respell(file, c.At, written, c.Nearest)
			if !ok {
				continue
			}
			sim.Template = string(edited.Text)
			after, err := s.Simulate(ctx, who, sim)
			if err != nil || len(after.Resources) != len(doc.Resources) || after.Resources[i].Status != placement.Placed {
				continue
			}
			placed := after.Resources[i]
			message := fmt.Sprintf("change %q to %q in %s, and it goes to %s", written, c.Nearest, report.BaseName(r.Name), placed.Zone+placed.KubernetesZone)
			all = append(all, Mended{r.Group, message, true, sim.Template})
		}
	}
	return all
}
