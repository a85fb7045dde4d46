package kubernetes

import (
	"context"
	"time"

	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/fleet"
	"github.com/tagplane/tagplane/internal/node/nodeinfo"
)

var _ nodeinfo.Lister = (*Cluster)(nil)

// Nodes implements nodeinfo.Lister.
func (c *Cluster) Nodes(ctx context.Context, now time.Time) ([]nodeinfo.Node, error) {
	nodes, err := fleet.Read(ctx, c.client, catalog.Default(), "", now)
	return nodes, mark(err)
}
