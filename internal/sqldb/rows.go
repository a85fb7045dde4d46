package sqldb

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
)

// Rows are many rows of arguments for one statement.
type Rows struct {
	table        string
	names, types []string
	values       [][]any
}

// NewRows returns no rows yet. Each column is a name and a type, as "seq BIGINT".
func NewRows(table string, columns ...string) *Rows {
	r := &Rows{table: table}
	for _, column := range columns {
		name, sqlType, _ := strings.Cut(column, " ")
		r.names = append(r.names, name)
		r.types = append(r.types, sqlType)
	}
	return r
}

// Add adds a row, with a value for each column.
func (r *Rows) Add(values ...any) { r.values = append(r.values, values) }

// Select returns a query that gives the rows, of which there must be at least one.
// On PostgreSQL its text does not depend on their number, so it is prepared once.
func (r *Rows) Select(dialect Dialect, args *Args) string {
	if dialect == SQLite {
		return r.selectValues(args)
	}
	arrays := make([]string, len(r.names))
	for c := range r.names {
		column := make([]any, len(r.values))
		for i, row := range r.values {
			column[i] = row[c]
		}
		arrays[c] = args.Add(storable(column)) + "::" + r.types[c] + "[]"
	}
	return "SELECT * FROM unnest(" + strings.Join(arrays, ", ") + ") AS given (" + strings.Join(r.names, ", ") + ")"
}

func (r *Rows) selectValues(args *Args) string {
	columns := make([]string, len(r.names))
	for c, name := range r.names {
		columns[c] = fmt.Sprintf("column%d AS %s", c+1, name)
	}
	rows := make([]string, len(r.values))
	for i, row := range r.values {
		rows[i] = "(" + args.Add(row...) + ")"
	}
	return "SELECT " + strings.Join(columns, ", ") + " FROM (VALUES " + strings.Join(rows, ", ") + ")"
}

func (r *Rows) insert(dialect Dialect, args *Args) string {
	return "INSERT INTO " + r.table + " (" + strings.Join(r.names, ", ") + ") " + r.Select(dialect, args)
}

const (
	// maxPostgresRows bounds the size of one message.
	maxPostgresRows = 2000
	// maxSQLiteArgs is low since the driver binds numbered parameters in quadratic time.
	maxSQLiteArgs = 128
)

// Insert adds rows to their tables. Name a table after those that it refers to.
// On PostgreSQL it takes one round trip, unless there are thousands of rows.
func Insert(ctx context.Context, tx *sql.Tx, dialect Dialect, tables ...*Rows) error {
	var (
		together []*Rows
		count    int
	)
	for _, table := range tables {
		most := maxPostgresRows
		if dialect == SQLite {
			most = maxSQLiteArgs / len(table.names)
		}
		for values := range slices.Chunk(table.values, most) {
			if dialect == SQLite || count+len(values) > most {
				if err := insertTogether(ctx, tx, dialect, together); err != nil {
					return err
				}
				together = nil
				count = 0
			}
			part := *table
			part.values = values
			together = append(together, &part)
			count += len(values)
		}
	}
	return insertTogether(ctx, tx, dialect, together)
}

// insertTogether relies on PostgreSQL's checking references when a statement ends.
func insertTogether(ctx context.Context, tx *sql.Tx, dialect Dialect, tables []*Rows) error {
	if len(tables) == 0 {
		return nil
	}
	var (
		args   Args
		others []string
	)
	statement := tables[0].insert(dialect, &args)
	for i, table := range tables[1:] {
		others = append(others, fmt.Sprintf("insert%d AS (%s)", i, table.insert(dialect, &args)))
	}
	if others != nil {
		statement = "WITH " + strings.Join(others, ", ") + " " + statement
	}
	_, err := Exec(ctx, tx, statement, args...)
	return err
}
