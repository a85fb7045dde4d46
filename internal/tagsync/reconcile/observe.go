package reconcile

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/provider"
)

// accountState is all that planning needs to know of one account.
type accountState struct {
	listing
	cloud    *cloud
	holdings map[string]Holding
	// missing are the resources that the owner wrote to, and that were not found.
	missing  []Ref
	failures []Finding
	// unread is set if the account could not be listed.
	unread bool
	// related are the machines and containers that lie outside the listing.
	related map[string]readResult
}

type readResult struct {
	resource provider.Resource
	err      error
}

// observe reads an account's cloud and its part of the ledger.
func (e *Engine) observe(ctx context.Context, c *cloud, goal Goal, count func(int)) (*accountState, error) {
	s := &accountState{cloud: c}
	// The ledger is read while the listing waits for the cloud.
	group, listCtx := errgroup.WithContext(ctx)
	if e.Ledger != nil {
		group.Go(func() (err error) {
			s.holdings, err = e.Ledger.Holdings(ctx, c.site)
			return err
		})
	}
	var queries []provider.Query
	var needs Target
	for _, target := range goal.Targets() {
		if target.Account == c.account.Name {
			queries = append(queries, target.Query)
			needs.Machines = needs.Machines || target.Machines
			needs.Containers = needs.Containers || target.Containers
		}
	}
	listErr := s.list(listCtx, c, queries, count)
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if errors.Is(listErr, provider.ErrSetup) {
		return nil, diag.List{c.setupError(listErr)}
	}
	// Half a listing would look like resources that lost their scale set.
	if listErr != nil {
		return &accountState{cloud: c, unread: true, failures: []Finding{c.finding("%v", listErr)}}, nil
	}
	if err := e.readUnlisted(ctx, s, goal.Owner(), count); err != nil {
		return nil, err
	}
	return s, e.readRelated(ctx, s, needs, count)
}

// unlisted returns the resources that the owner wrote to and no listing showed.
func (s *accountState) unlisted(owner string) []Ref {
	var refs []Ref
	for id, held := range s.holdings {
		if !s.seen[id] && held.involves(owner) {
			refs = append(refs, held.Resource)
		}
	}
	slices.SortFunc(refs, Ref.compare)
	return refs
}

// readUnlisted reads what the owner wrote to before and its targets no longer
// cover. Only a read proves a resource gone: a listing can lag.
func (e *Engine) readUnlisted(ctx context.Context, s *accountState, owner string, count func(int)) error {
	const worthListing = 50
	refs := s.unlisted(owner)
	if len(refs) > worthListing {
		queries := make([]provider.Query, len(refs))
		for i, ref := range refs {
			queries[i].Types = []provider.Type{ref.Type}
		}
		s.keep = func(r provider.Resource) bool { return s.holdings[r.ID].involves(owner) }
		err := s.list(ctx, s.cloud, queries, count) // it only saves calls; the reads below report what is wrong
		refs = s.unlisted(owner)
		// Where nothing can be proved gone the missing pile up, and reading them would prove nothing.
		if err == nil && len(refs) > worthListing && s.cloud.found.ID == "" {
			s.missing = refs
			return nil
		}
	}
	ids := make([]string, len(refs))
	for i, ref := range refs {
		ids[i] = ref.ID
	}
	results, err := e.readAll(ctx, s.cloud, ids, count)
	for i, result := range results {
		switch {
		case result.err == nil:
			s.resources = append(s.resources, result.resource)
		case errors.Is(result.err, provider.ErrGone):
			s.missing = append(s.missing, refs[i])
		default:
			s.failures = append(s.failures, Finding{Ref: refs[i], Reason: result.err.Error()})
		}
	}
	return err
}

func (e *Engine) readAll(ctx context.Context, c *cloud, ids []string, count func(int)) ([]readResult, error) {
	results := make([]readResult, len(ids))
	err := e.each(ctx, len(ids), func(ctx context.Context, i int) error {
		results[i].resource, results[i].err = c.read(ctx, ids[i])
		count(1)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

// readRelated reads the machines and containers that the goal needs and the listing lacks.
func (e *Engine) readRelated(ctx context.Context, s *accountState, needs Target, count func(int)) error {
	s.related = map[string]readResult{}
	for next := s.resources; len(next) > 0 && (needs.Machines || needs.Containers); {
		var ids []string
		ask := func(id string) {
			if _, asked := s.related[id]; !asked && !s.seen[id] {
				s.related[id] = readResult{}
				ids = append(ids, id)
			}
		}
		for _, r := range next {
			if needs.Machines && isAttached(r) {
				ask(r.Parent)
			}
			for i := 0; needs.Containers && i < len(r.Containers); i++ {
				ask(r.Containers[i])
			}
		}
		results, err := e.readAll(ctx, s.cloud, ids, count)
		if err != nil {
			return err
		}
		next = nil
		for i, result := range results {
			s.related[ids[i]] = result
			if result.err == nil && isAttached(result.resource) { // an address's interface
				next = append(next, provider.Resource{Type: result.resource.Type, Parent: result.resource.Parent})
			}
		}
	}
	return nil
}

func isAttached(r provider.Resource) bool {
	return r.Parent != "" && (r.Type == provider.Disk || r.Type == provider.NIC || r.Type == provider.PublicIP)
}
