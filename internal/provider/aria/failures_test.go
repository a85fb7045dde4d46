package aria_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/aria"
	"github.com/tagplane/tagplane/internal/provider/aria/ariatest"
)

func TestAFailedRequestIsFoundWhereverAriaKeepsIt(t *testing.T) {
	const (
		id          = "00000000-0000-4000-8000-000000000005"
		deployments = "/deployment/api/deployments"
		requests    = deployments + "/" + id + "/requests"
	)
	from := func(s *ariatest.Server, fields string) {
		s.Set(deployments, `[{"id": "`+id+`", "name": "dev-gold", "status": "CREATE_FAILED", "projectId": "p-web", `+fields+`}]`)
		s.Edit(requests, `"blueprintId": "b-1:12", `, "")
	}
	for want, arrange := range map[string]func(*ariatest.Server){
		"web Web-app@12.yaml formatVersion No placement": func(*ariatest.Server) {},
		"web Web-app.yaml formatVersion No placement":    func(s *ariatest.Server) { from(s, `"blueprintId": "b-1"`) },
		"web Web-app@1.2.yaml formatVersion No placement": func(s *ariatest.Server) {
			from(s, `"catalogItemId": "ci", "catalogItemVersion": "1.2"`)
			s.Set("/catalog/api/admin/items", `[{"id": "ci", "externalId": "/blueprint/api/blueprints/b-1"}]`)
		},
		"web dev-gold.yaml resources No placement": func(s *ariatest.Server) {
			from(s, `"blueprintId": "inline-blueprint"`)
			s.Set("/blueprint/api/blueprint-requests", `[{"id": "br", "deploymentId": "`+id+`", "status": "FAILED"}]`)
			s.Set("/blueprint/api/blueprint-requests/br", `{"id": "br", "content": "resources: {}"}`)
		},
		"web Web-app@12.yaml formatVersion No placement exists": func(s *ariatest.Server) {
			s.Edit(requests, "[\n", `[{"id": "later", "name": "Power On", "actionId": "Deployment.PowerOn", "status": "FAILED", "createdAt": "2026-05-01T00:00:00Z"},`)
		},
		"it was made from a draft that has been edited since": func(s *ariatest.Server) {
			from(s, `"blueprintId": "b-1"`)
			s.Edit("/blueprint/api/blueprints/b-1", `"id": "b-1"`, `"id": "b-1", "updatedAt": "2026-06-01T00:00:00.123+0000"`)
		},
		"version 12 of its template is deleted or may not be read": func(s *ariatest.Server) {
			s.Fail("/blueprint/api/blueprints/b-1/versions/12", ariatest.Fault{Status: http.StatusNotFound})
		},
	} {
		server := ariatest.Start(t, ariatest.Habits{})
		server.Edit("/blueprint/api/blueprints/b-1", `"id": "b-1"`, `"id": "b-1", "name": "Web / app"`)
		arrange(server)
		client := aria.NewClient(configFor(t, server), provider.Env{})
		failures, err := aria.FailuresOf(t.Context(), client, "dev-gold")
		client.Close()
		if err != nil || len(failures) != 1 {
			t.Fatalf("%s: %v, %v", want, failures, err)
		}
		f := failures[0]
		firstKey, _, _ := strings.Cut(f.File.Text, ":")
		if got := fmt.Sprintln(f.Project, f.File.Name, firstKey, f.Message); f.Unknown != want && !strings.HasPrefix(got, want) {
			t.Errorf("got %q and %q, want %q", got, f.Unknown, want)
		}
		if strings.Contains(f.File.Text, "PRIVATE") || !strings.Contains(string(f.Inputs), "gold") {
			t.Errorf("%s: inputs %s, and text\n%s", want, f.Inputs, f.File.Text)
		}
	}
}

func TestWhatHasNotFailed(t *testing.T) {
	client := aria.NewClient(configFor(t, ariatest.Start(t, ariatest.Habits{})), provider.Env{})
	defer client.Close()
	for name, want := range map[string]string{"shop": "its status is CREATE_SUCCESSFUL", "dev-glod": `did you mean "dev-gold"?`, "../x?y": "no deployment"} {
		if _, err := aria.FailuresOf(t.Context(), client, name); !errors.Is(err, aria.ErrNoFailure) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
	for day, want := range map[int]int{1: 1, 2: 0} {
		if failures, err := aria.FailuresSince(t.Context(), client, time.Date(2026, time.April, day, 0, 0, 0, 0, time.UTC), nil); err != nil || len(failures) != want {
			t.Errorf("since April %d: %d failures, %v", day, len(failures), err)
		}
	}
}
