package web

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/service"
)

const (
	sessionCookie = "tagplane_session"
	// attemptCookie lasts while the browser is at the identity provider.
	attemptCookie   = "tagplane_sign_in"
	attemptLifetime = 10 * time.Minute
)

// DemoLink returns the path and query that sign a visitor in to a demo.
func DemoLink(token string) string { return address("/sign-in/demo", "token", token) }

// secure takes a proxy's word, since a false one only makes cookies stricter.
func (v *visit) secure() bool {
	return v.r.TLS != nil || strings.HasPrefix(v.PublicURL, "https://") || v.r.Header.Get("X-Forwarded-Proto") == "https"
}

// cookieName adds the prefix that keeps a neighbouring host from setting the cookie.
func (v *visit) cookieName(name string) string {
	if v.secure() {
		return "__Host-" + name
	}
	return name
}

func (v *visit) cookie(name string) string {
	if cookie, err := v.r.Cookie(v.cookieName(name)); err == nil {
		return cookie.Value
	}
	return ""
}

// setCookie removes the cookie if its lifetime is negative. It is Lax, so that a
// shared link opens signed in; nothing is changed by a GET.
func (v *visit) setCookie(name, value string, lifetime time.Duration) {
	http.SetCookie(v.w, &http.Cookie{
		Name: v.cookieName(name), Value: value, Path: "/", MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, Secure: v.secure(), SameSite: http.SameSiteLaxMode,
	})
}

func (v *visit) authenticate() (err error) {
	v.who, err = v.Service.Authenticate(v.ctx, v.cookie(sessionCookie), v.r.RemoteAddr)
	return err
}

func forAnyone(next handler) handler {
	return func(v *visit) error {
		if err := v.readForm(maxOpenForm); err != nil {
			return err
		}
		return next(v)
	}
}

func signedIn(next handler) handler {
	return func(v *visit) error {
		if err := v.authenticate(); err != nil {
			return v.turnAway(err)
		}
		ctx, done, err := v.Service.Admit(v.ctx, v.who, v.r.ContentLength)
		if err != nil {
			return err
		}
		defer done()
		v.ctx = ctx
		if err := v.readForm(maxForm); err != nil {
			return err
		}
		return next(v)
	}
}

func (v *visit) turnAway(cause error) error {
	_ = v.readForm(maxOpenForm) // only to show what was typed
	switch {
	case service.Explain(cause).Kind != apitypes.Unauthenticated:
		return cause
	case v.r.Method == http.MethodPost:
		return v.askToSignIn("/", apitypes.Unauthenticated.Errorf("the session has ended; sign in again"))
	}
	return v.redirect(address("/sign-in", "next", v.r.URL.RequestURI()))
}

// local returns an address if it is on this site, and otherwise the front page.
func local(next string) string {
	unfit := func(r rune) bool { return r == '\\' || unicode.IsControl(r) }
	if !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.ContainsFunc(next, unfit) {
		return "/"
	}
	return next
}

type signInPage struct {
	Next         string
	SingleSignOn bool
	Typed        []typedField
}

func (v *visit) askToSignIn(next string, cause error) error {
	p := page{Name: "sign-in", Title: "Sign in", Body: signInPage{local(next), v.SSO != nil, v.typed()}}
	if cause != nil {
		p.Alert = v.alertOf(cause)
	}
	return v.show(p)
}

func (v *visit) refuseSignIn(next string, cause error) error {
	if err := v.Service.RefuseSignIn(v.ctx, v.r.RemoteAddr, cause); err != nil {
		v.Logger.Error("auditing a refused sign-in failed", "error", err)
	}
	return v.askToSignIn(next, cause)
}

func showSignIn(v *visit) error { return v.askToSignIn(v.form.Get("next"), nil) }

func signInWithToken(v *visit) error { return v.signInAs(v.form.Get("token"), v.form.Get("next")) }

// signInToDemo is only for a demo, since a link could sign its visitor in as someone else.
func signInToDemo(v *visit) error {
	if !v.Demo {
		return errNoPage
	}
	return v.signInAs(v.form.Get("token"), address("/simulator", "template", "three-tier.yaml", "project", "shop"))
}

func (v *visit) signInAs(token, next string) error {
	// A session that could begin another would never end.
	if token = strings.TrimSpace(token); token == "" || strings.HasPrefix(token, auth.SessionPrefix) {
		return v.askToSignIn(next, apitypes.Unauthenticated.Errorf("paste a token to sign in"))
	}
	who, err := v.Service.Authenticate(v.ctx, token, v.r.RemoteAddr)
	if err != nil {
		return v.refuseSignIn(next, err)
	}
	return v.beginSession(who, next)
}

func (v *visit) beginSession(who auth.Principal, next string) error {
	secret, expires, err := v.Service.SignIn(v.ctx, who)
	if err != nil {
		return v.refuseSignIn(next, err)
	}
	v.setCookie(sessionCookie, secret, expires.Sub(v.Service.Now()))
	return v.redirect(local(next))
}

func signOut(v *visit) error {
	if err := v.Service.SignOut(v.ctx, v.cookie(sessionCookie)); err != nil {
		return err
	}
	v.setCookie(sessionCookie, "", -time.Second)
	return v.redirect("/sign-in")
}

func (v *visit) callbackURL() string {
	scheme := "http://"
	if v.secure() {
		scheme = "https://"
	}
	return cmp.Or(v.PublicURL, scheme+v.r.Host) + "/sign-in/callback"
}

func beginSingleSignOn(v *visit) error {
	if v.SSO == nil {
		return errNoPage
	}
	next := local(v.form.Get("next"))
	provider, attempt, err := v.SSO.Begin(v.ctx, v.callbackURL())
	if err != nil {
		return v.askToSignIn(next, err)
	}
	if len(next) > 2000 { // a browser drops a large cookie, and the sign-in with it
		next = "/"
	}
	v.setCookie(attemptCookie, base64.RawURLEncoding.EncodeToString([]byte(next))+":"+attempt, attemptLifetime)
	return v.redirect(provider)
}

func finishSingleSignOn(v *visit) error {
	if v.SSO == nil {
		return errNoPage
	}
	encoded, attempt, _ := strings.Cut(v.cookie(attemptCookie), ":")
	next, _ := base64.RawURLEncoding.DecodeString(encoded) // local judges whatever comes of it
	v.setCookie(attemptCookie, "", -time.Second)
	who, err := v.SSO.Finish(v.ctx, v.callbackURL(), attempt, v.form)
	if err != nil {
		return v.refuseSignIn(string(next), err)
	}
	return v.beginSession(who, string(next))
}
