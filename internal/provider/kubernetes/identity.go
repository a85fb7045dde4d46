package kubernetes

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/provider"
)

// Identify implements provider.Identifier, with the UID of kube-system, which
// lasts as long as the cluster.
func (c *Cluster) Identify(ctx context.Context) (provider.Identity, error) {
	namespace, err := kube.Get[metav1.PartialObjectMetadata](ctx, c.client, "/api/v1/namespaces/kube-system")
	if err != nil && !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) {
		return provider.Identity{}, mark(err)
	}
	return provider.NewIdentity("Kubernetes cluster", string(namespace.UID), c.server), nil
}
