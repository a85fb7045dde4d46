// Package storetest is the one suite that the store passes on every database.
package storetest

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/sync/errgroup"

	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/sqldb"
)

// IdleTimeout is the idle_in_transaction_session_timeout to run the suite under.
const IdleTimeout = 2 * time.Second

// Database is one database, which any number of stores can open.
type Database func(ctx context.Context, guests ...sqldb.Migrator) (*store.Store, error)

// Open opens the database until the test ends.
func (db Database) Open(tb testing.TB) *store.Store {
	tb.Helper()
	s, err := db(context.Background())
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = s.Close() })
	return s
}

// SQLite returns an empty database in a temporary folder.
func SQLite(tb testing.TB) Database { return Folder(tb.TempDir()) }

// Folder returns the database in a data folder.
func Folder(dir string) Database {
	return func(ctx context.Context, guests ...sqldb.Migrator) (*store.Store, error) {
		return store.OpenFolder(ctx, dir, guests...)
	}
}

// Postgres returns the database at a URL.
func Postgres(url string) Database {
	return func(ctx context.Context, guests ...sqldb.Migrator) (*store.Store, error) {
		return store.OpenPostgres(ctx, url, guests...)
	}
}

// Run runs the suite, each test on an empty database.
func Run(t *testing.T, empty func(testing.TB) Database) {
	for name, test := range map[string]func(*testing.T, Database){
		"replicas migrate together":  replicasMigrateTogether,
		"a newer one is refused":     newerIsRefused,
		"an error rolls back":        errorRollsBack,
		"the head is a lock":         headIsALock,
		"a lock has one holder":      lockHasOneHolder,
		"a deployment round trips":   deploymentRoundTrips,
		"names are unique":           namesAreUnique,
		"lists filter and page":      listsFilterAndPage,
		"changes catch up":           changesCatchUp,
		"one worker holds":           oneWorkerHolds,
		"schedules take turns":       schedulesTakeTurns,
		"archives read as before":    archivesReadAsBefore,
		"old revisions are pruned":   oldRevisionsArePruned,
		"resources keep their order": resourcesKeepTheirOrder,
	} {
		t.Run(name, func(t *testing.T) { test(t, empty(t)) })
	}
}

func noon() time.Time { return time.Date(2030, 1, 2, 12, 0, 0, 123456000, time.UTC) }

func write(t *testing.T, s *store.Store, fn func(*store.Tx) error) {
	t.Helper()
	check(t, s.Write(t.Context(), fn))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func replicasMigrateTogether(t *testing.T, db Database) {
	var group errgroup.Group
	for range 3 {
		group.Go(func() error {
			s, err := db(t.Context())
			if err != nil {
				return err
			}
			return s.Close()
		})
	}
	check(t, group.Wait())
	head, err := db.Open(t).Head(t.Context())
	check(t, err)
	equal(t, "head", head, store.Head{})
}

// spy is a guest schema that notes whether it was migrated.
type spy struct{ migrated bool }

func (*spy) Check(context.Context, *sqldb.DB) error { return nil }

func (s *spy) Up(context.Context, *sqldb.DB) error {
	s.migrated = true
	return nil
}

func newerIsRefused(t *testing.T, db Database) {
	pool := db.Open(t).DB().Pool()
	// The store's tables come last, since they are checked first.
	for _, newer := range []struct{ schema, insert string }{
		{"job", `INSERT INTO river_migration (line, version) VALUES ('main', 999)`},
		{"store", `INSERT INTO store_version (version_id, is_applied) VALUES (999, true)`},
	} {
		_, err := pool.ExecContext(t.Context(), newer.insert)
		check(t, err)
		var guest spy
		_, err = db(t.Context(), &guest)
		refusal, ok := errors.AsType[*sqldb.NewerError](err)
		if !ok || refusal.Schema != newer.schema || refusal.Found != 999 || guest.migrated {
			t.Errorf("newer %s tables: got %v, and a guest migrated: %v", newer.schema, err, guest.migrated)
		}
	}
}

func errorRollsBack(t *testing.T, db Database) {
	s := db.Open(t)
	stop := errors.New("stop")
	err := s.Write(t.Context(), func(tx *store.Tx) error {
		return errors.Join(tx.SetHead(t.Context(), store.Head{Seq: 7}), stop)
	})
	if !errors.Is(err, stop) {
		t.Fatalf("got %v", err)
	}
	head, err := s.Head(t.Context())
	check(t, err)
	equal(t, "head", head, store.Head{})
}

func headIsALock(t *testing.T, db Database) {
	stores := []*store.Store{db.Open(t), db.Open(t)}
	var group errgroup.Group
	for i := range 40 {
		group.Go(func() error {
			return stores[i%2].Write(t.Context(), func(tx *store.Tx) error {
				head, err := tx.LockHead(t.Context())
				head.Seq++
				return errors.Join(err, tx.SetHead(t.Context(), head))
			})
		})
	}
	check(t, group.Wait())
	head, err := stores[0].Head(t.Context())
	check(t, err)
	equal(t, "seq", head.Seq, 40)
}

func lockHasOneHolder(t *testing.T, db Database) {
	unlock, err := db.Open(t).DB().Lock(t.Context(), "work", nil)
	check(t, err)
	other := db.Open(t).DB()
	if other.Dialect() == sqldb.Postgres {
		time.Sleep(IdleTimeout * 3 / 2)
	}
	waited := false
	unlockOther, err := other.Lock(t.Context(), "work", func() {
		waited = true
		unlock()
	})
	check(t, err)
	unlockOther()
	equal(t, "waited", waited, true)
}

func schedulesTakeTurns(t *testing.T, db Database) {
	s := db.Open(t)
	for _, turn := range []struct {
		minute time.Duration
		want   bool
	}{{0, true}, {0, false}, {59, false}, {60, true}, {61, false}, {30, false}, {9000, true}, {62, true}, {63, false}} {
		write(t, s, func(tx *store.Tx) error {
			got, err := tx.TakeTurn(t.Context(), "import", noon().Add(turn.minute*time.Minute), time.Hour)
			equal(t, fmt.Sprintf("minute %d", turn.minute), got, turn.want)
			return err
		})
	}
}
