package provisioning

import (
	"context"
	"fmt"
	"sync"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server/deployment"
	"github.com/tagplane/tagplane/inventory"
)

// Clouds opens each account once, for one request or task.
type Clouds struct {
	config *Config
	inv    *inventory.Inventory

	mu   sync.Mutex
	open map[string]provider.Provider
	// identities asks each account once.
	identities map[string]func() (provider.Identity, error)
}

// NewClouds reaches the accounts of an inventory.
func (run *Runner) NewClouds(inv *inventory.Inventory) *Clouds {
	return &Clouds{
		config: &run.config, inv: inv,
		open: map[string]provider.Provider{}, identities: map[string]func() (provider.Identity, error){},
	}
}

// Close ends the sessions.
func (c *Clouds) Close() {
	for name, p := range c.open {
		if err := p.Close(); err != nil {
			c.config.Logger.Warn("closing an account failed", "account", name, "error", err)
		}
	}
}

// connect returns the account's provider as a T. ability completes "tagplane cannot".
func connect[T any](ctx context.Context, c *Clouds, name, ability string) (none T, _ error) {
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

func (c *Clouds) provisioner(ctx context.Context, r *deployment.Resource) (provider.Provisioner, error) {
	return connect[provider.Provisioner](ctx, c, r.Handle.Region.Account(), "create machines or volumes")
}

func (c *Clouds) replicator(ctx context.Context, r *deployment.Resource) (provider.Replicator, error) {
	return connect[provider.Replicator](ctx, c, r.NSX, "replicate tags")
}

func (c *Clouds) groupKeeper(ctx context.Context, r *deployment.Resource) (provider.GroupKeeper, error) {
	return connect[provider.GroupKeeper](ctx, c, r.NSX, "keep security groups")
}

// identity says which cloud the resource's account leads to now.
func (c *Clouds) identity(ctx context.Context, r *deployment.Resource) (provider.Identity, error) {
	account := r.Handle.Region.Account()
	cloud, err := connect[provider.Identifier](ctx, c, account, "identify the cloud")
	if err != nil {
		return provider.Identity{}, err
	}
	c.mu.Lock()
	if c.identities[account] == nil {
		c.identities[account] = sync.OnceValues(func() (provider.Identity, error) { return cloud.Identify(ctx) })
	}
	identify := c.identities[account]
	c.mu.Unlock()
	return identify()
}
