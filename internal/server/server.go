// Package server puts one replica together: the store, the service, the API and the pages.
package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"path/filepath"
	"sync/atomic"

	"golang.org/x/sync/singleflight"

	"github.com/tagplane/tagplane/internal/server/auth/sso"
	"github.com/tagplane/tagplane/internal/server/seal"
	"github.com/tagplane/tagplane/internal/server/service"
	"github.com/tagplane/tagplane/internal/server/store"
)

// Config describes a replica. It needs Data or Database.
type Config struct {
	// Data is the folder of an embedded database, and Database a postgres:// URL.
	Data, Database string
	// SecretKey is needed with Database. Without it, a data folder has its own.
	SecretKey string
	// Control is the service's configuration, less the store, the key and Verify.
	Control service.Config
	// OIDC is nil if there is no identity provider.
	OIDC *sso.Config
	// PublicURL is where browsers reach the server, without a final slash. It may be empty.
	PublicURL string
	// Pages returns the handler of every path that the API does not have. It may be nil.
	Pages func(*Server) (http.Handler, error)
}

// Server is one replica.
type Server struct {
	Service *service.Service
	// SSO is nil if there is no identity provider.
	SSO       *sso.Provider
	PublicURL string
	Logger    *slog.Logger
	// Handler answers every path.
	Handler http.Handler

	store    *store.Store
	stopping atomic.Bool
	probes   singleflight.Group
}

// Open connects to the database and brings its tables up to date. Serve does the rest.
func Open(ctx context.Context, config Config) (_ *Server, err error) {
	control := config.Control
	s := &Server{PublicURL: config.PublicURL, Logger: cmp.Or(control.Engine.Logger, slog.New(slog.DiscardHandler))}
	if config.OIDC != nil {
		if s.SSO, err = sso.New(*config.OIDC); err != nil {
			return nil, err
		}
		control.Verify = s.SSO.Verify
	}
	if s.store, control.Engine.Key, err = openStore(ctx, config); err != nil {
		return nil, err
	}
	control.Engine.Store = s.store
	if s.Service, err = service.New(control); err == nil {
		err = s.Service.Prepare(ctx)
	}
	if err == nil {
		s.Handler, err = s.routes(config.Pages)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func openStore(ctx context.Context, config Config) (db *store.Store, key *seal.Key, err error) {
	if config.SecretKey != "" {
		if key, err = seal.NewKey(config.SecretKey); err != nil {
			return nil, nil, err
		}
	}
	switch {
	case config.Database == "":
		db, err = store.OpenFolder(ctx, config.Data, service.Schemas()...)
	case key == nil:
		err = errors.New("PostgreSQL needs TAGPLANE_SECRET_KEY, the same on every replica; `openssl rand -hex 32` makes one")
	default:
		db, err = store.OpenPostgres(ctx, config.Database, service.Schemas()...)
	}
	if err != nil {
		return nil, nil, err
	}
	if key, err = admitKey(ctx, db, key, filepath.Join(config.Data, keyFile)); err != nil {
		return nil, nil, errors.Join(err, db.Close())
	}
	return db, key, nil
}

// Close closes the database, after Serve has returned.
func (s *Server) Close() error { return s.store.Close() }
