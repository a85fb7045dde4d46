package web

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"
)

const maxBackgroundJobs = 32

// backgroundJobs is work that may take longer than a page should, such as a sweep of
// every template. It goes on between requests, and its result is kept a while,
// so that paging and filtering do not repeat it.
type backgroundJobs struct {
	mu sync.Mutex
	// all is in order of last use.
	all []*backgroundJob
}

// topic names a background job.
type topic struct {
	subject string
	// version is that of what the work reads. A result is dropped once another
	// version is asked for, since a large estate's takes much memory.
	version string
	// keep is the least time that the result is kept; a slow one is kept longer.
	keep time.Duration
}

type backgroundJob struct {
	topic
	done   chan struct{}
	cancel context.CancelFunc

	// These are set before done is closed.
	result any
	err    error
	stale  time.Time
}

// isSpent reports whether a background job has ended, and its result is of no more use.
func (c *backgroundJob) isSpent(asked topic) bool {
	select {
	case <-c.done:
		return time.Now().After(c.stale) || c.subject == asked.subject && c.version != asked.version
	default:
		return false
	}
}

// await returns the result of some work, or reports that it is not ready. Only
// visitors with the same roles share one.
func await[T any](v *visit, t topic, work func(context.Context) (T, error)) (result T, ready bool, _ error) {
	t.subject = fmt.Sprintf("%q %s", v.who.Grants, t.subject)
	c := v.backgroundJobs.find(v.ctx, t, func(ctx context.Context) (any, error) { return work(ctx) })
	select {
	case <-c.done:
	case <-time.After(v.Patience):
		return result, false, nil
	case <-v.ctx.Done():
		return result, false, v.ctx.Err()
	}
	if c.err != nil {
		v.backgroundJobs.forget(c)
		return result, false, c.err
	}
	return c.result.(T), true, nil
}

func (cs *backgroundJobs) find(ctx context.Context, t topic, work func(context.Context) (any, error)) *backgroundJob {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.all = slices.DeleteFunc(cs.all, func(c *backgroundJob) bool { return c.isSpent(t) })
	if i := slices.IndexFunc(cs.all, func(c *backgroundJob) bool { return c.topic == t }); i >= 0 {
		c := cs.all[i]
		cs.all = append(slices.Delete(cs.all, i, i+1), c)
		return c
	}
	if len(cs.all) == maxBackgroundJobs {
		cs.all[0].cancel()
		cs.all = slices.Delete(cs.all, 0, 1)
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	c := &backgroundJob{topic: t, done: make(chan struct{}), cancel: cancel}
	cs.all = append(cs.all, c)
	go c.run(ctx, work)
	return c
}

func (c *backgroundJob) run(ctx context.Context, work func(context.Context) (any, error)) {
	began := time.Now()
	defer func() {
		// No request stands above this goroutine to catch a panic.
		if cause := recover(); cause != nil {
			c.err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		c.stale = time.Now().Add(max(c.keep, min(10*time.Since(began), 5*time.Minute)))
		c.cancel()
		close(c.done)
	}()
	c.result, c.err = work(ctx)
}

func (cs *backgroundJobs) forget(c *backgroundJob) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.all = slices.DeleteFunc(cs.all, func(other *backgroundJob) bool { return other == c })
}

// refreshUnless returns a page's Refresh.
func refreshUnless(ready bool) int {
	if ready {
		return 0
	}
	return 1
}
