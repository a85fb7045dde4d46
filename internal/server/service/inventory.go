package service

import (
	"cmp"
	"context"
	"strconv"

	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/check/impact"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/deploy"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/inventory"
)

func revisionOf(r store.Revision) apitypes.Revision {
	return apitypes.Revision{Number: r.Number, CreatedAt: r.CreatedAt, Actor: r.Actor, Digest: r.Digest}
}

// Revisions lists the inventory's revisions, newest first.
func (s *Service) Revisions(ctx context.Context, who auth.Principal, paging apitypes.Paging) (*apitypes.Page[apitypes.Revision], error) {
	before, err := paging.Number()
	if err := cmp.Or(needAdmin(who, "list the inventory's revisions"), err); err != nil {
		return nil, err
	}
	cursor := func(r apitypes.Revision) string { return strconv.FormatInt(r.Number, 10) }
	return apitypes.FetchPage(paging, cursor, func(int) (revisions []apitypes.Revision, _ error) {
		stored, err := s.store.Revisions(ctx)
		for _, r := range stored {
			if before == 0 || r.Number < before {
				revisions = append(revisions, revisionOf(r))
			}
		}
		return revisions, err
	})
}

// Revision returns the files of a revision, or of the current one for 0.
func (s *Service) Revision(ctx context.Context, who auth.Principal, number int64) (*apitypes.StoredInventory, error) {
	if err := needAdmin(who, "read the inventory's files"); err != nil {
		return nil, err
	}
	revision, files, err := s.engine.Revision(ctx, number)
	if err != nil {
		return nil, err
	}
	inv, err := apitypes.InventoryOf(files)
	return &apitypes.StoredInventory{Revision: revisionOf(revision), Inventory: inv}, err
}

// Preview says what applying an inventory would change, and what that does to the stored templates.
func (s *Service) Preview(ctx context.Context, who auth.Principal, a apitypes.Application) (*apitypes.Preview, error) {
	if err := needAdmin(who, "change the inventory"); err != nil {
		return nil, err
	}
	proposed, err := s.keepImports(ctx, a.Bundle())
	if err != nil {
		return nil, err
	}
	p, err := s.engine.Preview(ctx, proposed)
	if err != nil {
		return nil, err
	}
	before := new(inventory.Inventory)
	after := p.After.Inventory()
	var files []*choices.File
	options := impact.Options{Options: choices.Options{Now: s.Now()}}
	if p.Before != nil && !p.Unchanged {
		before = p.Before.Inventory()
		if files, err = s.storedFiles(ctx, who); err != nil {
			return nil, err
		}
		if options.Machines, err = s.ownMachines(ctx, who, p.Before); err != nil {
			return nil, err
		}
	} else if p.Unchanged {
		before = after
	}
	preview := &apitypes.Preview{Base: p.Base, Unchanged: p.Unchanged, InUse: []string{}, Warnings: after.Warnings}
	for _, use := range p.InUse {
		preview.InUse = append(preview.InUse, use.String())
	}
	if preview.Leases, err = s.engine.PreviewLeases(ctx, p, a.ShortenLeases); err != nil {
		return nil, err
	}
	// It takes no turn: changing the inventory must not wait behind everyone's checks.
	preview.Impact, err = timed(ctx, func(ctx context.Context) (*impact.Report, error) {
		return s.impact(ctx, before, after, files, options)
	})
	return preview, err
}

// Apply makes an inventory the current one.
func (s *Service) Apply(ctx context.Context, who auth.Principal, a apitypes.Application) (*apitypes.Applied, error) {
	if err := needAdmin(who, "change the inventory"); err != nil {
		return nil, err
	}
	files, err := s.keepImports(ctx, a.Bundle())
	if err != nil {
		return nil, err
	}
	return s.apply(ctx, deploy.Application{Files: files, By: who, Base: a.Base, ShortenLeases: a.ShortenLeases})
}

func (s *Service) apply(ctx context.Context, a deploy.Application) (*apitypes.Applied, error) {
	applied, err := s.engine.Apply(ctx, a)
	if err != nil {
		return nil, err
	}
	return &apitypes.Applied{
		Revision: revisionOf(applied.Revision), Unchanged: applied.Unchanged, Warnings: applied.Warnings, Leases: applied.Leases,
	}, nil
}

// decode reads text that was sent as a file on disk would be read.
func decode(name, text string, limit source.Limit) (source.File, error) {
	if err := limit.CheckText(name, []byte(text)); err != nil {
		return source.File{}, apitypes.TooLarge.Wrap(err)
	}
	file, err := source.Decode(name, []byte(text))
	return file, apitypes.Invalid.Wrap(err)
}
