//go:build e2e

package reconcile_test

import (
	"testing"

	"github.com/tagplane/tagplane/internal/sqldb"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/ledgertest"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/sqlledger"
	"github.com/tagplane/tagplane/internal/testkit/postgres"
)

func TestLedgerOnPostgreSQL(t *testing.T) {
	server := postgres.Start(t)
	ledgertest.Run(t, func(t *testing.T) (one, other reconcile.Ledger) {
		url := server.NewDatabase(t)
		connect := func() reconcile.Ledger {
			db, err := sqldb.OpenPostgres(t.Context(), url)
			must(t, err)
			t.Cleanup(func() { must(t, db.Close()) })
			must(t, db.Migrate(t.Context(), sqlledger.Schema()))
			return sqlledger.New(db)
		}
		return connect(), connect()
	})
}
