package service

import (
	"cmp"
	"context"
	"slices"

	"github.com/tagplane/tagplane/internal/check/tagusage"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/rules"
)

// StoredTagUses returns the tags that the stored rules and expectations name. Only
// an administrator sees any. A file that no longer fits the inventory has none.
func (s *Service) StoredTagUses(ctx context.Context, who auth.Principal) (uses []tagusage.Use, _ error) {
	if !who.IsAdmin() {
		return nil, nil
	}
	estate, err := s.Estate(ctx, who)
	if err != nil {
		return nil, err
	}
	all, err := s.read.AllRules(ctx)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(all, func(a, b apitypes.Rules) int { return cmp.Compare(a.Name, b.Name) })
	for _, stored := range all {
		if req, err := taggingRequest(stored.Name, stored.Text, stored.Shoot); err == nil {
			if read, _ := rules.Read(req.File, estate.Inventory); read != nil {
				uses = append(uses, read.Uses()...)
			}
		}
	}
	files, err := s.read.AllExpectations(ctx)
	slices.SortFunc(files, func(a, b apitypes.Expectations) int { return cmp.Compare(a.Name, b.Name) })
	for _, file := range files {
		list, _ := parseExpectations(file.Name, file.Text) // it was checked when it was stored
		for i := range list {
			uses = append(uses, list[i].Uses()...)
		}
	}
	return uses, err
}
