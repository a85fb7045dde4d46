// Package service is the one service behind the API and the pages. Every call
// takes the principal that Authenticate returned, and does all authorisation.
//
// To someone who does not see a project, its deployments and templates do not
// exist: no answer, error or hint tells them apart from those that never did.
// Explain turns any error from here into what its caller may be shown.
package service

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/deploy"
	"github.com/tagplane/tagplane/internal/server/service/records"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/sqldb"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/sqlledger"
)

// Config is what a Service works with. Only Engine's Store and Key are required.
type Config struct {
	// Engine's store must have been opened with Schemas.
	Engine deploy.Config

	// AdminToken is an administrator's secret that is never stored.
	AdminToken string
	// Verify checks an identity provider's bearer token. Nil means that there is none.
	Verify func(ctx context.Context, token string) (auth.Principal, error)
	// Rate is the requests a second that one credential may make; 0 is no limit.
	Rate float64

	// Imports names the accounts that are imported again every ImportEvery.
	Imports     []string
	ImportEvery time.Duration
	// ReconcileEvery is how often enforced tag rules are applied; 0 is never.
	ReconcileEvery time.Duration
	Keep           Retention
}

// Service is one replica of the control plane. It is safe for concurrent use.
type Service struct {
	config Config
	engine *deploy.Engine
	store  *store.Store
	read   records.Reader
	tokens sqldb.SharedRead[string, auth.Token]

	// adminSubject changes with AdminToken, which ends the old one's sessions.
	adminSubject string
	limits       *limits
	turns        *turns
	// reports is held while a report for someone other than an administrator lists the clouds.
	reports chan struct{}
	tagJobs *tagJobs
	// refusals bounds how often one address is written to the audit log.
	refusals *buckets
	estates  estateCache
	parsed   templateCache
}

// Schemas are the tables that the service needs beside the store's own.
func Schemas() []sqldb.Migrator { return []sqldb.Migrator{records.Schema(), sqlledger.Schema()} }

// New returns a service that takes requests. Run does the work that they queue.
func New(config Config) (_ *Service, err error) {
	if config.Engine.Now == nil {
		config.Engine.Now = time.Now
	}
	if config.Engine.Logger == nil {
		config.Engine.Logger = slog.New(slog.DiscardHandler)
	}
	s := &Service{config: config, reports: make(chan struct{}, 1), limits: newLimits(config.Rate), turns: newTurns()}
	s.tagJobs = newTagJobs()
	s.refusals = newBuckets(1)
	engine := config.Engine
	engine.Periodic = slices.Concat(engine.Periodic, s.schedule())
	if s.engine, err = deploy.New(engine); err != nil {
		return nil, err
	}
	s.store = engine.Store
	s.read = records.Reader{Q: engine.Store.DB().Reader()}
	s.adminSubject = environmentSubject + engine.Key.Fingerprint([]byte(config.AdminToken))[:12]
	return s, nil
}

// Run does the queued and the scheduled work until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	defer s.tagJobs.close()
	return s.engine.Run(ctx)
}

// Now is the service's clock.
func (s *Service) Now() time.Time { return s.config.Engine.Now().UTC().Truncate(time.Microsecond) }

func (s *Service) write(ctx context.Context, fn func(records.Writer) error) error {
	return s.store.Write(ctx, func(tx *store.Tx) error { return fn(records.Writer{Tx: tx.SQL}) })
}
