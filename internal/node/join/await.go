package join

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// final marks an error that waiting will not mend.
type final struct{ error }

func (f final) Unwrap() error { return f.error }

// finalIfGone recognises how the API server answers a write for a UID that it no longer has.
func finalIfGone(err error) error {
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) || apierrors.IsInvalid(err) {
		return final{fmt.Errorf("%w\nif the Node was deleted meanwhile, run join again", err)}
	}
	return err
}

// await tries until it succeeds or the time is up, and says once what it waits for.
func (o Options) await(ctx context.Context, timeout time.Duration, what string, try func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var last error
	for {
		err := try(bounded)
		if _, isFinal := errors.AsType[final](err); err == nil || isFinal {
			return err
		}
		if last == nil && bounded.Err() == nil {
			o.Notef("waiting for %s: %v", what, err)
		}
		if last == nil || bounded.Err() == nil {
			last = err // a try that the deadline cut short says less than the one before
		}
		select {
		case <-time.After(pollInterval):
		case <-bounded.Done():
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return fmt.Errorf("waited %s for %s: %w", timeout, what, last)
		}
	}
}
