package health

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

var (
	errTimedOut = errors.New("timed out")
	errStuck    = errors.New("timed out earlier and has still not returned")
)

// Watchdog makes calls that may never return, as statfs on a lost NFS server does.
// Such a call cannot be stopped, so it is abandoned, and not made again until
// it has ended. The zero value is ready for use.
type Watchdog[T any] struct {
	running sync.Map
}

// Do returns the result of call, or an error if ctx ends first, if call panics,
// or if the last call with this key is still running.
func (w *Watchdog[T]) Do(ctx context.Context, key string, call func() (T, error)) (T, error) {
	var none T
	if _, stuck := w.running.LoadOrStore(key, true); stuck {
		return none, errStuck
	}
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		var r result
		defer func() {
			if cause := recover(); cause != nil {
				r.err = fmt.Errorf("crashed: %v", cause)
			}
			w.running.Delete(key)
			done <- r
		}()
		r.value, r.err = call()
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

// ForParts returns a context for the parts of a check. It ends before ctx does,
// which leaves the check time to report the parts that did answer.
func ForParts(ctx context.Context) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithTimeoutCause(ctx, time.Until(deadline)*4/5, errTimedOut)
	}
	return context.WithCancel(ctx)
}
