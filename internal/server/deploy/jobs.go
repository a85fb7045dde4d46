package deploy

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
func (e *Engine) newJobClient() (*river.Client[*sql.Tx], error) {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[advanceArgs]) error {
		return e.Advance(ctx, job.Args.Deployment)
	}))
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[periodicArgs]) error {
		return e.runPeriodic(ctx, job.Args.Name)
	}))
	poll := max(e.config.Poll/4, river.FetchPollIntervalMin)
	return river.NewClient(e.store.JobDriver(), &river.Config{
		Workers: workers,
		Queues: map[string]river.QueueConfig{
			river.QueueDefault: {MaxWorkers: deploymentWorkers},
			periodicQueue:      {MaxWorkers: max(len(e.config.Periodic), 1), FetchPollInterval: 4 * poll},
		},
		MaxAttempts: 1, JobTimeout: -1, SoftStopTimeout: stopGrace,
		PollOnly: true, FetchPollInterval: poll, FetchCooldown: poll,
		Logger: e.config.Logger.With("component", "jobs"),
	})
}

// Run does the queued and the periodic work until ctx ends, and returns when its
// jobs have stopped. What they leave undone goes on at the next Run, on any replica.
func (e *Engine) Run(ctx context.Context) error {
	if err := e.jobs.Start(ctx); err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return fmt.Errorf("starting jobs: %w", err)
	}
	ticker := time.NewTicker(e.config.Poll)
	defer ticker.Stop()
	for {
		if err := e.sweep(ctx); err != nil && ctx.Err() == nil {
			e.config.Logger.ErrorContext(ctx, "looking for due work failed", "error", err)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			<-e.jobs.Stopped()
			return nil
		}
	}
}

// sweep queues a job for everything whose time has come.
func (e *Engine) sweep(ctx context.Context) error {
	now := e.now()
	return e.store.Write(ctx, func(tx *store.Tx) error {
		due, err := tx.TakeDue(ctx, now, now.Add(requeueAfter), sweepSize)
		if err != nil {
			return err
		}
		for _, id := range due {
			if err := e.enqueue(ctx, tx, id); err != nil {
				return err
			}
		}
		for _, periodic := range e.config.Periodic {
			turn, err := tx.TakeTurn(ctx, periodic.Name, now, periodic.Every)
			if turn {
				_, err = e.jobs.InsertTx(ctx, tx.SQL, periodicArgs{periodic.Name}, &river.InsertOpts{Queue: periodicQueue})
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (e *Engine) enqueue(ctx context.Context, tx *store.Tx, deployment string) error {
	_, err := e.jobs.InsertTx(ctx, tx.SQL, advanceArgs{deployment}, nil)
	return err
}

func (e *Engine) runPeriodic(ctx context.Context, name string) error {
	at := slices.IndexFunc(e.config.Periodic, func(p Periodic) bool { return p.Name == name })
	if at < 0 {
		e.config.Logger.WarnContext(ctx, "a periodic job is not configured on this replica", "job", name)
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, e.config.Periodic[at].Every)
	defer cancel()
	err := e.config.Periodic[at].Run(ctx)
	if err != nil {
		e.config.Logger.ErrorContext(ctx, "a periodic job failed", "job", name, "error", err)
	}
	return err
}
