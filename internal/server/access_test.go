package server_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/auth/sso/ssotest"
	"github.com/tagplane/tagplane/internal/server/deploy/deploytest"
	"github.com/tagplane/tagplane/internal/server/servertest"
	"github.com/tagplane/tagplane/internal/server/service"
)

func TestTokensAndSessionsEnd(t *testing.T) {
	clock := new(deploytest.Clock)
	s := start(t, func(c *server.Config) { c.Control.Engine.Now = clock.Now })
	signIn := func(token string) string {
		who, err := s.Service.Authenticate(t.Context(), token, "")
		s.Must(err)
		session, _, err := s.Service.SignIn(t.Context(), who)
		s.Must(err)
		expect(t, s.Do(session, "GET /v1/me", ""), 200, who.Name)
		return session
	}
	lasting, leaving := s.Token("lasting", "viewer:web"), s.Token("leaving", "viewer:web")
	left, closed, old := signIn(leaving.Secret), signIn(lasting.Secret), signIn(lasting.Secret)

	expect(t, s.Do(leaving.Secret, "DELETE /v1/tokens/"+leaving.ID, ""), 200, "revokedAt")
	expect(t, s.Do(leaving.Secret, "GET /v1/me", ""), 401, "revoked")
	expect(t, s.Do(left, "GET /v1/me", ""), 401)
	s.Must(s.Service.SignOut(t.Context(), closed))
	expect(t, s.Do(closed, "GET /v1/me", ""), 401)
	clock.Advance(12 * time.Hour)
	expect(t, s.Do(old, "GET /v1/me", ""), 401)
	expect(t, s.Do(lasting.Secret, "GET /v1/me", ""), 200)
	clock.Advance(30*deploytest.Day - 12*time.Hour)
	expect(t, s.Do(lasting.Secret, "GET /v1/me", ""), 401, "expired")
}

