package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tagplane/tagplane/internal/provider"
)

const (
	// maxWrites bounds the attempts at a resource that others keep changing.
	maxWrites = 5
	// maxReadBacks allows a few seconds for a write to become visible.
	maxReadBacks = 5
)

// writer takes one resource through its step: read, record the intent, write,
// read back, settle. Stopped between any two of these it leaves an unsettled
// record at worst, which the next reader of the resource settles.
//
// Its methods return only the errors that end the run: the ledger's, and
// cancellation. The cloud's go in the record.
type writer struct {
	*cloud
	ledger Ledger
	env    provider.Env
	step   Step
	record Record
	held   Holding
	// seen is set once this run has read the resource.
	seen bool
}

func (w *writer) apply(ctx context.Context) (err error) {
	if w.held, err = w.ledger.Holding(ctx, w.step.Site, w.step.ID); err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		current, err := w.read(ctx, w.step.ID)
		if err != nil {
			return w.unreadable(ctx, err)
		}
		w.seen = true
		if err := w.catchUp(ctx, current); err != nil {
			return err
		}
		if proceed, err := w.intend(ctx, current); !proceed {
			return err
		}
		written := w.Write(ctx, current, w.forProvider(w.record.Changes, current.Tags))
		err = w.confirm(ctx, written)
		lostRace := errors.Is(written, provider.ErrConflict) && w.record.Outcome == Failed && len(w.record.Changes) == 0
		if err != nil || !lostRace || attempt == maxWrites {
			return err
		}
		if err := w.env.Pause(ctx, provider.Backoff(attempt)); err != nil {
			return err
		}
	}
}

// catchUp brings the claims up to date with the resource, and settles what an
// earlier run left unsettled.
func (w *writer) catchUp(ctx context.Context, current provider.Resource) error {
	claims, earlier := w.settle(w.held, current)
	w.held = Holding{Claims: Claims{refTo(w.site, current), claims}}
	if earlier == nil {
		return nil
	}
	return w.save(ctx, *earlier)
}

// intend records what is about to be written, or why nothing is.
func (w *writer) intend(ctx context.Context, current provider.Resource) (proceed bool, err error) {
	if current.Incarnation != w.step.Incarnation {
		return false, w.finish(ctx, Gone, "another resource has taken its name")
	}
	todo, stale := w.recheck(w.step, w.record.Owner, current.Tags, w.held.List)
	w.held.List = w.forget(w.held.List, w.record.Owner, w.step.Forget, current.Tags)
	w.held.List = w.leave(w.held.List, w.record.Owner, w.step.Leave)
	w.adopt(current)
	switch {
	case stale != "":
		return false, w.finish(ctx, Stale, stale)
	case len(todo) == 0:
		return false, w.finish(ctx, Unchanged, "")
	}
	for i := range todo {
		todo[i].Propagated = todo[i].Propagated || slices.Contains(current.Propagated, todo[i].Key)
	}
	w.record.Changes = todo
	w.record.Unsettled = true
	err = w.finish(ctx, Intended, "")
	return err == nil, err
}

// adopt claims the keys that still have the planned values, and no owner.
func (w *writer) adopt(current provider.Resource) {
	for _, fact := range w.step.Adopt {
		if w.claim(w.held.List, fact.Key) == nil && slices.Equal(w.values(current.Tags, fact.Key), fact.Values) {
			w.held.List = append(w.held.List, Claim{Key: fact.Key, Owner: w.record.Owner, Values: fact.Values, Before: fact.Values})
		}
	}
}

// confirm reads the resource back, since a cloud can both drop a write that it
// accepted and make one that it reported as failed.
func (w *writer) confirm(ctx context.Context, written error) error {
	current, err := w.read(ctx, w.step.ID)
	for attempt := 1; written == nil && err == nil && attempt < maxReadBacks; attempt++ {
		if w.allLanded(w.record.Changes, current.Tags) {
			break
		}
		if err = w.env.Pause(ctx, provider.Backoff(attempt)); err == nil {
			current, err = w.read(ctx, w.step.ID)
		}
	}
	switch {
	case err != nil && written != nil && !errors.Is(err, provider.ErrGone):
		return w.unreadable(ctx, errors.New(written.Error()))
	case err != nil:
		return w.unreadable(ctx, fmt.Errorf("reading it back: %w", err))
	case written == nil:
		w.record.Reason = "the cloud accepted the write, but does not show it"
	default:
		w.record.Reason = written.Error()
	}
	w.record.Outcome = Failed // unless the tags say otherwise
	// A write that was not plainly refused may yet land, so it stays unsettled.
	if w.allLanded(w.record.Changes, current.Tags) || isRefusal(written) {
		claims, settled := w.settle(Holding{w.held.Claims, &w.record}, current)
		w.held.List = claims
		w.record = *settled
	}
	return w.save(ctx, w.record)
}

func isRefusal(err error) bool {
	for _, kind := range []error{
		provider.ErrConflict, provider.ErrDenied, provider.ErrRefused, provider.ErrThrottled, provider.ErrUnauthenticated,
	} {
		if errors.Is(err, kind) {
			return true
		}
	}
	return false
}

// unreadable ends the step of a resource that could not be read.
func (w *writer) unreadable(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if !errors.Is(cause, provider.ErrGone) {
		return w.finish(ctx, Failed, cause.Error())
	}
	w.record = *w.record.vanished()
	if !w.seen && !w.step.Gone {
		return w.save(ctx, w.record) // the next plan weighs whether it is gone, or only out of sight
	}
	w.held.List = nil
	if earlier := w.held.Unsettled; earlier != nil {
		if err := w.save(ctx, *earlier.vanished()); err != nil {
			return err
		}
	}
	return w.save(ctx, w.record)
}

func (w *writer) finish(ctx context.Context, outcome Outcome, reason string) error {
	w.record.Outcome = outcome
	w.record.Reason = reason
	return w.save(ctx, w.record)
}

// save is not cancelled with the run: what has happened is worth recording.
func (w *writer) save(ctx context.Context, record Record) error {
	return w.ledger.Save(context.WithoutCancel(ctx), w.record.Run, record, w.held.Claims)
}
