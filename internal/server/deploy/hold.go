package deploy

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/tagplane/tagplane/internal/server/store"
)

// HoldTime is how long after a replica's death another takes over its deployments.
const HoldTime = 30 * time.Second

// errLostHold stops a worker that others took for dead.
var errLostHold = errors.New("another worker has taken over the deployment")

// hold is one worker's sole right to act on a deployment's resources.
type hold struct {
	*Engine
	id, worker string
}

// holding runs fn unless another worker has the deployment. It cancels fn well
// before the hold could run out.
func (e *Engine) holding(ctx context.Context, id string, fn func(context.Context, hold) error) error {
	h, held := hold{e, id, rand.Text()}, false
	err := e.store.Write(ctx, func(tx *store.Tx) (err error) {
		now := e.now()
		held, err = tx.Hold(ctx, id, h.worker, now, now.Add(HoldTime))
		return err
	})
	if err != nil || !held {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		h.keepAlive(ctx, cancel)
	}()
	defer func() {
		cancel(nil)
		<-stopped
	}()
	if err = fn(ctx, h); err != nil {
		// It runs out anyway; letting go only spares the next worker the wait.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), HoldTime/6)
		defer cancel()
		_ = e.store.Write(ctx, func(tx *store.Tx) error { return tx.LetGo(ctx, id, h.worker) })
	}
	return err
}

func (h hold) keepAlive(ctx context.Context, cancel context.CancelCauseFunc) {
	const margin = HoldTime * 2 / 3
	giveUp := time.AfterFunc(margin, func() { cancel(errLostHold) })
	defer giveUp.Stop()
	ticker := time.NewTicker(HoldTime / 6)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		began, held := time.Now(), false
		err := h.store.Write(ctx, func(tx *store.Tx) (err error) {
			held, err = tx.Prolong(ctx, h.id, h.worker, h.now().Add(HoldTime))
			return err
		})
		switch {
		case err == nil && held:
			giveUp.Reset(margin - time.Since(began))
		case err == nil:
			cancel(errLostHold)
		}
	}
}

// lock returns the deployment as it is now, if this worker still has it.
func (h hold) lock(ctx context.Context, tx *store.Tx) (*record, error) {
	r, err := decode(tx.LockDeployment(ctx, h.id))
	if err == nil && r.Worker != h.worker {
		return nil, errLostHold
	}
	return r, err
}
