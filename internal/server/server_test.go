package server_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server"
	"github.com/tagplane/tagplane/internal/server/deploy/deploytest"
	"github.com/tagplane/tagplane/internal/server/servertest"
	"github.com/tagplane/tagplane/internal/server/store/storetest"
)

const admin = servertest.AdminToken

func start(t *testing.T, options ...func(*server.Config)) *servertest.Server {
	t.Helper()
	var config server.Config
	for _, option := range options {
		option(&config)
	}
	s := servertest.Start(t, config)
	s.Apply(servertest.Estate)
	return s
}

func expect(t *testing.T, got servertest.Answer, status int, texts ...string) {
	t.Helper()
	if got.Status != status || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(got.Body, text) }) {
		t.Errorf("got %d %.600s; want %d with %q", got.Status, got.Body, status, texts)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain for " + what)
		}
	}
}

func reservation(project, name string) apitypes.Order {
	return apitypes.Order{Request: apitypes.Request{Template: deploytest.Machine, Project: project, Deployment: name}, ReserveOnly: true}
}

func TestEveryRouteWithEveryRole(t *testing.T) { servertest.TryEveryRoute(t, server.Config{}) }

func TestRaceForPlaces(t *testing.T) { servertest.Race(t, servertest.Start(t, server.Config{})) }

func TestTheFirstReleasesDatabaseOpensWhole(t *testing.T) {
	servertest.OpenSample(t, server.Config{Data: storetest.SampleFolder(t)})
}

func BenchmarkHTTPOnSQLite(b *testing.B) { servertest.Benchmark(b, server.Config{}) }

func TestBadRequestsGetProblemDocuments(t *testing.T) {
	s := start(t)
	for _, c := range []struct {
		line, body string
		status     int
		text       string
	}{
		{"GET /v1/nothing", "", 404, "no such route"},
		{"POST /v1/me", "", 405, "GET"},
		{"GET /v1/deployments?projekt=web", "", 400, "query.projekt"},
		{"GET /v1/deployments?cursor=x", "", 400, "cursor"},
		{"GET /v1/audit?limit=1001", "", 400, "1 to 1000"},
		{"GET /v1/templates/a%00b", "", 404, "no template"},
		{"POST /v1/simulations", "", 400, "required"},
		{"POST /v1/simulations", `{"inputs": {"password": "s3cret"}, "templat": ""}`, 400, "body.templat"},
		{"POST /v1/simulations", `{"inputs": {"password": "s3cret"`, 400, "body"},
		{"POST /v1/simulations", `{"template": "resources: {}"}`, 400, "a project is needed"},
		{"POST /v1/simulations", `{"project": "web", "file": "a.yaml", "template": "resources:\n  a: {type: Cloud.Machine, properties: 3}"}`, 400, `"file":"a.yaml","line":2`},
		{"POST /v1/simulations", `{"template": "` + strings.Repeat("x", 8<<20) + `"}`, 413, "too large"},
		{"PUT /v1/templates/a", "{\"text\": \"# caf\xe9\"}", 400, "1:16: this is not UTF-8"},
		{"PUT /v1/inventory", `{"files": []}`, 400, "at least one file"},
		{"PUT /v1/inventory", `{"files": [{"name": "i.yaml", "text": "zones: [{name: a, region: no/where}]"}]}`, 400, `"file":"i.yaml"`},
		{"PUT /v1/inventory", `{"base": 7, "files": [{"name": "i.yaml", "text": "org: new"}]}`, 409, "revision 1"},
		{"PUT /v1/templates/a", `{"text": "resources: ["}`, 400, `"file":"a"`},
		{"PUT /v1/templates/a%2Fb", `{"text": "resources: {}"}`, 400, "slash"},
		{"PUT /v1/tags/rules/a", `{"text": "owner: me\nrules: [{name: a, account: clod}]"}`, 400, "cloud"},
		{"POST /v1/tags/plans", `{"rules": "a", "undo": 1}`, 400, "exactly one"},
		{"POST /v1/tags/plans", `{"undo": 9}`, 404, "no such run"},
		{"POST /v1/tags/runs", `{"saved": {"kind": "TagPlan", "version": 1, "plan": {}}}`, 400, "changed after"},
		{"POST /v1/tokens", `{"name": "a", "grants": [{"role": "member"}]}`, 400, "needs a project"},
		{"POST /v1/tokens", `{"name": "a", "grants": [{"role": "viewer", "project": "wbe"}]}`, 400, "web"},
		{"POST /v1/tokens", `{"name": "a", "grants": [{"role": "admin"}], "lifetimeSeconds": 99999999999}`, 400, "366 days"},
	} {
		got := s.Do(admin, c.line, c.body)
		expect(t, got, c.status, c.text, fmt.Sprintf(`"status":%d`, c.status))
		if got.Header.Get("Content-Type") != "application/problem+json" || strings.Contains(got.Body, "s3cret") {
			t.Errorf("%s: %v %.300s", c.line, got.Header, got.Body)
		}
	}
	expect(t, s.Do("", "GET /v1/nothing", ""), 401)
	logged, err := s.Admin.Audit(t.Context(), apitypes.AuditQuery{})
	if err != nil || len(logged) != 1 {
		t.Errorf("after one change the audit log has %v, %v", logged, err)
	}
}

