package storage

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/azure/armclient"
	"github.com/tagplane/tagplane/internal/provider/azure/blob"
	"github.com/tagplane/tagplane/inventory"
)

const (
	accountType    = "Microsoft.Storage/storageAccounts"
	storageVersion = "2024-01-01"
)

// Policy opens the lifecycle policy of the account's storage account, which is
// looked up by name if resourceGroup is empty.
func (o Opener) Policy(account inventory.Account, resourceGroup string) (blob.PolicyStore, error) {
	if err := checkAccountName(account.StorageAccount); err != nil {
		return nil, provider.Setupf("account %q: %w", account.Name, err)
	}
	client, err := armclient.New(account, o.Env)
	if err != nil {
		return nil, provider.Setupf("account %q: %w", account.Name, err)
	}
	store := &policyStore{client: client, name: account.StorageAccount}
	if resourceGroup != "" {
		if err := armclient.CheckGroupName(resourceGroup); err != nil {
			return nil, err
		}
		store.id = client.Group(resourceGroup) + "/providers/" + accountType + "/" + store.name
	}
	return store, nil
}

type policyStore struct {
	client *armclient.Client
	name   string
	id     string // empty until it has been looked up
}

type policyDocument struct {
	Properties struct {
		Policy blob.Policy `json:"policy"`
	} `json:"properties"`
}

func (s *policyStore) Policy(ctx context.Context) (blob.Policy, error) {
	target, err := s.target(ctx)
	if err != nil {
		return nil, err
	}
	document, err := armclient.Get[policyDocument](ctx, s.client, target)
	switch {
	case armclient.HasCode(err, "ManagementPolicyNotFound"):
		return nil, nil
	case errors.Is(err, provider.ErrGone), armclient.HasCode(err, "StorageAccountNotFound"):
		return nil, provider.Mark(blob.ErrNoStorageAccount, err)
	case err == nil && document.Properties.Policy == nil:
		// Taking this for an empty policy would replace rules that we did not see.
		return nil, errors.New("the answer holds no lifecycle policy")
	}
	return document.Properties.Policy, err
}

func (s *policyStore) ReplacePolicy(ctx context.Context, policy blob.Policy) error {
	target, err := s.target(ctx)
	if err != nil {
		return err
	}
	var document policyDocument
	document.Properties.Policy = policy
	return armclient.Put(ctx, s.client, target, document)
}

func (s *policyStore) target(ctx context.Context) (target armclient.Target, err error) {
	if s.id == "" {
		s.id, err = s.lookUp(ctx)
	}
	return armclient.Target{Path: s.id + "/managementPolicies/default", Version: storageVersion}, err
}

func (s *policyStore) lookUp(ctx context.Context) (id string, err error) {
	list := armclient.Target{Path: s.client.Subscription + "/providers/" + accountType, Version: storageVersion}
	accounts, err := armclient.All[struct{ ID, Name string }](ctx, s.client, list)
	if err != nil {
		return "", err
	}
	var names []string
	for _, account := range accounts {
		if strings.EqualFold(account.Name, s.name) {
			return account.ID, nil
		}
		names = append(names, account.Name)
	}
	return "", fmt.Errorf("%w in the subscription%s", blob.ErrNoStorageAccount, suggest.HintOrList(s.name, names))
}
