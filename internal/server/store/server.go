package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/tagplane/tagplane/internal/sqldb"
)

// PausedAt returns since when a restored server has been paused, or zero.
func (q Queries) PausedAt(ctx context.Context) (time.Time, error) {
	return sqldb.One(ctx, q.q, func(rows *sql.Rows) (at time.Time, err error) {
		err = rows.Scan(sqldb.Time(&at))
		return at, err
	}, `SELECT paused_at FROM server`)
}

// SetPausedAt pauses every replica, or with zero resumes them.
func (tx *Tx) SetPausedAt(ctx context.Context, at time.Time) error {
	return tx.exec(ctx, `UPDATE server SET paused_at = $1`, at)
}

// LockServer makes replicas that start together take turns, and returns what
// tells the secret key from others.
func (tx *Tx) LockServer(ctx context.Context) (keyCheck string, _ error) {
	return sqldb.One(ctx, tx.q, sqldb.Column[string], `SELECT key_check FROM server`+tx.locking("FOR UPDATE"))
}

// SetKeyCheck stores what LockServer returns.
func (tx *Tx) SetKeyCheck(ctx context.Context, check string) error {
	return tx.exec(ctx, `UPDATE server SET key_check = $1`, check)
}

// AnySealed returns one encrypted request and its deployment's id, or ErrNotFound.
func (q Queries) AnySealed(ctx context.Context) (id string, sealed []byte, err error) {
	id, err = sqldb.One(ctx, q.q, func(rows *sql.Rows) (id string, err error) {
		err = rows.Scan(&id, &sealed)
		return id, err
	}, `SELECT deployment, sealed FROM decisions WHERE length(sealed) > 0 ORDER BY deployment DESC LIMIT 1`)
	return id, sealed, err
}

// TakeUpgrade reports true to the first caller after the tables were migrated.
func (tx *Tx) TakeUpgrade(ctx context.Context) (bool, error) {
	return tx.changed(ctx, `UPDATE server SET upgraded = TRUE WHERE NOT upgraded`)
}

// Probe commits a write that changes nothing else.
func (s *Store) Probe(ctx context.Context) error {
	return s.Write(ctx, func(tx *Tx) error { return tx.exec(ctx, `UPDATE server SET probes = probes + 1`) })
}

// TakeRestored reports whether the database has come from a backup since the last call.
func (tx *Tx) TakeRestored(ctx context.Context) (bool, error) {
	if _, err := tx.LockServer(ctx); err != nil {
		return false, err
	}
	if tx.dialect == sqldb.SQLite {
		return sqldb.TakeBackupMark(ctx, tx.SQL)
	}
	// The row of the first migration is never written again, so only a restore
	// changes its table and the transaction that wrote it. Replication, VACUUM and
	// pg_upgrade keep both. A dump from before there was an origin shows in that
	// one transaction has written rows that were made by two.
	var stored, origin string
	var together bool
	err := tx.q.QueryRowContext(ctx, `
		SELECT (SELECT origin FROM server),
			concat_ws(':', (SELECT oid FROM pg_database WHERE datname = current_database()), tableoid, xmin),
			EXISTS (SELECT 1 FROM store_version earlier WHERE earlier.version_id = 0 AND earlier.xmin = first.xmin)
		FROM store_version first WHERE version_id = 1`).Scan(&stored, &origin, &together)
	if err != nil || stored == origin {
		return false, err
	}
	return stored != "" || together, tx.exec(ctx, `UPDATE server SET origin = $1`, origin)
}
