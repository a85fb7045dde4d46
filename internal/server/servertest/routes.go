package servertest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server"
	"github.com/tagplane/tagplane/internal/server/deploy/deploytest"
)

// statuses are what these get: a viewer of another project, a member of that
// one, a viewer of web, a member of web, and an administrator.
type statuses [5]int

type trial struct {
	// route is as the OpenAPI document has it. Path is empty if it is the same.
	route, path, body string
	want              statuses
}

func trials() []trial {
	all := statuses{200, 200, 200, 200, 200}
	admin := func(status int) statuses { return statuses{403, 403, 403, 403, status} }
	readsWeb := func(others int) statuses { return statuses{others, others, 200, 200, 200} }
	changesWeb := func(others, status int) statuses { return statuses{others, others, 403, status, status} }
	inventory := fmt.Sprintf(`{"files": [{"name": "inventory.yaml", "text": %q}]}`, Estate)
	template := fmt.Sprintf(`{"text": %q}`, deploytest.Machine)
	const claims = `"text": "expectations: [{name: a, always: {compute: [nowhere]}}, {name: b, for: {projects: [hiden]}, placed: false}]"`
	const expectations = `{"name": "e.yaml", ` + claims + `}`
	return []trial{
		{"GET /v1/me", "", "", all},
		{"GET /v1/audit", "", "", all},
		{"GET /v1/tokens", "", "", admin(200)},
		{"POST /v1/tokens", "", `{"name": "new", "grants": [{"role": "admin"}]}`, admin(201)},
		{"DELETE /v1/tokens/{id}", "/v1/tokens/$TOKEN", "", admin(200)},

		{"GET /v1/recovery", "", "", admin(200)},
		{"POST /v1/recovery/resume", "", `{"digest": "none"}`, admin(409)},

		{"GET /v1/inventory", "", "", admin(200)},
		{"PUT /v1/inventory", "", inventory, admin(200)},
		{"POST /v1/inventory/preview", "", inventory, admin(200)},
		{"GET /v1/inventory/revisions", "", "", admin(200)},
		{"GET /v1/inventory/revisions/{number}", "/v1/inventory/revisions/1", "", admin(200)},
		{"POST /v1/inventory/accounts/{name}/import", "/v1/inventory/accounts/cloud/import", "", admin(200)},
		{"GET /v1/projects", "", "", all},
		{"GET /v1/computes", "", "", all},
		{"GET /v1/clusters/{name}/nodes", "/v1/clusters/cloud/nodes", "", admin(404)},

		{"GET /v1/templates", "", "", all},
		{"GET /v1/templates/{name}", "/v1/templates/shared", "", all},
		{"GET /v1/templates/{name}", "/v1/templates/$WHO?project=web", "", readsWeb(404)},
		{"PUT /v1/templates/{name}", "/v1/templates/shared", template, admin(200)},
		{"PUT /v1/templates/{name}", "/v1/templates/$WHO?project=web", template, changesWeb(400, 200)},
		{"POST /v1/simulations", "", `{"stored": "shared", "project": "web"}`, readsWeb(400)},
		{"POST /v1/lint", "", `{"stored": true}`, all},
		{"POST /v1/lint", "", `{"stored": true, "projects": ["web"]}`, readsWeb(400)},
		{"POST /v1/impact", "", `{"stored": true, "removeTags": ["env"]}`, readsWeb(400)},
		{"POST /v1/impact", "", `{"to": ` + inventory + `}`, admin(200)},
		{"POST /v1/drain", "", `{"computes": ["one"]}`, readsWeb(400)},
		{"POST /v1/drain", "", `{"zones": ["london"], "projects": ["web"]}`, readsWeb(400)},
		{"POST /v1/drain/each", "", `{}`, all},
		{"POST /v1/fit", "", `{"stored": "shared", "project": "web"}`, readsWeb(400)},
		{"POST /v1/check", "", `{"stored": true, "expectations": ` + expectations + `}`, all},
		{"POST /v1/check", "", `{"stored": true, "projects": ["web"], "expectations": ` + expectations + `}`, readsWeb(400)},
		{"POST /v1/check/suggestions", "", `{"stored": true, "projects": ["web"]}`, readsWeb(400)},
		{"PUT /v1/expectations/{name}", "/v1/expectations/pci", `{` + claims + `}`, admin(200)},
		{"GET /v1/expectations", "", "", admin(200)},
		{"GET /v1/expectations/{name}", "/v1/expectations/pci", "", admin(200)},
		{"POST /v1/check", "", `{"stored": true, "storedExpectations": true}`, admin(200)},
		{"DELETE /v1/expectations/{name}", "/v1/expectations/pci", "", admin(204)},
		{"POST /v1/tags/usage", "", `{"stored": true}`, all},
		{"DELETE /v1/templates/{name}", "/v1/templates/$WHO?project=web", "", changesWeb(404, 204)},

		{"POST /v1/deployments", "", `{"stored": "shared", "project": "web", "deployment": "by-$WHO", "reserveOnly": true}`, changesWeb(400, 201)},
		{"GET /v1/deployments", "", "", all},
		{"GET /v1/deployments/{id}", "/v1/deployments/$ID", "", readsWeb(404)},
		{"GET /v1/deployments/{id}/detail", "/v1/deployments/$ID/detail", "", readsWeb(404)},
		{"PATCH /v1/deployments/{id}/tags", "/v1/deployments/$ID/tags", `{"set": [{"key": "by", "value": "$WHO"}]}`, changesWeb(404, 200)},
		{"POST /v1/deployments/{id}/extend", "/v1/deployments/$ID/extend", `{}`, changesWeb(404, 200)},
		{"DELETE /v1/deployments/{id}", "/v1/deployments/$ID", "", changesWeb(404, 202)},
		{"DELETE /v1/deployments/{id}", "/v1/deployments/$ID?force=true", "", statuses{404, 404, 403, 403, 202}},
		{"DELETE /v1/templates/{name}", "/v1/templates/shared", "", admin(204)},

		{"POST /v1/tags/report", "", `{"stored": true}`, all},
		{"POST /v1/tags/search", "", `{"accounts": ["cloud"]}`, admin(200)},
		{"PUT /v1/tags/rules/{name}", "/v1/tags/rules/cost", fmt.Sprintf(`{"text": %q}`, Rules), admin(200)},
		{"GET /v1/tags/rules", "", "", admin(200)},
		{"GET /v1/tags/rules/{name}", "/v1/tags/rules/cost", "", admin(200)},
		{"POST /v1/tags/plans", "", `{"rules": "cost"}`, admin(201)},
		{"GET /v1/tags/plans/{id}", "/v1/tags/plans/$PLAN", "", admin(200)},
		{"POST /v1/tags/runs", "", `{"plan": "$PLAN"}`, admin(200)},
		{"GET /v1/tags/runs", "", "", admin(200)},
		{"GET /v1/tags/runs/{id}", "/v1/tags/runs/1", "", admin(200)},
		{"POST /v1/tags/plans", "", `{"undo": 1}`, admin(201)},
		{"DELETE /v1/tags/rules/{name}", "/v1/tags/rules/cost", "", admin(204)},
	}
}

