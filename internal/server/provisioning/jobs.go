package provisioning

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/riverqueue/river"

	"github.com/tagplane/tagplane/internal/server/store"
)

const (
	deploymentWorkers = 16
	periodicQueue     = "periodic"
	// stopGrace is how long a stopping engine lets jobs run before it interrupts them.
	stopGrace = 10 * time.Second
	// requeueAfter is when a deployment whose job has not started gets another.
	requeueAfter = time.Minute
	sweepSize    = 200
)

// Periodic is work that one replica does on a schedule, which outlasts restarts.
// A run that fails or dies is not repeated before the next is due.
type Periodic struct {
	Name  string
	Every time.Duration
	// Run is cancelled when the next run is due.
	Run func(context.Context) error
}

type advanceArgs struct {
	Deployment string `json:"deployment"`
}

func (advanceArgs) Kind() string { return "advance" }

type periodicArgs struct {
	Name string `json:"name"`
}

func (periodicArgs) Kind() string { return "periodic" }

// A River job only says where to look. Retries, and taking over from a dead
// replica, are decided from the deployment's own row, by sweep.
func (run *Runner) newJobClient() (*river.Client[*sql.Tx], error) {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[advanceArgs]) error {
		return run.Advance(ctx, job.Args.Deployment)
	}))
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[periodicArgs]) error {
		return run.runPeriodic(ctx, job.Args.Name)
	}))
	poll := max(run.config.Poll/4, river.FetchPollIntervalMin)
	return river.NewClient(run.config.Store.JobDriver(), &river.Config{
		Workers: workers,
		Queues: map[string]river.QueueConfig{
			river.QueueDefault: {MaxWorkers: deploymentWorkers},
			periodicQueue:      {MaxWorkers: max(len(run.config.Periodic), 1), FetchPollInterval: 4 * poll},
		},
		MaxAttempts: 1, JobTimeout: -1, SoftStopTimeout: stopGrace,
		PollOnly: true, FetchPollInterval: poll, FetchCooldown: poll,
		Logger: run.config.Logger.With("component", "jobs"),
	})
}

// Run does the queued and the periodic work until ctx ends, and returns when its
// jobs have stopped. What they leave undone goes on at the next Run, on any replica.
func (run *Runner) Run(ctx context.Context) error {
	if err := run.jobs.Start(ctx); err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return fmt.Errorf("starting jobs: %w", err)
	}
	ticker := time.NewTicker(run.config.Poll)
	defer ticker.Stop()
	for {
		if err := run.sweep(ctx); err != nil && ctx.Err() == nil {
			run.config.Logger.ErrorContext(ctx, "looking for due work failed", "error", err)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			<-run.jobs.Stopped()
			return nil
		}
	}
}

// sweep queues a job for everything whose time has come.
func (run *Runner) sweep(ctx context.Context) error {
	return run.config.Store.Write(ctx, func(tx *store.Tx) error {
		// A time from before the wait to write would look like a clock that has jumped back.
		now := run.now()
		if pausedAt, err := tx.PausedAt(ctx); err != nil || !pausedAt.IsZero() {
			return err
		}
		due, err := tx.TakeDue(ctx, now, now.Add(requeueAfter), sweepSize)
		if err != nil {
			return err
		}
		for _, id := range due {
			if err := run.Enqueue(ctx, tx, id); err != nil {
				return err
			}
		}
		for _, periodic := range run.config.Periodic {
			turn, err := tx.TakeTurn(ctx, periodic.Name, now, periodic.Every)
			if turn {
				_, err = run.jobs.InsertTx(ctx, tx.SQL, periodicArgs{periodic.Name}, &river.InsertOpts{Queue: periodicQueue})
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Enqueue queues a job for a deployment, in the transaction that gave it work.
func (run *Runner) Enqueue(ctx context.Context, tx *store.Tx, id string) error {
	_, err := run.jobs.InsertTx(ctx, tx.SQL, advanceArgs{id}, nil)
	return err
}

func (run *Runner) runPeriodic(ctx context.Context, name string) error {
	// A backup may hold a job that was queued.
	if pausedAt, err := run.config.Store.PausedAt(ctx); err != nil || !pausedAt.IsZero() {
		return err
	}
	at := slices.IndexFunc(run.config.Periodic, func(p Periodic) bool { return p.Name == name })
	if at < 0 {
		run.config.Logger.WarnContext(ctx, "a periodic job is not configured on this replica", "job", name)
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, run.config.Periodic[at].Every)
	defer cancel()
	err := run.config.Periodic[at].Run(ctx)
	if err != nil {
		run.config.Logger.ErrorContext(ctx, "a periodic job failed", "job", name, "error", err)
	}
	return err
}
