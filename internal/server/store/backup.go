package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/tagplane/tagplane/internal/sqldb"
)

// CheckFolder refuses a folder that has no database.
func CheckFolder(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, FileName)); err != nil {
		return fmt.Errorf("%s is not a data folder: %w", dir, err)
	}
	return nil
}

// Backup copies the database in a data folder to a new file. A server may be
// running on it, and of any release: nothing is migrated.
func Backup(ctx context.Context, dir, path string) error {
	if err := CheckFolder(dir); err != nil {
		return err
	}
	db, err := sqldb.OpenSQLite(ctx, filepath.Join(dir, FileName))
	if err != nil {
		return err
	}
	return errors.Join(db.Backup(ctx, path), db.Close())
}

// Restore checks a backup, and makes it the database of a data folder that has none.
// Guests are as for OpenFolder.
func Restore(ctx context.Context, path, dir string, guests ...sqldb.Migrator) error {
	target := filepath.Join(dir, FileName)
	// A log left by another database would be replayed into this one.
	for _, taken := range []string{target, target + "-wal"} {
		if _, err := os.Lstat(taken); err == nil {
			return fmt.Errorf("%s exists; stop the server and move its folder aside, or restore into another", taken)
		}
	}
	staged, err := copyInto(dir, path)
	if err != nil {
		return err
	}
	defer os.Remove(staged)
	if err := verify(ctx, staged, guests); err != nil {
		return fmt.Errorf("%s cannot be restored: %s", path, strings.ReplaceAll(err.Error(), staged, "the file"))
	}
	if err := sqldb.MarkBackup(ctx, staged); err != nil {
		return err
	}
	return os.Rename(staged, target)
}

func copyInto(dir, path string) (string, error) {
	source, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer source.Close()
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	staged, err := os.CreateTemp(dir, "restoring-*")
	if err != nil {
		return "", err
	}
	_, err = io.Copy(staged, source)
	if err := errors.Join(err, staged.Sync(), staged.Close()); err != nil {
		return "", errors.Join(err, os.Remove(staged.Name()))
	}
	return staged.Name(), nil
}

func verify(ctx context.Context, path string, guests []sqldb.Migrator) error {
	db, err := sqldb.OpenSQLite(ctx, path)
	if err != nil {
		return err
	}
	defer db.Close()
	var verdict string
	if err := db.Reader().QueryRowContext(ctx, `PRAGMA integrity_check(1)`).Scan(&verdict); err != nil {
		return err
	}
	if verdict != "ok" {
		return fmt.Errorf("it is damaged: %s", verdict)
	}
	if _, err := sqldb.One(ctx, db.Reader(), sqldb.Column[int64], `SELECT revision FROM head`); err != nil {
		return errors.New("it is not a backup of a tagplane server")
	}
	return db.Check(ctx, schemas(guests)...)
}
