package server_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/server"
	"github.com/tagplane/tagplane/internal/server/deploy"
	"github.com/tagplane/tagplane/internal/server/deploy/deploytest"
	"github.com/tagplane/tagplane/internal/server/servertest"
	"github.com/tagplane/tagplane/internal/server/service"
)

// No body that a member sends is the server's own failure, or tells of another project.
func FuzzBodies(f *testing.F) {
	s := servertest.Start(f, server.Config{Control: service.Config{Engine: deploy.Config{
		Open: deploytest.NewCloud().Open, Logger: slog.New(slog.DiscardHandler),
	}}})
	s.Apply(servertest.Estate)
	made, err := s.Admin.Deploy(f.Context(), reservation("web", "app"))
	s.Must(err)
	token, own := s.Token("ana", "member:web").Secret, "/v1/deployments/"+made.Deployment.ID
	routes := []struct{ method, path, seed string }{
		{"POST", "/v1/simulations", fmt.Sprintf(`{"template": %q, "inputs": {"token": "a"}}`, deploytest.Shop)},
		{"POST", "/v1/deployments", fmt.Sprintf(`{"template": %q, "deployment": "a"}`, deploytest.Machine)},
		{"POST", "/v1/lint", fmt.Sprintf(`{"templates": [{"name": "a", "text": %q}], "maxCombinations": 2}`, deploytest.Machine)},
		{"POST", "/v1/impact", `{"stored": true, "renameTags": [{"from": "env", "to": "stage"}]}`},
		{"PUT", "/v1/templates/a?project=web", fmt.Sprintf(`{"text": %q}`, deploytest.Machine)},
		{"PATCH", own + "/tags", `{"set": [{"key": "a", "value": "b"}], "remove": ["role"], "resources": ["app"]}`},
		{"POST", own + "/extend", `{"days": 1}`},
	}
	for i, route := range routes {
		f.Add(uint8(i), route.seed)
	}
	f.Fuzz(func(t *testing.T, which uint8, body string) {
		route := routes[int(which)%len(routes)]
		answer, request := httptest.NewRecorder(), httptest.NewRequest(route.method, route.path, strings.NewReader(body))
		request.Header.Set("Authorization", "Bearer "+token)
		s.Handler.ServeHTTP(answer, request)
		told := strings.Contains(answer.Body.String(), "hidden") && !strings.Contains(strings.ToLower(body), "hidden")
		if answer.Code >= http.StatusInternalServerError || !json.Valid(answer.Body.Bytes()) || told {
			t.Errorf("%s: %d %.500s", route.path, answer.Code, answer.Body)
		}
	})
}
