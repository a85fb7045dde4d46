package engine

import (
	"encoding/json"
	"slices"

	"github.com/tagplane/tagplane/inventory"
)

// View stands for the projects that see the same zones with the same rules, so that
// a request gets the same places in each.
type View struct{ projects int }

// IsShared reports whether more than one project has the view.
func (v *View) IsShared() bool { return v != nil && v.projects > 1 }

// ViewOf returns a project's, or nil if the site has none of that name.
func (s *Site) ViewOf(project *inventory.Project) *View { return s.views()[project.Name] }

func viewsOf(projects []inventory.Project) map[string]*View {
	byName := map[string]*View{}
	alike := map[string]*View{}
	for _, seen := range projects {
		name := seen.Name
		seen.ResourceTags = nil
		seen.Properties = nil
		// What has been used of a limit goes by the project's name.
		hasLimits := func(z inventory.ProjectZone) bool { return z.Limits != inventory.Quota{} }
		if seen.Limits == (inventory.Quota{}) && !slices.ContainsFunc(seen.Zones, hasLimits) {
			seen.Meta = inventory.Meta{}
		}
		key, _ := json.Marshal(seen) // the model is made for JSON
		if alike[string(key)] == nil {
			alike[string(key)] = &View{}
		}
		byName[name] = alike[string(key)]
		byName[name].projects++
	}
	return byName
}
