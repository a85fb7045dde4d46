package provisioning

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tagplane/tagplane/internal/server/deployment"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/inventory"
)

const (
	// parallelCalls is how many of a deployment's resources are worked on at once.
	parallelCalls = 8
	maxProblem    = 4000
	maxNoteText   = 500
)

// errSuperseded stops a task that a request has made pointless.
var errSuperseded = errors.New("a later request took precedence")

// task is one attempt at the work that a deployment's status calls for.
type task struct {
	runner *Runner
	worker worker
	// record is as it was when the task began.
	record    *deployment.Record
	resources []*deployment.Resource
	inv       *inventory.Inventory
	clouds    *Clouds
	// request is nil unless the task needs the template.
	request *StoredRequest
	outputs []byte

	hooksMu sync.Mutex // hooks run for one machine at a time

	mu         sync.Mutex
	notes      []string
	progressed bool
}

func (w worker) newTask(ctx context.Context, r *deployment.Record) (*task, error) {
	state, err := w.runner.config.Reservations.Current(ctx)
	if err != nil {
		return nil, err
	}
	resources, err := deployment.DecodeResources(w.runner.config.Store.Resources(ctx, w.id))
	if err != nil {
		return nil, err
	}
	return &task{
		runner: w.runner, worker: w, record: r, resources: resources, inv: state.Inventory(), clouds: w.runner.NewClouds(state.Inventory()),
	}, nil
}

func (t *task) close() { t.clouds.Close() }

type resourceStep func(context.Context, *deployment.Resource) error

// each calls step for several resources at once, and returns all their failures.
func (t *task) each(ctx context.Context, resources []*deployment.Resource, step resourceStep) error {
	var group errgroup.Group
	group.SetLimit(parallelCalls)
	failed := make(deployment.Failures, len(resources))
	for i, r := range resources {
		group.Go(func() error {
			if err := t.recovering(ctx, r, step); err != nil {
				failed[i] = fmt.Errorf("%s: %w", r.Name, err)
			}
			return nil
		})
	}
	_ = group.Wait()
	if failed = slices.DeleteFunc(failed, func(err error) bool { return err == nil }); len(failed) == 0 {
		return nil
	}
	return failed
}

// recovering keeps a provider's panic to its resource. It would end the server, and
// then each replica that took the deployment over.
func (t *task) recovering(ctx context.Context, r *deployment.Resource, step resourceStep) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			t.runner.config.Logger.ErrorContext(ctx, "a step panicked",
				t.record.LogAttrs("cause", t.request.Mask(fmt.Sprint(cause)), "stack", string(debug.Stack()))...)
			err = errors.New("the server failed; its log has the cause")
		}
	}()
	if err := ctx.Err(); err != nil {
		return err
	}
	return step(ctx, r)
}

// recordIntent stores a change that must be known before a cloud is asked for it. It
// refuses if the task is superseded.
func (t *task) recordIntent(ctx context.Context, r *deployment.Resource, change func(*deployment.Resource)) error {
	return t.update(ctx, r, change, true)
}

// recordResult stores what has happened in a cloud, superseded or not.
func (t *task) recordResult(ctx context.Context, r *deployment.Resource, change func(*deployment.Resource)) error {
	return t.update(ctx, r, change, false)
}

// update changes the stored resource, which a request may have retagged since
// the task read it, and then makes r the same.
func (t *task) update(ctx context.Context, r *deployment.Resource, change func(*deployment.Resource), unlessSuperseded bool) error {
	var stored []*deployment.Resource
	err := t.runner.config.Store.Write(ctx, func(tx *store.Tx) error {
		current, err := t.worker.lock(ctx, tx)
		if err != nil {
			return err
		}
		if unlessSuperseded && current.Generation != t.record.Generation {
			return errSuperseded
		}
		if stored, err = deployment.DecodeResources(tx.ResourcesByID(ctx, []string{r.Handle.ID})); err != nil {
			return err
		}
		change(stored[0])
		return stored[0].Save(ctx, tx)
	})
	if err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.progressed = t.progressed || stored[0].Stage != r.Stage && stored[0].Stage != deployment.Creating
	*r = *stored[0]
	return nil
}

func (t *task) notef(format string, args ...any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.notes = append(t.notes, shorten(t.request.Mask(fmt.Sprintf(format, args...)), maxNoteText))
}

// explain words a failure for storing. A cloud may quote what it was sent.
func (t *task) explain(failure error) string {
	return shorten(t.request.Mask(failure.Error()), maxProblem)
}

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
