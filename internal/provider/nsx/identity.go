package nsx

import (
	"context"
	"errors"
	"net/http"

	"github.com/tagplane/tagplane/internal/provider"
)

// Identify implements provider.Identifier, with the id of the manager's own site.
func (m *Manager) Identify(ctx context.Context) (provider.Identity, error) {
	site, err := call[struct {
		UniqueID string `json:"unique_id"`
	}](ctx, m, http.MethodGet, policyAPI+"/infra/sites/default", nil)
	if err != nil && !errors.Is(err, provider.ErrDenied) && !errors.Is(err, provider.ErrGone) {
		return provider.Identity{}, err
	}
	return provider.NewIdentity("NSX site", site.UniqueID, m.account.Endpoint), nil
}
