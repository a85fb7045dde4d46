package blob

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

const (
	parallel     = 16
	markAttempts = 4
)

// Outcome is what became of a blob.
type Outcome string

// The outcomes.
const (
	Deleted   Outcome = "deleted"   // by us, or by someone else first
	Marked    Outcome = "marked"    // immutable, and tagged for the lifecycle rule
	Changed   Outcome = "changed"   // written since it was listed, and so kept
	LegalHold Outcome = "legalHold" // kept, and not marked
	TagsFull  Outcome = "tagsFull"  // immutable, with no room for the mark
	Failed    Outcome = "failed"
	NotTried  Outcome = "notTried"
)

// Result is one blob's outcome.
type Result struct {
	Blob
	Outcome Outcome `json:"outcome"`
	// Error is set for Failed.
	Error string `json:"error,omitempty"`
}

// Lingers reports whether the blob was marked though the lifecycle rule will
// pass it over: the rule takes only block blobs, and none that has snapshots.
func (r Result) Lingers() bool {
	return r.Outcome == Marked && (r.Type != Block || r.Snapshots > 0)
}

// Untried returns the results of doing nothing to blobs.
func Untried(blobs []Blob) []Result {
	results := make([]Result, len(blobs))
	for i, b := range blobs {
		results[i] = Result{Blob: b, Outcome: NotTried}
	}
	return results
}

// Delete deletes or marks each blob, and returns the results in the same order.
// One blob's failure stops no other; once ctx ends, the rest are NotTried.
func Delete(ctx context.Context, container Container, blobs []Blob, progress func(done, total int)) []Result {
	results := Untried(blobs)
	var done atomic.Int64
	var group errgroup.Group
	group.SetLimit(parallel)
	for i, b := range blobs {
		if ctx.Err() != nil {
			break
		}
		group.Go(func() error {
			outcome, err := deleteOrMark(ctx, container, b)
			results[i].Outcome = outcome
			if err != nil {
				results[i].Error = err.Error()
			}
			progress(int(done.Add(1)), len(blobs))
			return nil
		})
	}
	_ = group.Wait() // failures are in the results
	return results
}

var errTagsFull = errors.New("no room for another tag")

func deleteOrMark(ctx context.Context, container Container, b Blob) (Outcome, error) {
	outcome := Deleted
	err := container.Delete(ctx, b)
	if errors.Is(err, ErrImmutable) {
		outcome = Marked
		err = mark(ctx, container, b)
	}
	switch {
	case err == nil:
		return outcome, nil
	case errors.Is(err, ErrNotFound):
		return Deleted, nil
	case errors.Is(err, ErrChanged):
		return Changed, nil
	case errors.Is(err, ErrLegalHold):
		return LegalHold, nil
	case errors.Is(err, errTagsFull):
		return TagsFull, nil
	}
	return Failed, err
}

// mark adds the mark beside the blob's other tags. Azure can only replace them
// all, so a write that loses a race is made again from a fresh reading.
func mark(ctx context.Context, container Container, b Blob) error {
	for range markAttempts {
		old, err := container.Tags(ctx, b)
		if err != nil || old[MarkKey] == MarkValue {
			return err
		}
		tags := make(map[string]string, len(old)+1)
		maps.Copy(tags, old)
		tags[MarkKey] = MarkValue
		if len(tags) > maxTags {
			return errTagsFull
		}
		if err := container.ReplaceTags(ctx, b, old, tags); !errors.Is(err, ErrChanged) {
			return err
		}
	}
	return fmt.Errorf("its tags changed during each of %d attempts to mark it", markAttempts)
}
