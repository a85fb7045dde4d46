//go:build e2e

package server_test

import (
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/server"
	"github.com/tagplane/tagplane/internal/server/deploy/deploytest"
	"github.com/tagplane/tagplane/internal/server/servertest"
	"github.com/tagplane/tagplane/internal/server/store/storetest"
	"github.com/tagplane/tagplane/internal/testkit/postgres"
	"github.com/tagplane/tagplane/internal/testkit/process"
)

func TestOnPostgres(t *testing.T) {
	database := postgres.Start(t)
	t.Run("three replicas race for 100 places", func(t *testing.T) {
		config := server.Config{Database: database.NewDatabase(t)}
		replicas := []*servertest.Server{servertest.Start(t, config), servertest.Start(t, config), servertest.Start(t, config)}
		servertest.Race(t, replicas...)

		token := replicas[0].Token("leaver", "viewer:web")
		before := replicas[2].Do(token.Secret, "GET /v1/me", "")
		_, err := replicas[1].Admin.RevokeToken(t.Context(), token.ID)
		replicas[1].Must(err)
		if after := replicas[2].Do(token.Secret, "GET /v1/me", ""); before.Status != http.StatusOK || after.Status != http.StatusUnauthorized {
			t.Errorf("another replica answered %d before the token was revoked, and %d after", before.Status, after.Status)
		}
	})
	t.Run("the first release's database opens whole", func(t *testing.T) {
		servertest.OpenSample(t, server.Config{Database: storetest.SamplePostgres(t, database.NewDatabase(t))})
	})
	dumpAndRestore := func(t *testing.T, live string) server.Config {
		restored, dump := database.NewDatabase(t), filepath.Join(t.TempDir(), "tagplane.dump")
		for _, cmd := range []*exec.Cmd{
			database.Command("pg_dump", "--format=custom", "--file="+dump, live),
			database.Command("pg_restore", "--no-owner", "--dbname="+restored, dump),
		} {
			if output, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, output)
			}
		}
		return server.Config{Database: restored}
	}
	t.Run("a restored dump starts paused", func(t *testing.T) {
		live := server.Config{Database: database.NewDatabase(t)}
		servertest.RestoreAndResume(t, live, func() server.Config { return dumpAndRestore(t, live.Database) })
	})
	t.Run("so does a dump of the first release", func(t *testing.T) {
		s := servertest.Start(t, dumpAndRestore(t, storetest.SamplePostgres(t, database.NewDatabase(t))))
		if recovery, err := s.Admin.Recovery(t.Context()); err != nil || recovery.PausedAt.IsZero() {
			t.Errorf("got %+v, %v", recovery, err)
		}
	})
	t.Run("rewriting the tables is no restore", func(t *testing.T) {
		config := server.Config{Database: database.NewDatabase(t)}
		servertest.Start(t, config).Stop()
		if output, err := database.Command("vacuumdb", "--full", "--freeze", config.Database).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		if recovery, err := servertest.Start(t, config).Admin.Recovery(t.Context()); err != nil || !recovery.PausedAt.IsZero() {
			t.Errorf("got %+v, %v", recovery, err)
		}
	})
	t.Run("a read-only database is not ready", func(t *testing.T) {
		config := server.Config{Database: database.NewDatabase(t)}
		s := servertest.Start(t, config)
		const readOnly = `DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET default_transaction_read_only = on', current_database()); END $$;
			SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`
		first, second, _ := strings.Cut(readOnly, "\n")
		if output, err := database.Command("psql", "--command="+first, "--command="+second, config.Database).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		process.Await(t, "reads to work again", func() error { _, err := s.Admin.Recovery(t.Context()); return err })
		if got := s.Do("", "GET /readyz", ""); got.Status != http.StatusServiceUnavailable {
			t.Errorf("got %d %s", got.Status, got.Body)
		}
	})
	t.Run("history is pruned", func(t *testing.T) {
		servertest.PruneHistory(t, server.Config{Database: database.NewDatabase(t)})
	})
	t.Run("every route with every role", func(t *testing.T) {
		servertest.TryEveryRoute(t, server.Config{Database: database.NewDatabase(t)})
	})
}

func TestWithoutItsDatabase(t *testing.T) {
	var s *servertest.Server
	parent := t
	t.Run("while it runs", func(t *testing.T) {
		s = servertest.Start(parent, server.Config{Database: postgres.Start(t).NewDatabase(t)})
		s.Apply(deploytest.Estate)
	})
	for line, want := range map[string]int{"GET /healthz": 200, "GET /metrics": 200, "GET /readyz": 503, "GET /v1/deployments": 503} {
		if got := s.Do(servertest.AdminToken, line, ""); got.Status != want || strings.Contains(got.Body, "127.0.0.1") {
			t.Errorf("%s: %d %.200s", line, got.Status, got.Body)
		}
	}
}

func BenchmarkHTTPOnPostgres(b *testing.B) {
	servertest.Benchmark(b, server.Config{Database: postgres.Start(b, "fsync=on").NewDatabase(b)})
}
