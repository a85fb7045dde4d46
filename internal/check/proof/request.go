package proof

import (
	"reflect"
	"slices"
	"sync"

	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// request is a case with nothing left but what its possible places depend on.
// Most cases differ only in sizes, counts and tags, and share one.
type request struct {
	resources []placement.Resource
	answers   sync.Map // *inventory.Project to *answers
}

// requestOf returns a case's request, and where each of its instances is in that.
func (p *fileProof) requestOf(c *choices.Case, fixed template.Values) (_ *request, positions []int) {
	resources := slices.Clone(c.Resources)
	// An address that is typed in may be of any network.
	anyAddress := slices.ContainsFunc(c.AddressInputs, func(path string) bool {
		return !p.choices[path].Complete && fixed.Get(path).IsNull() && p.run.options.Inputs.Get(path).IsNull()
	})
	for i := range resources {
		r := &resources[i]
		if anyAddress {
			r.Addresses = nil
		}
		if p.run.aria {
			editConstraints(r, enforcedByAria)
		}
		p.run.likeFlavors().KeepHardRules(r)
	}
	if p.amend != nil {
		p.amend(resources)
	}
	resources, positions = collapseUnits(resources)
	return p.table.intern(resources), positions
}

// collapseUnits keeps one of the like machines that all go to one compute. It takes resources over.
func collapseUnits(resources []placement.Resource) (kept []placement.Resource, positions []int) {
	linked := map[placement.ID]bool{}
	for i := range resources {
		for _, id := range resources[i].Links {
			linked[id] = true
		}
	}
	kept = resources[:0]
	positions = make([]int, len(resources))
	for i, r := range resources {
		if last := len(kept) - 1; last < 0 || linked[r.ID] || !isSameUnit(&kept[last], r) {
			kept = append(kept, r)
		}
		positions[i] = len(kept) - 1
	}
	return kept, positions
}

func isSameUnit(first *placement.Resource, next placement.Resource) bool {
	isApart := func(c tag.Constraint) bool { return c.Form == tag.Apart }
	if first.ID.Name != next.ID.Name || first.ID.Index > 0 || next.Type.Kind() != placement.Machine || next.PerInstance || slices.ContainsFunc(next.Constraints, isApart) {
		return false
	}
	next.ID = first.ID
	return reflect.DeepEqual(first, &next)
}

// requestIndex has requests by their names and the tags that they ask for.
type requestIndex map[string][]*request

// find looks among the latest few that are alike.
func (x requestIndex) find(key []byte, resources []placement.Resource) *request {
	const compared = 8
	alike := x[string(key)]
	for _, known := range alike[max(len(alike)-compared, 0):] {
		if reflect.DeepEqual(known.resources, resources) {
			return known
		}
	}
	return nil
}

// sharedRequests are the first requests of a run. The versions of a template, and its
// copies, repeat each other's.
type sharedRequests struct {
	mu    sync.Mutex
	index requestIndex
	count int
}

// requestTable has one template's requests.
type requestTable struct {
	own    requestIndex
	shared *sharedRequests
	// room is the most that may be shared.
	room int
}

// intern returns an earlier request that is the same, or else a new one.
func (t *requestTable) intern(resources []placement.Resource) *request {
	key := make([]byte, 0, 256)
	for i := range resources {
		r := &resources[i]
		key = append(append(append(key, r.ID.Name...), r.Flavor...), r.Image...)
		r.ConstraintLists(func(list tag.Constraints) {
			for n := range list {
				key = append(append(key, list[n].Tag.Key...), list[n].Tag.Value...)
			}
		})
	}
	found := t.own.find(key, resources)
	if found == nil {
		found = t.shared.intern(key, resources, t.room)
		t.own[string(key)] = append(t.own[string(key)], found)
	}
	return found
}

func (s *sharedRequests) intern(key []byte, resources []placement.Resource, room int) *request {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := s.index.find(key, resources)
	if found != nil {
		return found
	}
	if found = (&request{resources: resources}); s.count < room {
		s.index[string(key)] = append(s.index[string(key)], found)
		s.count++
	}
	return found
}
