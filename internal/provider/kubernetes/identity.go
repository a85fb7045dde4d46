package kubernetes

import (
	"context"
	"errors"

	"github.com/tagplane/tagplane/internal/provider"
)

// Identify implements provider.Identifier, with the UID of kube-system, which
// lasts as long as the cluster.
func (c *Cluster) Identify(ctx context.Context) (provider.Identity, error) {
	var namespace struct {
		Metadata struct {
			UID string `json:"uid"`
		} `json:"metadata"`
	}
	err := c.objects.Get(ctx, "/api/v1/namespaces/kube-system", &namespace)
	if err != nil && !errors.Is(err, provider.ErrDenied) && !errors.Is(err, provider.ErrGone) {
		return provider.Identity{}, err
	}
	return provider.NewIdentity("Kubernetes cluster", namespace.Metadata.UID, c.config.Host), nil
}
