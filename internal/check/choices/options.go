package choices

import (
	"fmt"
	"slices"
	"time"

	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
)

// DefaultLimit is the number of one template's combinations that are tried.
const DefaultLimit = 4096

// Options say what to try.
type Options struct {
	// Projects narrows the work to these; none means all.
	Projects []string
	// Inputs fix an input, in each template that has it, to one value.
	Inputs template.Values
	// Limit is the most combinations of one template; 0 means DefaultLimit.
	Limit int
	// Watch is as in template.Exploration.
	Watch *template.Watch
	// Now is what every evaluation takes for the time.
	Now      time.Time
	Progress Progress
}

func (o Options) includes(project string) bool {
	return len(o.Projects) == 0 || slices.Contains(o.Projects, project)
}

// ProjectsOf returns the projects to try a template in. If there is none, or no
// inventory, it returns one nil, in which the template can still be evaluated.
func (o Options) ProjectsOf(f *File, inv *inventory.Inventory) (projects []*inventory.Project, found bool) {
	// A slip in the comment that names a template's projects must skip none.
	mistaken := inv != nil && slices.ContainsFunc(f.Projects, func(name string) bool { return inv.Project(name) == nil })
	for i := 0; inv != nil && i < len(inv.Projects); i++ {
		if name := inv.Projects[i].Name; o.includes(name) && (mistaken || f.UsedBy(name)) {
			projects = append(projects, &inv.Projects[i])
		}
	}
	if len(projects) == 0 {
		return []*inventory.Project{nil}, false
	}
	return projects, true
}

// CheckProjects refuses a project that none of the inventories has. They may be nil.
func (o Options) CheckProjects(inventories ...*inventory.Inventory) error {
	var known []string
	for _, inv := range inventories {
		for i := 0; inv != nil && i < len(inv.Projects); i++ {
			known = append(known, inv.Projects[i].Name)
		}
	}
	slices.Sort(known)
	for _, name := range o.Projects {
		if !slices.Contains(known, name) {
			return fmt.Errorf("the inventory has no project %q%s", name, suggest.HintOrList(name, slices.Compact(known)))
		}
	}
	return nil
}
