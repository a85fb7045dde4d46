//go:build e2e

package deploy_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tagplane/tagplane/internal/server/deploy/deploytest"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/server/store/storetest"
	"github.com/tagplane/tagplane/internal/sqldb"
	"github.com/tagplane/tagplane/internal/testkit/postgres"
)

func TestThreeReplicasOnPostgres(t *testing.T) {
	t.Parallel()
	server := postgres.Start(t, "max_connections=400")
	deploytest.Run(t, func(tb testing.TB) storetest.Database { return storetest.Postgres(server.NewDatabase(tb)) }, 3)
}

// The commands are those of docs/server.md.
func TestDumpAndRestore(t *testing.T) {
	server := postgres.Start(t)
	live, restored, dump := server.NewDatabase(t), server.NewDatabase(t), filepath.Join(t.TempDir(), "tagplane.dump")
	before := deploytest.New(t, storetest.Postgres(live))
	before.Apply(deploytest.Estate)
	id := before.Deploy(deploytest.Request("shop", deploytest.Shop))
	for _, cmd := range []*exec.Cmd{
		server.Command("pg_dump", "--format=custom", "--file="+dump, live),
		server.Command("pg_restore", "--single-transaction", "--no-owner", "--dbname="+restored, dump),
	} {
		cmd.Stderr = os.Stderr
		before.Must(cmd.Run())
	}
	before.Step(id, store.Ready)

	// The backup is from before the machines were made, and must find them.
	after := deploytest.New(t, storetest.Postgres(restored))
	after.Cloud = before.Cloud
	after = after.Replica()
	after.Start()
	after.Await(id, store.Ready)
	if made, used := after.Cloud.Made(), after.Used(); made != 4 || used.Machines != 3 {
		t.Errorf("%d things were made, and %+v is reserved", made, used)
	}
}

func TestADatabaseThatGoesAway(t *testing.T) {
	var r *deploytest.Rig
	parent := t
	t.Run("while it runs", func(t *testing.T) {
		r = deploytest.New(parent, storetest.Postgres(postgres.Start(t).NewDatabase(t)))
		r.Apply(deploytest.Estate)
	})
	for range 2 {
		_, err := r.Engine.Deploy(t.Context(), deploytest.Request("a", deploytest.Machine))
		if !sqldb.IsUnavailable(err) {
			t.Errorf("got %v", err)
		}
	}
}

func BenchmarkOnPostgres(b *testing.B) {
	deploytest.Benchmark(b, storetest.Postgres(postgres.Start(b, "fsync=on").NewDatabase(b)))
}
