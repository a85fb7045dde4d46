// Package deploy is the control plane's engine: it holds the inventory and its
// use, reserves room for templates, and sees each deployment through its life.
//
// A request changes only the store, and queues a job in the same transaction.
// Package provisioning runs the jobs.
//
// The engine does not know who may do what: that is for its caller. It turns a
// request down with a *apitypes.Problem, having stored nothing. Any other error is its own.
package deploy

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/google/uuid"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/hook"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server/provisioning"
	"github.com/tagplane/tagplane/internal/server/reservations"
	"github.com/tagplane/tagplane/internal/server/seal"
	"github.com/tagplane/tagplane/internal/server/store"
)

// Config is what an Engine works with. Only Store and Key are required.
type Config struct {
	Store *store.Store
	Key   *seal.Key

	// Open and Env reach the clouds. Without Open, deployments can only be reserved.
	Open provider.Opener
	Env  provider.Env
	// Remote calls the hooks of integrations that have a URL.
	Remote hook.Remote
	// AllowPrograms lets hooks in Python and PowerShell run.
	AllowPrograms bool
	// Secrets gives the value of secret.NAME in a project's templates.
	Secrets func(project, name string) (string, bool)

	// AccountFiles is the only folder that an inventory's caFile and kubeconfig may lie in.
	AccountFiles string
	// Periodic are jobs that one replica runs on a schedule.
	Periodic []provisioning.Periodic

	Now    func() time.Time
	NewID  func() string
	Logger *slog.Logger
	// Poll is how often the store is asked for work that is due; 0 means a second.
	Poll time.Duration
}

func (c Config) hooks() hook.Options {
	return hook.Options{Remote: c.Remote, Programs: c.AllowPrograms}
}

// Engine is one replica. It is safe for concurrent use.
type Engine struct {
	config       Config
	store        *store.Store
	reservations *reservations.Reservations
	runner       *provisioning.Runner
}

// New returns an engine that takes requests. Run does the work that they queue.
func New(config Config) (*Engine, error) {
	if config.Store == nil || config.Key == nil {
		return nil, errors.New("an engine needs a store and a key")
	}
	if config.Now == nil {
		config.Now = time.Now
	}
	if config.NewID == nil {
		// Ids in order of time keep the inserts at one end of each index, however much is stored.
		config.NewID = func() string { return uuid.Must(uuid.NewV7()).String() }
	}
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	if config.Poll == 0 {
		config.Poll = time.Second
	}
	e := &Engine{config: config, store: config.Store, reservations: reservations.New(config.Store)}
	var err error
	e.runner, err = provisioning.New(provisioning.Config{
		Store: config.Store, Reservations: e.reservations, Key: config.Key,
		Open: config.Open, Env: config.Env, Hooks: config.hooks(), Periodic: config.Periodic,
		Now: e.now, Logger: config.Logger, Poll: config.Poll,
	})
	return e, err
}

// Run does the queued and the periodic work until ctx ends.
func (e *Engine) Run(ctx context.Context) error { return e.runner.Run(ctx) }

// Advance does what is due for one deployment, as its job would.
func (e *Engine) Advance(ctx context.Context, id string) error { return e.runner.Advance(ctx, id) }

// now is as precise as the store, so that a time reads back as it was written.
func (e *Engine) now() time.Time { return e.config.Now().UTC().Truncate(time.Microsecond) }

// CheckRunning returns a Conflict while a restored server is paused.
func (e *Engine) CheckRunning(ctx context.Context) error {
	_, err := e.unpausedHead(ctx)
	return err
}

func (e *Engine) unpausedHead(ctx context.Context) (store.Head, error) {
	head, err := e.store.Head(ctx)
	if err == nil && head.Paused {
		return head, apitypes.Conflict.Errorf("%s", apitypes.PausedNotice)
	}
	return head, err
}
