package service

import (
	"context"
	"sync"
	"time"

	"github.com/tagplane/tagplane/internal/base/pace"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
)

const (
	// maxRequests of one caller run at once.
	maxRequests = 64
	// A request is heavy with a body of more than heavyBody, or after lightSteps of evaluating.
	heavyBody  = 256 << 10
	lightSteps = 300_000
	// maxSweeps run at once, beside the administrators'.
	maxSweeps = 4
	// maxWait is how long work waits for a turn.
	maxWait = 30 * time.Second
)

// turns shares a replica's memory between callers. Heavy work runs one at a time, and
// each caller stands in the line for it once, so nobody waits behind another's backlog.
type turns struct {
	heavy, sweeps slots

	mu      sync.Mutex
	callers map[string]*caller // those with a request under way
}

type caller struct {
	requests, heavy, sweeps slots
	isAdmin                 bool
	users                   int
}

type slots chan struct{}

// take waits for a slot, and gives up with a problem of some kind.
func (s slots) take(ctx context.Context, kind apitypes.Kind, limit string) (release func(), _ error) {
	timeout := time.NewTimer(maxWait)
	defer timeout.Stop()
	select {
	case s <- struct{}{}:
		return func() { <-s }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-timeout.C:
		return nil, kind.Errorf("%s, and none ended within %v; try again", limit, maxWait)
	}
}

// inLine takes the caller's own slot, and then the shared one.
func inLine(ctx context.Context, own, shared slots, what string) (release func(), _ error) {
	leave, err := own.take(ctx, apitypes.TooMany, "a caller runs one "+what+" at a time")
	if err != nil || shared == nil {
		return leave, err
	}
	done, err := shared.take(ctx, apitypes.Unavailable, "the server runs few "+what+"s at a time")
	if err != nil {
		leave()
		return nil, err
	}
	return func() { done(); leave() }, nil
}

func newTurns() *turns {
	return &turns{heavy: make(slots, 1), sweeps: make(slots, maxSweeps), callers: map[string]*caller{}}
}

func (t *turns) join(who auth.Principal) (c *caller, leave func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if c = t.callers[who.Name]; c == nil {
		c = &caller{requests: make(slots, maxRequests), heavy: make(slots, 1), sweeps: make(slots, 1), isAdmin: who.IsAdmin()}
		t.callers[who.Name] = c
	}
	c.users++
	return c, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if c.users--; c.users == 0 {
			delete(t.callers, who.Name)
		}
	}
}

type principalKey struct{}

// Admit lets a request in before its body is read, whose size is negative if it is not
// known. The request must use the context that it returns, and call done at its end.
func (s *Service) Admit(ctx context.Context, who auth.Principal, size int64) (_ context.Context, done func(), _ error) {
	c, leave := s.turns.join(who)
	release, err := c.requests.take(ctx, apitypes.TooMany, "a caller has at most 64 requests under way")
	if err != nil {
		leave()
		return nil, nil, err
	}
	ctx, work := pace.Begin(context.WithValue(ctx, principalKey{}, who), func(ctx context.Context) (func(), error) {
		return inLine(ctx, c.heavy, s.turns.heavy, "large request")
	}, lightSteps)
	done = func() { work.End(); release(); leave() }
	// An administrator's large bodies are inventories, which must not wait behind others' templates.
	if (size > heavyBody || size < 0) && !who.IsAdmin() {
		if err := work.Spend(lightSteps + 1); err != nil {
			done()
			return nil, nil, err
		}
	}
	return ctx, done, nil
}

// sweeping is timed, after waiting for a turn.
func sweeping[T any](ctx context.Context, s *Service, work func(context.Context) (T, error)) (result T, err error) {
	who, _ := ctx.Value(principalKey{}).(auth.Principal)
	c, leave := s.turns.join(who)
	defer leave()
	shared := s.turns.sweeps
	if c.isAdmin {
		shared = nil
	}
	release, err := inLine(ctx, c.sweeps, shared, "check")
	if err != nil {
		return result, err
	}
	defer release()
	return timed(ctx, work)
}
