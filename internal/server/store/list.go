package store

import (
	"context"
	"database/sql"
	"strings"

	"github.com/tagplane/tagplane/internal/sqldb"
)

// Filter chooses deployments.
type Filter struct {
	// Projects is nil for all projects; if it is empty, nothing matches.
	Projects []string
	Name     string
	// Search is a part of the name, in any letter case.
	Search      string
	NewestFirst bool
	// Status is empty for all but the deleted.
	Status Status
	// After is the Seq of the last deployment of the previous page.
	After int64
	Limit int
}

// Deployments returns a page of deployments, oldest first unless the filter says otherwise.
func (q Queries) Deployments(ctx context.Context, f Filter) ([]Deployment, error) {
	var args sqldb.Args
	where := []string{"status <> 'deleted'"}
	if f.Status == Deleted {
		where = nil
	}
	if f.Status != "" {
		where = append(where, "status = "+args.Add(string(f.Status)))
	}
	if f.Name != "" {
		where = append(where, "name = "+args.Add(f.Name))
	}
	if f.Projects != nil {
		where = append(where, "project"+args.In(f.Projects))
	}
	if f.Search != "" {
		literal := strings.NewReplacer("!", "!!", "%", "!%", "_", "!_").Replace(f.Search)
		where = append(where, "lower(name) LIKE lower("+args.Add("%"+literal+"%")+") ESCAPE '!'")
	}
	after := "seq > "
	order := "seq"
	if f.NewestFirst {
		after = "seq < "
		order = "seq DESC"
	}
	if f.After > 0 {
		where = append(where, after+args.Add(f.After))
	}
	query := selectDeployments + strings.Join(where, " AND ") + " ORDER BY " + order + " LIMIT " + args.Add(f.Limit)
	return sqldb.Collect(ctx, q.q, scanDeployment, query, args...)
}

// CountDeployments returns how many deployments have each status.
func (q Queries) CountDeployments(ctx context.Context) (map[Status]int64, error) {
	counts := map[Status]int64{}
	_, err := sqldb.Collect(ctx, q.q, func(rows *sql.Rows) (status Status, err error) {
		var count int64
		err = rows.Scan(&status, &count)
		counts[status] = count
		return status, err
	}, `SELECT status, count(*) FROM deployments GROUP BY status`)
	return counts, err
}
