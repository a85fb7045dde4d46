package store

import (
	"context"
	"database/sql"

	"github.com/tagplane/tagplane/internal/sqldb"
)

// HeldResource is a resource with what names its deployment.
type HeldResource struct {
	Resource
	Project, Deployment, Template string
}

// HeldResources returns the resources of the deployments that hold room, oldest
// first. Projects is as in Filter.
func (q Queries) HeldResources(ctx context.Context, projects []string) ([]HeldResource, error) {
	var args sqldb.Args
	query := `SELECT r.id, r.state, d.project, d.name, d.template FROM resources r JOIN deployments d ON d.id = r.deployment
		WHERE d.status <> 'deleted' AND d.status <> 'failed'`
	if projects != nil {
		query += " AND d.project" + args.In(projects)
	}
	return sqldb.Collect(ctx, q.q, func(rows *sql.Rows) (r HeldResource, err error) {
		err = rows.Scan(&r.ID, (*[]byte)(&r.State), &r.Project, &r.Deployment, &r.Template)
		return r, err
	}, query+" ORDER BY d.seq, r.position", args...)
}
