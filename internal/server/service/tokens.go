package service

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/service/records"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/sqldb"
)

const (
	day             = 24 * time.Hour
	defaultLifetime = 30 * day
	maxLifetime     = 366 * day

	firstAdmin = "admin"
	// firstTokenID is fixed, so that of replicas that start together only one makes it.
	firstTokenID = "0"
)

var errTokenExists = errors.New("a token has that id")

// FirstToken makes an administrator's token if none is configured, and there has
// never been one or a restore has suspended them. Otherwise it returns nil.
func (s *Service) FirstToken(ctx context.Context) (*apitypes.NewToken, error) {
	first := auth.Token{ID: firstTokenID, Name: firstAdmin, Grants: auth.Grants{{Role: auth.Admin}}}
	switch pausedAt, err := s.store.PausedAt(ctx); {
	case err != nil || s.config.AdminToken != "":
		return nil, err
	case !pausedAt.IsZero():
		first.ID = store.NewID()
	default:
		if others, err := s.read.Tokens(ctx, "", 1); err != nil || len(others) > 0 {
			return nil, err
		}
	}
	token, err := s.addToken(ctx, auth.Principal{}, first, defaultLifetime)
	if errors.Is(err, errTokenExists) {
		return nil, nil
	}
	return token, err
}

// CreateToken makes a token, whose secret cannot be had again.
func (s *Service) CreateToken(ctx context.Context, who auth.Principal, req apitypes.TokenRequest) (*apitypes.NewToken, error) {
	if err := cmp.Or(needAdmin(who, "create tokens"), checkName("a token", req.Name)); err != nil {
		return nil, err
	}
	if req.LifetimeSeconds < 0 || req.LifetimeSeconds > int64(maxLifetime.Seconds()) {
		return nil, apitypes.Invalid.Errorf("a token lasts from a second to %d days", maxLifetime/day)
	}
	if err := s.checkGrants(ctx, who, req.Grants); err != nil {
		return nil, err
	}
	lifetime := cmp.Or(time.Duration(req.LifetimeSeconds)*time.Second, defaultLifetime)
	return s.addToken(ctx, who, auth.Token{ID: store.NewID(), Name: req.Name, Grants: req.Grants}, lifetime)
}

func (s *Service) checkGrants(ctx context.Context, who auth.Principal, grants auth.Grants) error {
	if len(grants) == 0 {
		return apitypes.Invalid.Errorf("a token needs a role")
	}
	for _, grant := range grants {
		if err := grant.Check(); err != nil {
			return apitypes.Invalid.Wrap(err)
		}
		if grant.Project != "" && grant.Project != auth.AllProjects {
			if _, err := s.findProject(ctx, who, grant.Project); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Service) addToken(ctx context.Context, who auth.Principal, t auth.Token, lifetime time.Duration) (*apitypes.NewToken, error) {
	t.CreatedBy = who.Name
	t.CreatedAt = s.Now()
	t.ExpiresAt = t.CreatedAt.Add(lifetime)
	secret := auth.NewSecret(auth.TokenPrefix)
	entry := auth.Entry{
		Action: auth.TokenCreated, Target: t.Name, TargetID: t.ID,
		Detail: t.Grants.Summary() + " until " + t.ExpiresAt.Format(time.RFC3339),
	}
	err := s.change(ctx, who, entry, func(w records.Writer) error {
		if added, err := w.AddToken(ctx, t, auth.Hash(secret)); added || err != nil {
			return err
		}
		return errTokenExists
	})
	if err != nil {
		return nil, err
	}
	return &apitypes.NewToken{Token: t, Secret: secret}, nil
}

// Tokens lists tokens, oldest first.
func (s *Service) Tokens(ctx context.Context, who auth.Principal, paging apitypes.Paging) (*apitypes.Page[auth.Token], error) {
	if err := needAdmin(who, "list tokens"); err != nil {
		return nil, err
	}
	return apitypes.FetchPage(paging, func(t auth.Token) string { return t.ID }, func(limit int) ([]auth.Token, error) {
		return s.read.Tokens(ctx, paging.Cursor, limit)
	})
}

// RevokeToken ends a token and its sessions at once, on every replica. Anyone
// may revoke the token that they hold.
func (s *Service) RevokeToken(ctx context.Context, who auth.Principal, id string) (*auth.Token, error) {
	if err := needAdmin(who, "revoke another's token"); err != nil && who.Subject != tokenSubject+id {
		return nil, err
	}
	token, err := s.read.Token(ctx, id)
	if err != nil {
		// The id is not repeated, since it may be the secret itself.
		return nil, missing(err, "no token has that id")
	}
	err = s.change(ctx, who, auth.Entry{Action: auth.TokenRevoked, Target: token.Name, TargetID: id},
		func(w records.Writer) error { return w.RevokeToken(ctx, id, s.Now()) })
	if err != nil && !errors.Is(err, sqldb.ErrNotFound) {
		return nil, err
	}
	token, err = s.read.Token(ctx, id)
	return &token, err
}
