package reservations

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/engine/ipam"
	"github.com/tagplane/tagplane/internal/server/bundle"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// State is one revision of the inventory, with all that is reserved in it.
type State struct {
	Revision store.Revision
	// Site's inventory leaves our own machines out of what computes have used.
	Site *engine.Site
	// Imported is what the inventory's files list of those machines, by tagplane.id.
	Imported map[string]inventory.Machine

	seq       atomic.Int64
	mu        sync.RWMutex // guards the use against readers; only the holder of Reservations.turn writes
	usage     *placement.Usage
	addresses ipam.Held
}

// Inventory returns the inventory, which must not be changed.
func (s *State) Inventory() *inventory.Inventory { return s.Site.Inventory }

// View calls fn with the use, which it must neither change nor keep.
// Reservations wait meanwhile, so fn must not wait for anything.
func (s *State) View(fn func(engine.Snapshot)) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	fn(engine.Snapshot{Site: s.Site, Usage: s.usage, Addresses: s.addresses})
}

// Snapshot returns a copy of the use, for work that takes too long for View.
func (s *State) Snapshot() (snapshot engine.Snapshot) {
	s.View(func(now engine.Snapshot) {
		snapshot = engine.Snapshot{Site: now.Site, Usage: now.Usage.Clone(), Addresses: now.Addresses.Clone()}
	})
	return snapshot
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

func load(ctx context.Context, q store.Queries, head store.Head) (*State, error) {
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
	s, err := build(ctx, q, inv, revision)
	if err != nil {
		return nil, err
	}
	s.seq.Store(head.Seq)
	return s, nil
}

// Preview returns the state that applying inv would make. It takes inv over.
func Preview(ctx context.Context, q store.Queries, inv *inventory.Inventory) (*State, error) {
	head, err := q.Head(ctx)
	if err != nil {
		return nil, err
	}
	return build(ctx, q, inv, store.Revision{Number: head.Revision + 1, Seq: head.Seq + 1})
}

func build(ctx context.Context, q store.Queries, inv *inventory.Inventory, revision store.Revision) (*State, error) {
	imported, err := discountOurs(ctx, q, inv, revision.Seq)
	if err != nil {
		return nil, err
	}
	s := &State{Revision: revision, Site: engine.NewSite(inv), Imported: imported, addresses: ipam.Held{}}
	s.usage = s.Site.Index.NewUsage()
	return s, q.Changes(ctx, 0, func(r store.Reservation) error {
		holding, err := decodeHolding(r.Deployment, r.Holding)
		holding.addTo(s.usage, s.addresses)
		return err
	})
}

// catchUp applies, all or nothing, what was committed up to head.
func (s *State) catchUp(ctx context.Context, q store.Queries, head store.Head) error {
	var taken, released []Holding
	err := q.Changes(ctx, s.seq.Load(), func(r store.Reservation) error {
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
	s.mu.Lock()
	defer s.mu.Unlock()
	// Releases go first, since an address may have changed hands.
	for _, holding := range released {
		s.release(holding)
	}
	for _, holding := range taken {
		holding.addTo(s.usage, s.addresses)
	}
	s.seq.Store(head.Seq)
	return nil
}

func (s *State) release(h Holding) {
	s.usage.Release(h.Claims)
	for _, a := range h.Addresses {
		s.addresses.Free(a.network(), a.Address)
	}
}
