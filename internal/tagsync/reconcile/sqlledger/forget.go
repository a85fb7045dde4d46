package sqlledger

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/tagplane/tagplane/internal/sqldb"
)

// Forget erases the oldest run that began before a time, with its records, and
// returns 0 if there is none. Claims stay. So do a run that is under way or has an
// unsettled record, and the newest, from which the next takes its number.
func Forget(ctx context.Context, tx *sql.Tx, before time.Time) (int64, error) {
	id, err := sqldb.One(ctx, tx, sqldb.Column[int64], `
		SELECT id FROM ledger_runs
		WHERE started < $1 AND state <> 'running' AND id < (SELECT max(id) FROM ledger_runs)
			AND id NOT IN (SELECT run FROM ledger_records WHERE unsettled)
		ORDER BY id LIMIT 1`, before.UnixMilli())
	if errors.Is(err, sqldb.ErrNotFound) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	if _, err := sqldb.Exec(ctx, tx, `DELETE FROM ledger_records WHERE run = $1`, id); err != nil {
		return 0, err
	}
	return sqldb.Exec(ctx, tx, `DELETE FROM ledger_runs WHERE id = $1`, id)
}