func TestTheFirstTokenIsMadeOnce(t *testing.T) {
	config := server.Config{Data: t.TempDir()}
	var secret string
	for start := range 2 {
		s, err := server.Open(t.Context(), config)
		if err != nil {
			t.Fatal(err)
		}
		token, err := s.Service.FirstToken(t.Context())
		if err != nil || (token != nil) != (start == 0) {
			t.Fatalf("start %d made %v, %v", start, token, err)
		}
		if token != nil {
			secret = token.Secret
		}
		if who, err := s.Service.Authenticate(t.Context(), secret, ""); err != nil || !who.IsAdmin() {
			t.Errorf("it is for %v, %v", who, err)
		}
		if err := s.Close(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestEachTokenHasItsOwnRate(t *testing.T) {
	s := servertest.Start(t, server.Config{Control: service.Config{Rate: 0.001}})
	token := s.Token("eager", "admin").Secret
	expect(t, s.Do(token, "GET /v1/me", ""), 200)
	got := s.Do(token, "GET /v1/me", "")
	if expect(t, got, 429); got.Header.Get("Retry-After") == "" {
		t.Error("there is no Retry-After")
	}
}

func TestBadTokensAreLimitedAndStopNoGoodOne(t *testing.T) {
	s := servertest.Start(t, server.Config{Control: service.Config{Rate: 1}})
	fresh := s.Token("fresh", "admin").Secret
	expect(t, s.Do("guess", "GET /v1/me", ""), 401)
	expect(t, s.Do("guess", "GET /v1/me", ""), 429, "bad tokens")
	expect(t, s.Do(fresh, "GET /v1/me", ""), 429, "bad tokens")
	expect(t, s.Do(admin, "GET /v1/me", ""), 200)
	expect(t, s.Do("", "GET /v1/me", ""), 401)
}

func TestStoredHintsAreThoseThatTheProjectMaySee(t *testing.T) {
	s, order := start(t), reservation("web", "app")
	order.Template = strings.Replace(order.Template, "flavor:", `constraints: [{tag: "team:hiden:soft"}], flavor:`, 1)
	expect(t, s.Do(admin, "POST /v1/simulations", fmt.Sprintf(`{"project": "web", "template": %q}`, order.Template)), 200, "team:hidden")
	made, err := s.Admin.Deploy(t.Context(), order)
	s.Must(err)
	got := s.Do(s.Token("ana", "viewer:web").Secret, "GET /v1/deployments/"+made.Deployment.ID+"/detail", "")
	if expect(t, got, 200, "team:hiden"); strings.Contains(got.Body, "hidden") {
		t.Errorf("a viewer is shown %s", got.Body)
	}
}

func TestAnotherProjectLooksLikeNone(t *testing.T) {
	s := start(t)
	member := s.Token("ana", "member:web").Secret
	_, err := s.Admin.StoreTemplate(t.Context(), "hidden", "app", deploytest.Machine)
	s.Must(err)
	_, err = s.Admin.Deploy(t.Context(), reservation("hidden", "app"))
	s.Must(err)
	asking := strings.Replace(deploytest.Machine, "flavor:", `constraints: [{tag: "team:hiden"}], flavor:`, 1)
	for _, c := range [][2]string{
		{"POST /v1/simulations", `{"project": "$P", "template": "resources: {}"}`},
		{"POST /v1/simulations", `{"stored": "$P/app"}`},
		{"POST /v1/simulations", fmt.Sprintf(`{"template": %q}`, asking)},
		{"POST /v1/lint", fmt.Sprintf(`{"templates": [{"name": "a", "text": %q}]}`, asking)},
		{"POST /v1/deployments", fmt.Sprintf(`{"template": %q, "deployment": "a", "reserveOnly": true}`, asking)},
		{"POST /v1/deployments", `{"project": "$P", "template": "resources: {}", "deployment": "app"}`},
		{"POST /v1/lint", `{"projects": ["$P"]}`},
		{"POST /v1/impact", `{"removeTags": ["team:$P"]}`},
		{"GET /v1/deployments?project=$P", ""},
		{"GET /v1/audit?project=$P", ""},
		{"GET /v1/templates/app?project=$P", ""},
		{"DELETE /v1/templates/app?project=$P", ""},
	} {
		ask := func(project string) servertest.Answer {
			return s.Do(member, strings.ReplaceAll(c[0], "$P", project), strings.ReplaceAll(c[1], "$P", project))
		}
		there, absent := ask("hidden"), ask("hiddem")
		if there.Status != absent.Status || there.Body != strings.ReplaceAll(absent.Body, "hiddem", "hidden") || strings.Contains(absent.Body, "hidden") {
			t.Errorf("%s:\n%s\n%s", c[0], there.Body, absent.Body)
		}
	}
}

func withProvider(t *testing.T) (*servertest.Server, *ssotest.Provider) {
	idp := ssotest.Start(t)
	return start(t, func(c *server.Config) {
		c.OIDC = idp.Config(map[string]auth.Grants{
			"ops": {{Role: auth.Admin}}, "web": {{Role: auth.Member, Project: "web"}}, "all": {{Role: auth.Viewer, Project: "*"}},
		})
	}), idp
}

func TestBearerTokensOfTheIdentityProvider(t *testing.T) {
	s, idp := withProvider(t)
	with := func(claim string, value any) string {
		claims := ssotest.User("ana", "ops")
		claims[claim] = value
		return idp.Token(claims)
	}
	me := func(token string) servertest.Answer { return s.Do(token, "GET /v1/me", "") }
	expect(t, me(idp.Token(ssotest.User("ana", "web", "all", "other"))), 200,
		"ana@example.com", `[{"role":"member","project":"web"},{"role":"viewer","project":"*"}]`)
	expect(t, me(with("groups", "ops")), 200, `"admin"`)
	expect(t, me(with("email_verified", false)), 200, `"name":"id-ana"`)
	expect(t, me(with("groups", []string{"other"})), 403, "no group")
	expect(t, me(with("exp", time.Now().Add(-time.Minute).Unix())), 401, "expired")
	expect(t, me(with("aud", "another-client")), 401)
	expect(t, me(with("iss", idp.URL+"/other")), 401)
	expect(t, me(with("sub", nil)), 401)
	expect(t, me(with("exp", nil)), 401)
	expect(t, me("not.a.token"), 401)
	foreign := ssotest.User("ana", "ops")
	foreign["iss"] = idp.URL
	expect(t, me(ssotest.Start(t).Token(foreign)), 401)

	idp.RotateKey()
	expect(t, me(with("groups", "ops")), 200)
	idp.RotateKey()
	idp.Close()
	expect(t, me(with("groups", "ops")), 502, "identity provider")
	expect(t, me(admin), 200)
}

func TestSigningInByAuthorizationCode(t *testing.T) {
	s, idp := withProvider(t)
	ctx, callback := t.Context(), s.URL+"/callback"
	visit := func(user ssotest.Claims) (attempt string, query url.Values) {
		idp.SignInAs(callback, user)
		address, attempt, err := s.SSO.Begin(ctx, callback)
		s.Must(err)
		browser := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
		response, err := browser.Get(address)
		s.Must(err)
		defer response.Body.Close()
		back, err := response.Location()
		s.Must(err)
		return attempt, back.Query()
	}
	refused := func(why, attempt string, query url.Values) {
		if _, err := s.SSO.Finish(ctx, callback, attempt, query); apitypes.KindOf(err) != apitypes.Unauthenticated {
			t.Errorf("%s: %v", why, err)
		}
	}
	earlier, _ := visit(ssotest.User("ana", "web"))
	attempt, query := visit(ssotest.User("ana", "web"))
	refused("another browser's attempt", earlier, query)
	refused("no attempt", "", query)
	if who, err := s.SSO.Finish(ctx, callback, attempt, query); err != nil || who.Name != "ana@example.com" || !who.Changes("web") {
		t.Errorf("signed in as %v, %v", who, err)
	}
	refused("a used code", attempt, query)
	attempt, query = visit(nil)
	refused("a denial", attempt, query)
	attempt, query = visit(ssotest.Claims{"sub": "ana", "nonce": "another"})
	refused("another nonce", attempt, query)
}
