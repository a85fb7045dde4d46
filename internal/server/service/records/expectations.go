package records

import (
	"context"
	"database/sql"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/sqldb"
)

const selectExpectations = `SELECT name, content, updated_by, updated_at FROM expectations `

func scanExpectations(rows *sql.Rows) (e apitypes.Expectations, err error) {
	err = rows.Scan(&e.Name, &e.Text, &e.UpdatedBy, sqldb.Time(&e.UpdatedAt))
	return e, err
}

// PutExpectations adds or replaces a file of expectations.
func (w Writer) PutExpectations(ctx context.Context, e apitypes.Expectations) error {
	return w.exec(ctx, `
		INSERT INTO expectations VALUES ($1, $2, $3, $4) ON CONFLICT (name)
		DO UPDATE SET content = $2, updated_by = $3, updated_at = $4`,
		e.Name, []byte(e.Text), e.UpdatedBy, e.UpdatedAt)
}

// Expectations returns the file of a name.
func (r Reader) Expectations(ctx context.Context, name string) (apitypes.Expectations, error) {
	return sqldb.One(ctx, r.Q, scanExpectations, selectExpectations+`WHERE name = $1`, name)
}

// AllExpectations returns all the files, in no order.
func (r Reader) AllExpectations(ctx context.Context) ([]apitypes.Expectations, error) {
	return sqldb.Collect(ctx, r.Q, scanExpectations, selectExpectations)
}

// DeleteExpectations removes a file.
func (w Writer) DeleteExpectations(ctx context.Context, name string) error {
	return w.exec(ctx, `DELETE FROM expectations WHERE name = $1`, name)
}
