package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/reservations"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// Estate is the current inventory as one principal may see it. It must not be
// changed, and is the same pointer for as long as the revision is current.
type Estate struct {
	Revision  apitypes.Revision
	Inventory *inventory.Inventory
	// Members is Inventory.Members, worked out once.
	Members func() [][]int

	state *reservations.State
	tags  func() map[tag.Tag]bool
}

// shows reports whether a hint may tell of a tag.
func (e *Estate) shows(t tag.Tag) bool { return e.tags()[t] }

// Groups returns the property groups, for a template's inputs.
func (e *Estate) Groups() *template.Groups { return e.state.Site.Groups }

// View calls fn with the present use. fn must be quick, and ask only about the
// estate's own objects.
func (e *Estate) View(fn func(*placement.Usage)) {
	e.state.View(func(s engine.Snapshot) { fn(s.Usage) })
}

// Estate returns what a principal sees of the inventory: their projects, and
// what those can be placed on. Before the first inventory it is a Conflict.
func (s *Service) Estate(ctx context.Context, who auth.Principal) (*Estate, error) {
	w, err := s.engine.Current(ctx)
	if err != nil {
		return nil, err
	}
	return s.estates.get(w, who.Grants), nil
}

const cachedEstates = 64

// estateCache holds the latest state's estates, by the projects that they show.
type estateCache struct {
	mu      sync.Mutex
	state   *reservations.State
	estates *lru.Cache[string, func() *Estate]
}

func (c *estateCache) get(w *reservations.State, grants auth.Grants) *Estate {
	projects := grants.Projects()
	key := fmt.Sprintf("%t %t %q", grants.IsAdmin(), projects == nil, projects)
	c.mu.Lock()
	if c.state != w {
		c.state = w
		c.estates = newCache[string, func() *Estate](cachedEstates)
	}
	estate, cached := c.estates.Get(key)
	if !cached {
		estate = sync.OnceValue(func() *Estate {
			inv := scope(w.Inventory(), grants)
			return &Estate{
				Revision: revisionOf(w.Revision), Inventory: inv, Members: sync.OnceValue(inv.Members),
				state: w, tags: sync.OnceValue(func() map[tag.Tag]bool { return tagsOf(inv) }),
			}
		})
		c.estates.Add(key, estate)
	}
	c.mu.Unlock()
	return estate()
}

// findProject resolves a project's name, which may be left out by someone who has only one.
func (s *Service) findProject(ctx context.Context, who auth.Principal, name string) (string, error) {
	w, err := s.engine.Current(ctx)
	if err != nil {
		return "", err
	}
	var names []string
	for _, project := range w.Inventory().Projects {
		if who.Sees(project.Name) {
			names = append(names, project.Name)
		}
	}
	switch {
	case slices.Contains(names, name):
		return name, nil
	case len(names) == 0:
		return "", apitypes.Invalid.Errorf("the inventory has no project that you may use")
	case name != "":
		return "", apitypes.Invalid.Errorf("you have no project named %q%s", name, suggest.HintOrList(name, names))
	case len(names) > 1:
		return "", apitypes.Invalid.Errorf("a project is needed, since you have %d%s", len(names), suggest.HintOrList("", names))
	}
	return names[0], nil
}

// Projects lists the projects that a principal sees.
func (s *Service) Projects(ctx context.Context, who auth.Principal, paging apitypes.Paging) (*apitypes.Page[apitypes.Project], error) {
	estate, err := s.Estate(ctx, who)
	if err != nil {
		return nil, err
	}
	var all []apitypes.Project
	for _, p := range estate.Inventory.Projects {
		project := apitypes.Project{Name: p.Name, Description: p.Description, Zones: []string{}, MayChange: who.Changes(p.Name)}
		for _, zone := range p.Zones {
			project.Zones = append(project.Zones, zone.Name)
		}
		all = append(all, project)
	}
	return apitypes.SortedPage(paging, func(p apitypes.Project) string { return p.Name }, all)
}

// Computes lists the computes that a principal sees, with their use.
func (s *Service) Computes(ctx context.Context, who auth.Principal, paging apitypes.Paging) (*apitypes.Page[apitypes.Compute], error) {
	estate, err := s.Estate(ctx, who)
	if err != nil {
		return nil, err
	}
	const separator = "\n"
	all := estate.Inventory.Computes
	region, name, _ := strings.Cut(paging.Cursor, separator)
	all = all[sort.Search(len(all), func(i int) bool {
		return cmp.Or(cmp.Compare(string(all[i].Region), region), cmp.Compare(all[i].Name, name)) > 0
	}):]
	cursor := func(c apitypes.Compute) string { return string(c.Region) + separator + c.Name }
	return apitypes.FetchPage(paging, cursor, func(limit int) (computes []apitypes.Compute, _ error) {
		estate.View(func(usage *placement.Usage) {
			for _, c := range all[:min(limit, len(all))] {
				computes = append(computes, apitypes.Compute{
					Name: c.Name, Region: c.Region, Tags: c.AllTags(), Available: c.IsAvailable(),
					Capacity: c.Capacity, Used: usage.OnCompute(c.Region, c.Name),
				})
			}
		})
		return computes, nil
	})
}
