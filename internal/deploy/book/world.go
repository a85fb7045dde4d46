package book

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/tagplane/tagplane/internal/deploy/bundle"
	"github.com/tagplane/tagplane/internal/deploy/ipam"
	"github.com/tagplane/tagplane/internal/request"
	"github.com/tagplane/tagplane/internal/store"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// World is one revision of the inventory, with all that is reserved in it.
type World struct {
	Revision store.Revision
	// Site's inventory leaves our own machines out of what computes have used.
	Site *request.Site

	seq   atomic.Int64
	mu    sync.RWMutex // guards usage against readers; only the book's turn writes
	usage *placement.Usage
	pools map[Object]*ipam.Pool
}

// Inventory returns the inventory, which must not be changed.
func (w *World) Inventory() *inventory.Inventory { return w.Site.Inventory }

// View calls fn with the use, which it must neither change nor keep.
// Reservations wait meanwhile, so fn must not wait for anything.
func (w *World) View(fn func(*placement.Usage)) {
	w.mu.RLock()
	defer w.mu.RUnlock()
	fn(w.usage)
}

// Usage returns a copy of the use, for work that takes too long for View.
func (w *World) Usage() (usage *placement.Usage) {
	w.View(func(u *placement.Usage) { usage = u.Clone() })
	return usage
}

// Files returns a stored revision and its files.
func Files(ctx context.Context, q store.Queries, number int64) (store.Revision, bundle.Bundle, error) {
	revision, packed, err := q.Revision(ctx, number)
	var files bundle.Bundle
	if err == nil {
		files, err = bundle.Unpack(packed)
	}
	if err != nil {
		return revision, files, fmt.Errorf("revision %d of the inventory: %w", number, err)
	}
	return revision, files, nil
}

func load(ctx context.Context, q store.Queries, head store.Head) (*World, error) {
	if head.Revision == 0 {
		return nil, ErrNoInventory
	}
	revision, files, err := Files(ctx, q, head.Revision)
	if err != nil {
		return nil, err
	}
	inv, err := files.Inventory()
	if err != nil {
		return nil, fmt.Errorf("revision %d of the inventory: %w", head.Revision, err)
	}
	w, err := build(ctx, q, inv, revision)
	if err != nil {
		return nil, err
	}
	w.seq.Store(head.Seq)
	return w, nil
}

// Imagine returns the world that applying inv would make. It takes inv over.
func Imagine(ctx context.Context, q store.Queries, inv *inventory.Inventory) (*World, error) {
	head, err := q.Head(ctx)
	if err != nil {
		return nil, err
	}
	return build(ctx, q, inv, store.Revision{Number: head.Revision + 1, Seq: head.Seq + 1})
}

func build(ctx context.Context, q store.Queries, inv *inventory.Inventory, revision store.Revision) (*World, error) {
	if err := discountOurs(ctx, q, inv, revision.Seq); err != nil {
		return nil, err
	}
	w := &World{Revision: revision, Site: request.NewSite(inv), pools: map[Object]*ipam.Pool{}}
	w.usage = w.Site.Index.NewUsage()
	return w, q.Changes(ctx, 0, func(r store.Reservation) error {
		holding, err := decodeHolding(r.Deployment, r.Holding)
		w.restore(holding)
		return err
	})
}

// catchUp applies, all or nothing, what was committed up to head.
func (w *World) catchUp(ctx context.Context, q store.Queries, head store.Head) error {
	var taken, released []Holding
	err := q.Changes(ctx, w.seq.Load(), func(r store.Reservation) error {
		holding, err := decodeHolding(r.Deployment, r.Holding)
		if r.Released {
			released = append(released, holding)
		} else {
			taken = append(taken, holding)
		}
		return err
	})
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	// Releases go first, since an address may have changed hands.
	for _, holding := range released {
		w.release(holding)
	}
	for _, holding := range taken {
		w.restore(holding)
	}
	w.seq.Store(head.Seq)
	return nil
}

func (w *World) restore(h Holding) {
	w.usage.Restore(h.Claims)
	for _, a := range h.Addresses {
		w.pool(a.Region, a.Network).Hold(a.Address)
	}
}

func (w *World) release(h Holding) {
	w.usage.Release(h.Claims)
	for _, a := range h.Addresses {
		w.pool(a.Region, a.Network).Free(a.Address)
	}
}

func (w *World) pool(region inventory.Region, network string) *ipam.Pool {
	key := Object{inventory.Networks, region, network}
	if w.pools[key] == nil {
		w.pools[key] = &ipam.Pool{}
	}
	return w.pools[key]
}