// TryEveryRoute tries each operation of the OpenAPI document with each role and
// with no token, and fails for one that its table lacks. Nothing that someone of
// the project web is told may name what is the other project's.
func TryEveryRoute(t *testing.T, config server.Config) {
	config.Control.Engine.Open = NewCloud().Open
	s := Start(t, config)
	s.Apply(Estate)
	callers := []*apitypes.NewToken{
		s.Token("hidden-viewer", "viewer:hidden"), s.Token("hidden-member", "member:hidden"),
		s.Token("viewer", "viewer:web"), s.Token("member", "member:web"), s.Token("root", "admin"),
	}
	fill := s.furnish(callers)
	untried := s.operations()
	for _, trial := range trials() {
		delete(untried, trial.route)
		line := trial.route
		if trial.path != "" {
			line = strings.Fields(line)[0] + " " + trial.path
		}
		for _, token := range []string{"", "wrong", "tpt_wrong"} {
			if got := s.Do(token, fill["root"].Replace(line), trial.body); got.Status != http.StatusUnauthorized {
				t.Errorf("%s with the token %q: %d", line, token, got.Status)
			}
		}
		for i, who := range callers {
			got := s.Do(who.Secret, fill[who.Name].Replace(line), fill[who.Name].Replace(trial.body))
			if got.Status != trial.want[i] {
				t.Errorf("%s as %s: %d, want %d: %.400s", line, who.Name, got.Status, trial.want[i], got.Body)
			}
			if slices.Equal(who.Grants.Projects(), []string{"web"}) && strings.Contains(got.Body, "hidden") {
				t.Errorf("%s shows %s another project's: %s", line, who.Name, got.Body)
			}
		}
	}
	for route := range untried {
		t.Errorf("%s is not in the table", route)
	}
}

// furnish stores what the trials work on, and returns what fills in each caller's paths and bodies.
func (s *Server) furnish(callers []*apitypes.NewToken) map[string]*strings.Replacer {
	ctx := s.tb.Context()
	store := func(project, name, text string) {
		_, err := s.Admin.StoreTemplate(ctx, project, name, text)
		s.Must(err)
	}
	reserve := func(project, name string) string {
		made, err := s.Admin.Deploy(ctx, apitypes.Order{Request: apitypes.Request{Stored: "shared", Project: project, Deployment: name}, ReserveOnly: true})
		s.Must(err)
		return made.Deployment.ID
	}
	store("", "shared", deploytest.Machine)
	store("", "for-hidden", "# tagplane: projects=hidden\n"+deploytest.Machine)
	store("", "for-both", "# tagplane: projects=hidden,web\n"+deploytest.Machine)
	store("hidden", "own", deploytest.Machine)
	reserve("hidden", "hidden-app")
	var plan apitypes.Plan
	s.Must(json.Unmarshal([]byte(s.Do(AdminToken, "POST /v1/tags/plans", fmt.Sprintf(`{"file": {"name": "r", "text": %q}}`, Rules)).Body), &plan))
	spare := s.Token("spare", "viewer:web")
	fill := map[string]*strings.Replacer{}
	for i, who := range callers {
		name := fmt.Sprint("n", i)
		store("web", name, deploytest.Machine)
		fill[who.Name] = strings.NewReplacer("$WHO", name, "$ID", reserve("web", name), "$TOKEN", spare.ID, "$PLAN", plan.ID)
	}
	return fill
}

func (s *Server) operations() map[string]bool {
	var document struct {
		Paths map[string]map[string]json.RawMessage
	}
	s.Must(json.Unmarshal([]byte(s.Do("", "GET /openapi.json", "").Body), &document))
	if len(document.Paths) == 0 {
		s.tb.Fatal("the OpenAPI document has no paths")
	}
	operations := map[string]bool{}
	for path, methods := range document.Paths {
		for method := range methods {
			operations[strings.ToUpper(method)+" "+path] = true
		}
	}
	return operations
}
