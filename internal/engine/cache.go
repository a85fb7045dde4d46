package engine

import (
	"crypto/sha256"
	"encoding/json"
	"slices"
	"sync"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// CloudCache remembers to which clouds requests go on one snapshot. A catalogue's
// templates often ask for the same, and its projects often see the same zones. It is
// safe for concurrent use.
type CloudCache struct {
	requests sync.Map // of *cachedRequest, by a hash of its resources
	views    sync.Map // of each project: the first one that sees the same
	firsts   sync.Map // by the JSON of what they see
}

type cachedRequest struct {
	mu       sync.Mutex
	byView   map[*inventory.Project]*placement.Result
	distinct []*placement.Result
}

// place is Usage.Place, for a result of which only Placed, the statuses and what decides tags are read.
func (c *CloudCache) place(usage *placement.Usage, e *Evaluated, request placement.Request) (*placement.Result, error) {
	if c == nil || len(e.addresses) > 0 || request.IgnoreRoom {
		return usage.Place(request)
	}
	if e.cache != c {
		key, _ := json.Marshal(e.Resources) // they are plain data
		entry, _ := c.requests.LoadOrStore(sha256.Sum256(key), &cachedRequest{})
		e.cache = c
		e.cached = entry.(*cachedRequest)
	}
	view := c.viewOf(e.Project)
	if result := e.cached.get(view); result != nil {
		return result, nil
	}
	result, err := usage.Place(request)
	// A warning has a place in one template, and the name of one project.
	if err == nil && len(result.Warnings) == 0 && result.Complete && !result.Searched {
		e.cached.put(view, result)
	}
	return result, err
}

func (c *CloudCache) viewOf(project *inventory.Project) *inventory.Project {
	if view, known := c.views.Load(project); known {
		return view.(*inventory.Project)
	}
	seen := *project
	seen.ResourceTags = nil
	seen.Properties = nil
	// What has been used of a limit goes by the project's name.
	hasLimits := func(z inventory.ProjectZone) bool { return z.Limits != inventory.Quota{} }
	if project.Limits == (inventory.Quota{}) && !slices.ContainsFunc(project.Zones, hasLimits) {
		seen.Meta = inventory.Meta{}
	}
	key, _ := json.Marshal(seen) // the model is made for JSON
	view, _ := c.firsts.LoadOrStore(string(key), project)
	c.views.Store(project, view)
	return view.(*inventory.Project)
}

func (r *cachedRequest) get(view *inventory.Project) *placement.Result {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byView[view]
}

// put keeps one result for all that go to the same clouds.
func (r *cachedRequest) put(view *inventory.Project, result *placement.Result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	at := slices.IndexFunc(r.distinct, func(other *placement.Result) bool {
		return slices.EqualFunc(other.Resources, result.Resources, sameCloud)
	})
	if at < 0 {
		at = len(r.distinct)
		r.distinct = append(r.distinct, result)
	}
	if r.byView == nil {
		r.byView = map[*inventory.Project]*placement.Result{}
	}
	r.byView[view] = r.distinct[at]
}

func sameCloud(a, b placement.Placement) bool {
	return a.Status == b.Status && cloudOf(&a) == cloudOf(&b) && (a.LoadBalancer == nil) == (b.LoadBalancer == nil)
}

// cloud is all of a place that the verdict on tags depends on.
type cloud struct {
	kind inventory.AccountType
	nsx  bool
}

func cloudOf(p *placement.Placement) cloud {
	if p.Account == nil {
		return cloud{}
	}
	return cloud{p.Account.Type, p.Account.NSX != ""}
}
