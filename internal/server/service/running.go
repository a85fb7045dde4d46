package service

import (
	"context"

	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/deployment"
	"github.com/tagplane/tagplane/internal/server/reservations"
	"github.com/tagplane/tagplane/inventory"
)

// ownMachines returns the machines of the deployments that a principal sees.
// Reservations count their room. The inventory lists one too only if an import
// found it on another compute than it was placed on, and then under the same name.
func (s *Service) ownMachines(ctx context.Context, who auth.Principal, state *reservations.State) ([]inventory.Machine, error) {
	return deployment.Running(ctx, s.store.Queries, state, who.Projects())
}
