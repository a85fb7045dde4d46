package sqlledger

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tagplane/tagplane/internal/sqldb"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/ledgertest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string) *Ledger {
	ledger, err := Open(t.Context(), path)
	must(t, err)
	t.Cleanup(func() { _ = ledger.Close() })
	return ledger
}

func TestOnSQLite(t *testing.T) {
	ledgertest.Run(t, func(t *testing.T) (one, other reconcile.Ledger) {
		path := filepath.Join(t.TempDir(), "a ledger?.db")
		return open(t, path), open(t, path)
	})
}

func copyOfSample(t *testing.T) string {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata")))
	return filepath.Join(dir, "ledger-v1.db")
}

func TestALedgerOfVersion1Opens(t *testing.T) { ledgertest.CheckFilled(t, open(t, copyOfSample(t))) }

func TestANewerLedgerIsRefusedUntouched(t *testing.T) {
	path := copyOfSample(t)
	ledger := open(t, path)
	must(t, ledger.exec(t.Context(), `INSERT INTO ledger_version (version_id, is_applied) VALUES (999, true)`))
	must(t, ledger.Close())
	before, err := os.ReadFile(path)
	must(t, err)
	_, err = Open(t.Context(), path)
	if _, ok := errors.AsType[*sqldb.NewerError](err); !ok {
		t.Errorf("got %v", err)
	}
	if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
		t.Error("the file was changed")
	}
}

func TestARenameOfVersion1IsMarked(t *testing.T) {
	path := copyOfSample(t)
	db, err := sqldb.OpenSQLite(t.Context(), path)
	must(t, err)
	must(t, New(db).exec(t.Context(), `
		WITH claims AS (VALUES
			('Environment', 'a', 'null', '["production"]', true), ('env', 'a', '["prod"]', 'null', false),
			('dept', 'a', 'null', '["Sales"]', true), ('team', 'a', '["sales"]', 'null', false),
			('cost', 'a', '["42"]', 'null', false), ('envoy', 'b', '["1"]', 'null', false))
		INSERT INTO ledger_claims SELECT 'aws', '', 'r', 'r', 'vm', '', claims.* FROM claims`))
	must(t, db.Close())
	held, err := open(t, path).Holding(t.Context(), reconcile.Site{Account: "aws"}, "r")
	must(t, err)
	var staying []string
	for _, claim := range held.List {
		if slices.Equal(claim.Values, claim.Before) {
			staying = append(staying, claim.Key)
		}
	}
	if len(held.List) != 6 || !slices.Equal(staying, []string{"env", "team"}) {
		t.Errorf("%q stay, of %+v", staying, held.List)
	}
}
