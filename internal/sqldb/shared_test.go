package sqldb_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tagplane/tagplane/internal/sqldb"
)

// slowCounter is a row whose reading takes a while, and sees it as it was at the start.
type slowCounter struct {
	shared       sqldb.SharedRead[string, int64]
	value, reads atomic.Int64
}

func (c *slowCounter) get(ctx context.Context, key string, takes time.Duration) (int64, error) {
	return c.shared.Do(ctx, key, func(ctx context.Context) (int64, error) {
		c.reads.Add(1)
		value := c.value.Load()
		select {
		case <-time.After(takes):
			return value, nil
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	})
}

func TestASharedReadIsNeverOlderThanItsCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			c       slowCounter
			callers sync.WaitGroup
		)
		for i := range 100 {
			committed := c.value.Add(1)
			callers.Go(func() {
				if got, err := c.get(t.Context(), "row", 10*time.Millisecond); got < committed || err != nil {
					t.Errorf("caller %d read %d, %v", i, got, err)
				}
			})
			time.Sleep(time.Millisecond)
		}
		callers.Wait()
		if reads := c.reads.Load(); reads > 12 {
			t.Errorf("100 callers in the time of 10 reads made %d", reads)
		}
	})
}

func TestOneCallersTroubleIsNotShared(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c slowCounter
		c.value.Store(7)
		impatient, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		defer cancel()
		// The first hangs, and the second leads the next round and gives up.
		for _, ctx := range []context.Context{t.Context(), impatient} {
			go func() { _, _ = c.get(ctx, "row", time.Hour) }()
			synctest.Wait()
		}
		began := time.Now()
		if got, err := c.get(t.Context(), "row", time.Millisecond); got != 7 || err != nil || time.Since(began) > time.Second {
			t.Errorf("got %d, %v after %v", got, err, time.Since(began))
		}
	})
}
