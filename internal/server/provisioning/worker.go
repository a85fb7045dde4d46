package provisioning

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/tagplane/tagplane/internal/server/deployment"
	"github.com/tagplane/tagplane/internal/server/store"
)

// TakeoverAfter is how long after a replica's death another takes over its deployments.
const TakeoverAfter = 30 * time.Second

// errTakenOver stops a worker that others took for dead.
var errTakenOver = errors.New("another worker has taken over the deployment")

// worker has the sole right to act on one deployment's resources.
type worker struct {
	runner *Runner
	// id is the deployment's, and name tells this worker from all others.
	id, name string
}

// withWorker runs fn unless the server is paused or another worker has the
// deployment. It cancels fn well before its lock could run out.
func (run *Runner) withWorker(ctx context.Context, id string, fn func(context.Context, worker) error) error {
	w := worker{run, id, rand.Text()}
	held := false
	err := run.config.Store.Write(ctx, func(tx *store.Tx) (err error) {
		if pausedAt, err := tx.PausedAt(ctx); err != nil || !pausedAt.IsZero() {
			return err
		}
		now := run.now()
		held, err = tx.Hold(ctx, id, w.name, now, now.Add(TakeoverAfter))
		return err
	})
	if err != nil || !held {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		w.keepAlive(ctx, cancel)
	}()
	defer func() {
		cancel(nil)
		<-stopped
	}()
	if err = fn(ctx, w); err != nil {
		// It runs out anyway; letting go only spares the next worker the wait.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), TakeoverAfter/6)
		defer cancel()
		_ = run.config.Store.Write(ctx, func(tx *store.Tx) error { return tx.LetGo(ctx, id, w.name) })
	}
	return err
}

func (w worker) keepAlive(ctx context.Context, cancel context.CancelCauseFunc) {
	const margin = TakeoverAfter * 2 / 3
	giveUp := time.AfterFunc(margin, func() { cancel(errTakenOver) })
	defer giveUp.Stop()
	ticker := time.NewTicker(TakeoverAfter / 6)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		began := time.Now()
		held := false
		err := w.runner.config.Store.Write(ctx, func(tx *store.Tx) (err error) {
			held, err = tx.Prolong(ctx, w.id, w.name, w.runner.now().Add(TakeoverAfter))
			return err
		})
		switch {
		case err == nil && held:
			giveUp.Reset(margin - time.Since(began))
		case err == nil:
			cancel(errTakenOver)
		}
	}
}

// lock returns the deployment as it is now, if this worker still has it.
func (w worker) lock(ctx context.Context, tx *store.Tx) (*deployment.Record, error) {
	r, err := deployment.Decode(tx.LockDeployment(ctx, w.id))
	if err == nil && r.Worker != w.name {
		return nil, errTakenOver
	}
	return r, err
}
