// Package provisioning runs the jobs that bring the clouds into line with the
// stored deployments. Any job may die or run twice, so each reads where it
// stands and does what is left.
package provisioning

import (
	"database/sql"
	"log/slog"
	"time"

	"github.com/riverqueue/river"

	"github.com/tagplane/tagplane/internal/hook"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server/reservations"
	"github.com/tagplane/tagplane/internal/server/seal"
	"github.com/tagplane/tagplane/internal/server/store"
)

// Config is what a Runner works with. Open, Env, Hooks and Periodic may be empty.
type Config struct {
	Store        *store.Store
	Reservations *reservations.Reservations
	Key          *seal.Key

	Open     provider.Opener
	Env      provider.Env
	Hooks    hook.Options
	Periodic []Periodic

	Now    func() time.Time
	Logger *slog.Logger
	// Poll is how often the store is asked for work that is due.
	Poll time.Duration
}

// Runner runs one replica's jobs. It is safe for concurrent use.
type Runner struct {
	config    Config
	jobs      *river.Client[*sql.Tx]
	templates templates
}

// New returns a runner that queues jobs. Run does them.
func New(config Config) (_ *Runner, err error) {
	run := &Runner{config: config, templates: newTemplates()}
	run.jobs, err = run.newJobClient()
	return run, err
}

func (run *Runner) now() time.Time { return run.config.Now() }
