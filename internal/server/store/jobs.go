package store

import (
	"context"
	"database/sql"
	"log/slog"
	"time"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/tagplane/tagplane/internal/sqldb"
)

// JobDriver returns River's driver for this database. Its transactions are Tx.SQL.
func (s *Store) JobDriver() riverdriver.Driver[*sql.Tx] { return jobDriver(s.db) }

func jobDriver(db *sqldb.DB) riverdriver.Driver[*sql.Tx] {
	if db.Dialect() == sqldb.SQLite {
		return riversqlite.New(db.Pool())
	}
	return riverdatabasesql.New(db.Pool())
}

// jobTables migrates River's tables.
type jobTables struct{}

func (jobTables) migrator(db *sqldb.DB) (*rivermigrate.Migrator[*sql.Tx], error) {
	return rivermigrate.New(jobDriver(db), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
}

func (j jobTables) Check(ctx context.Context, db *sqldb.DB) error {
	migrator, err := j.migrator(db)
	if err != nil {
		return err
	}
	if exists, err := db.HasTable(ctx, "river_migration"); err != nil || !exists {
		return err
	}
	var found int64
	err = db.Reader().QueryRowContext(ctx, `SELECT coalesce(max(version), 0) FROM river_migration`).Scan(&found)
	versions := migrator.AllVersions()
	if known := int64(versions[len(versions)-1].Version); found > known {
		return &sqldb.NewerError{Database: db.String(), Schema: "job", Found: found, Known: known}
	}
	return err
}

func (j jobTables) Up(ctx context.Context, db *sqldb.DB) error {
	migrator, err := j.migrator(db)
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	return err
}

// TakeTurn reports whether the named schedule has not run in the last interval,
// and if so records that it runs now. Of several callers only one gets true. A
// run that lies further in the future was recorded by a clock that has jumped back since.
func (tx *Tx) TakeTurn(ctx context.Context, name string, now time.Time, interval time.Duration) (bool, error) {
	return tx.changed(ctx, `
		INSERT INTO schedules (name, last_run) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET last_run = $2 WHERE schedules.last_run <= $3 OR schedules.last_run > $4`,
		name, now, now.Add(-interval), now.Add(interval))
}

// TakeDue returns the ids of up to limit deployments whose WakeAt has come and
// that no worker holds, and puts off their waking until again.
func (tx *Tx) TakeDue(ctx context.Context, now, again time.Time, limit int) ([]string, error) {
	return sqldb.Collect(ctx, tx.q, sqldb.Column[string], `
		UPDATE deployments SET wake_at = $2 WHERE id IN (
			SELECT id FROM deployments WHERE wake_at <= $1 AND worker_until <= $1
			ORDER BY wake_at LIMIT $3`+tx.locking("FOR UPDATE SKIP LOCKED")+`)
		RETURNING id`, now, again, limit)
}

// Hold gives a deployment to a worker until a time, or prolongs its hold. It
// reports false while another worker's hold lasts.
func (tx *Tx) Hold(ctx context.Context, id, worker string, now, until time.Time) (bool, error) {
	return tx.changed(ctx, `
		UPDATE deployments SET worker = $2, worker_until = $4 WHERE id = $1 AND (worker = $2 OR worker_until <= $3)`,
		id, worker, now, until)
}

// Prolong is Hold for a worker that must not have lost the deployment meanwhile.
func (tx *Tx) Prolong(ctx context.Context, id, worker string, until time.Time) (bool, error) {
	return tx.changed(ctx,
		`UPDATE deployments SET worker_until = $3 WHERE id = $1 AND worker = $2`, id, worker, until)
}

// LetGo ends a worker's hold, if it still has it.
func (tx *Tx) LetGo(ctx context.Context, id, worker string) error {
	return tx.exec(ctx, `UPDATE deployments SET worker = '', worker_until = 0 WHERE id = $1 AND worker = $2`, id, worker)
}
