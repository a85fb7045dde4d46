package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // Registers the driver.
)

const sqliteReaders = 8

// OpenSQLite opens the database at path. If there is none it makes one, and its
// folder, that only the user can read.
func OpenSQLite(ctx context.Context, path string) (*DB, error) {
	uri, err := createPrivately(path)
	if err != nil {
		return nil, err
	}
	uri += "?_pragma=busy_timeout(30000)&_pragma=foreign_keys(1)&_pragma=synchronous(FULL)"
	writer, err := sql.Open("sqlite", uri+"&_txlock=immediate")
	if err != nil {
		return nil, err
	}
	reader, err := sql.Open("sqlite", uri+"&_pragma=query_only(1)")
	if err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	writer.SetMaxOpenConns(1)
	reader.SetMaxOpenConns(sqliteReaders)
	reader.SetMaxIdleConns(sqliteReaders)
	db := &DB{dialect: SQLite, name: path, writer: writer, reader: reader}

	var tables int
	if err := reader.QueryRowContext(ctx, `SELECT count(*) FROM sqlite_schema`).Scan(&tables); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: cannot be read as a database: %w", path, err), db.Close())
	}
	return db, nil
}

// createPrivately makes the file if it is missing, and returns its URI.
func createPrivately(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(absolute), 0o700); err != nil {
		return "", err
	}
	// Closing any descriptor of a file drops the process's locks on it, so an
	// existing one is not opened here.
	file, err := os.OpenFile(absolute, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, os.ErrExist) {
		return "", err
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/")}
	return uri.String(), nil
}

// Backup writes a consistent copy of a SQLite database to a new file, while the
// database stays in use.
func (db *DB) Backup(ctx context.Context, path string) error {
	if db.dialect != SQLite {
		return errors.New("back up PostgreSQL with pg_dump")
	}
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s already exists; choose another name for the backup", path)
	}
	// The copy gets its name only when it is whole.
	partial, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.partial")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	defer partial.Close()
	if _, err := db.writer.ExecContext(ctx, `VACUUM INTO $1`, partial.Name()); err != nil {
		return fmt.Errorf("backing up %s: %w", db, err)
	}
	if err := errors.Join(partial.Sync(), partial.Close(), MarkBackup(ctx, partial.Name())); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}

// MarkBackup marks a SQLite file as a backup, however it is put back later. The
// mark is in the file's header, so the tables may be of any version.
func MarkBackup(ctx context.Context, path string) error {
	db, err := OpenSQLite(ctx, path)
	if err != nil {
		return err
	}
	_, err = db.writer.ExecContext(ctx, `PRAGMA user_version = 1`)
	return errors.Join(err, db.Close())
}

// TakeBackupMark reports whether a SQLite database has the mark, and clears it.
func TakeBackupMark(ctx context.Context, tx *sql.Tx) (marked bool, err error) {
	if err = tx.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&marked); marked {
		_, err = tx.ExecContext(ctx, `PRAGMA user_version = 0`)
	}
	return marked, err
}
