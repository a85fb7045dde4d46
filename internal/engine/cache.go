package engine

import (
	"crypto/sha256"
	"encoding/json"
	"slices"
	"sync"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// PlaceCache remembers where requests go on one snapshot. A catalogue's templates often
// ask for the same, and its projects often share a View. A result may therefore name
// another project. It is safe for concurrent use.
type PlaceCache struct {
	// CloudsOnly keeps one result for all that have the same statuses and go to the
	// same clouds. That takes so little memory that a whole catalogue can be kept.
	CloudsOnly bool

	requests sync.Map // of *cachedRequest, by Instances.hash
}

type cachedRequest struct {
	mu       sync.Mutex
	byView   map[*View]*placement.Result
	distinct []*placement.Result
}

// place is Usage.Place.
func (c *PlaceCache) place(s Snapshot, e *Evaluated, request placement.Request) (*placement.Result, error) {
	if c == nil || len(e.addresses) > 0 || request.IgnoreRoom {
		return s.Usage.Place(request)
	}
	view := s.ViewOf(e.Project)
	if !c.CloudsOnly && !view.IsShared() {
		return s.Usage.Place(request)
	}
	cached := c.entryOf(e.Instances)
	if result := cached.get(view); result != nil {
		return result, nil
	}
	result, err := s.Usage.Place(request)
	// A warning has a place in one template, and the name of one project.
	if err == nil && len(result.Warnings) == 0 && result.Complete && !result.Searched {
		cached.put(view, result, c.CloudsOnly)
	}
	return result, err
}

func (c *PlaceCache) entryOf(in *Instances) *cachedRequest {
	if in.hash == nil {
		text, _ := json.Marshal(in.Resources) // they are plain data
		in.hash = new(sha256.Sum256(text))
	}
	entry, known := c.requests.Load(*in.hash)
	if !known {
		entry, _ = c.requests.LoadOrStore(*in.hash, &cachedRequest{byView: map[*View]*placement.Result{}})
	}
	return entry.(*cachedRequest)
}

func (r *cachedRequest) get(view *View) *placement.Result {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byView[view]
}

func (r *cachedRequest) put(view *View, result *placement.Result, cloudsOnly bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if cloudsOnly {
		isAlike := func(other *placement.Result) bool {
			return slices.EqualFunc(other.Resources, result.Resources, sameCloud)
		}
		if at := slices.IndexFunc(r.distinct, isAlike); at >= 0 {
			result = r.distinct[at]
		} else {
			r.distinct = append(r.distinct, result)
		}
	}
	r.byView[view] = result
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
