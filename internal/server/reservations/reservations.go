// Package reservations keeps the inventory's use in memory, in step with the
// reservations in the store, and is the only way to add one.
//
// Requests decide on the copy in memory. To reserve, a replica locks the store's
// head, catches up with the others, checks that the decision still fits and
// commits. So nothing is overbooked, and no step reads more than what is new.
package reservations

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/tagplane/tagplane/internal/server/store"
)

// ErrNoInventory means that none has been applied yet.
var ErrNoInventory = errors.New("the server has no inventory yet; an administrator can run `tagplane apply -i INVENTORY`")

// Reservations is one replica's view of the reservations. It is safe for concurrent use.
type Reservations struct {
	store *store.Store
	state atomic.Pointer[State]
	// turn is held by whoever changes the state.
	turn sync.Mutex

	queueMu  sync.Mutex
	queue    []*pending
	draining bool
}

// New returns reservations that read the store when they are first used.
func New(s *store.Store) *Reservations { return &Reservations{store: s} }

// Current returns a state that has all that was committed before the call.
func (r *Reservations) Current(ctx context.Context) (*State, error) {
	head, err := r.store.Head(ctx)
	if err != nil {
		return nil, err
	}
	return r.Since(ctx, head)
}

// Since returns a state that has at least all that was committed up to a head.
func (r *Reservations) Since(ctx context.Context, head store.Head) (_ *State, err error) {
	if s := r.asOf(head); s != nil {
		return s, nil
	}
	r.turn.Lock()
	defer r.turn.Unlock()
	s := r.asOf(head)
	if s == nil {
		err = r.store.Read(ctx, func(q store.Queries) error {
			if head, err = q.Head(ctx); err == nil {
				s, err = r.advance(ctx, q, head)
			}
			return err
		})
	}
	return s, err
}

func (r *Reservations) asOf(head store.Head) *State {
	if s := r.state.Load(); s != nil && s.seq.Load() >= head.Seq {
		return s
	}
	return nil
}

// advance brings the state to head. The caller has the turn.
func (r *Reservations) advance(ctx context.Context, q store.Queries, head store.Head) (*State, error) {
	s := r.state.Load()
	switch {
	// The head goes back if the database fails over to a copy that lags.
	case s == nil || s.Revision.Number != head.Revision || s.seq.Load() > head.Seq || s.seq.Load() < head.Forgotten:
		s, err := load(ctx, q, head)
		if err == nil {
			r.state.Store(s)
		}
		return s, err
	case s.seq.Load() < head.Seq:
		return s, s.catchUp(ctx, q, head)
	}
	return s, nil
}

// Release gives back what a deployment holds. Call it before locking the deployment.
func Release(ctx context.Context, tx *store.Tx, deployment string) error {
	head, err := tx.LockHead(ctx)
	if err != nil {
		return err
	}
	head.Seq++
	if err := tx.Release(ctx, deployment, head.Seq); err != nil {
		return err
	}
	return tx.SetHead(ctx, head)
}

// Flush waits for the commit under way, if any. Until that ends, a State shows
// claims that the store does not.
func (r *Reservations) Flush() {
	r.turn.Lock()
	defer r.turn.Unlock()
}
