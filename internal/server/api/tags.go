package api

import (
	"context"
	"net/http"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
)

func (a *api) tagRoutes() {
	type storing struct {
		Name string `path:"name"`
		Body apitypes.RulesSpec
	}
	type byRun struct {
		ID reconcile.RunID `path:"id"`
	}
	exchange(a, route{
		pattern: "POST /v1/tags/usage", id: "tagUsage", summary: "Say who offers and who asks for each tag", maxBody: largeBody,
	}, a.TagUsage)
	exchange(a, route{pattern: "POST /v1/tags/search", id: "searchTags", summary: "Find live resources by their tags"}, a.SearchTags)
	exchange(a, route{
		pattern: "POST /v1/tags/report", id: "reportTags", summary: "Hold resources against the taxonomy", maxBody: largeBody,
	}, a.ReportTags)

	answer(a, route{pattern: "GET /v1/tags/rules", id: "listRules", summary: "List stored tag rules"}, a.ListRules)
	answer(a, route{pattern: "GET /v1/tags/rules/{name}", id: "getRules", summary: "Read stored tag rules"},
		func(ctx context.Context, who auth.Principal, in byName) (*apitypes.Rules, error) {
			return a.Rules(ctx, who, in.Name)
		})
	answer(a, route{pattern: "PUT /v1/tags/rules/{name}", id: "storeRules", summary: "Store tag rules or a Shoot"},
		func(ctx context.Context, who auth.Principal, in storing) (*apitypes.Rules, error) {
			return a.StoreRules(ctx, who, in.Name, in.Body)
		})
	act(a, route{pattern: "DELETE /v1/tags/rules/{name}", id: "deleteRules", summary: "Delete stored tag rules"},
		func(ctx context.Context, who auth.Principal, in byName) error {
			return a.DeleteRules(ctx, who, in.Name)
		})

	exchange(a, route{pattern: "POST /v1/tags/plans", id: "planTags", summary: "Plan rules or an undo", status: http.StatusCreated}, a.PlanTags)
	answer(a, route{pattern: "GET /v1/tags/plans/{id}", id: "getPlan", summary: "Read a tag plan"},
		func(ctx context.Context, who auth.Principal, in byID) (*apitypes.Plan, error) {
			return a.TagPlan(ctx, who, in.ID)
		})
	exchange(a, route{pattern: "POST /v1/tags/runs", id: "applyTags", summary: "Carry out a tag plan", maxBody: largeBody}, a.ApplyTags)
	answer(a, route{pattern: "GET /v1/tags/runs", id: "listRuns", summary: "List runs, newest first"}, a.TagRuns)
	answer(a, route{pattern: "GET /v1/tags/runs/{id}", id: "getRun", summary: "Read what a run did"},
		func(ctx context.Context, who auth.Principal, in byRun) (*reconcile.Result, error) {
			return a.TagRun(ctx, who, in.ID)
		})
}
