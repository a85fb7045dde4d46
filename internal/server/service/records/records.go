// Package records is the SQL of what the control plane keeps beside deployments:
// tokens, sessions, templates, tag rules and plans.
package records

import (
	"context"
	"database/sql"
	"embed"
	"io/fs"
	"time"

	"github.com/tagplane/tagplane/internal/sqldb"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Schema is the tables, for the owner of a database to migrate.
func Schema() sqldb.Schema {
	files, _ := fs.Sub(migrations, "migrations") // It fails only for an invalid name.
	return sqldb.Schema{Name: "control", Migrations: files}
}

// Reader has the queries.
type Reader struct{ Q sqldb.Querier }

// Writer has the changes, which all go into one transaction.
type Writer struct{ Tx *sql.Tx }

// exec returns sqldb.ErrNotFound if the statement touches no row.
func (w Writer) exec(ctx context.Context, statement string, args ...any) error {
	if rows, err := sqldb.Exec(ctx, w.Tx, statement, args...); err != nil || rows > 0 {
		return err
	}
	return sqldb.ErrNotFound
}

func scanDocument[T any](rows *sql.Rows) (value T, err error) {
	err = rows.Scan(sqldb.JSON(&value))
	return value, err
}

// Prune deletes the sessions and plans that have expired.
func (w Writer) Prune(ctx context.Context, now time.Time) error {
	for _, table := range []string{"sessions", "tag_plans"} {
		if _, err := sqldb.Exec(ctx, w.Tx, `DELETE FROM `+table+` WHERE expires_at <= $1`, now); err != nil {
			return err
		}
	}
	return nil
}
