package provider

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"time"
)

const maxAttempts = 6

// Backoff returns the pause after a failed attempt, counted from 1. It doubles
// up to 16 s, less a random part so that parallel workers drift apart.
func Backoff(attempt int) time.Duration {
	most := 250 * time.Millisecond << min(max(attempt-1, 0), 6)
	return most - rand.N(most/2)
}

// Retry calls try a few times, for as long as it asks for another go, and
// returns its last error. No pause is shorter than least.
func (e Env) Retry(ctx context.Context, least time.Duration, try func() (again bool, err error)) error {
	for attempt := 1; ; attempt++ {
		if again, err := try(); !again || attempt == maxAttempts {
			return err
		}
		if err := e.Pause(ctx, least+Backoff(attempt)); err != nil {
			return err
		}
	}
}

// Await calls done until it reports true or fails, at first quickly and then
// every few seconds. Once the pauses add up to patience it returns ErrNotYet,
// saying what it waited for.
func (e Env) Await(ctx context.Context, what string, patience time.Duration, done func() (bool, error)) error {
	return e.Poll(ctx, what, patience, func() (bool, time.Duration, error) {
		ok, err := done()
		return ok, 0, err
	})
}

// Poll is Await for a cloud that says how long to stay away.
func (e Env) Poll(
	ctx context.Context, what string, patience time.Duration, check func() (done bool, after time.Duration, err error),
) error {
	for waited, pause := time.Duration(0), 25*time.Millisecond; ; pause = min(2*pause, 3*time.Second) {
		done, after, err := check()
		if done || err != nil {
			return err
		}
		if waited >= patience {
			return Mark(ErrNotYet, fmt.Errorf("still waiting for %s after %s", what, patience))
		}
		after = min(max(after, pause), maxWait)
		if err := e.Pause(ctx, after); err != nil {
			return err
		}
		waited += after
	}
}

// WaitBestEffort is Await for what may never happen: running out of patience is no error.
func (e Env) WaitBestEffort(ctx context.Context, patience time.Duration, done func() (bool, error)) error {
	var failed error
	_ = e.Await(ctx, "", patience, func() (ok bool, err error) { // it adds only ErrNotYet, or ctx's error
		ok, failed = done()
		return ok, failed
	})
	return cmp.Or(failed, ctx.Err())
}
