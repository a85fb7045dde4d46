// Package records is the SQL of what the control plane keeps beside deployments:
// tokens, sessions, the audit log, templates, tag rules and plans.
package records

import (
	"context"
	"database/sql"
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"strings"
	"time"

	"github.com/tagplane/tagplane/internal/store/sqldb"
)

// ErrNotFound means that no row matches.
var ErrNotFound = errors.New("not found")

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

// exec returns ErrNotFound if the statement touches no row.
func (w Writer) exec(ctx context.Context, query string, args ...any) error {
	result, err := w.Tx.ExecContext(ctx, query, storable(args)...)
	if err != nil {
		return err
	}
	if rows, err := result.RowsAffected(); err != nil || rows > 0 {
		return err
	}
	return ErrNotFound
}

func collect[T any](ctx context.Context, r Reader, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	return sqldb.Collect(ctx, r.Q, scan, query, storable(args)...)
}

func one[T any](rows []T, err error) (row T, _ error) {
	if err != nil {
		return row, err
	}
	if len(rows) == 0 {
		return row, ErrNotFound
	}
	return rows[0], nil
}

// storable turns times into integers, and replaces what PostgreSQL refuses in text.
func storable(args []any) []any {
	for i, arg := range args {
		switch arg := arg.(type) {
		case string:
			args[i] = strings.ReplaceAll(strings.ToValidUTF8(arg, "\uFFFD"), "\x00", "\uFFFD")
		case time.Time:
			args[i] = max(arg.UnixMicro(), 0)
		}
	}
	return args
}

// instant scans a time.
type instant struct{ into *time.Time }

func (i instant) Scan(value any) error {
	var stored sql.NullInt64
	err := stored.Scan(value)
	if stored.Int64 > 0 {
		*i.into = time.UnixMicro(stored.Int64).UTC()
	}
	return err
}

// document scans JSON.
type document[T any] struct{ into *T }

func (d document[T]) Scan(value any) error {
	var stored sql.NullString
	if err := stored.Scan(value); err != nil {
		return err
	}
	return json.Unmarshal([]byte(stored.String), d.into)
}

func scanDocument[T any](rows *sql.Rows) (value T, err error) {
	err = rows.Scan(document[T]{&value})
	return value, err
}

func scanText(rows *sql.Rows) (text string, err error) {
	err = rows.Scan(&text)
	return text, err
}

// Prune deletes the sessions, plans and idempotency keys that have expired.
func (w Writer) Prune(ctx context.Context, now time.Time) error {
	for _, table := range []string{"sessions", "tag_plans", "idempotency_keys"} {
		if _, err := w.Tx.ExecContext(ctx, `DELETE FROM `+table+` WHERE expires_at <= $1`, now.UnixMicro()); err != nil {
			return err
		}
	}
	return nil
}

// UseKey records an idempotency key, and reports whether it is new.
func (w Writer) UseKey(ctx context.Context, id, fingerprint string, expires time.Time) (bool, error) {
	return inserted(w.exec(ctx, `INSERT INTO idempotency_keys VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, id, fingerprint, expires))
}

// Key returns the fingerprint of the request that used an idempotency key.
func (r Reader) Key(ctx context.Context, id string) (string, error) {
	return one(collect(ctx, r, scanText, `SELECT fingerprint FROM idempotency_keys WHERE id = $1`, id))
}

func inserted(err error) (bool, error) {
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}
