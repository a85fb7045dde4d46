package reconcile

import (
	"context"
	"slices"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/selector"
	"github.com/tagplane/tagplane/inventory"
)

// Found is a resource that List found.
type Found struct {
	Account string `json:"account"`
	provider.Resource
}

// List finds resources in accounts, sorted by account, type and name. An account
// that cannot be read in full gives a failure, and none of its resources.
func (e *Engine) List(
	ctx context.Context, accounts []inventory.Account, q provider.Query, tags selector.Selector,
) (found []Found, failures []Finding, err error) {
	open, err := e.connect(ctx, accounts)
	if err != nil {
		return nil, nil, err
	}
	defer open.close()
	listings, errs, count := make([]listing, len(accounts)), make([]error, len(accounts)), e.counter(0)
	err = e.each(ctx, len(accounts), func(ctx context.Context, i int) error {
		c := open[accounts[i].Name]
		matcher := tags.For(*c.dialect)
		listings[i].keep = func(r provider.Resource) bool { return q.Matches(r) && matcher.Matches(r.Tags) }
		errs[i] = listings[i].list(ctx, c, []provider.Query{q}, count)
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	found, failures = []Found{}, []Finding{}
	for i, account := range accounts {
		if errs[i] != nil {
			failures = append(failures, Finding{Ref: Ref{Site: SiteOf(account)}, Reason: errs[i].Error()})
			continue
		}
		for _, r := range listings[i].resources {
			found = append(found, Found{account.Name, r})
		}
	}
	ref := func(f Found) Ref { return refTo(Site{Account: f.Account}, f.Resource) }
	slices.SortFunc(found, func(a, b Found) int { return ref(a).compare(ref(b)) })
	return found, failures, nil
}
