package api

import (
	"context"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
)

func (a *api) expectationRoutes() {
	type storingExpectations struct {
		Name string `path:"name"`
		Body apitypes.Text
	}
	exchange(a, route{pattern: "POST /v1/check", id: "check", summary: "Prove expectations", maxBody: largeBody}, a.Check)
	exchange(a, route{
		pattern: "POST /v1/check/suggestions", id: "suggestExpectations", summary: "Write expectations that hold today", maxBody: largeBody,
	}, a.SuggestExpectations)

	answer(a, route{pattern: "GET /v1/expectations", id: "listExpectations", summary: "List stored expectations"}, a.ListExpectations)
	answer(a, route{pattern: "GET /v1/expectations/{name}", id: "getExpectations", summary: "Read stored expectations"},
		func(ctx context.Context, who auth.Principal, in byName) (*apitypes.Expectations, error) {
			return a.Expectations(ctx, who, in.Name)
		})
	answer(a, route{pattern: "PUT /v1/expectations/{name}", id: "storeExpectations", summary: "Store expectations"},
		func(ctx context.Context, who auth.Principal, in storingExpectations) (*apitypes.Expectations, error) {
			return a.StoreExpectations(ctx, who, in.Name, in.Body.Text)
		})
	act(a, route{pattern: "DELETE /v1/expectations/{name}", id: "deleteExpectations", summary: "Delete stored expectations"},
		func(ctx context.Context, who auth.Principal, in byName) error {
			return a.DeleteExpectations(ctx, who, in.Name)
		})
}
