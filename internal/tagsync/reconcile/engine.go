package reconcile

import (
	"cmp"
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
)

// DefaultWorkers is how many resources are worked on at once. The providers
// keep to their clouds' rate limits whatever it is.
const DefaultWorkers = 8

// Engine plans and applies on the accounts of one inventory.
type Engine struct {
	Accounts []inventory.Account
	Open     provider.Opener
	Env      provider.Env
	// Ledger may be nil for List and Plan, as if it were empty.
	Ledger Ledger

	// The rest are optional. Progress is called from several goroutines, with a
	// total of 0 while it is not known.
	Workers  int
	Now      func() time.Time
	Progress func(done, total int)
}

// Time is the engine's clock.
func (e *Engine) Time() time.Time {
	if e.Now == nil {
		return time.Now().UTC()
	}
	return e.Now().UTC()
}

// counter returns a function that adds to the work done, and reports it.
func (e *Engine) counter(total int) func(n int) {
	var mu sync.Mutex
	done := 0
	return func(n int) {
		mu.Lock()
		defer mu.Unlock()
		if done += n; e.Progress != nil {
			e.Progress(done, total)
		}
	}
}

// each calls work for 0 to n-1 in parallel, and stops at the first error.
func (e *Engine) each(ctx context.Context, n int, work func(ctx context.Context, i int) error) error {
	group, inner := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(max(e.Workers, 0), DefaultWorkers))
	for i := 0; i < n && inner.Err() == nil; i++ {
		group.Go(func() error { return work(inner, i) })
	}
	err := group.Wait()
	return cmp.Or(ctx.Err(), err)
}

// FindAccount returns the account of that name, or an error that suggests one.
func FindAccount(accounts []inventory.Account, name string) (inventory.Account, error) {
	names := make([]string, len(accounts))
	for i, account := range accounts {
		if account.Name == name {
			return account, nil
		}
		names[i] = account.Name
	}
	return inventory.Account{}, provider.Setupf("the inventory has no account %q%s", name, suggest.HintOrList(name, names))
}
