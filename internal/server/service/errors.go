package service

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/sqldb"
)

// Explain returns what a caller may be told of an error, which must not be nil.
// With the kinds Internal and Unavailable the cause is withheld, and worth logging.
func Explain(err error) *apitypes.Problem {
	if problem, ok := errors.AsType[*apitypes.Problem](err); ok {
		return problem
	}
	switch {
	case sqldb.IsUnavailable(err):
		return apitypes.Unavailable.Problem(errors.New("the server cannot reach its database; try again"))
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return apitypes.Unavailable.Problem(errors.New("the request was stopped before it finished; try again"))
	}
	return apitypes.Internal.Problem(errors.New("the server failed; its log has the cause"))
}

func needAdmin(who auth.Principal, to string) error {
	if who.IsAdmin() {
		return nil
	}
	return apitypes.Forbidden.Errorf("only an administrator may %s", to)
}

func needMember(who auth.Principal, project string) error {
	if who.Changes(project) {
		return nil
	}
	return apitypes.Forbidden.Errorf("only a member of the project %q may change it, and you are a viewer", project)
}

// missing words sqldb.ErrNotFound, and leaves other errors as they are.
func missing(err error, format string, args ...any) error {
	if errors.Is(err, sqldb.ErrNotFound) {
		return apitypes.NotFound.Problem(fmt.Errorf(format, args...))
	}
	return err
}

const maxName = 200

// checkName refuses what could not be one segment of a path, or one line of a list.
func checkName(of, name string) error {
	unfit := func(r rune) bool { return r == '/' || r == '\\' || r == utf8.RuneError || !unicode.IsPrint(r) }
	if strings.Trim(name, ". ") == "" || len(name) > maxName || strings.ContainsFunc(name, unfit) {
		return apitypes.Invalid.Errorf("the name of %s is 1 to %d bytes of printable text without a slash", of, maxName)
	}
	return nil
}
