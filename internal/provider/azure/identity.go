package azure

import (
	"context"
	"path"

	"github.com/tagplane/tagplane/internal/provider"
)

// Identify implements provider.Identifier. It needs no request: every call names
// the subscription, so other credentials are refused and never shown another.
func (p *Provider) Identify(context.Context) (provider.Identity, error) {
	return provider.NewIdentity("Azure subscription", path.Base(p.client.Subscription), p.account.Endpoint), nil
}