func TestABodyIsReadAsAFileIs(t *testing.T) {
	s, body := start(t), fmt.Sprintf(`{"project": "web", "deployment": "café", "template": %q}`, "\uFEFF"+deploytest.Machine)
	want := s.Do(admin, "POST /v1/simulations", body)
	expect(t, want, 200, "café")
	for _, saved := range []encoding.Encoding{unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)} {
		encoded, err := saved.NewEncoder().String(body)
		s.Must(err)
		expect(t, s.Do(admin, "POST /v1/simulations", encoded), 200, want.Body)
	}
}

func TestOnlyAnAdministratorSendsLargeBodies(t *testing.T) {
	s, body := start(t), "{}"+strings.Repeat(" ", 8<<20)
	expect(t, s.Do(s.Token("ana", "member:web").Secret, "POST /v1/lint", body), 413)
	expect(t, s.Do(admin, "POST /v1/lint", body), 200)
}

func TestARequestOpensNoFile(t *testing.T) {
	offered, other := t.TempDir(), filepath.Join(t.TempDir(), "file")
	s := start(t, func(c *server.Config) { c.Control.Engine.AccountFiles = offered })
	s.Must(os.WriteFile(other, []byte(deploytest.Machine), 0o600))
	for text, want := range map[string]apitypes.Kind{
		fmt.Sprintf("hooks: [{name: a, topic: compute.allocation.pre, file: %q}]", other): apitypes.Invalid,
		fmt.Sprintf("accounts: [{name: a, type: aws, caFile: %q}]", other):                apitypes.Invalid,
		fmt.Sprintf("accounts: [{name: a, type: aws, caFile: %q}]", offered+"/../ca.pem"): apitypes.Invalid,
		fmt.Sprintf("accounts: [{name: a, type: kubernetes, kubeconfig: %q}]", "config"):  apitypes.Invalid,
		fmt.Sprintf("integrations: [{name: a, caFile: %q}]", other):                       apitypes.Invalid,
		fmt.Sprintf("accounts: [{name: a, type: aws, caFile: %q}]", offered+"/vc-ca.pem"): "",
	} {
		if _, err := s.Admin.Apply(t.Context(), apitypes.Application{Inventory: servertest.Inventory(text)}); apitypes.KindOf(err) != want {
			t.Errorf("%s: %v", text, err)
		}
	}
	s.Apply(servertest.Estate)
	expect(t, s.Do(admin, "POST /v1/simulations", fmt.Sprintf(`{"project": "web", "file": %q}`, other)), 400)
	expect(t, s.Do(admin, "POST /v1/simulations", fmt.Sprintf(`{"project": "web", "stored": %q}`, other)), 404)
}

func TestSecretsAreNeitherStoredNorLogged(t *testing.T) {
	dir := t.TempDir()
	s := start(t, func(c *server.Config) { c.Data = dir })
	token := s.Token("ci", "member:web").Secret
	order := reservation("", "app")
	order.Template, order.Inputs = "inputs: {pass: {type: string, encrypted: true}}"+order.Template, []byte(`{"pass": "s3cret-input"}`)
	_, err := s.Client(token).Deploy(t.Context(), order)
	s.Must(err)
	expect(t, s.Do(admin, "DELETE /v1/tokens/"+token, ""), 404)
	expect(t, s.Do("", "GET /v1/me?token="+token, ""), 401)
	kept := s.Do(admin, "GET /v1/audit", "").Body + s.Do(admin, "GET /v1/tokens", "").Body + s.Do("", "GET /metrics", "").Body
	s.Stop()
	stored, err := os.ReadFile(filepath.Join(dir, "tagplane.db"))
	s.Must(err)
	for _, secret := range []string{token, admin, "s3cret-input"} {
		if strings.Contains(kept+s.Log()+string(stored), secret) {
			t.Errorf("%s was kept", secret)
		}
	}
	if !strings.Contains(s.Log(), `route="POST /v1/deployments" status=201`) || !strings.Contains(kept, `tagplane_deployments{status="reserved"} 1`) {
		t.Errorf("the deployment is not in the log or the metrics:\n%s", s.Log())
	}
}

