package provider

import (
	"errors"
	"fmt"
	"net/http"
)

// The kinds of failure that callers act on; test for them with errors.Is.
var (
	// ErrGone means that the resource does not exist.
	ErrGone = errors.New("the resource is gone")
	// ErrUnsure means that something is where the resource was, and may or may not be it.
	ErrUnsure = errors.New("the resource cannot be told from another")
	// ErrConflict means that the resource changed after it was read.
	ErrConflict = errors.New("the resource was changed by someone else")
	// ErrThrottled means that the cloud still limits us after every retry.
	ErrThrottled = errors.New("the cloud is limiting requests")
	// ErrDenied means that the credentials are valid but lack a permission.
	ErrDenied = errors.New("permission denied")
	// ErrUnauthenticated means that the cloud does not accept the credentials.
	ErrUnauthenticated = errors.New("the credentials were refused")
	// ErrSetup means that the account is wrongly described: bad input, not an outage.
	ErrSetup = errors.New("the account is not set up")
	// ErrNotYet means that the same call should work in a while.
	ErrNotYet = errors.New("not ready yet")
	// ErrRefused means that trying again is pointless, as with a missing image
	// or a name that something else has taken.
	ErrRefused = errors.New("refused")
)

type marked struct{ kind, cause error }

func (m marked) Error() string   { return m.cause.Error() }
func (m marked) Unwrap() []error { return []error{m.kind, m.cause} }

// Mark gives err a kind and keeps its words. It returns nil for nil.
func Mark(kind, err error) error {
	if err == nil {
		return nil
	}
	return marked{kind, err}
}

// Setupf returns an ErrSetup in the given words.
func Setupf(format string, args ...any) error { return Mark(ErrSetup, fmt.Errorf(format, args...)) }

// Refusef returns an ErrRefused in the given words.
func Refusef(format string, args ...any) error { return Mark(ErrRefused, fmt.Errorf(format, args...)) }

// Unsuref returns an ErrUnsure in the given words.
func Unsuref(format string, args ...any) error { return Mark(ErrUnsure, fmt.Errorf(format, args...)) }

// MarkStatus gives err the kind that an HTTP status stands for, if any.
func MarkStatus(status int, err error) error {
	switch status {
	case http.StatusNotFound, http.StatusGone:
		return Mark(ErrGone, err)
	case http.StatusConflict, http.StatusPreconditionFailed:
		return Mark(ErrConflict, err)
	case http.StatusTooManyRequests:
		return Mark(ErrThrottled, err)
	case http.StatusForbidden:
		return Mark(ErrDenied, err)
	case http.StatusUnauthorized:
		return Mark(ErrUnauthenticated, err)
	}
	return err
}
