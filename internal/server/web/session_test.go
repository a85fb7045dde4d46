package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/auth/sso"
	"github.com/tagplane/tagplane/internal/server/auth/sso/ssotest"
	"github.com/tagplane/tagplane/internal/server/web"
)

func TestSigningInAndOut(t *testing.T) {
	s := stockedSite(t, web.Config{})
	v := s.stranger()
	next := v.get("/estate?tags=pci").has(200, "Sign in").one(`name="next" value="([^"]*)"`)
	v.post("/sign-in", "token", "not-a-token", "next", next).has(401, "not one that this server knows").lacks("not-a-token")
	v.post("/sign-in", "token", " "+s.token("admin")+"\n", "next", next).has(200, "1 compute", "gold-1")

	session := v.client.Jar.Cookies(must(url.Parse(s.url)))[0]
	s.stranger().post("/sign-in", "token", session.Value).has(401)
	v.post("/sign-out").has(200, "Sign in")
	v.client.Jar.SetCookies(must(url.Parse(s.url)), []*http.Cookie{session})
	v.get("/estate").has(200, "Sign in").lacks("gold-1")
}

func TestSigningInLeadsOnlyToThisSite(t *testing.T) {
	s := stockedSite(t, web.Config{})
	token := s.token("admin")
	for _, next := range []string{"https://other.invalid/", "//other.invalid", `/\other.invalid`, "/\t/other.invalid", ""} {
		if got := s.stranger().stayPut().post("/sign-in", "token", token, "next", next).has(303).header.Get("Location"); got != "/" {
			t.Errorf("%q leads to %q", next, got)
		}
	}
}

func TestCookies(t *testing.T) {
	for public, secure := range map[string]bool{"": false, "https://tagplane.invalid": true} {
		s := emptySite(t, web.Config{PublicURL: public})
		answer := s.stranger().stayPut().post("/sign-in", "token", s.token("admin")).has(303)
		c := must(http.ParseSetCookie(answer.header.Get("Set-Cookie")))
		if !c.HttpOnly || c.SameSite != http.SameSiteLaxMode || c.Secure != secure || strings.HasPrefix(c.Name, "__Host-") != secure || c.MaxAge <= 0 {
			t.Errorf("at %q the cookie is %v", public, c)
		}
	}
}

func TestOnlyADemoHasALinkThatSignsIn(t *testing.T) {
	for isDemo, status := range map[bool]int{true: 303, false: 404} {
		s := emptySite(t, web.Config{Demo: isDemo})
		s.stranger().stayPut().get(web.DemoLink(s.token("admin"))).has(status)
	}
}

func TestSingleSignOn(t *testing.T) {
	provider := ssotest.Start(t)
	s := stockedSite(t, web.Config{SSO: must(sso.New(*provider.Config(map[string]auth.Grants{"shop": {{Role: auth.Member, Project: "shop"}}})))})
	signIn := func(user ssotest.Claims) answer {
		provider.SignInAs(s.url+"/sign-in/callback", user)
		v := s.stranger()
		return v.get(v.get("/estate?tags=pci").one(`href="(/sign-in/oidc[^"]*)"`))
	}
	signIn(ssotest.User("user", "shop")).has(200, "user@example.com", "1 compute")
	signIn(ssotest.User("user", "other")).has(403, "no group that has a role")
	signIn(nil).has(401, "refused the sign-in")
	s.stranger().get("/sign-in/callback?state=x&code=y").has(401, "not begun in this browser")
}

func TestFormsFromElsewhereAreRefused(t *testing.T) {
	s := stockedSite(t, web.Config{})
	v, token := s.as("admin"), s.token("admin")
	for _, header := range []http.Header{{"Origin": {"http://other.invalid"}}, {"Origin": {"null"}}, {"Sec-Fetch-Site": {"same-site"}}, {}} {
		v.header = header
		v.post("/deployments", "name", "forged", "project", "shop", "text", machine).has(403, "not sent from a page of this server").lacks("forged")
		v.post("/sign-in", "token", token).has(403)
		v.post("/sign-out").has(403)
	}
	v.get("/deployments").has(200, "Nothing is deployed yet")
}

func TestLittleIsReadFromAStranger(t *testing.T) {
	v, long := stockedSite(t, web.Config{}).stranger(), strings.Repeat("x", 1<<20)
	v.post("/sign-in", "token", long).has(413, "over 1 MiB")
	v.post("/simulator", "text", long).has(401, "the session has ended").lacks("xxxx")
}
