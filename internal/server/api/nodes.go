package api

import (
	"context"

	"github.com/tagplane/tagplane/internal/node/nodeinfo"
	"github.com/tagplane/tagplane/internal/server/auth"
)

func (a *api) nodeRoutes() {
	type nodeList struct {
		Nodes []nodeinfo.Node `json:"nodes"`
	}
	answer(a, route{pattern: "GET /v1/clusters/{name}/nodes", id: "listNodes", summary: "List a Kubernetes account's nodes, with their health"},
		func(ctx context.Context, who auth.Principal, in byName) (nodeList, error) {
			nodes, err := a.Nodes(ctx, who, in.Name)
			return nodeList{nodes}, err
		})
}
