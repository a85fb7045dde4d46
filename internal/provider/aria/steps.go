package aria

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

// MaxAtOnce is the most requests in flight. It is low: the server is someone's production.
const MaxAtOnce = 8

// step reads one listing or object.
type step func(context.Context) error

// reader takes steps, several at once, and tells how far it has come.
type reader struct {
	source   Source
	progress func(done, total int)

	mu          sync.Mutex // guards the counts, and what steps share
	done, total int
}

// run plans each round of steps when the one before has been read. The very
// first step is taken alone, so that a wrong address or folder is always
// reported by the same route.
func (r *reader) run(ctx context.Context, rounds ...func() []step) error {
	for _, plan := range rounds {
		steps := plan()
		first := r.total == 0
		r.count(0, len(steps))
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(MaxAtOnce)
		for i, next := range steps {
			take := func() error {
				defer r.count(1, 0)
				if err := ctx.Err(); err != nil {
					return err
				}
				return next(ctx)
			}
			if !first || i > 0 {
				group.Go(take)
			} else if err := take(); err != nil {
				return errors.Join(err, group.Wait())
			}
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) count(done, total int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.done += done
	r.total += total
	if r.progress != nil {
		r.progress(r.done, r.total)
	}
}

// ifOffered lets a step fail if its route is not offered, and tells missed why.
// A fault that may pass is still an error, or two readings of one estate would differ.
func (r *reader) ifOffered(read step, missed func(error)) step {
	return func(ctx context.Context) error {
		err := read(ctx)
		if !errors.Is(err, errNotOffered) {
			return err
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		missed(err)
		return nil
	}
}

func ignore(error) {}

type reply interface{ base() object }

// list reads a listing in the order of its ids. If it changes between two
// pages, an item can fall between them; it is then read again from the start.
func list[T reply](r *reader, route string, into *[]T) step {
	return func(ctx context.Context) error {
		const maxTries = 3
		items, err := decodeAll[T](ctx, r, route)
		for tries := 1; tries < maxTries && errors.Is(err, errShifted); tries++ {
			items, err = decodeAll[T](ctx, r, route)
		}
		if err == nil {
			slices.SortFunc(items, func(a, b T) int { return cmp.Compare(a.base().ID, b.base().ID) })
			*into = items
		}
		return err
	}
}

func decodeAll[T reply](ctx context.Context, r *reader, route string) ([]T, error) {
	path, _, _ := strings.Cut(route, "?")
	items := []T{}
	for data, err := range r.source.List(ctx, route) {
		if err != nil {
			return nil, err
		}
		var item T
		if err := json.Unmarshal(data, &item); err != nil {
			return nil, fmt.Errorf("%s: item %d cannot be read: %w", path, len(items)+1, misshapen(err))
		}
		if item.base().ID == "" {
			return nil, fmt.Errorf("%s: item %d has no id", path, len(items)+1)
		}
		if items = append(items, item); len(items)%pageSize == 0 {
			r.count(1, 1)
		}
	}
	return items, nil
}

// get reads an object over what into holds already.
func get[T any](r *reader, route string, into *T) step {
	return func(ctx context.Context) error {
		data, err := r.source.Get(ctx, route)
		if err != nil {
			return err
		}
		if err := json.Unmarshal(data, into); err != nil {
			return fmt.Errorf("%s: the reply cannot be read: %w", route, misshapen(err))
		}
		return nil
	}
}
