package reservations

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/tagplane/tagplane/internal/server/store"
)

const (
	// maxBatch bounds how long the other replicas wait for the head.
	maxBatch     = 32
	batchTimeout = 2 * time.Minute
)

// Entry is one deployment's reservation, in two steps that run with the head
// locked and the state up to date. Both may run more than once.
type Entry struct {
	Deployment string
	// Take claims room through the Taker, and may read but not write. If it
	// fails, what it took is given back.
	Take func(ctx context.Context, q store.Queries, t *Taker) error
	// Write stores the deployment.
	Write func(ctx context.Context, tx *store.Tx, seq int64) error
}

type pending struct {
	Entry
	// ctx is only asked whether the caller still waits: one that hangs up must not
	// cancel a statement in a transaction that others share.
	ctx  context.Context
	err  error
	done chan struct{}
}

// Commit makes a reservation durable, or returns why not. Entries that wait
// together share one transaction, and so one flush to disk.
func (r *Reservations) Commit(ctx context.Context, entry Entry) error {
	p := &pending{Entry: entry, ctx: ctx, done: make(chan struct{})}
	r.queueMu.Lock()
	r.queue = append(r.queue, p)
	if !r.draining {
		r.draining = true
		go r.drain()
	}
	r.queueMu.Unlock()
	<-p.done
	return p.err
}

func (r *Reservations) drain() {
	for batch := r.nextBatch(); len(batch) > 0; batch = r.nextBatch() {
		culprit, err := r.commit(batch)
		// One entry's failure to write must not fail the others.
		for culprit != nil && len(batch) > 1 {
			culprit.finish(err)
			batch = without(batch, culprit)
			culprit, err = r.commit(batch)
		}
		for _, p := range batch {
			p.finish(err)
		}
	}
}

func without(batch []*pending, p *pending) []*pending {
	return slices.DeleteFunc(batch, func(other *pending) bool { return other == p })
}

func (p *pending) finish(err error) {
	if err != nil {
		p.err = err
	}
	close(p.done)
}

func (r *Reservations) nextBatch() []*pending {
	r.queueMu.Lock()
	defer r.queueMu.Unlock()
	size := min(len(r.queue), maxBatch)
	batch := slices.Clone(r.queue[:size])
	r.queue = slices.Delete(r.queue, 0, size)
	r.draining = size > 0
	return batch
}

// commit runs one transaction, and leaves each entry's refusal in it. If the
// transaction fails in an entry's Write, that entry is the culprit.
func (r *Reservations) commit(batch []*pending) (culprit *pending, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), batchTimeout)
	defer cancel()
	r.turn.Lock()
	defer r.turn.Unlock()
	var (
		head   store.Head
		s      *State
		takers []*Taker
	)
	err = r.store.Write(ctx, func(tx *store.Tx) (err error) {
		if head, err = tx.LockHead(ctx); err != nil {
			return err
		}
		if s, err = r.advance(ctx, tx.Queries, head); err != nil {
			return err
		}
		for _, p := range batch {
			t := &Taker{State: s}
			if p.err = p.take(ctx, tx, t); p.err != nil {
				t.giveBack()
				continue
			}
			takers = append(takers, t)
			head.Seq++
			if err := p.write(ctx, tx, head.Seq, t.holding); err != nil {
				culprit = p
				return err
			}
		}
		if len(takers) == 0 {
			return nil
		}
		return tx.SetHead(ctx, head)
	})
	if err != nil {
		// If the commit went through after all, catching up takes these again.
		for _, t := range takers {
			t.giveBack()
		}
		return culprit, err
	}
	s.seq.Store(head.Seq)
	return nil, nil
}

func (p *pending) take(ctx context.Context, tx *store.Tx, t *Taker) (err error) {
	defer contain(&err)
	if err := p.ctx.Err(); err != nil {
		return err
	}
	return p.Take(ctx, tx.Queries, t)
}

func (p *pending) write(ctx context.Context, tx *store.Tx, seq int64, holding Holding) (err error) {
	defer contain(&err)
	data, err := json.Marshal(holding)
	if err != nil {
		return err
	}
	if err := p.Write(ctx, tx, seq); err != nil {
		return err
	}
	return tx.Reserve(ctx, p.Deployment, seq, data)
}

// contain keeps an entry's panic to its own request, as it would be if the entry
// ran on its caller's goroutine.
func contain(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic while reserving: %v\n%s", cause, debug.Stack())
	}
}
