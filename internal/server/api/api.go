// Package api is the control plane's HTTP API. It only translates: the service
// decides who may do what.
package api

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"path"
	"reflect"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/tagplane/tagplane/internal/base/version"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/service"
	"github.com/tagplane/tagplane/internal/source"
)

// The limits on a request's body.
const (
	usualBody = 8 << 20
	// largeBody is for an administrator's inventories, plans and sets of templates.
	largeBody = 128 << 20

	bodyTimeout = 2 * time.Minute
)

type api struct {
	*service.Service
	huma huma.API
	mux  *http.ServeMux
}

// New returns the handler of /openapi.json and of everything under /v1/.
func New(service *service.Service) http.Handler {
	useProblems()
	config := huma.DefaultConfig("tagplane", version.String())
	// huma's page of documentation loads scripts from elsewhere, and its hook adds $schema to answers.
	config.DocsPath = ""
	config.SchemasPath = ""
	config.CreateHooks = nil
	config.Formats = map[string]huma.Format{"application/json": jsonFormat, "json": jsonFormat}
	config.RejectUnknownQueryParameters = true
	config.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{
		"token": {Type: "http", Scheme: "bearer", Description: "A tagplane token, or one from the OIDC provider."},
	}
	config.Security = []map[string][]string{{"token": {}}}
	a := &api{Service: service, mux: http.NewServeMux()}
	a.huma = humago.New(a.mux, config)
	a.inventoryRoutes()
	a.templateRoutes()
	a.expectationRoutes()
	a.deploymentRoutes()
	a.tagRoutes()
	a.nodeRoutes()
	a.accessRoutes()
	a.recoveryRoutes()
	return a
}

// jsonFormat reads a body as it would a file, since many are one. By itself,
// encoding/json refuses a byte-order mark and replaces what is not UTF-8.
var jsonFormat = huma.Format{Marshal: huma.DefaultJSONFormat.Marshal, Unmarshal: func(data []byte, into any) error {
	file, err := source.Decode("", data)
	if err != nil {
		return err
	}
	return json.Unmarshal(file.Text, into)
}}

// schemaName puts the package first, since several have a Report or a Change.
func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	name := huma.DefaultSchemaNamer(t, hint)
	owner := path.Base(t.PkgPath())
	if owner == "." || owner == "apitypes" || owner == "auth" {
		return name
	}
	return strings.ToUpper(owner[:1]) + owner[1:] + name
}

type principalKey struct{}

// ServeHTTP checks the token before it looks at the path or reads the body.
func (a *api) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/openapi.json" {
		a.mux.ServeHTTP(w, r)
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	trace := traceOf(r.Context())
	unrouted, pattern := a.mux.Handler(r)
	trace.Route = pattern
	who, err := a.Authenticate(r.Context(), bearer(r), r.RemoteAddr)
	if err != nil {
		WriteProblem(w, trace.Explain(err))
		return
	}
	if trace.Actor = who.Name; pattern == "" {
		noRoute(w, r, unrouted)
		return
	}
	ctx, done, err := a.Admit(r.Context(), who, r.ContentLength)
	if err != nil {
		WriteProblem(w, trace.Explain(err))
		return
	}
	defer done()
	r = r.WithContext(context.WithValue(ctx, principalKey{}, who))
	if !who.IsAdmin() {
		r.Body = http.MaxBytesReader(w, r.Body, usualBody)
	}
	a.mux.ServeHTTP(w, r)
}

func bearer(r *http.Request) string {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(secret)
}

// route is one operation. Its pattern is as http.ServeMux takes one.
type route struct {
	pattern, id, summary string
	status               int
	maxBody              int64
}

// register adds an operation whose function gives the whole answer, with its headers.
func register[In, Out any](a *api, r route, handle func(context.Context, auth.Principal, *In) (*Out, error)) {
	method, address, _ := strings.Cut(r.pattern, " ")
	operation := huma.Operation{
		OperationID: r.id, Method: method, Path: address, Summary: r.summary, Tags: []string{strings.Split(address, "/")[2]},
		DefaultStatus: r.status, MaxBodyBytes: cmp.Or(r.maxBody, usualBody), BodyReadTimeout: bodyTimeout,
	}
	huma.Register(a.huma, operation, func(ctx context.Context, in *In) (*Out, error) {
		who, _ := ctx.Value(principalKey{}).(auth.Principal)
		out, err := handle(ctx, who, in)
		if err != nil {
			return nil, traceOf(ctx).Explain(err)
		}
		return out, nil
	})
}

type body[T any] struct{ Body T }

// answer adds an operation whose function gives the answer's body.
func answer[In, Out any](a *api, r route, handle func(context.Context, auth.Principal, In) (Out, error)) {
	register(a, r, func(ctx context.Context, who auth.Principal, in *In) (*body[Out], error) {
		out, err := handle(ctx, who, *in)
		return &body[Out]{out}, err
	})
}

// exchange adds an operation that takes nothing but a body.
func exchange[In, Out any](a *api, r route, handle func(context.Context, auth.Principal, In) (Out, error)) {
	answer(a, r, func(ctx context.Context, who auth.Principal, in body[In]) (Out, error) {
		return handle(ctx, who, in.Body)
	})
}

// act adds an operation that answers 204.
func act[In any](a *api, r route, handle func(context.Context, auth.Principal, In) error) {
	register(a, r, func(ctx context.Context, who auth.Principal, in *In) (*struct{}, error) {
		return nil, handle(ctx, who, *in)
	})
}

type byID struct {
	ID string `path:"id"`
}

type byName struct {
	Name string `path:"name"`
}

func (a *api) accessRoutes() {
	answer(a, route{pattern: "GET /v1/me", id: "getCaller", summary: "Say who the caller is"},
		func(_ context.Context, who auth.Principal, _ struct{}) (auth.Principal, error) { return who, nil })
	answer(a, route{pattern: "GET /v1/tokens", id: "listTokens", summary: "List tokens"}, a.Tokens)
	exchange(a, route{pattern: "POST /v1/tokens", id: "createToken", summary: "Create a token", status: http.StatusCreated}, a.CreateToken)
	answer(a, route{pattern: "DELETE /v1/tokens/{id}", id: "revokeToken", summary: "Revoke a token"},
		func(ctx context.Context, who auth.Principal, in byID) (*auth.Token, error) {
			return a.RevokeToken(ctx, who, in.ID)
		})
	answer(a, route{pattern: "GET /v1/audit", id: "listAudit", summary: "Read the audit log, newest first"}, a.Audit)
}
