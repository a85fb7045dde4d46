package deploy

import (
	"context"
	"errors"
	"fmt"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/bundle"
	"github.com/tagplane/tagplane/internal/server/reservations"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/sqldb"
	"github.com/tagplane/tagplane/inventory"
)

const keptRevisions = 100

// Current returns the inventory with its use. Before the first Apply it is a Conflict.
func (e *Engine) Current(ctx context.Context) (*reservations.State, error) {
	return needInventory(e.reservations.Current(ctx))
}

// running is Current for what a paused server refuses.
func (e *Engine) running(ctx context.Context) (*reservations.State, error) {
	head, err := e.unpausedHead(ctx)
	if err != nil {
		return nil, err
	}
	return needInventory(e.reservations.Since(ctx, head))
}

func needInventory(state *reservations.State, err error) (*reservations.State, error) {
	if errors.Is(err, reservations.ErrNoInventory) {
		return nil, apitypes.Conflict.Wrap(err)
	}
	return state, err
}

// Revision returns the files of a revision, or of the current one for 0.
func (e *Engine) Revision(ctx context.Context, number int64) (r store.Revision, files bundle.Bundle, err error) {
	if number == 0 {
		head, err := e.store.Head(ctx)
		if err != nil {
			return r, files, err
		}
		if number = head.Revision; number == 0 {
			return r, files, apitypes.NotFound.Wrap(reservations.ErrNoInventory)
		}
	}
	r, files, err = reservations.Files(ctx, e.store.Queries, number)
	if errors.Is(err, sqldb.ErrNotFound) {
		err = apitypes.NotFound.Errorf("the inventory has no revision %d; the last %d are kept", number, keptRevisions)
	}
	return r, files, err
}

// Preview is what applying an inventory would do.
type Preview struct {
	// Before is nil for the first inventory. Both hold every reservation.
	Before, After *reservations.State
	// Base is the current revision's number, for Application.Base.
	Base      int64
	Unchanged bool
	// InUse is why Apply would refuse, if it is not empty.
	InUse []reservations.InUse
}

// PreviewLeases returns what an inventory would do to the leases of deployments.
func (e *Engine) PreviewLeases(ctx context.Context, p *Preview, shorten bool) ([]apitypes.LeaseChange, error) {
	if p.Before == nil {
		return nil, nil
	}
	return policyChange{p.Before.Inventory(), p.After.Inventory(), shorten, e.now()}.preview(ctx, e.store.Queries)
}

// Preview checks an inventory against the deployments, and stores nothing.
func (e *Engine) Preview(ctx context.Context, files bundle.Bundle) (*Preview, error) {
	inv, err := e.admit(files)
	if err != nil {
		return nil, err
	}
	var p Preview
	switch p.Before, err = e.reservations.Current(ctx); {
	case err == nil:
		p.Base = p.Before.Revision.Number
		p.Unchanged = p.Before.Revision.Digest == files.Digest()
	case !errors.Is(err, reservations.ErrNoInventory):
		return nil, err
	}
	err = e.store.Read(ctx, func(q store.Queries) (err error) {
		if p.InUse, err = reservations.Missing(ctx, q, inv); err == nil {
			p.After, err = reservations.Preview(ctx, q, inv)
		}
		return err
	})
	return &p, err
}

// Application asks for a new inventory.
type Application struct {
	Files bundle.Bundle
	By    auth.Principal
	// Detail is for the audit log.
	Detail string
	// Base, if not nil, must still be the current revision's number.
	Base *int64
	// ShortenLeases cuts the leases that are longer than the policies allow.
	ShortenLeases bool
}

// Applied is the answer to an Application.
type Applied struct {
	Revision store.Revision
	// Unchanged means that the current revision has the same files.
	Unchanged bool
	Warnings  diag.List
	Leases    []apitypes.LeaseChange
}

// Apply makes an inventory the current one, on every replica. Removing what a
// deployment uses is a Conflict; lowering a capacity below its use is not.
func (e *Engine) Apply(ctx context.Context, a Application) (*Applied, error) {
	inv, err := e.admit(a.Files)
	if err != nil {
		return nil, err
	}
	packed, err := a.Files.Pack()
	if err != nil {
		return nil, err
	}
	for {
		applied, err := e.applyOnce(ctx, a, inv, packed)
		if !errors.Is(err, errStale) {
			return applied, err
		}
	}
}

// applyOnce returns errStale if another inventory was applied meanwhile.
func (e *Engine) applyOnce(ctx context.Context, a Application, inv *inventory.Inventory, packed []byte) (*Applied, error) {
	leases := policyChange{before: inv, after: inv, shorten: a.ShortenLeases, now: e.now()}
	var current store.Revision
	switch state, err := e.reservations.Current(ctx); {
	case err == nil:
		current = state.Revision
		leases.before = state.Inventory()
	case !errors.Is(err, reservations.ErrNoInventory):
		// A stored inventory that no longer reads must not keep a mended one out.
		var readErr error
		if current, _, readErr = e.Revision(ctx, 0); readErr != nil {
			return nil, errors.Join(err, readErr)
		}
	}
	applied := &Applied{Revision: current, Unchanged: current.Digest == a.Files.Digest(), Warnings: inv.Warnings}
	err := e.store.Write(ctx, func(tx *store.Tx) error {
		head, err := tx.LockHead(ctx)
		switch {
		case err != nil:
			return err
		case head.Revision != current.Number:
			return errStale
		case !applied.Unchanged && a.Base != nil && *a.Base != head.Revision:
			return apitypes.Conflict.Errorf("the inventory is at revision %d, not %d; look at the difference again",
				head.Revision, *a.Base)
		}
		if applied.Leases, err = leases.apply(ctx, tx, a.By); err != nil || applied.Unchanged {
			return err
		}
		if err := refuseRemovals(ctx, tx, inv); err != nil {
			return err
		}
		next := store.Revision{Number: head.Revision + 1, Seq: head.Seq + 1, CreatedAt: leases.now, Actor: a.By.Name, Digest: a.Files.Digest()}
		applied.Revision = next
		if err := addRevision(ctx, tx, next, packed); err != nil {
			return err
		}
		entry := auth.Entry{Action: auth.InventoryApplied, Target: fmt.Sprint("revision ", next.Number), Detail: a.Detail}
		return tx.Audit(ctx, a.By.Did(next.CreatedAt, entry))
	})
	if err != nil {
		return nil, err
	}
	return applied, nil
}

func refuseRemovals(ctx context.Context, tx *store.Tx, inv *inventory.Inventory) error {
	missing, err := reservations.Missing(ctx, tx.Queries, inv)
	if err != nil {
		return err
	}
	var problems diag.List
	for _, use := range missing {
		problems.Errorf(diag.Pos{}, "%s; keep it, or delete the deployments first", use)
	}
	return apitypes.Conflict.Wrap(problems.Err())
}

func addRevision(ctx context.Context, tx *store.Tx, r store.Revision, packed []byte) error {
	if err := tx.AddRevision(ctx, r, packed); err != nil {
		return err
	}
	if err := tx.SetHead(ctx, store.Head{Seq: r.Seq, Revision: r.Number}); err != nil {
		return err
	}
	return tx.PruneRevisions(ctx, r.Number-keptRevisions+1)
}
