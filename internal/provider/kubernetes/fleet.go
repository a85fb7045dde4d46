package kubernetes

import (
	"context"
	"time"

	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/fleet"
	"github.com/tagplane/tagplane/internal/node/nodeinfo"
)

var _ nodeinfo.Lister = (*Cluster)(nil)

// Nodes implements nodeinfo.Lister.
func (c *Cluster) Nodes(ctx context.Context, now time.Time) ([]nodeinfo.Node, error) {
	client, err := kube.New(c.config)
	if err != nil {
		return nil, err
	}
	return fleet.Read(ctx, client, catalog.Default(), "", now)
}
