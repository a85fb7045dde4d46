package reconcile

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tagplane/tagplane/diag"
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

func (e *Engine) now() time.Time {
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

// accountAt returns the account that leads to a site.
func (e *Engine) accountAt(site Site) (inventory.Account, error) {
	account, err := FindAccount(e.Accounts, site.Account)
	if now := SiteOf(account); err == nil && now != site {
		err = provider.Setupf("the account %q now leads to %q, not %q", site.Account, now.Address, site.Address)
	}
	return account, err
}

// cloud is an account, opened if err is nil.
type cloud struct {
	keys
	provider.Provider
	account inventory.Account
	site    Site
	err     error
}

// clouds are the accounts that one operation works in, by name.
type clouds map[string]*cloud

// connect opens accounts. One that is wrongly set up is an error, so that
// nothing is begun; one that is out of reach keeps its error to itself.
func (e *Engine) connect(ctx context.Context, accounts []inventory.Account) (clouds, error) {
	open, list := clouds{}, []*cloud{}
	for _, account := range accounts {
		if open[account.Name] == nil {
			open[account.Name] = &cloud{keys: keysOf(account), account: account, site: SiteOf(account)}
			list = append(list, open[account.Name])
		}
	}
	err := e.each(ctx, len(list), func(_ context.Context, i int) error {
		// The provider outlives the workers' context.
		if p, err := e.Open(ctx, list[i].account, e.Env); err != nil {
			list[i].err = err
		} else {
			list[i].Provider = p
		}
		return nil
	})
	var problems diag.List
	for _, c := range list {
		if errors.Is(c.err, provider.ErrSetup) {
			problems.Errorf(c.account.Pos, "account %s: %v", c.account.Name, c.err)
		}
	}
	if err == nil {
		err = problems.Err()
	}
	if err != nil {
		open.close()
		return nil, err
	}
	return open, nil
}

// connectFor opens the accounts that steps are in.
func (e *Engine) connectFor(ctx context.Context, steps []Step) (clouds, error) {
	var accounts []inventory.Account
	seen := map[Site]bool{}
	for _, step := range steps {
		if seen[step.Site] {
			continue
		}
		account, err := e.accountAt(step.Site)
		if err != nil {
			return nil, err
		}
		seen[step.Site], accounts = true, append(accounts, account)
	}
	return e.connect(ctx, accounts)
}

func (cs clouds) close() {
	for _, c := range cs {
		if c.Provider != nil {
			_ = c.Close() // a session that is not ended expires by itself
		}
	}
}

func (c *cloud) read(ctx context.Context, id string) (provider.Resource, error) {
	if c.err != nil {
		// Not wrapped: a 404 from a login must not pass for a vanished resource.
		return provider.Resource{}, errors.New(c.err.Error())
	}
	return c.Read(ctx, id)
}
