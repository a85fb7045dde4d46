package store

import (
	"context"
	"time"

	"github.com/tagplane/tagplane/internal/sqldb"
)

// ForgetAudit erases some of the oldest entries from before a time, and returns
// how many. Call it until that is 0.
func (tx *Tx) ForgetAudit(ctx context.Context, before time.Time) (int64, error) {
	return sqldb.Exec(ctx, tx.SQL,
		`DELETE FROM audit_log WHERE at < $1 AND id IN (SELECT id FROM audit_log ORDER BY id LIMIT $2)`, before, rowsPerStatement)
}

// ForgetDeleted is ForgetAudit for the deployments that were deleted before a
// time, with all that is stored of them.
func (tx *Tx) ForgetDeleted(ctx context.Context, before time.Time) (int64, error) {
	ids, err := sqldb.Collect(ctx, tx.q, sqldb.Column[string],
		`SELECT id FROM deployments WHERE status = 'deleted' AND updated_at < $1 ORDER BY seq LIMIT $2`, before, rowsPerStatement)
	if len(ids) == 0 {
		return 0, err
	}
	var args sqldb.Args
	chosen := args.In(ids)
	latest := `(SELECT max(released) FROM reservations WHERE deployment` + chosen + `)`
	if _, err := tx.LockHead(ctx); err != nil {
		return 0, err
	}
	if err := tx.exec(ctx, `UPDATE head SET forgotten = `+latest+` WHERE forgotten < `+latest, args...); err != nil {
		return 0, err
	}
	return sqldb.Exec(ctx, tx.SQL, `DELETE FROM deployments WHERE id`+chosen, args...)
}
