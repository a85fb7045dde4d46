package store

import (
	"context"
	"database/sql"
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/internal/store/sqldb"
)

// Filter chooses deployments.
type Filter struct {
	// Projects is nil for all projects; if it is empty, nothing matches.
	Projects []string
	Name     string
	// Status is empty for all but the deleted.
	Status Status
	// After is the Seq of the last deployment of the previous page.
	After int64
	Limit int
}

// Deployments returns a page of deployments, oldest first.
func (q Queries) Deployments(ctx context.Context, f Filter) ([]Deployment, error) {
	if f.Projects != nil && len(f.Projects) == 0 {
		return nil, nil
	}
	var args parameters
	where := []string{"status <> 'deleted'"}
	if f.Status == Deleted {
		where = nil
	}
	if f.Status != "" {
		where = append(where, "status = "+args.addText(string(f.Status)))
	}
	if f.Name != "" {
		where = append(where, "name = "+args.addText(f.Name))
	}
	if f.Projects != nil {
		where = append(where, "project IN ("+args.addText(f.Projects...)+")")
	}
	if f.After > 0 {
		where = append(where, "seq > "+args.add(f.After))
	}
	query := selectDeployments + strings.Join(where, " AND ") + " ORDER BY seq LIMIT " + args.add(f.Limit)
	scan := func(rows *sql.Rows) (Deployment, error) { return scanDeployment(rows) }
	return sqldb.Collect(ctx, q.q, scan, query, args...)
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

// parameters are the arguments of a statement that is being put together.
type parameters []any

// add returns the placeholders of the values.
func (p *parameters) add(values ...any) string {
	marks := make([]string, len(values))
	for i, value := range values {
		*p = append(*p, value)
		marks[i] = "$" + strconv.Itoa(len(*p))
	}
	return strings.Join(marks, ", ")
}

func (p *parameters) addText(texts ...string) string {
	values := make([]any, len(texts))
	for i, text := range texts {
		values[i] = storable(text)
	}
	return p.add(values...)
}
