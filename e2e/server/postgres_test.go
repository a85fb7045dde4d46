//go:build e2e

package server_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/server"
	"github.com/tagplane/tagplane/internal/server/deploy/deploytest"
	"github.com/tagplane/tagplane/internal/server/servertest"
	"github.com/tagplane/tagplane/internal/server/store/storetest"
	"github.com/tagplane/tagplane/internal/testkit/postgres"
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
