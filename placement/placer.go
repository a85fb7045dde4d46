package placement

import (
	"sync"

	"github.com/tagplane/tagplane/internal/base/packing"
	"github.com/tagplane/tagplane/inventory"
)

// placer decides for one request. It owns all the memory that deciding writes.
type placer struct {
	index         *Index
	project       *project
	admitsNetwork func(ID, *inventory.Network) bool
	budget        *packing.Budget
	draft         draft
	apart         map[string][]*apartRule // by group
	// explaining makes trials find the first filter that fails, and not just any.
	explaining bool

	ownBudget packing.Budget
	connector connector
	matcher   matcher
	matched   []uint64
	query     query
	shortlist shortlist
	trials    [2]trial
	found     trial // by a search
	scratch   modelScratch
}

// placers saves lint and the server, which place without pause, from allocating.
var placers = sync.Pool{New: func() any { return &placer{} }}

func newPlacer(u *Usage, project *project, req *Request) *placer {
	p := placers.Get().(*placer)
	p.start(u, project, req)
	return p
}

func (p *placer) start(u *Usage, project *project, req *Request) {
	p.index = u.index
	p.project = project
	p.admitsNetwork = req.Admits
	p.apart = nil
	p.draft.reset(u)
	p.draft.ignoresRoom = req.IgnoreRoom
	p.ownBudget.Steps = MaxSteps
	if p.budget = &p.ownBudget; req.Budget != nil {
		p.budget = &req.Budget.steps
	}
}

func (p *placer) recycle() { placers.Put(p) }

// begin checks a request, and returns its groups ready for deciding. They last
// until the placer is recycled.
func (u *Usage) begin(req *Request) (*placer, []group, error) {
	project, err := u.index.project(req.Project)
	if err != nil {
		return nil, nil, err
	}
	instances, err := sortInstances(req.Resources, &project.Constraints)
	if err != nil {
		return nil, nil, err
	}
	p := newPlacer(u, project, req)
	groups := p.connector.connect(instances)
	p.collectApartRules(groups)
	for n := range groups {
		p.prepare(&groups[n], nil)
	}
	return p, groups, nil
}
