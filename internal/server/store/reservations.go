package store

import (
	"context"

	"github.com/tagplane/tagplane/internal/sqldb"
)

// Head says how far the inventory and its use have come.
type Head struct {
	// Seq grows with every reservation, release and revision, in the order of
	// their commits.
	Seq int64
	// Revision is the current inventory's number, or 0 before the first.
	Revision int64
	// Forgotten is the latest release that ForgetDeleted has erased. Changes cannot
	// start between 0 and it. SetHead leaves it as it is.
	Forgotten int64
	// Paused is set while a restored server is. SetHead leaves that too.
	Paused bool
}

const selectHead = `SELECT seq, revision, forgotten, (SELECT paused_at IS NOT NULL FROM server) FROM head WHERE id = 1`

func (q Queries) head(ctx context.Context, query string) (head Head, err error) {
	err = q.q.QueryRowContext(ctx, query).Scan(&head.Seq, &head.Revision, &head.Forgotten, &head.Paused)
	return head, err
}

// Head returns the head.
func (q Queries) Head(ctx context.Context) (Head, error) { return q.head(ctx, selectHead) }

// Head returns the head. Nearly every request asks for it, so they share queries.
func (s *Store) Head(ctx context.Context) (Head, error) {
	return s.heads.Do(ctx, struct{}{}, s.Queries.Head)
}

// LockHead returns the head, and keeps every other transaction from moving it.
// Lock it before any deployment.
func (tx *Tx) LockHead(ctx context.Context) (Head, error) {
	return tx.head(ctx, selectHead+tx.locking("FOR UPDATE"))
}

// SetHead moves the locked head.
func (tx *Tx) SetHead(ctx context.Context, head Head) error {
	return tx.exec(ctx, `UPDATE head SET seq = $1, revision = $2 WHERE id = 1`, head.Seq, head.Revision)
}

// Reservation is the room that one deployment holds, or held.
type Reservation struct {
	Deployment string
	Released   bool
	Holding    sqldb.Packed
}

// Release ends a deployment's reservation at seq, unless it has ended already.
func (tx *Tx) Release(ctx context.Context, deployment string, seq int64) error {
	return tx.exec(ctx, `UPDATE reservations SET released = $2 WHERE deployment = $1 AND released IS NULL`,
		deployment, seq)
}

// Changes visits what takes the use at seq to the use now: first each reservation
// that was held then and is released, then each that was taken since and is still
// held. From 0, that is all that is held. Call it on a snapshot or with the head
// locked; visit must not query.
func (q Queries) Changes(ctx context.Context, seq int64, visit func(Reservation) error) error {
	// A plan made for seq 0 would scan the table. The closed range, and the
	// order, keep both databases to their indexes.
	err := q.reservations(ctx, visit,
		`released > $1 AND released <= (SELECT seq FROM head) AND taken + 0 <= $1 ORDER BY released`, seq)
	if err != nil {
		return err
	}
	return q.reservations(ctx, visit,
		`taken > $1 AND taken <= (SELECT seq FROM head) AND released IS NULL ORDER BY taken`, seq)
}

func (q Queries) reservations(ctx context.Context, visit func(Reservation) error, where string, args ...any) error {
	rows, err := q.q.QueryContext(ctx,
		`SELECT deployment, released IS NOT NULL, holding FROM reservations WHERE `+where, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var r Reservation
		if err := rows.Scan(&r.Deployment, &r.Released, (*[]byte)(&r.Holding)); err != nil {
			return err
		}
		if err := visit(r); err != nil {
			return err
		}
	}
	return rows.Err()
}
