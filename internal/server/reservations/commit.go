package reservations

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/sqldb"
)

const (
	// maxBatch bounds how long the other replicas wait for the head.
	maxBatch     = 32
	batchTimeout = 2 * time.Minute
)

// ErrNameInUse means that an entry's names clash with another deployment's.
var ErrNameInUse = errors.New("the name or the idempotency key is in use")

// Entry is one deployment's reservation. Its functions run with the head locked
// and the state up to date, and may run more than once.
type Entry struct {
	Names store.Names
	// Take claims room through the Taker, and returns what to store at seq, but for
	// the holding. If it fails, what it took is given back.
	Take func(ctx context.Context, t *Taker, seq int64) (store.NewDeployment, error)
	// Enqueue, if not nil, queues the deployment's job.
	Enqueue func(ctx context.Context, tx *store.Tx) error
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
// together share one transaction: its statements, and its flush to disk.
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
		r.settle(batch)
	}
}

// settle answers every entry. One whose rows are refused must not fail the others,
// so such a batch is halved until that one is alone.
func (r *Reservations) settle(batch []*pending) {
	refused, err := r.commit(batch)
	if half := len(batch) / 2; refused && half > 0 {
		r.settle(batch[:half])
		r.settle(batch[half:])
		return
	}
	for _, p := range batch {
		if err != nil {
			p.err = err
		}
		close(p.done)
	}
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

// commit runs one transaction, and leaves each entry's refusal in it. It reports
// whether the database has refused what an entry brought, and so stored nothing.
func (r *Reservations) commit(batch []*pending) (refused bool, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), batchTimeout)
	defer cancel()
	r.turn.Lock()
	defer r.turn.Unlock()
	var c commit
	err = r.store.Write(ctx, func(tx *store.Tx) (err error) {
		if c.head, err = tx.LockHead(ctx); err != nil {
			return err
		}
		if c.state, err = r.advance(ctx, tx.Queries, c.head); err != nil {
			return err
		}
		if err := c.add(ctx, tx, batch); err != nil {
			refused = ctx.Err() == nil && !sqldb.IsUnavailable(err)
			return err
		}
		if len(c.taken) == 0 {
			return nil
		}
		return tx.SetHead(ctx, c.head)
	})
	if err != nil {
		// If the commit went through after all, catching up takes these again.
		for _, t := range c.takers {
			t.giveBack()
		}
		return refused, err
	}
	c.state.seq.Store(c.head.Seq)
	return false, nil
}

// commit is the work of one transaction.
type commit struct {
	head  store.Head
	state *State
	// These have an item for each entry that has its room.
	taken  []*pending
	takers []*Taker
	rows   []store.NewDeployment
}

func (c *commit) add(ctx context.Context, tx *store.Tx, batch []*pending) (err error) {
	defer contain(&err)
	names := make([]store.Names, len(batch))
	for i, p := range batch {
		names[i] = p.Names
	}
	inUse, err := tx.NamesInUse(ctx, names)
	if err != nil {
		return err
	}
	for i, p := range batch {
		if inUse[i] || slices.ContainsFunc(c.taken, func(other *pending) bool { return other.Names.Clash(p.Names) }) {
			p.err = ErrNameInUse
			continue
		}
		t := &Taker{State: c.state}
		if p.err = c.take(ctx, p, t); p.err != nil {
			t.giveBack()
		}
	}
	if err := tx.AddDeployments(ctx, c.rows...); err != nil {
		return err
	}
	for _, p := range c.taken {
		if p.Enqueue == nil {
			continue
		}
		if err := p.Enqueue(ctx, tx); err != nil {
			return err
		}
	}
	return nil
}

func (c *commit) take(ctx context.Context, p *pending, t *Taker) (err error) {
	defer contain(&err)
	if err := p.ctx.Err(); err != nil {
		return err
	}
	row, err := p.Take(ctx, t, c.head.Seq+1)
	if err != nil {
		return err
	}
	if row.Holding, err = sqldb.Pack(t.holding); err != nil {
		return err
	}
	c.head.Seq++
	c.taken = append(c.taken, p)
	c.takers = append(c.takers, t)
	c.rows = append(c.rows, row)
	return nil
}

// contain keeps an entry's panic to its own request, as it would be if the entry
// ran on its caller's goroutine.
func contain(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic while reserving: %v\n%s", cause, debug.Stack())
	}
}
