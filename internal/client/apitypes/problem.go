// Package apitypes holds the control plane's requests and answers. The service, the
// API and the client share them, so it imports no database and no HTTP framework.
package apitypes

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
)

// Kind says why a request was turned down.
type Kind string

// The kinds.
const (
	Invalid         Kind = "invalid"
	Unauthenticated Kind = "unauthenticated"
	Forbidden       Kind = "forbidden"
	NotFound        Kind = "not-found"
	Conflict        Kind = "conflict"
	TooLarge        Kind = "too-large"
	// Refused is a valid request whose answer is no.
	Refused  Kind = "refused"
	TooMany  Kind = "too-many-requests"
	Internal Kind = "internal"
	// Upstream is the failure of a cloud, an integration or the identity provider.
	Upstream Kind = "upstream"
	// Unavailable is the server's own trouble, which is worth trying again.
	Unavailable Kind = "unavailable"
)

// Choices lists the kinds.
func (Kind) Choices() []Kind {
	return []Kind{Invalid, Unauthenticated, Forbidden, NotFound, Conflict, TooLarge, Refused, TooMany, Internal, Upstream, Unavailable}
}

// Status returns the kind's HTTP status.
func (k Kind) Status() int {
	switch k {
	case Invalid:
		return http.StatusBadRequest
	case Unauthenticated:
		return http.StatusUnauthorized
	case Forbidden:
		return http.StatusForbidden
	case NotFound:
		return http.StatusNotFound
	case Conflict:
		return http.StatusConflict
	case TooLarge:
		return http.StatusRequestEntityTooLarge
	case Refused:
		return http.StatusUnprocessableEntity
	case TooMany:
		return http.StatusTooManyRequests
	case Upstream:
		return http.StatusBadGateway
	case Unavailable:
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}

// Problem is an RFC 9457 problem document, in words that the caller may see.
type Problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Kind   Kind   `json:"kind"`
	Detail string `json:"detail"`
	// Problems is Detail one cause at a time, each with its place.
	Problems diag.List `json:"problems"`
	// Stale says what has changed since a tag plan was made.
	Stale []reconcile.Finding `json:"stale,omitempty"`
	// Placement says why a deployment has no place.
	Placement *report.Document `json:"placement,omitempty"`
}

// Problem returns a problem in the words of err, which must not be nil.
func (k Kind) Problem(err error) *Problem {
	problems := diag.From(err)
	return &Problem{Title: http.StatusText(k.Status()), Status: k.Status(), Kind: k, Detail: problems.Error(), Problems: problems}
}

// Wrap is Problem, but nil for nil.
func (k Kind) Wrap(err error) error {
	if err == nil {
		return nil
	}
	return k.Problem(err)
}

// Errorf returns a problem without a place.
func (k Kind) Errorf(format string, args ...any) error { return k.Problem(fmt.Errorf(format, args...)) }

// KindOf returns the kind of a Problem, or "" for any other error.
func KindOf(err error) Kind {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem.Kind
	}
	return ""
}

func (p *Problem) Error() string { return p.Detail }

// Unwrap lets diag.From find the places.
func (p *Problem) Unwrap() []error { return []error{p.Problems} }

// GetStatus returns the HTTP status.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType returns the media type of problem documents.
func (*Problem) ContentType(string) string { return "application/problem+json" }
