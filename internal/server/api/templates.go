package api

import (
	"context"
	"strings"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
)

// TemplateRef is exported so that huma can fill it in where it is embedded.
type TemplateRef struct {
	Name    string `path:"name"`
	Project string `query:"project" doc:"Left out for a shared template."`
}

// path lets a name that was sent as a whole path stand for itself.
func (t TemplateRef) path() string {
	if strings.Contains(t.Name, "/") {
		return t.Name
	}
	return apitypes.TemplatePath(t.Project, t.Name)
}

func (a *api) templateRoutes() {
	type storing struct {
		TemplateRef
		Body apitypes.Text
	}
	answer(a, route{pattern: "GET /v1/templates", id: "listTemplates", summary: "List stored templates"}, a.Templates)
	answer(a, route{pattern: "GET /v1/templates/{name}", id: "getTemplate", summary: "Read a stored template"},
		func(ctx context.Context, who auth.Principal, in TemplateRef) (*apitypes.Template, error) {
			return a.Template(ctx, who, in.path())
		})
	answer(a, route{pattern: "PUT /v1/templates/{name}", id: "storeTemplate", summary: "Store a template"},
		func(ctx context.Context, who auth.Principal, in storing) (*apitypes.Template, error) {
			return a.StoreTemplate(ctx, who, in.Project, in.Name, in.Body.Text)
		})
	act(a, route{pattern: "DELETE /v1/templates/{name}", id: "deleteTemplate", summary: "Delete a stored template"},
		func(ctx context.Context, who auth.Principal, in TemplateRef) error {
			return a.DeleteTemplate(ctx, who, in.path())
		})

	exchange(a, route{pattern: "POST /v1/simulations", id: "simulate", summary: "Say where a template would go, and why"}, a.Simulate)
	exchange(a, route{pattern: "POST /v1/lint", id: "lint", summary: "Check templates and the inventory", maxBody: largeBody}, a.Lint)
	exchange(a, route{pattern: "POST /v1/impact", id: "impact", summary: "Say what a change would break or move", maxBody: largeBody}, a.Impact)
	exchange(a, route{pattern: "POST /v1/drain", id: "drain", summary: "Plan where some computes' machines would go", maxBody: largeBody}, a.Drain)
	exchange(a, route{pattern: "POST /v1/drain/each", id: "drainEach", summary: "List the computes that cannot be lost", maxBody: largeBody}, a.DrainEach)
	exchange(a, route{pattern: "POST /v1/fit", id: "fit", summary: "Count how many more of a request would be placed"}, a.Fit)
}
