package provider

import (
	"context"
	"fmt"
	"time"
)

// Await calls done until it reports true or fails, at first quickly and then
// every few seconds. Once the pauses add up to patience it returns ErrNotYet,
// saying what it waited for.
func (e Env) Await(ctx context.Context, what string, patience time.Duration, done func() (bool, error)) error {
	for waited, pause := time.Duration(0), 25*time.Millisecond; ; pause = min(2*pause, 3*time.Second) {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if waited >= patience {
			return Mark(ErrNotYet, fmt.Errorf("still waiting for %s after %s", what, patience))
		}
		if err := e.Pause(ctx, pause); err != nil {
			return err
		}
		waited += pause
	}
}

// Refusef returns an ErrRefused in the given words.
func Refusef(format string, args ...any) error { return Mark(ErrRefused, fmt.Errorf(format, args...)) }
