package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ErrNotFound means that no row matches.
var ErrNotFound = errors.New("not found")

// Collect runs a query and returns what scan makes of each row.
func Collect[T any](
	ctx context.Context, q Querier, scan func(*sql.Rows) (T, error), query string, args ...any,
) ([]T, error) {
	rows, err := q.QueryContext(ctx, query, storable(args)...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		one, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}

// One is Collect for a query of one row at most. If there is none it returns ErrNotFound.
func One[T any](
	ctx context.Context, q Querier, scan func(*sql.Rows) (T, error), query string, args ...any,
) (row T, _ error) {
	rows, err := Collect(ctx, q, scan, query, args...)
	if len(rows) == 0 {
		return row, cmp.Or(err, ErrNotFound)
	}
	return rows[0], err
}

// Column scans a row of one column.
func Column[T any](rows *sql.Rows) (value T, err error) {
	err = rows.Scan(&value)
	return value, err
}

// Exec runs a statement, and returns how many rows it touched.
func Exec(ctx context.Context, tx *sql.Tx, statement string, args ...any) (int64, error) {
	result, err := tx.ExecContext(ctx, statement, storable(args)...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// storable turns a time into microseconds since 1970, and the zero time into NULL.
// It replaces what PostgreSQL refuses in text, so that looking for such a name finds
// nothing, as on SQLite.
func storable(args []any) []any {
	args = slices.Clone(args)
	for i, arg := range args {
		switch arg := arg.(type) {
		case string:
			args[i] = strings.ReplaceAll(strings.ToValidUTF8(arg, "\uFFFD"), "\x00", "\uFFFD")
		case time.Time:
			if args[i] = nil; !arg.IsZero() {
				args[i] = arg.UnixMicro()
			}
		}
	}
	return args
}

// Time scans a time that was stored as an argument.
func Time(into *time.Time) sql.Scanner { return instant{into} }

type instant struct{ into *time.Time }

func (i instant) Scan(column any) error {
	var stored sql.NullInt64
	err := stored.Scan(column)
	if stored.Valid {
		*i.into = time.UnixMicro(stored.Int64).UTC()
	}
	return err
}

// Document is a value that is stored as JSON text, and scanned back.
type Document[T any] struct{ value *T }

// JSON returns a value as an argument, or as what to scan into.
func JSON[T any](value *T) Document[T] { return Document[T]{value} }

// Scan implements sql.Scanner.
func (d Document[T]) Scan(column any) error {
	var stored sql.Null[[]byte]
	if err := stored.Scan(column); err != nil {
		return err
	}
	return json.Unmarshal(stored.V, d.value)
}

// Value implements driver.Valuer.
func (d Document[T]) Value() (driver.Value, error) {
	text, err := json.Marshal(d.value)
	return string(text), err
}

// Args are the arguments of a statement that is being put together.
type Args []any

// Add returns the placeholders of the values.
func (a *Args) Add(values ...any) string {
	marks := make([]string, len(values))
	for i, value := range values {
		*a = append(*a, value)
		marks[i] = "$" + strconv.Itoa(len(*a))
	}
	return strings.Join(marks, ", ")
}

// In returns the test for being one of the texts, which nothing passes if there are none.
func (a *Args) In(texts []string) string {
	marks := make([]string, len(texts))
	for i, text := range texts {
		marks[i] = a.Add(text)
	}
	return " IN (" + cmp.Or(strings.Join(marks, ", "), "NULL") + ")"
}
