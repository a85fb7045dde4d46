package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"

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

// UpdateResource saves a resource's state. Lock its deployment first.
func (tx *Tx) UpdateResource(ctx context.Context, r Resource) error {
	return tx.exec(ctx, `UPDATE resources SET state = $2 WHERE id = $1`, r.ID, string(r.State))
}

const selectResources = `
	SELECT id, state, coalesce(released, 0) FROM resources LEFT JOIN reservations USING (deployment) WHERE `

// Resources returns a deployment's resources in the order that they were added.
func (q Queries) Resources(ctx context.Context, deployment string) ([]Resource, error) {
	// The archive is read second, as that is where they may move meanwhile.
	resources, err := sqldb.Collect(ctx, q.q, scanResource, selectResources+`deployment = $1 ORDER BY position`, deployment)
	if len(resources) > 0 || err != nil {
		return resources, err
	}
	return q.archivedResources(ctx, func(string) bool { return true }, `d.id = $1`, deployment)
}

// ResourcesByID returns those of the resources that were ever stored here.
func (q Queries) ResourcesByID(ctx context.Context, ids []string) ([]Resource, error) {
	resources, err := inChunks(ids, func(chosen string, args sqldb.Args) ([]Resource, error) {
		return sqldb.Collect(ctx, q.q, scanResource, selectResources+"id"+chosen, args...)
	})
	if err != nil {
		return nil, err
	}
	found := make(map[string]bool, len(resources))
	for _, r := range resources {
		found[r.ID] = true
	}
	archived, err := q.archivedByID(ctx, slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return found[id] }))
	return append(resources, archived...), err
}

// inChunks runs a query for a few ids at a time, giving it the test for being one of them.
func inChunks[T any](ids []string, query func(chosen string, args sqldb.Args) ([]T, error)) ([]T, error) {
	var all []T
	for chunk := range slices.Chunk(ids, rowsPerStatement) {
		var args sqldb.Args
		chosen := args.In(chunk)
		found, err := query(chosen, args)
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
