package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/sqldb"
)

// rowsPerStatement keeps statements well under both databases' limits on parameters.
const rowsPerStatement = 200

// Resource is a machine or volume of a deployment.
type Resource struct {
	// ID is its tagplane.id.
	ID    string
	State json.RawMessage
	// Released is the head's Seq when its deployment's reservation ended, or 0.
	// It is only read.
	Released int64
}

// AddResources stores a deployment's resources, and their order.
func (tx *Tx) AddResources(ctx context.Context, deployment string, resources []Resource) error {
	position := 0
	for chunk := range slices.Chunk(resources, rowsPerStatement) {
		var args sqldb.Args
		rows := make([]string, len(chunk))
		for i, r := range chunk {
			rows[i] = "(" + args.Add(r.ID, deployment, position, string(r.State)) + ")"
			position++
		}
		insert := `INSERT INTO resources (id, deployment, position, state) VALUES ` + strings.Join(rows, ", ")
		if err := tx.exec(ctx, insert, args...); err != nil {
			return err
		}
	}
	return nil
}

// UpdateResource saves a resource's state. Lock its deployment first.
func (tx *Tx) UpdateResource(ctx context.Context, r Resource) error {
	return tx.exec(ctx, `UPDATE resources SET state = $2 WHERE id = $1`, r.ID, string(r.State))
}

const selectResources = `
	SELECT id, state, coalesce(released, 0) FROM resources LEFT JOIN reservations USING (deployment) WHERE `

// Resources returns a deployment's resources in the order that they were added.
func (q Queries) Resources(ctx context.Context, deployment string) ([]Resource, error) {
	return sqldb.Collect(ctx, q.q, scanResource, selectResources+`deployment = $1 ORDER BY position`, deployment)
}

// ResourcesByID returns those of the resources that were ever stored here.
func (q Queries) ResourcesByID(ctx context.Context, ids []string) ([]Resource, error) {
	var all []Resource
	for chunk := range slices.Chunk(ids, rowsPerStatement) {
		var args sqldb.Args
		query := selectResources + "id" + args.In(chunk)
		found, err := sqldb.Collect(ctx, q.q, scanResource, query, args...)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

func scanResource(rows *sql.Rows) (r Resource, err error) {
	err = rows.Scan(&r.ID, (*[]byte)(&r.State), &r.Released)
	return r, err
}
