package sqlledger

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tagplane/tagplane/internal/sqldb"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
)

const (
	recordColumns = refColumns + `, run, owner, outcome, reason, changes, unsettled`
	upsertRecord  = `
		INSERT INTO ledger_records (` + recordColumns + `) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
		ON CONFLICT (run, account, address, resource) DO UPDATE
		SET outcome = excluded.outcome, reason = excluded.reason, changes = excluded.changes, unsettled = excluded.unsettled`
)

// recordFields returns pointers in the order of recordColumns, to scan or to store.
func recordFields(r *reconcile.Record) []any {
	return append(refFields(&r.Ref), &r.Run, &r.Owner, &r.Outcome, &r.Reason, sqldb.JSON(&r.Changes), &r.Unsettled)
}

func scanRecord(rows *sql.Rows) (record reconcile.Record, err error) {
	err = rows.Scan(recordFields(&record)...)
	return record, err
}

// Begin implements reconcile.Ledger.
func (l *Ledger) Begin(ctx context.Context, run reconcile.Run) (id reconcile.RunID, err error) {
	err = l.write(ctx, func(tx *sql.Tx) error {
		return tx.QueryRowContext(ctx, `
			INSERT INTO ledger_runs (id, owner, undoes, actor, state, started, ended, plan_id, steps, left_undone)
			VALUES ((SELECT coalesce(max(id), 0) + 1 FROM ledger_runs), $1, $2, $3, 'running', $4, 0, $5, $6, $7)
			RETURNING id`, run.Owner, run.Undoes, run.Actor, run.Started.UnixMilli(), run.Plan, run.Steps, sqldb.JSON(&run.Left)).Scan(&id)
	})
	return id, err
}

// End implements reconcile.Ledger.
func (l *Ledger) End(ctx context.Context, id reconcile.RunID, state reconcile.State, at time.Time) error {
	return l.exec(ctx, `UPDATE ledger_runs SET state = $1, ended = $2 WHERE id = $3`, state, at.UnixMilli(), id)
}

// Runs implements reconcile.Ledger.
func (l *Ledger) Runs(ctx context.Context, before reconcile.RunID, limit int) ([]reconcile.Run, error) {
	return l.runs(ctx, `id < $1 ORDER BY id DESC LIMIT $2`, cmp.Or(before, math.MaxInt64), limit)
}

// Run implements reconcile.Ledger.
func (l *Ledger) Run(ctx context.Context, id reconcile.RunID) (reconcile.Run, error) {
	runs, err := l.runs(ctx, `id = $1`, id)
	if len(runs) == 0 {
		return reconcile.Run{}, cmp.Or(err, fmt.Errorf("run %d: %w", id, reconcile.ErrNoRun))
	}
	return runs[0], err
}

// RunOf returns the latest run of a server's plan, or 0.
func (l *Ledger) RunOf(ctx context.Context, plan string) (id reconcile.RunID, err error) {
	if plan == "" {
		return 0, nil
	}
	err = l.db.Reader().QueryRowContext(ctx, `SELECT coalesce(max(id), 0) FROM ledger_runs WHERE plan_id = $1`, plan).Scan(&id)
	return id, err
}

// runs returns a stretch of runs, newest first, with their records counted.
func (l *Ledger) runs(ctx context.Context, where string, args ...any) (runs []reconcile.Run, err error) {
	err = l.db.Read(ctx, func(tx *sql.Tx) error {
		runs, err = sqldb.Collect(ctx, tx, scanRun, `
			SELECT id, owner, undoes, actor, state, started, ended, plan_id, steps, left_undone,
				(SELECT coalesce(max(later.id), 0) FROM ledger_runs AS later WHERE later.undoes = ledger_runs.id)
			FROM ledger_runs WHERE `+where, args...)
		if err != nil || len(runs) == 0 {
			return err
		}
		addCount := func(rows *sql.Rows) (nothing struct{}, err error) {
			var id reconcile.RunID
			var outcome reconcile.Outcome
			var count int
			if err = rows.Scan(&id, &outcome, &count); err == nil {
				runs[slices.IndexFunc(runs, func(r reconcile.Run) bool { return r.ID == id })].Outcomes[outcome] = count
			}
			return nothing, err
		}
		_, err = sqldb.Collect(ctx, tx, addCount,
			`SELECT run, outcome, count(*) FROM ledger_records WHERE run BETWEEN $1 AND $2 GROUP BY run, outcome`,
			runs[len(runs)-1].ID, runs[0].ID)
		return err
	})
	return runs, err
}

func scanRun(rows *sql.Rows) (reconcile.Run, error) {
	run := reconcile.Run{Outcomes: map[reconcile.Outcome]int{}}
	var started, ended int64
	err := rows.Scan(&run.ID, &run.Owner, &run.Undoes, &run.Actor, &run.State, &started, &ended, &run.Plan, &run.Steps, sqldb.JSON(&run.Left), &run.UndoneBy)
	if run.Started = time.UnixMilli(started).UTC(); ended != 0 {
		run.Ended = time.UnixMilli(ended).UTC()
	}
	return run, err
}

// Records implements reconcile.Ledger.
func (l *Ledger) Records(ctx context.Context, id reconcile.RunID) ([]reconcile.Record, error) {
	return sqldb.Collect(ctx, l.db.Reader(), scanRecord,
		`SELECT `+recordColumns+` FROM ledger_records WHERE run = $1 ORDER BY account, address, resource`, id)
}
