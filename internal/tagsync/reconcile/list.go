package reconcile

import (
	"context"
	"slices"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
)

// Found is a resource that a search found.
type Found struct {
	Account string `json:"account"`
	provider.Resource
}

// AccountListing is what one account showed.
type AccountListing struct {
	Account inventory.Account
	// Resources are sorted by type and name, and know the machines among them.
	Resources []*Subject
	Gaps      []provider.Gap
	// Err is why the account could not be listed. It then has no Resources.
	Err error
}

// Failure words Err.
func (l AccountListing) Failure() Finding {
	return Finding{Ref: Ref{Site: SiteOf(l.Account)}, Reason: l.Err.Error()}
}

// List returns what a query matches in each account, by the accounts' names. One
// account's failure, or its wrong set-up, stops no other.
func (e *Engine) List(ctx context.Context, accounts []inventory.Account, q provider.Query) ([]AccountListing, error) {
	open := e.openAll(ctx, accounts)
	defer open.close()
	list := open.sorted()
	count := e.counter(0)
	listings := make([]AccountListing, len(list))
	err := e.each(ctx, len(list), func(ctx context.Context, i int) error {
		found := listing{keep: q.Matches}
		listings[i].Account = list[i].account
		if listings[i].Err = found.list(ctx, list[i], []provider.Query{q}, count); listings[i].Err != nil {
			return nil
		}
		subjects := make([]*Subject, len(found.resources))
		for i, r := range found.resources {
			subjects[i] = NewSubject(r)
		}
		slices.SortFunc(subjects, func(a, b *Subject) int { return refTo(Site{}, a.Resource).compare(refTo(Site{}, b.Resource)) })
		link(subjects, nil)
		listings[i].Resources = subjects
		listings[i].Gaps = found.gaps
		return nil
	})
	return listings, err
}
