package sqldb

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

// Schema is a set of tables with a version of its own. Several can share a database.
type Schema struct {
	// Name is an SQL identifier. The version is kept in the table NAME_version.
	Name string
	// Migrations has goose files, such as 001_tokens.sql, at its top. Where the
	// dialects differ, write both 001_tokens.sqlite.sql and 001_tokens.postgres.sql.
	Migrations fs.FS
}

// NewerError refuses a database that a later release has migrated.
type NewerError struct {
	Database, Schema string
	Found, Known     int64
}

func (e *NewerError) Error() string {
	return fmt.Sprintf("%s was written by a newer tagplane (its %s tables are at version %d, and this one knows %d); "+
		"upgrade tagplane, or restore a backup. Nothing was changed", e.Database, e.Schema, e.Found, e.Known)
}

// Migrator brings some tables up to date.
type Migrator interface {
	// Check changes nothing. It returns a *NewerError if the tables are too new.
	Check(ctx context.Context, db *DB) error
	Up(ctx context.Context, db *DB) error
}

// Migrate runs the migrators, unless any of them finds the database too new.
// Processes that start together take turns.
func (db *DB) Migrate(ctx context.Context, migrators ...Migrator) error {
	unlock, err := db.Lock(ctx, "migrate", nil)
	if err != nil {
		return err
	}
	defer unlock()
	if err := db.Check(ctx, migrators...); err != nil {
		return err
	}
	if db.dialect == SQLite {
		// A new file will give back the room of what is erased. An older one only reuses it.
		if _, err := db.writer.ExecContext(ctx, `PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL`); err != nil {
			return fmt.Errorf("%s: %w", db, err)
		}
	}
	for _, m := range migrators {
		if err := m.Up(ctx, db); err != nil {
			return fmt.Errorf("migrating %s: %w", db, err)
		}
	}
	return nil
}

// Check returns a *NewerError if any of the migrators finds the database too new.
func (db *DB) Check(ctx context.Context, migrators ...Migrator) error {
	for _, m := range migrators {
		if err := m.Check(ctx, db); err != nil {
			return err
		}
	}
	return nil
}

// HasTable reports whether a table exists.
func (db *DB) HasTable(ctx context.Context, name string) (exists bool, err error) {
	query := `SELECT to_regclass($1) IS NOT NULL`
	if db.dialect == SQLite {
		query = `SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = $1)`
	}
	err = db.reader.QueryRowContext(ctx, query, name).Scan(&exists)
	return exists, err
}

// Check implements Migrator.
func (s Schema) Check(ctx context.Context, db *DB) error {
	provider, err := s.provider(db)
	if err != nil {
		return err
	}
	// Asking goose would make the table.
	if exists, err := db.HasTable(ctx, s.table()); err != nil || !exists {
		return err
	}
	var found int64
	query := `SELECT coalesce(max(version_id), 0) FROM ` + s.table()
	if err := db.reader.QueryRowContext(ctx, query).Scan(&found); err != nil {
		return err
	}
	sources := provider.ListSources()
	if known := sources[len(sources)-1].Version; found > known {
		return &NewerError{Database: db.name, Schema: s.Name, Found: found, Known: known}
	}
	return nil
}

// Up implements Migrator.
func (s Schema) Up(ctx context.Context, db *DB) error {
	provider, err := s.provider(db)
	if err == nil {
		_, err = provider.Up(ctx)
	}
	return err
}

func (s Schema) table() string { return s.Name + "_version" }

func (s Schema) provider(db *DB) (*goose.Provider, error) {
	dialect := goose.DialectSQLite3
	other := Postgres
	if db.dialect == Postgres {
		dialect = goose.DialectPostgres
		other = SQLite
	}
	foreign, err := fs.Glob(s.Migrations, "*."+string(other)+".sql")
	if err != nil {
		return nil, err
	}
	return goose.NewProvider(dialect, db.writer, s.Migrations,
		goose.WithTableName(s.table()), goose.WithExcludeNames(foreign), goose.WithDisableGlobalRegistry(true))
}
