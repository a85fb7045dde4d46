// Package pace ties pure work to the request that it is for. The work stops when
// the request ends, and once it has grown heavy it waits for a turn, so that a few
// large jobs neither exhaust memory nor hold up the small ones.
package pace

import (
	"context"
	"sync/atomic"
)

// Gate waits for a turn at heavy work, and returns what gives it back.
type Gate func(context.Context) (release func(), _ error)

// Work is one goroutine's share of a request. A nil Work never stops or waits.
type Work struct {
	ctx    context.Context
	gate   Gate
	parent *Work
	// light is what may still be spent without a turn.
	light   int
	release func()
	hasTurn atomic.Bool
	err     error
	ended   bool
}

type key struct{}

// Begin starts work that is heavy after some steps. With a nil gate it uses that of
// the work which ctx has, if any. The caller must call End.
func Begin(ctx context.Context, gate Gate, light int) (context.Context, *Work) {
	w := &Work{ctx: ctx, gate: gate, parent: From(ctx), light: light}
	if gate == nil && w.parent != nil {
		w.gate = w.parent.gate
	}
	return context.WithValue(ctx, key{}, w), w
}

// From returns the work of a context, or nil.
func From(ctx context.Context) *Work {
	w, _ := ctx.Value(key{}).(*Work)
	return w
}

// Spend counts steps, of about 50 ns or 16 bytes each. After an error the work must stop.
func (w *Work) Spend(steps int) error {
	if w == nil || w.err != nil || w.ended {
		return w.Err()
	}
	w.err = w.ctx.Err()
	if w.light -= steps; w.err == nil && w.light < 0 && w.gate != nil && !w.inTurn() {
		w.release, w.err = w.gate(w.ctx)
		w.hasTurn.Store(w.err == nil)
	}
	return w.err
}

func (w *Work) inTurn() bool { return w != nil && (w.hasTurn.Load() || w.parent.inTurn()) }

// Err returns why the work was stopped. Its results then mean nothing.
func (w *Work) Err() error {
	if w == nil {
		return nil
	}
	return w.err
}

// End gives back the turn, if it took one. What is spent afterwards does not count.
func (w *Work) End() {
	w.ended = true
	if w.hasTurn.Swap(false) {
		w.release()
	}
}
