//go:build e2e

package store_test

import (
	"testing"

	"github.com/tagplane/tagplane/internal/server/store/storetest"
	"github.com/tagplane/tagplane/internal/testkit/postgres"
)

func TestPostgres(t *testing.T) {
	server := postgres.Start(t, "idle_in_transaction_session_timeout="+storetest.IdleTimeout.String())
	storetest.Run(t, func(tb testing.TB) storetest.Database { return storetest.Postgres(server.NewDatabase(tb)) })
}
