// Package sqldb opens, migrates and transacts on SQLite and PostgreSQL alike.
//
// One SQL text serves both if it numbers its parameters $1, $2, keeps to the
// types BIGINT, BOOLEAN, TEXT and BYTEA, and has its arguments go through Collect,
// One or Exec.
package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// Dialect is a kind of database.
type Dialect string

// The dialects.
const (
	SQLite   Dialect = "sqlite"
	Postgres Dialect = "postgres"
)

// errUnavailable marks an error as the database's being out of reach.
var errUnavailable = errors.New("the database is unavailable")

// DB is an open database. It is safe for concurrent use.
type DB struct {
	dialect Dialect
	name    string
	// SQLite has one writing connection, for which writers queue in Go and not
	// in its busy handler. PostgreSQL has one pool for both.
	writer, reader *sql.DB
}

// Querier reads, inside or outside a transaction.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// Dialect says which kind of database db is.
func (db *DB) Dialect() Dialect { return db.dialect }

// String names the database without its credentials.
func (db *DB) String() string { return db.name }

// Reader runs single queries. They never wait for a writer.
func (db *DB) Reader() Querier { return db.reader }

// Pool returns the writing pool, for libraries that manage their own transactions.
func (db *DB) Pool() *sql.DB { return db.writer }

// Write runs fn in a transaction, and commits it durably if fn returns nil. On
// SQLite writers take turns, so fn must not call Write or use Pool. On
// PostgreSQL the level is read committed: lock the rows that fn depends on.
func (db *DB) Write(ctx context.Context, fn func(*sql.Tx) error) error {
	return transact(ctx, db.writer, nil, fn)
}

// Read runs fn on one consistent snapshot.
func (db *DB) Read(ctx context.Context, fn func(*sql.Tx) error) error {
	options := &sql.TxOptions{ReadOnly: true}
	if db.dialect == Postgres {
		options.Isolation = sql.LevelRepeatableRead
	}
	return transact(ctx, db.reader, options, fn)
}

func transact(ctx context.Context, pool *sql.DB, options *sql.TxOptions, fn func(*sql.Tx) error) error {
	tx, err := pool.BeginTx(ctx, options)
	if err != nil {
		return unavailable(ctx, err)
	}
	defer tx.Rollback() //nolint:errcheck // It fails only after a commit, or with the connection.
	if err := fn(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// Ping reports whether the database answers.
func (db *DB) Ping(ctx context.Context) error { return unavailable(ctx, db.reader.PingContext(ctx)) }

func unavailable(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	return fmt.Errorf("%w: %w", errUnavailable, err)
}

// Close closes the database.
func (db *DB) Close() error { return errors.Join(db.reader.Close(), db.writer.Close()) }
