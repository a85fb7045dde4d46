package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"hash/fnv"
	"path/filepath"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// Lock waits until no other caller, in any process, holds the named lock. It
// holds up no transaction, and ends with its process. waiting, if not nil, is
// called once if the lock is taken.
func (db *DB) Lock(ctx context.Context, name string, waiting func()) (unlock func(), err error) {
	const poll = 100 * time.Millisecond
	try := db.trySQLiteLock
	if db.dialect == Postgres {
		try = db.tryPostgresLock
	}
	for {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		// The lock must outlast ctx, for the holder to wind up under it.
		if unlock, err := try(context.WithoutCancel(ctx), name); unlock != nil || err != nil {
			return unlock, err
		}
		if waiting != nil {
			waiting()
			waiting = nil
		}
		select {
		case <-ctx.Done():
		case <-time.After(poll):
		}
	}
}

func (db *DB) tryPostgresLock(ctx context.Context, name string) (unlock func(), err error) {
	tx, err := db.writer.BeginTx(ctx, nil)
	if err != nil {
		return nil, unavailable(ctx, err)
	}
	unlock = func() { _ = tx.Rollback() }
	hash := fnv.New64a()
	hash.Write([]byte("tagplane " + name))
	// The transaction idles while its holder works, and must outlast the timeout on idle ones.
	var locked bool
	err = tx.QueryRowContext(ctx,
		`SELECT pg_try_advisory_xact_lock($1), set_config('idle_in_transaction_session_timeout', '0', true)`,
		int64(hash.Sum64())).Scan(&locked, new(string))
	if !locked {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// trySQLiteLock holds a transaction on an empty database beside the real one.
func (db *DB) trySQLiteLock(ctx context.Context, name string) (unlock func(), err error) {
	path, err := filepath.EvalSymlinks(db.name)
	if err != nil {
		return nil, err
	}
	uri, err := createPrivately(path + "-" + name + "-lock")
	if err != nil {
		return nil, err
	}
	pool, err := sql.Open("sqlite", uri+"?_txlock=immediate&_pragma=journal_mode(OFF)")
	if err != nil {
		return nil, err
	}
	tx, err := pool.BeginTx(ctx, nil)
	if err != nil {
		if busy, ok := errors.AsType[*sqlite.Error](err); ok && busy.Code()&0xff == sqlite3.SQLITE_BUSY {
			err = nil
		}
		return nil, errors.Join(err, pool.Close())
	}
	return func() { _, _ = tx.Rollback(), pool.Close() }, nil
}
