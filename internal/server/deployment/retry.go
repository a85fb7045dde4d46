package deployment

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tagplane/tagplane/internal/hook"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server/store"
)

const (
	// Provisioning is rolled back after this many failures, or this long a
	// wait, without a step's succeeding. Other work is never given up.
	provisioningTries = 6
	patience          = 30 * time.Minute

	// FirstPause is the wait after a first failure. It doubles up to maxPause.
	FirstPause = 5 * time.Second
	maxPause   = 15 * time.Minute
)

// RecordFailure decides what follows a failed step. The problem is err in words that
// are safe to store.
func (r *Record) RecordFailure(err error, problem string, now time.Time) {
	pause := FirstPause
	if onlyWaiting(err) {
		r.WaitingSince = earliest(r.WaitingSince, now)
		pause = max(pause, now.Sub(r.WaitingSince)/10)
	} else {
		pause <<= min(r.Failures, 10)
		r.Failures++
	}
	r.Problem = problem
	r.RetryAt = now.Add(min(pause, maxPause))
	r.Blocked = isAny(err, errBlocked, provider.ErrUnsure, provider.ErrSetup, provider.ErrDenied, provider.ErrUnauthenticated)

	waitedOut := !r.WaitingSince.IsZero() && now.Sub(r.WaitingSince) >= patience
	switch {
	case r.Status != store.Provisioning:
	case errors.Is(err, errBlocked):
		r.Failures = 0 // these do not count towards a rollback
		r.RetryAt = now.Add(time.Minute)
	case !IsPermanent(err) && r.Failures < provisioningTries && !waitedOut:
	case r.Restored:
		r.Blocked = true // rolling back could destroy what has run since the backup
	default:
		r.SetStatus(store.RollingBack)
		r.Cause = problem
	}
}

var errBlocked = errors.New("someone has to act")

// Blockedf returns a failure that only an operator can end. It never rolls a deployment back.
func Blockedf(format string, args ...any) error {
	return provider.Mark(errBlocked, fmt.Errorf(format, args...))
}

func isAny(err error, kinds ...error) bool {
	return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}

// IsPermanent reports whether err is an answer, which asking again would not change.
func IsPermanent(err error) bool {
	_, hookFailed := errors.AsType[*hook.Failure](err)
	return hookFailed || isAny(err, provider.ErrRefused, provider.ErrSetup, provider.ErrDenied, provider.ErrUnauthenticated)
}

// Failures are the errors of resources that were worked on together.
type Failures []error

func (f Failures) Error() string   { return errors.Join(f...).Error() }
func (f Failures) Unwrap() []error { return f }

func onlyWaiting(err error) bool {
	if all, ok := errors.AsType[Failures](err); ok {
		return !slices.ContainsFunc(all, func(err error) bool { return !onlyWaiting(err) })
	}
	return errors.Is(err, provider.ErrNotYet)
}
