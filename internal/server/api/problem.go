package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/service"
)

// Trace is what a handler adds to its request's line in the log.
type Trace struct {
	Route, Actor string
	// Cause is an error that the caller was not shown.
	Cause error
}

type traceKey struct{}

// WithTrace returns a context whose request fills in the trace.
func WithTrace(ctx context.Context) (context.Context, *Trace) {
	trace := new(Trace)
	return context.WithValue(ctx, traceKey{}, trace), trace
}

func traceOf(ctx context.Context) *Trace {
	if trace, ok := ctx.Value(traceKey{}).(*Trace); ok {
		return trace
	}
	return new(Trace)
}

// Explain is service.Explain, and keeps the cause of a server error for the log.
func (t *Trace) Explain(err error) *apitypes.Problem {
	problem := service.Explain(err)
	if problem.Status >= http.StatusInternalServerError {
		t.Cause = err
	}
	return problem
}

// WriteProblem answers with the problem document of an error.
func WriteProblem(w http.ResponseWriter, err error) {
	problem := service.Explain(err)
	switch problem.Kind {
	case apitypes.Unauthenticated:
		w.Header().Set("WWW-Authenticate", `Bearer realm="tagplane"`)
	case apitypes.TooMany, apitypes.Unavailable:
		w.Header().Set("Retry-After", "1")
	}
	w.Header().Set("Content-Type", problem.ContentType(""))
	w.WriteHeader(problem.Status)
	_ = json.NewEncoder(w).Encode(problem) // It fails only if the caller has gone.
}

// useProblems replaces huma's own errors, which quote the values that they
// refuse. A variable is the only way that it offers.
var useProblems = sync.OnceFunc(func() { huma.NewError = requestProblem })

func requestProblem(status int, message string, causes ...error) huma.StatusError {
	var problems diag.List
	for _, cause := range causes {
		if detail, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
			problems.Errorf(diag.Pos{}, "%s: %s", detail.Location, detail.Message)
		}
	}
	if len(problems) == 0 {
		problems.Errorf(diag.Pos{}, "%s", message)
	}
	problem := apitypes.Invalid.Problem(problems)
	switch status {
	case http.StatusRequestEntityTooLarge:
		return apitypes.TooLarge.Problem(problems)
	case http.StatusUnsupportedMediaType:
		problem = apitypes.Invalid.Problem(errors.New("the body must be JSON, with the header Content-Type: application/json"))
		fallthrough
	case http.StatusRequestTimeout, http.StatusNotAcceptable:
		problem.Status = status
		problem.Title = http.StatusText(status)
	}
	return problem
}

// headers takes an answer's headers, and drops the rest.
type headers http.Header

func (h headers) Header() http.Header          { return http.Header(h) }
func (headers) Write(text []byte) (int, error) { return len(text), nil }
func (headers) WriteHeader(int)                {}

// noRoute turns the plain text of the mux's own refusal into a problem document.
func noRoute(w http.ResponseWriter, r *http.Request, refusal http.Handler) {
	problem := apitypes.NotFound.Problem(errors.New("the API has no such route; /openapi.json lists them"))
	said := http.Header{}
	refusal.ServeHTTP(headers(said), r)
	if allowed := said.Get("Allow"); allowed != "" {
		w.Header().Set("Allow", allowed)
		problem = apitypes.Invalid.Problem(fmt.Errorf("this route takes %s", allowed))
		problem.Status = http.StatusMethodNotAllowed
		problem.Title = http.StatusText(problem.Status)
	}
	WriteProblem(w, problem)
}
