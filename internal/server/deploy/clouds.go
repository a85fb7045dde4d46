package deploy

import (
	"context"
	"fmt"
	"sync"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
)

// clouds opens each account once, for one request or task.
type clouds struct {
	config *Config
	inv    *inventory.Inventory

	mu   sync.Mutex
	open map[string]provider.Provider
}

func (e *Engine) newClouds(inv *inventory.Inventory) *clouds {
	return &clouds{config: &e.config, inv: inv, open: map[string]provider.Provider{}}
}

func (c *clouds) close() {
	for name, p := range c.open {
		if err := p.Close(); err != nil {
			c.config.Logger.Warn("closing an account failed", "account", name, "error", err)
		}
	}
}

// connect returns the account's provider as a T. ability completes "tagplane cannot".
func connect[T any](ctx context.Context, c *clouds, name, ability string) (none T, _ error) {
	account := c.inv.Account(name)
	switch {
	case account == nil:
		return none, provider.Setupf("the inventory has no account %q", name)
	case c.config.Open == nil:
		return none, provider.Refusef("this server is not connected to any cloud")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open[name] == nil {
		p, err := c.config.Open(ctx, *account, c.config.Env)
		if err != nil {
			return none, fmt.Errorf("account %q: %w", name, err)
		}
		c.open[name] = p
	}
	able, ok := c.open[name].(T)
	if !ok {
		return none, provider.Refusef("tagplane cannot %s on %s, the type of account %q", ability, account.Type, name)
	}
	return able, nil
}

func (c *clouds) provisioner(ctx context.Context, r *resource) (provider.Provisioner, error) {
	return connect[provider.Provisioner](ctx, c, r.Handle.Region.Account(), "create machines or volumes")
}

func (c *clouds) replicator(ctx context.Context, r *resource) (provider.Replicator, error) {
	return connect[provider.Replicator](ctx, c, r.NSX, "replicate tags")
}

func (c *clouds) groupKeeper(ctx context.Context, r *resource) (provider.GroupKeeper, error) {
	return connect[provider.GroupKeeper](ctx, c, r.NSX, "keep security groups")
}
