package reconcile

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
)

// Plan works out what would bring the clouds to a goal. It writes nothing, not
// even to the ledger. What cannot be read is in the plan's Failures.
func (e *Engine) Plan(ctx context.Context, goal Goal) (*Plan, error) {
	plan := newPlan(goal.Owner())
	accounts, err := e.accountsFor(ctx, goal, plan)
	if err != nil {
		return nil, err
	}
	open, err := e.connect(ctx, accounts)
	if err != nil {
		return nil, err
	}
	defer open.close()

	names, count := slices.Sorted(maps.Keys(open)), e.counter(0)
	surveys := make([]survey, len(names))
	err = e.each(ctx, len(names), func(ctx context.Context, i int) (err error) {
		surveys[i], err = e.survey(ctx, open[names[i]], goal, count)
		return err
	})
	if err != nil {
		return nil, err
	}
	for i, s := range surveys {
		if err := s.addTo(plan, open[names[i]], goal); err != nil {
			return nil, err
		}
	}
	plan.sort()
	return plan, nil
}

// accountsFor returns the goal's accounts, and those that its owner wrote to before.
func (e *Engine) accountsFor(ctx context.Context, goal Goal, plan *Plan) ([]inventory.Account, error) {
	var accounts []inventory.Account
	for _, target := range goal.Targets() {
		account, err := FindAccount(e.Accounts, target.Account)
		if err != nil {
			return nil, err
		}
		accounts = append(accounts, account)
	}
	if e.Ledger == nil {
		return accounts, nil
	}
	sites, err := e.Ledger.Sites(ctx, goal.Owner())
	for _, site := range sites {
		if account, err := e.accountAt(site); err == nil {
			accounts = append(accounts, account)
		} else {
			plan.Warnings = append(plan.Warnings, fmt.Sprintf("tags that %s wrote earlier are left as they are: %v", goal.Owner(), err))
		}
	}
	return accounts, err
}

// survey is all that planning needs to know of one account.
type survey struct {
	listing
	holdings map[string]Holding
	gone     []Ref
	failures []Finding
}

func (s survey) addTo(plan *Plan, c *cloud, goal Goal) error {
	plan.Failures = append(plan.Failures, s.failures...)
	if s.allGone(plan.Owner) {
		plan.Warnings = append(plan.Warnings, fmt.Sprintf(
			"all %s that %s tagged in the account %q are gone, and an apply forgets them; check that its credentials lead where they did",
			words.Count(len(s.gone), "resource"), plan.Owner, c.account.Name))
	}
	for _, ref := range s.gone {
		plan.add(Step{Ref: ref})
	}
	p := planner{keys: c.keys, plan: plan, site: c.site, judge: goal.Judge(c.account, s.resources)}
	for _, r := range s.resources {
		if err := p.consider(r, s.holdings[r.ID]); err != nil {
			return err
		}
	}
	return nil
}

// allGone is how an account looks when a profile, a token or a kubeconfig's
// context leads somewhere else today, which its Site cannot tell.
func (s survey) allGone(owner string) bool {
	held := 0
	for _, holding := range s.holdings {
		if holding.involves(owner) {
			held++
		}
	}
	return held > 1 && held == len(s.gone)
}

func (e *Engine) survey(ctx context.Context, c *cloud, goal Goal, count func(int)) (s survey, err error) {
	// The ledger is read while the listing waits for the cloud.
	group, listCtx := errgroup.WithContext(ctx)
	if e.Ledger != nil {
		group.Go(func() (err error) {
			s.holdings, err = e.Ledger.Holdings(ctx, c.site)
			return err
		})
	}
	var queries []provider.Query
	for _, target := range goal.Targets() {
		if target.Account == c.account.Name {
			queries = append(queries, target.Query)
		}
	}
	listErr := s.list(listCtx, c, queries, count)
	if err := group.Wait(); err != nil {
		return survey{}, err
	}
	// Half a listing would look like resources that lost their scale set.
	if listErr != nil {
		return survey{failures: []Finding{{Ref: Ref{Site: c.site}, Reason: listErr.Error()}}}, nil
	}
	return s, e.findStrays(ctx, c, &s, goal.Owner(), count)
}

