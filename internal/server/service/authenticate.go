package service

import (
	"context"
	"crypto/subtle"
	"errors"
	"strings"
	"time"
	"unicode"

	"github.com/tagplane/tagplane/internal/base/grade"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/service/records"
	"github.com/tagplane/tagplane/internal/sqldb"
)

// The prefixes of the subjects that the service itself vouches for.
const (
	tokenSubject       = "token:"
	environmentSubject = "environment:"
)

const sessionLifetime = 12 * time.Hour

// Authenticate checks a token, a session's secret or an identity provider's
// token, and counts one request against its rate. Call it once for each request,
// with the host and port that it came from.
func (s *Service) Authenticate(ctx context.Context, secret, from string) (auth.Principal, error) {
	if secret == "" {
		return auth.Principal{}, apitypes.Unauthenticated.Errorf("a token is needed, in the header Authorization: Bearer TOKEN")
	}
	hash := auth.Hash(secret)
	if !s.limits.mayTry(hash, from, time.Now()) {
		return auth.Principal{}, apitypes.TooMany.Errorf("too many bad tokens have come from this address; try again in a moment")
	}
	who, err := s.identify(ctx, secret, hash)
	if errors.Is(err, sqldb.ErrNotFound) {
		err = apitypes.Unauthenticated.Errorf("the token is not one that this server knows")
	} else if err == nil && len(who.Grants) == 0 {
		err = errNoRole(who)
	}
	switch kind := apitypes.KindOf(err); {
	case kind == apitypes.Unauthenticated, kind == apitypes.Forbidden:
		s.limits.failed(hash, from, time.Now())
	case err != nil:
	case !s.limits.mayUse(hash, who.Subject, time.Now()):
		err = apitypes.TooMany.Errorf("one token may make %g requests a second; try again in a moment", s.config.Rate)
	default:
		return who, nil
	}
	return auth.Principal{}, err
}

func errNoRole(who auth.Principal) error {
	return apitypes.Forbidden.Errorf("%s is in no group that has a role here; ask an administrator", who.Name)
}

func (s *Service) identify(ctx context.Context, secret, hash string) (auth.Principal, error) {
	switch {
	case subtle.ConstantTimeCompare([]byte(hash), []byte(auth.Hash(s.config.AdminToken))) == 1:
		return auth.Principal{Name: firstAdmin, Subject: s.adminSubject, Grants: auth.Grants{{Role: auth.Admin}}}, nil
	case strings.HasPrefix(secret, auth.TokenPrefix):
		return s.holder(s.tokens.Do(ctx, hash, func(ctx context.Context) (auth.Token, error) { return s.read.TokenByHash(ctx, hash) }))
	case strings.HasPrefix(secret, auth.SessionPrefix):
		return s.session(ctx, hash)
	case s.config.Verify != nil && strings.Count(secret, ".") == 2:
		return s.config.Verify(ctx, secret)
	}
	return auth.Principal{}, sqldb.ErrNotFound
}

func (s *Service) holder(token auth.Token, err error) (auth.Principal, error) {
	if err != nil {
		return auth.Principal{}, err
	}
	if state := token.State(s.Now()); state == auth.Suspended {
		return auth.Principal{}, apitypes.Unauthenticated.Errorf("the token is suspended: %s", apitypes.PausedNotice)
	} else if state != auth.Active {
		return auth.Principal{}, apitypes.Unauthenticated.Errorf("the token is %s; ask an administrator for another", state)
	}
	return auth.Principal{Name: token.Name, Subject: tokenSubject + token.ID, Grants: token.Grants, ExpiresAt: token.ExpiresAt}, nil
}

// session lasts no longer than the token that began it.
func (s *Service) session(ctx context.Context, hash string) (auth.Principal, error) {
	who, err := s.read.Session(ctx, hash, s.Now())
	replaced := strings.HasPrefix(who.Subject, environmentSubject) && who.Subject != s.adminSubject
	if errors.Is(err, sqldb.ErrNotFound) || replaced {
		return who, apitypes.Unauthenticated.Errorf("the session has ended; sign in again")
	}
	if id, ok := strings.CutPrefix(who.Subject, tokenSubject); ok && err == nil {
		_, err = s.holder(s.read.Token(ctx, id))
	}
	return who, err
}

// SignIn begins a browser's session, on every replica, for a principal from
// Authenticate or from the identity provider. The secret is for its cookie.
func (s *Service) SignIn(ctx context.Context, who auth.Principal) (secret string, expires time.Time, err error) {
	if len(who.Grants) == 0 {
		return "", expires, errNoRole(who)
	}
	if latest := s.Now().Add(sessionLifetime); who.ExpiresAt.IsZero() || who.ExpiresAt.After(latest) {
		who.ExpiresAt = latest
	}
	secret = auth.NewSecret(auth.SessionPrefix)
	err = s.change(ctx, who, auth.Entry{Action: auth.SignedIn, Detail: who.Summary()}, func(w records.Writer) error {
		return w.AddSession(ctx, auth.Hash(secret), who)
	})
	if err != nil {
		return "", expires, err
	}
	return secret, who.ExpiresAt, nil
}

// RefuseSignIn writes a sign-in that failed to the audit log, without what was tried.
// It keeps only a few a second from one address, since anyone can cause one.
func (s *Service) RefuseSignIn(ctx context.Context, from string, cause error) error {
	problem := Explain(cause)
	if problem.Kind != apitypes.Unauthenticated && problem.Kind != apitypes.Forbidden || !s.refusals.of(origin(from)).Allow() {
		return nil
	}
	const maxDetail = 300
	detail := strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, problem.Detail[:min(len(problem.Detail), maxDetail)])
	return s.change(ctx, auth.Principal{}, auth.Entry{Action: auth.SignInRefused, Target: origin(from), Detail: detail, Grade: grade.Bad}, nil)
}

// SignOut ends a session. One that has ended already is no error.
func (s *Service) SignOut(ctx context.Context, secret string) error {
	hash := auth.Hash(secret)
	who, err := s.read.Session(ctx, hash, s.Now())
	if err == nil {
		err = s.change(ctx, who, auth.Entry{Action: auth.SignedOut}, func(w records.Writer) error { return w.DeleteSession(ctx, hash) })
	}
	if errors.Is(err, sqldb.ErrNotFound) {
		return nil
	}
	return err
}
