// Package store keeps the control plane's state in SQLite or PostgreSQL. It
// decides nothing: its callers put changes together in one transaction.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/tagplane/tagplane/internal/sqldb"
)

// FileName is the name of the SQLite database in a data folder.
const FileName = "tagplane.db"

//go:embed migrations/*.sql
var migrations embed.FS

// Store is an open, migrated database. Its own queries each see the latest commit.
type Store struct {
	Queries
	db    *sqldb.DB
	heads sqldb.SharedRead[struct{}, Head]
}

// Queries are the reads, which work both on a Store and in a Tx.
type Queries struct{ q sqldb.Querier }

// Tx is a transaction that may write.
type Tx struct {
	Queries
	// SQL is the transaction itself, for tables that other packages keep.
	SQL     *sql.Tx
	dialect sqldb.Dialect
}

// OpenFolder opens the SQLite database in dir, making both if need be. Guests
// are the schemas of other packages that keep tables there.
func OpenFolder(ctx context.Context, dir string, guests ...sqldb.Migrator) (*Store, error) {
	db, err := sqldb.OpenSQLite(ctx, filepath.Join(dir, FileName))
	if err != nil {
		return nil, err
	}
	return migrate(ctx, db, guests)
}

// OpenPostgres is OpenFolder for the database at a postgres:// URL.
func OpenPostgres(ctx context.Context, url string, guests ...sqldb.Migrator) (*Store, error) {
	db, err := sqldb.OpenPostgres(ctx, url)
	if err != nil {
		return nil, err
	}
	return migrate(ctx, db, guests)
}

func migrate(ctx context.Context, db *sqldb.DB, guests []sqldb.Migrator) (*Store, error) {
	if err := db.Migrate(ctx, schemas(guests)...); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Store{Queries: Queries{db.Reader()}, db: db}, nil
}

func schemas(guests []sqldb.Migrator) []sqldb.Migrator {
	files, _ := fs.Sub(migrations, "migrations") // It fails only for an invalid name.
	return append([]sqldb.Migrator{sqldb.Schema{Name: "store", Migrations: files}, jobTables{}}, guests...)
}

// DB returns the database underneath.
func (s *Store) DB() *sqldb.DB { return s.db }

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

// Write runs fn in a transaction, and commits it if fn returns nil. fn must
// not start another.
func (s *Store) Write(ctx context.Context, fn func(*Tx) error) error {
	return s.db.Write(ctx, func(tx *sql.Tx) error { return fn(&Tx{Queries{tx}, tx, s.db.Dialect()}) })
}

// Read runs fn on one consistent snapshot.
func (s *Store) Read(ctx context.Context, fn func(Queries) error) error {
	return s.db.Read(ctx, func(tx *sql.Tx) error { return fn(Queries{tx}) })
}

func (tx *Tx) exec(ctx context.Context, statement string, args ...any) error {
	_, err := sqldb.Exec(ctx, tx.SQL, statement, args...)
	return err
}

func (tx *Tx) insert(ctx context.Context, tables ...*sqldb.Rows) error {
	return sqldb.Insert(ctx, tx.SQL, tx.dialect, tables...)
}

// changed runs a statement, and reports whether it touched a row.
func (tx *Tx) changed(ctx context.Context, statement string, args ...any) (bool, error) {
	rows, err := sqldb.Exec(ctx, tx.SQL, statement, args...)
	return rows > 0, err
}

// locking returns the clause that locks the selected rows. SQLite needs none,
// because a writer has the whole database.
func (tx *Tx) locking(clause string) string {
	if tx.dialect == sqldb.SQLite {
		return ""
	}
	return " " + clause
}
