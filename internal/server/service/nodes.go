package service

import (
	"context"
	"time"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/node/nodeinfo"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/inventory"
)

const maxNodeListing = time.Minute

// Clusters names the accounts that have nodes. A cluster's nodes belong to no
// project, so they are for administrators.
func (s *Service) Clusters(ctx context.Context, who auth.Principal) (names []string, _ error) {
	if err := needAdmin(who, "see a cluster's nodes"); err != nil {
		return nil, err
	}
	estate, err := s.Estate(ctx, who)
	if err != nil {
		return nil, err
	}
	for _, account := range estate.Inventory.Accounts {
		if account.Type == inventory.Kubernetes {
			names = append(names, account.Name)
		}
	}
	return names, nil
}

// Nodes asks a cluster what its agents have published.
func (s *Service) Nodes(ctx context.Context, who auth.Principal, cluster string) ([]nodeinfo.Node, error) {
	if err := needAdmin(who, "see a cluster's nodes"); err != nil {
		return nil, err
	}
	estate, err := s.Estate(ctx, who)
	if err != nil {
		return nil, err
	}
	account := estate.Inventory.Account(cluster)
	if account == nil || account.Type != inventory.Kubernetes {
		return nil, apitypes.NotFound.Errorf("the inventory has no cluster named %q", cluster)
	}
	ctx, cancel := context.WithTimeout(ctx, maxNodeListing)
	defer cancel()
	opened, err := s.open(ctx, *account, s.config.Engine.Env)
	if err != nil {
		return nil, apitypes.Upstream.Wrap(err)
	}
	defer opened.Close()
	lister, ok := opened.(nodeinfo.Lister)
	if !ok {
		return nil, apitypes.Upstream.Errorf("this server cannot list the nodes of %q", cluster)
	}
	nodes, err := lister.Nodes(ctx, s.Now())
	return nodes, apitypes.Upstream.Wrap(err)
}
