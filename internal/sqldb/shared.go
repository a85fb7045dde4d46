package sqldb

import (
	"context"
	"sync"
	"time"
)

// maxShareWait keeps a query that hangs from holding up later ones.
const maxShareWait = 20 * time.Millisecond

// SharedRead lets callers that ask the same at once share a query. It caches
// nothing: an answer comes from a query that began after the call, so it has all
// that was committed before. The zero value is ready for use.
type SharedRead[K comparable, V any] struct {
	mu sync.Mutex
	// Callers join the next round while the running one lasts.
	running, next map[K]*round[V]
}

type round[V any] struct {
	done chan struct{}
	// answered is false if the caller that ran the query gave up or panicked.
	answered bool
	value    V
	err      error
}

// Do returns what read does, which must depend on the key alone. The value is
// shared, and must not be changed.
func (s *SharedRead[K, V]) Do(ctx context.Context, key K, read func(context.Context) (V, error)) (value V, _ error) {
	r, leads := s.join(key)
	if leads {
		defer s.end(key, r)
		r.value, r.err = read(ctx)
		r.answered = ctx.Err() == nil
		return r.value, r.err
	}
	select {
	case <-ctx.Done():
		return value, ctx.Err()
	case <-r.done:
	}
	if !r.answered {
		return read(ctx)
	}
	return r.value, r.err
}

// join returns a round that has not begun. The caller that leads it must run it now.
func (s *SharedRead[K, V]) join(key K) (r *round[V], leads bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.next[key]; r != nil {
		return r, false
	}
	if s.running == nil {
		s.running = map[K]*round[V]{}
		s.next = map[K]*round[V]{}
	}
	r = &round[V]{done: make(chan struct{})}
	if earlier := s.running[key]; earlier != nil {
		s.next[key] = r
		s.mu.Unlock()
		select {
		case <-earlier.done:
		case <-time.After(maxShareWait):
		}
		s.mu.Lock()
		delete(s.next, key)
	}
	s.running[key] = r
	return r, true
}

func (s *SharedRead[K, V]) end(key K, r *round[V]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running[key] == r {
		delete(s.running, key)
	}
	close(r.done)
}
