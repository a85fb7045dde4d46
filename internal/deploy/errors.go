package deploy

import (
	"errors"
	"fmt"

	"github.com/tagplane/tagplane/diag"
)

// Kind says why a request was turned down.
type Kind string

// The kinds, each with the HTTP status and exit code that suit it.
const (
	// Invalid is bad input: 400, exit 2.
	Invalid Kind = "invalid"
	// NotFound is a deployment or revision that does not exist: 404, exit 2.
	NotFound Kind = "not-found"
	// Conflict is a clash with what is stored, such as a name that is taken: 409, exit 1.
	Conflict Kind = "conflict"
	// Refused is a valid request whose answer is no, such as an extension past
	// the lease or a failed hook: 422, exit 1.
	Refused Kind = "refused"
	// Unavailable is the failure of an outside service: 502, exit 3.
	Unavailable Kind = "unavailable"
)

// Error turns a request down, in words that its user may see. Nothing was
// stored. Any other error from an Engine is the server's own.
type Error struct {
	Kind     Kind
	Problems diag.List
}

func (e *Error) Error() string { return e.Problems.Error() }

// Unwrap returns the problems.
func (e *Error) Unwrap() error { return e.Problems }

// KindOf returns the kind of an Error, or "" for any other.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return ""
}

func (k Kind) errorf(format string, args ...any) error { return k.wrap(fmt.Errorf(format, args...)) }

func (k Kind) wrap(err error) error {
	if err == nil {
		return nil
	}
	return &Error{k, diag.From(err)}
}
