package api

import (
	"context"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
)

func (a *api) inventoryRoutes() {
	type byNumber struct {
		Number int64 `path:"number" minimum:"1"`
	}
	answer(a, route{pattern: "GET /v1/inventory", id: "getInventory", summary: "Read the inventory's files"},
		func(ctx context.Context, who auth.Principal, _ struct{}) (*apitypes.StoredInventory, error) {
			return a.Revision(ctx, who, 0)
		})
	exchange(a, route{pattern: "PUT /v1/inventory", id: "applyInventory", summary: "Replace the inventory", maxBody: largeBody}, a.Apply)
	exchange(a, route{
		pattern: "POST /v1/inventory/preview", id: "previewInventory", summary: "Show an inventory's difference and impact", maxBody: largeBody,
	}, a.Preview)
	answer(a, route{pattern: "GET /v1/inventory/revisions", id: "listRevisions", summary: "List revisions, newest first"}, a.Revisions)
	answer(a, route{pattern: "GET /v1/inventory/revisions/{number}", id: "getRevision", summary: "Read a revision's files"},
		func(ctx context.Context, who auth.Principal, in byNumber) (*apitypes.StoredInventory, error) {
			return a.Revision(ctx, who, in.Number)
		})
	answer(a, route{pattern: "POST /v1/inventory/accounts/{name}/import", id: "importAccount", summary: "Import an account again"},
		func(ctx context.Context, who auth.Principal, in byName) (*apitypes.Applied, error) {
			return a.Import(ctx, who, in.Name)
		})
	answer(a, route{pattern: "GET /v1/projects", id: "listProjects", summary: "List the caller's projects"}, a.Projects)
	answer(a, route{pattern: "GET /v1/computes", id: "listComputes", summary: "List computes with their use"}, a.Computes)
}