func TestIdempotencyKeys(t *testing.T) {
	clock := new(deploytest.Clock)
	s := start(t, func(c *server.Config) { c.Control.Engine.Now = clock.Now })
	ctx, order := t.Context(), reservation("web", "app")
	order.IdempotencyKey = "once"
	first, err := s.Admin.Deploy(ctx, order)
	s.Must(err)
	if again, err := s.Admin.Deploy(ctx, order); err != nil || !again.Repeated || again.Deployment.ID != first.Deployment.ID {
		t.Errorf("a repeat got %+v, %v", again, err)
	}
	order.Deployment = "other"
	if _, err := s.Admin.Deploy(ctx, order); apitypes.KindOf(err) != apitypes.Conflict {
		t.Errorf("another request with the key got %v", err)
	}
	if theirs, err := s.Client(s.Token("ana", "member:web").Secret).Deploy(ctx, order); err != nil || theirs.Repeated {
		t.Errorf("someone else's key got %+v, %v", theirs, err)
	}

	clock.Advance(20 * deploytest.Day)
	for range 2 {
		d, err := s.Admin.Extend(ctx, first.Deployment.ID, apitypes.Extension{Days: 5, IdempotencyKey: "more"})
		if err != nil || d.ExpiresAt.Sub(first.Deployment.ExpiresAt) != 5*deploytest.Day {
			t.Errorf("extending gave %+v, %v", d, err)
		}
	}
	if _, err := s.Admin.Extend(ctx, first.Deployment.ID, apitypes.Extension{Days: 6, IdempotencyKey: "more"}); apitypes.KindOf(err) != apitypes.Conflict {
		t.Errorf("another extension with the key got %v", err)
	}
}

func TestPagesOfOneAddUpToTheList(t *testing.T) {
	s := start(t)
	for _, name := range []string{"b", "a", "c"} {
		s.Token(name, "admin")
		s.Apply(servertest.Estate + "org: " + name)
		expect(t, s.Do(admin, "PUT /v1/templates/"+name, fmt.Sprintf(`{"text": %q}`, deploytest.Machine)), 200)
		expect(t, s.Do(admin, "PUT /v1/tags/rules/"+name, fmt.Sprintf(`{"text": %q}`, servertest.Rules)), 200)
		_, err := s.Admin.Deploy(t.Context(), reservation("web", name))
		s.Must(err)
	}
	for _, list := range []string{"tokens", "audit", "inventory/revisions", "projects", "computes", "templates", "tags/rules", "deployments"} {
		read := func(query string) (page apitypes.Page[json.RawMessage]) {
			got := s.Do(admin, "GET /v1/"+list+query, "")
			expect(t, got, http.StatusOK)
			s.Must(json.Unmarshal([]byte(got.Body), &page))
			return page
		}
		whole, page := read("").Items, read("?limit=1")
		paged := page.Items
		for page.Next != "" && len(paged) <= len(whole) {
			page = read("?limit=1&cursor=" + url.QueryEscape(page.Next))
			paged = append(paged, page.Items...)
		}
		if len(whole) < 2 || fmt.Sprintf("%s", paged) != fmt.Sprintf("%s", whole) {
			t.Errorf("%s: the pages have %s, and the list %s", list, paged, whole)
		}
	}
}

func TestStoppingFinishesRequestsUnderWay(t *testing.T) {
	began, release := make(chan struct{}), make(chan struct{})
	s := start(t, func(c *server.Config) {
		c.Pages = func(*server.Server) (http.Handler, error) {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/panic" {
					panic("the cause")
				}
				close(began)
				<-release
				fmt.Fprint(w, "finished: ", r.Context().Err())
			}), nil
		}
	})
	expect(t, s.Do("", "GET /readyz", ""), 200)
	expect(t, s.Do("", "GET /panic", ""), 500, "its log has the cause")
	answered := make(chan servertest.Answer)
	go func() { answered <- s.Do("", "GET /slow", "") }()
	<-began
	go s.Stop()
	eventually(t, "the listener to close", func() bool { return s.Do("", "GET /readyz", "").Status == 0 })
	close(release)
	expect(t, <-answered, 200, "finished: <nil>")
	if !strings.Contains(s.Log(), "panic: the cause") {
		t.Errorf("the log is %s", s.Log())
	}
}
