// Package sqlledger keeps a reconcile.Ledger in SQLite or PostgreSQL, alone or
// beside other tables.
package sqlledger

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/tagplane/tagplane/internal/sqldb"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Schema is the ledger's tables, for the owner of a database to migrate.
func Schema() sqldb.Schema {
	files, _ := fs.Sub(migrations, "migrations") // fails only for an invalid name
	return sqldb.Schema{Name: "ledger", Migrations: files}
}

// Ledger implements reconcile.Ledger.
type Ledger struct {
	db *sqldb.DB
	// Waiting, if set, is called when Lock has to wait.
	Waiting func()
}

// New returns the ledger in a database that has been migrated with Schema.
func New(db *sqldb.DB) *Ledger { return &Ledger{db: db} }

// Open returns the ledger in a SQLite file, which it makes if there is none.
func Open(ctx context.Context, path string) (*Ledger, error) {
	db, err := sqldb.OpenSQLite(ctx, path)
	if err != nil {
		return nil, err
	}
	if err := db.Migrate(ctx, Schema()); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return New(db), nil
}

// Close closes the database. It is for a ledger that came from Open.
func (l *Ledger) Close() error { return l.db.Close() }

// Lock implements reconcile.Ledger.
func (l *Ledger) Lock(ctx context.Context) (unlock func(), err error) {
	if unlock, err = l.db.Lock(ctx, "apply", l.Waiting); err != nil {
		return nil, err
	}
	if err := l.exec(ctx, `UPDATE ledger_runs SET state = 'interrupted' WHERE state = 'running'`); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// MarkAbandoned marks a run whose process has died as interrupted, without waiting for
// the next apply to do so. A run that is alive holds the lock, and is left alone.
func (l *Ledger) MarkAbandoned(ctx context.Context) error {
	running, err := sqldb.Collect(ctx, l.db.Reader(), sqldb.Column[int64], `SELECT id FROM ledger_runs WHERE state = 'running'`)
	if err != nil || len(running) == 0 {
		return err
	}
	once, giveUp := context.WithCancel(ctx)
	defer giveUp()
	unlock, err := (&Ledger{db: l.db, Waiting: giveUp}).Lock(once)
	switch {
	case err == nil:
		unlock()
	case once.Err() != nil:
		return ctx.Err()
	}
	return err
}

func (l *Ledger) exec(ctx context.Context, statement string, args ...any) error {
	return l.write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, statement, args...)
		return err
	})
}

func (l *Ledger) write(ctx context.Context, fn func(*sql.Tx) error) error {
	if err := l.db.Write(ctx, fn); err != nil {
		return fmt.Errorf("writing the ledger %s: %w", l.db, err)
	}
	return nil
}

// refColumns are how both claims and records name their resource.
const refColumns = `account, address, resource, name, type, incarnation`

func refFields(r *reconcile.Ref) []any {
	return []any{&r.Account, &r.Address, &r.ID, &r.Name, &r.Type, &r.Incarnation}
}
