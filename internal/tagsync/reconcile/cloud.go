package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
)

// cloud is an account, opened if err is nil.
type cloud struct {
	keys
	provider.Provider
	account inventory.Account
	site    Site
	err     error

	// found is what the account leads to, and recorded what it led to when the
	// owner wrote there. Both are set by identify.
	found, recorded provider.Identity
}

// clouds are the accounts that one operation works in, by name.
type clouds map[string]*cloud

// connect opens accounts. One that is wrongly set up is an error, so that
// nothing is begun; one that is out of reach keeps its error to itself.
func (e *Engine) connect(ctx context.Context, accounts []inventory.Account) (clouds, error) {
	open := e.openAll(ctx, accounts)
	if err := cmp.Or(ctx.Err(), open.setupErrors()); err != nil {
		open.close()
		return nil, err
	}
	return open, nil
}

func (e *Engine) openAll(ctx context.Context, accounts []inventory.Account) clouds {
	open := clouds{}
	for _, account := range accounts {
		open[account.Name] = &cloud{keys: keysOf(account), account: account, site: SiteOf(account), err: context.Canceled}
	}
	list := open.sorted()
	_ = e.each(ctx, len(list), func(_ context.Context, i int) error { // one that is not begun keeps its error
		// The provider outlives the workers' context.
		p, err := e.Open(ctx, list[i].account, e.Env)
		if list[i].err = err; err == nil {
			list[i].Provider = p
		}
		return nil
	})
	return open
}

func (cs clouds) sorted() []*cloud {
	return slices.SortedFunc(maps.Values(cs), func(a, b *cloud) int { return cmp.Compare(a.account.Name, b.account.Name) })
}

func (cs clouds) setupErrors() error {
	var problems diag.List
	for _, c := range cs.sorted() {
		if errors.Is(c.err, provider.ErrSetup) {
			problems.Add(c.setupError(c.err))
		}
	}
	return problems.Err()
}

func (c *cloud) setupError(err error) diag.Problem {
	return diag.Errorf(c.account.Pos, "account %s: %v", c.account.Name, err)
}

func (e *Engine) bindings(ctx context.Context) ([]Binding, error) {
	if e.Ledger == nil {
		return nil, nil
	}
	return e.Ledger.Bindings(ctx)
}

// connectAs is connect for an owner's work: it asks each cloud which one it is.
func (e *Engine) connectAs(ctx context.Context, owner string, accounts []inventory.Account) (clouds, error) {
	bindings, err := e.bindings(ctx)
	if err != nil {
		return nil, err
	}
	open, err := e.connect(ctx, accounts)
	if err != nil {
		return nil, err
	}
	list := open.sorted()
	err = e.each(ctx, len(list), func(ctx context.Context, i int) error {
		list[i].identify(ctx, owner, bindings)
		return nil
	})
	if err = cmp.Or(err, open.setupErrors()); err != nil {
		open.close()
		return nil, err
	}
	return open, nil
}

// identify also follows a cloud that the ledger knows under an earlier address.
func (c *cloud) identify(ctx context.Context, owner string, bindings []Binding) {
	if c.err != nil {
		return
	}
	if c.found, c.err = c.Identify(ctx); c.err != nil {
		return
	}
	known := slices.ContainsFunc(bindings, func(b Binding) bool { return b.Site == c.site })
	moved := slices.IndexFunc(bindings, func(b Binding) bool {
		return b.Account == c.site.Account && b.Cloud.ID != "" && b.Cloud.ID == c.found.ID
	})
	if !known && moved >= 0 {
		c.site = bindings[moved].Site
	}
	for _, b := range bindings {
		if b.Owner == owner && b.Site == c.site {
			c.recorded = b.Cloud
		}
	}
}

// connectFor opens the accounts that an owner's steps are in.
func (e *Engine) connectFor(ctx context.Context, owner string, steps []Step) (clouds, error) {
	var accounts []inventory.Account
	sites := map[Site]bool{}
	for _, step := range steps {
		if sites[step.Site] {
			continue
		}
		account, err := FindAccount(e.Accounts, step.Account)
		if err != nil {
			return nil, err
		}
		sites[step.Site] = true
		accounts = append(accounts, account)
	}
	open, err := e.connectAs(ctx, owner, accounts)
	if err != nil {
		return nil, err
	}
	for site := range sites {
		if c := open[site.Account]; c.err == nil && c.site != site {
			open.close()
			return nil, leadsElsewhere(site, c.site)
		}
	}
	return open, nil
}

func leadsElsewhere(then, now Site) error {
	return provider.Setupf("the account %q now leads to %q, not %q", then.Account, now.Address, then.Address)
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

// finding is about the whole account.
func (c *cloud) finding(format string, args ...any) Finding {
	return Finding{Ref: Ref{Site: c.site}, Reason: fmt.Sprintf(format, args...)}
}
