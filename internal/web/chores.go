package web

import (
	"context"
	"crypto/sha256"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/tagplane/tagplane/internal/control"
	"github.com/tagplane/tagplane/internal/wire"
)

const mostChores = 32

// chores is work that may take longer than a page should, such as a sweep of
// every template. It goes on between requests, and its result is kept a while,
// so that paging and filtering do not repeat it.
type chores struct {
	mu sync.Mutex
	// all is in order of last use.
	all []*chore
}

type chore struct {
	key    string
	done   chan struct{}
	cancel context.CancelFunc

	// These are set before done is closed.
	result any
	err    error
	stale  time.Time
}

func (c *chore) isStale() bool {
	select {
	case <-c.done:
		return time.Now().After(c.stale)
	default:
		return false
	}
}

// await returns the result of some work, or reports that it is not ready. Only
// visitors with the same roles share one. It is kept for at least keep, and
// longer if it was slow.
func await[T any](v *visit, key string, keep time.Duration, work func(context.Context) (T, error)) (result T, ready bool, _ error) {
	c := v.chores.find(v.ctx, fmt.Sprintf("%q %s", v.who.Grants, key), keep, func(ctx context.Context) (any, error) { return work(ctx) })
	select {
	case <-c.done:
	case <-time.After(v.Patience):
		return result, false, nil
	case <-v.ctx.Done():
		return result, false, v.ctx.Err()
	}
	if c.err != nil {
		v.chores.forget(c)
		return result, false, c.err
	}
	return c.result.(T), true, nil
}

func (cs *chores) find(ctx context.Context, key string, keep time.Duration, work func(context.Context) (any, error)) *chore {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.all = slices.DeleteFunc(cs.all, (*chore).isStale)
	if i := slices.IndexFunc(cs.all, func(c *chore) bool { return c.key == key }); i >= 0 {
		c := cs.all[i]
		cs.all = append(slices.Delete(cs.all, i, i+1), c)
		return c
	}
	if len(cs.all) == mostChores {
		cs.all[0].cancel()
		cs.all = slices.Delete(cs.all, 0, 1)
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	c := &chore{key: key, done: make(chan struct{}), cancel: cancel}
	cs.all = append(cs.all, c)
	go c.run(ctx, keep, work)
	return c
}

func (c *chore) run(ctx context.Context, keep time.Duration, work func(context.Context) (any, error)) {
	began := time.Now()
	defer func() {
		// No request stands above this goroutine to catch a panic.
		if cause := recover(); cause != nil {
			c.err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		c.stale = time.Now().Add(max(keep, min(10*time.Since(began), 5*time.Minute)))
		c.cancel()
		close(c.done)
	}()
	c.result, c.err = work(ctx)
}

func (cs *chores) forget(c *chore) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.all = slices.DeleteFunc(cs.all, func(other *chore) bool { return other == c })
}

// refreshUnless returns a page's Refresh.
func refreshUnless(ready bool) int {
	if ready {
		return 0
	}
	return 1
}

// library is the inventory and the stored templates, as a visitor sees them.
type library struct {
	*control.Estate
	paths []string
	// version changes with either.
	version string
}

func (v *visit) library() (*library, error) {
	estate, err := v.Service.Estate(v.ctx, v.who)
	if err != nil {
		return nil, err
	}
	templates, err := everyPage(func(paging wire.Paging) (*wire.Page[wire.Template], error) {
		return v.Service.Templates(v.ctx, v.who, paging)
	})
	l, digest := &library{Estate: estate}, sha256.New()
	for _, t := range templates {
		l.paths = append(l.paths, t.Path)
		fmt.Fprintln(digest, t.Path, t.UpdatedAt.UnixNano())
	}
	l.version = fmt.Sprintf("%d %x", estate.Revision.Number, digest.Sum(nil))
	return l, err
}

func (l *library) has(path string) bool {
	_, found := slices.BinarySearch(l.paths, path)
	return found
}
