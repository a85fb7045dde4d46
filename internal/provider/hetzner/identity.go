package hetzner

import (
	"context"

	"github.com/tagplane/tagplane/internal/provider"
)

// Identify implements provider.Identifier. The API does not say which project a
// token belongs to, so the ID is empty.
func (p *Provider) Identify(context.Context) (provider.Identity, error) {
	return provider.NewIdentity("Hetzner project", "", p.account.Endpoint), nil
}