// strays returns the resources that the owner wrote to and no listing showed.
func (s *survey) strays(owner string) []Ref {
	var refs []Ref
	for id, held := range s.holdings {
		if !s.seen[id] && held.involves(owner) {
			refs = append(refs, held.Resource)
		}
	}
	slices.SortFunc(refs, Ref.compare)
	return refs
}

// findStrays reads what the owner wrote to before and its targets no longer
// cover. Only a read proves a resource gone: a listing can lag.
func (e *Engine) findStrays(ctx context.Context, c *cloud, s *survey, owner string, count func(int)) error {
	const worthListing = 50
	refs := s.strays(owner)
	if len(refs) > worthListing {
		queries := make([]provider.Query, len(refs))
		for i, ref := range refs {
			queries[i].Types = []provider.Type{ref.Type}
		}
		s.keep = func(r provider.Resource) bool { return s.holdings[r.ID].involves(owner) }
		_ = s.list(ctx, c, queries, count) // it only saves calls; the reads below report what is wrong
		refs = s.strays(owner)
	}
	found, errs := make([]provider.Resource, len(refs)), make([]error, len(refs))
	err := e.each(ctx, len(refs), func(ctx context.Context, i int) error {
		found[i], errs[i] = c.read(ctx, refs[i].ID)
		count(1)
		return nil
	})
	if err != nil {
		return err
	}
	for i, ref := range refs {
		switch {
		case errs[i] == nil:
			s.resources = append(s.resources, found[i])
		case errors.Is(errs[i], provider.ErrGone):
			s.gone = append(s.gone, ref)
		default:
			s.failures = append(s.failures, Finding{Ref: ref, Reason: errs[i].Error()})
		}
	}
	return nil
}

// listing collects resources, each once.
type listing struct {
	// keep, if set, leaves out the resources that it returns false for.
	keep      func(provider.Resource) bool
	resources []provider.Resource
	seen      map[string]bool
}

func (l *listing) list(ctx context.Context, c *cloud, queries []provider.Query, count func(int)) error {
	if c.err != nil {
		return c.err
	}
	if l.seen == nil {
		l.seen = map[string]bool{}
	}
	for _, q := range mergeQueries(queries) {
		for page, err := range c.List(ctx, q) {
			if err != nil {
				return err
			}
			for _, r := range page {
				if !l.seen[r.ID] && (l.keep == nil || l.keep(r)) {
					l.seen[r.ID], l.resources = true, append(l.resources, r)
				}
			}
			count(len(page))
		}
	}
	return nil
}

// mergeQueries returns one query for each scope, without those that a query
// for the whole account covers. Scopes are not widened, since the credentials
// may reach no further.
func mergeQueries(queries []provider.Query) []provider.Query {
	var merged []provider.Query
	for _, q := range queries {
		i := slices.IndexFunc(merged, func(m provider.Query) bool { return strings.EqualFold(m.Scope, q.Scope) })
		switch {
		case i < 0:
			merged = append(merged, provider.Query{Types: slices.Clone(q.Types), Scope: q.Scope})
		case len(q.Types) == 0:
			merged[i].Types = nil
		default:
			for _, t := range q.Types {
				if !merged[i].Wants(t) {
					merged[i].Types = append(merged[i].Types, t)
				}
			}
		}
	}
	i := slices.IndexFunc(merged, func(m provider.Query) bool { return m.Scope == "" })
	if i < 0 {
		return merged
	}
	whole := merged[i]
	return slices.DeleteFunc(merged, func(m provider.Query) bool {
		uncovered := slices.ContainsFunc(m.Types, func(t provider.Type) bool { return !whole.Wants(t) })
		return m.Scope != "" && !uncovered && (len(m.Types) > 0 || len(whole.Types) == 0)
	})
}
