package storetest

import (
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/sqldb"
)

// The sample is the tables and rows of a server of the first release. It is never
// made again: a later version of the tables gets a folder of its own.
//
//go:embed testdata/v1
var sample embed.FS

// SampleAge is how far a test's clock had advanced when the sample was taken.
const SampleAge = 30 * 24 * time.Hour

// SampleFolder returns a data folder with the sample in it.
func SampleFolder(t *testing.T) string {
	dir := t.TempDir()
	db, err := sqldb.OpenSQLite(t.Context(), filepath.Join(dir, store.FileName))
	check(t, err)
	loadSample(t, db)
	return dir
}

// SamplePostgres puts the sample into the empty database at a URL, and returns the URL.
func SamplePostgres(t *testing.T, url string) string {
	db, err := sqldb.OpenPostgres(t.Context(), url)
	check(t, err)
	loadSample(t, db)
	return url
}

func loadSample(t *testing.T, db *sqldb.DB) {
	defer db.Close()
	for _, name := range []string{"store", "control", "ledger"} {
		migrations, err := fs.Sub(sample, "testdata/v1/"+name)
		check(t, err)
		check(t, db.Migrate(t.Context(), sqldb.Schema{Name: name, Migrations: migrations}))
	}
	rows, err := sample.ReadFile("testdata/v1/rows.sql")
	check(t, err)
	if db.Dialect() == sqldb.Postgres {
		rows = regexp.MustCompile(`\bX'([0-9a-f]*)'`).ReplaceAll(rows, []byte(`'\x$1'`))
	}
	_, err = db.Pool().ExecContext(t.Context(), string(rows))
	check(t, err)
}

// Whole fails unless the JSON that was read has every field of what was stored,
// with its value. It may have more.
func Whole(t *testing.T, what string, stored, read []byte) {
	t.Helper()
	var want, got any
	if err := errors.Join(json.Unmarshal(stored, &want), json.Unmarshal(read, &got)); err != nil {
		t.Fatalf("%s: %v", what, err)
	}
	added := func(path cmp.Path) bool {
		_, isField := path.Last().(cmp.MapIndex)
		before, _ := path.Last().Values()
		return isField && !before.IsValid()
	}
	if diff := cmp.Diff(want, got, cmp.FilterPath(added, cmp.Ignore())); diff != "" {
		t.Errorf("%s (-stored +read):\n%s", what, diff)
	}
}
