// Package clouds opens the provider for an account. It is the one package that
// imports every cloud's SDK, so only the assembly of a program should import it.
package clouds

import (
	"context"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/azure"
	"github.com/tagplane/tagplane/internal/provider/gcp"
	"github.com/tagplane/tagplane/internal/provider/hetzner"
	"github.com/tagplane/tagplane/internal/provider/kubernetes"
	"github.com/tagplane/tagplane/inventory"
)

// Open is the provider.Opener for every kind of cloud.
func Open(ctx context.Context, account inventory.Account, env provider.Env) (provider.Provider, error) {
	switch account.Type {
	case inventory.Azure:
		return azure.Open(ctx, account, env)

	case inventory.Hetzner:
		return hetzner.Open(ctx, account, env)

	case inventory.AWS:

	case inventory.VSphere, inventory.VMC:

	case inventory.NSX:

	case inventory.GCP:
		return gcp.Open(ctx, account, env)

	case inventory.Kubernetes:
		return kubernetes.Open(ctx, account, env)

	}
	return nil, provider.Setupf("there is no provider for the type %q", account.Type)
}
