package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server/reservations"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// unknownMachines searches the accounts that machines are made in for those
// with a tagplane.id that the database does not have.
func (s *Service) unknownMachines(ctx context.Context) (unknown []apitypes.UnknownMachine, notChecked []string, _ error) {
	state, err := s.engine.Current(ctx)
	if errors.Is(err, reservations.ErrNoInventory) || apitypes.KindOf(err) == apitypes.Conflict {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	for _, account := range state.Inventory().Accounts {
		if !slices.Contains([]inventory.AccountType{inventory.AWS, inventory.Azure, inventory.VSphere, inventory.VMC}, account.Type) {
			continue
		}
		machines, err := s.listMachines(ctx, account)
		if err != nil {
			notChecked = append(notChecked, fmt.Sprintf("%s: %v", account.Name, err))
			continue
		}
		var ids []string
		for _, machine := range machines {
			ids = append(ids, machine.Tags.Values(provider.IDKey)...)
		}
		stored, err := s.store.ResourcesByID(ctx, ids)
		if err != nil {
			return nil, nil, err
		}
		known := map[string]bool{"": true}
		for _, r := range stored {
			known[r.ID] = true
		}
		for _, machine := range machines {
			if !known[strings.Join(machine.Tags.Values(provider.IDKey), "")] {
				unknown = append(unknown, apitypes.UnknownMachine{
					Account: account.Name, ID: machine.ID, Name: machine.Name,
					Deployment: strings.Join(machine.Tags.Values(tag.StandardPrefix+"deployment"), ""),
				})
			}
		}
	}
	return unknown, notChecked, nil
}

func (s *Service) listMachines(ctx context.Context, account inventory.Account) ([]provider.Resource, error) {
	cloud, err := s.open(ctx, account, s.config.Engine.Env)
	if err != nil {
		return nil, err
	}
	defer cloud.Close()
	query := provider.Query{Types: []provider.Type{provider.VM}}
	found, err := provider.All(cloud.List(ctx, query))
	return slices.DeleteFunc(found, func(r provider.Resource) bool { return !query.Matches(r) }), err
}
