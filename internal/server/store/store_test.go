package store_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/server/store/storetest"
	"github.com/tagplane/tagplane/internal/sqldb"
)

func TestSQLite(t *testing.T) { storetest.Run(t, storetest.SQLite) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func TestANewerFileIsNotTouched(t *testing.T) {
	dir := t.TempDir()
	s := storetest.Folder(dir).Open(t)
	_, err := s.DB().Pool().Exec(`INSERT INTO store_version (version_id, is_applied) VALUES (999, true)`)
	must(t, err)
	must(t, s.Close())
	before := read(t, filepath.Join(dir, store.FileName))
	if _, err := store.OpenFolder(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "newer tagplane") {
		t.Errorf("got %v", err)
	}
	if !bytes.Equal(before, read(t, filepath.Join(dir, store.FileName))) {
		t.Error("the file changed")
	}
}

func TestAnOddFolderIsMadePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no such names or modes")
	}
	dir := filepath.Join(t.TempDir(), "my data?#%20é")
	storetest.Folder(dir).Open(t)
	for _, path := range []string{dir, filepath.Join(dir, store.FileName), filepath.Join(dir, store.FileName+"-wal")} {
		info, err := os.Stat(path)
		must(t, err)
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
}

func TestABadURLIsNotQuoted(t *testing.T) {
	_, err := store.OpenPostgres(t.Context(), "postgres://ann:hunter%zz2@127.0.0.1:x/db")
	if err == nil || strings.Contains(err.Error(), "hunter") {
		t.Errorf("got %v", err)
	}
}

func TestBackupAndRestore(t *testing.T) {
	ctx, live, backup := t.Context(), t.TempDir(), filepath.Join(t.TempDir(), "backup.db")
	s := storetest.Folder(live).Open(t)
	setSeq := func(seq int64) {
		must(t, s.Write(ctx, func(tx *store.Tx) error { return tx.SetHead(ctx, store.Head{Seq: seq}) }))
	}
	setSeq(1)
	must(t, store.Backup(ctx, live, backup))
	setSeq(2)

	restored := filepath.Join(t.TempDir(), "new")
	must(t, store.Restore(ctx, backup, restored))
	if head, err := storetest.Folder(restored).Open(t).Head(ctx); err != nil || head.Seq != 1 {
		t.Errorf("restored %+v, %v", head, err)
	}

	if store.Backup(ctx, live, backup) == nil {
		t.Error("a backup was overwritten")
	}
	if store.Backup(ctx, t.TempDir(), backup+"2") == nil {
		t.Error("an empty folder was backed up")
	}
	if store.Restore(ctx, backup, live) == nil {
		t.Error("a database was overwritten")
	}
	whole := read(t, backup)
	for name, data := range map[string][]byte{"cut short": whole[:len(whole)/2], "text": []byte("zones: []"), "empty": nil} {
		must(t, os.WriteFile(backup, data, 0o600))
		dir := t.TempDir()
		err := store.Restore(ctx, backup, dir)
		if left, _ := os.ReadDir(dir); err == nil || len(left) > 0 {
			t.Errorf("%s: got %v, and left %v", name, err, left)
		}
	}
}

func TestABackupWithNewerGuestTablesIsRefused(t *testing.T) {
	ctx, live, backup := t.Context(), t.TempDir(), filepath.Join(t.TempDir(), "backup.db")
	guest := func(file string) sqldb.Schema {
		return sqldb.Schema{Name: "guest", Migrations: fstest.MapFS{file: {Data: []byte("-- +goose Up\nCREATE TABLE a (b TEXT);")}}}
	}
	s, err := store.OpenFolder(ctx, live, guest("002_a.sql"))
	must(t, err)
	must(t, errors.Join(store.Backup(ctx, live, backup), s.Close()))
	if err := store.Restore(ctx, backup, t.TempDir(), guest("001_a.sql")); err == nil || !strings.Contains(err.Error(), "newer tagplane") {
		t.Errorf("got %v", err)
	}
}
