// Package web serves the pages. Like the API it is a front on service, which
// does all authorisation. Every page is drawn on the server and works without
// scripts; static/live.js makes forms answer in place.
package web

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/service"
)

// IdentityProvider signs a browser in elsewhere. *sso.Provider is one.
type IdentityProvider interface {
	Begin(ctx context.Context, redirectURL string) (address, attempt string, _ error)
	Finish(ctx context.Context, redirectURL, attempt string, query url.Values) (auth.Principal, error)
}

// Config is what the pages work with. Only Service is required.
type Config struct {
	Service *service.Service
	SSO     IdentityProvider
	// PublicURL is where browsers reach the server, if a proxy stands between.
	PublicURL string
	Logger    *slog.Logger
	// Demo marks the pages, and lets a link sign its visitor in.
	Demo bool
	// Patience is how long a page waits for slow work before it says that it is
	// working, and looks again by itself; 0 means DefaultPatience.
	Patience time.Duration
}

// DefaultPatience is enough for the sweeps of a small estate.
const DefaultPatience = 100 * time.Millisecond

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

const (
	// maxForm holds the largest template twice, for undoing a fix, when encoded.
	maxForm = 32 << 20
	// maxOpenForm is all that is read from someone who is not signed in.
	maxOpenForm = 1 << 20
)

type site struct {
	Config
	origins        *http.CrossOriginProtection
	backgroundJobs backgroundJobs
}

// New returns the handler of every page.
func New(config Config) (http.Handler, error) {
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	config.Patience = cmp.Or(config.Patience, DefaultPatience)
	s := &site{Config: config, origins: http.NewCrossOriginProtection()}
	s.backgroundJobs.unwatched = maxUnwatched
	if public, err := url.Parse(config.PublicURL); err == nil && public.Host != "" {
		if err := s.origins.AddTrustedOrigin(public.Scheme + "://" + public.Host); err != nil {
			return nil, err
		}
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /static/{name}", serveAsset)
	for pattern, page := range s.routes() {
		mux.Handle(pattern, s.handle(page))
	}
	return mux, nil
}

// handler answers one request, or returns why it has not.
type handler func(*visit) error

func (s *site) routes() map[string]handler {
	routes := map[string]handler{}
	for pattern, page := range map[string]handler{
		"GET /sign-in":          showSignIn,
		"POST /sign-in":         signInWithToken,
		"GET /sign-in/oidc":     beginSingleSignOn,
		"GET /sign-in/callback": finishSingleSignOn,
		"GET /sign-in/demo":     signInToDemo,
		"POST /sign-out":        signOut,
	} {
		routes[pattern] = forAnyone(page)
	}
	for pattern, page := range map[string]handler{
		"GET /{$}":                      func(v *visit) error { return v.redirect("/simulator") },
		"GET /simulator":                showSimulator,
		"POST /simulator":               showSimulator,
		"GET /estate":                   showEstate,
		"GET /tags":                     showTags,
		"GET /tags/taxonomy":            showTaxonomy,
		"GET /tag":                      showTag,
		"GET /lint":                     showLint,
		"GET /expectations":             showExpectations,
		"GET /capacity":                 showCapacity,
		"GET /capacity/drain":           showDrain,
		"GET /capacity/fit":             showFit,
		"GET /compliance":               showCompliance,
		"GET /compliance.csv":           downloadCompliance,
		"GET /deployments":              showDeployments,
		"POST /deployments":             deployTemplate,
		"GET /deployments/{id}":         showDeployment,
		"POST /deployments/{id}/tags":   tagDeployment,
		"POST /deployments/{id}/lease":  extendDeployment,
		"POST /deployments/{id}/delete": deleteDeployment,
		"GET /plans":                    showPlans,
		"POST /plans":                   makePlan,
		"GET /plans/{id}":               showPlan,
		"POST /plans/{id}/stop":         stopPlan,
		"POST /runs":                    applyPlan,
		"GET /runs/{id}":                showRun,
		"GET /nodes":                    showNodes,
		"GET /node":                     showNode,
		"GET /audit":                    showAudit,
	} {
		routes[pattern] = signedIn(page)
	}
	routes["/"] = func(v *visit) error {
		_ = v.authenticate() // only so that the page has its navigation
		return errNoPage
	}
	return routes
}

var errNoPage = errors.New("there is no page at this address")

func (s *site) handle(page handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		v := &visit{site: s, ctx: r.Context(), w: w, r: r, path: r.URL.EscapedPath()}
		err := v.checkOrigin()
		if err == nil {
			err = page(v)
		}
		if err != nil {
			v.fail(err)
		}
	})
}

// checkOrigin takes a POST only from this site.
func (v *visit) checkOrigin() error {
	// The standard check passes a request that names no origin, which no browser sends.
	if v.r.Method == http.MethodPost && (v.origins.Check(v.r) != nil || v.r.Header.Get("Origin")+v.r.Header.Get("Sec-Fetch-Site") == "") {
		return apitypes.Forbidden.Errorf("this form was not sent from a page of this server")
	}
	return nil
}

// readForm takes a POST's fields from its body alone.
func (v *visit) readForm(limit int64) error {
	if v.r.Method != http.MethodPost {
		v.form = v.r.URL.Query()
		return nil
	}
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, limit)
	err := v.r.ParseForm()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return apitypes.TooLarge.Errorf("the form is over %d MiB", limit>>20)
	}
	v.form = v.r.PostForm
	return apitypes.Invalid.Wrap(err)
}
