package deploy

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/internal/server/deployment"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/sqldb"
)

// Deployment is a deployment's summary.
type Deployment struct {
	ID          string
	Name        string
	Project     string
	Status      store.Status
	Requester   string
	Template    string
	ReserveOnly bool
	// Revision is the inventory that it was placed on.
	Revision  int64
	CreatedAt time.Time
	UpdatedAt time.Time
	deployment.Progress

	seq int64
}

func summaryOf(r *deployment.Record) *Deployment {
	return &Deployment{
		ID: r.ID, Name: r.Name, Project: r.Project, Status: r.Status, Requester: r.Requester, Template: r.Template,
		ReserveOnly: r.ReserveOnly, Revision: r.Revision, CreatedAt: r.CreatedAt, UpdatedAt: r.UpdatedAt,
		Progress: r.Progress, seq: r.Seq,
	}
}

// Detail is all that is known of a deployment.
type Detail struct {
	Deployment
	Resources []deployment.Resource
	// Placement is what a simulation would have said at the moment it was placed.
	Placement *report.Document
}

// Get returns the summary of the deployment with an id, deleted or not.
func (e *Engine) Get(ctx context.Context, id string) (*Deployment, error) {
	r, err := lookUp(e.store.Deployment(ctx, id))
	if err != nil {
		return nil, err
	}
	return e.withPause(ctx, summaryOf(r))
}

// withPause says so if the work of a deployment waits for a paused server.
func (e *Engine) withPause(ctx context.Context, d *Deployment) (*Deployment, error) {
	if d.Status.Settled() {
		return d, nil
	}
	pausedAt, err := e.store.PausedAt(ctx)
	if !pausedAt.IsZero() {
		d.Problem = apitypes.PausedNotice
		d.Blocked = true
	}
	return d, err
}

// Show returns all that is known of the deployment with an id.
func (e *Engine) Show(ctx context.Context, id string) (*Detail, error) {
	detail := &Detail{Resources: []deployment.Resource{}}
	err := e.store.Read(ctx, func(q store.Queries) error {
		r, err := lookUp(q.Deployment(ctx, id))
		if err != nil {
			return err
		}
		detail.Deployment = *summaryOf(r)
		resources, err := deployment.DecodeResources(q.Resources(ctx, id))
		if err != nil {
			return err
		}
		for _, r := range resources {
			detail.Resources = append(detail.Resources, *r)
		}
		decision, err := q.Decision(ctx, id)
		if err != nil {
			return err
		}
		return decision.Document.Unpack(&detail.Placement)
	})
	if err == nil {
		_, err = e.withPause(ctx, &detail.Deployment)
	}
	if err != nil {
		return nil, err
	}
	return detail, nil
}

// Query chooses a page of deployments.
type Query struct {
	apitypes.Paging
	// Projects is nil for all projects; if it is empty, nothing matches.
	Projects []string
	Name     string
	// Search and NewestFirst are as in store.Filter.
	Search      string
	NewestFirst bool
	// Status is empty for all but the deleted.
	Status store.Status
}

// List returns a page. Paging skips and repeats nothing, whatever is made meanwhile.
func (e *Engine) List(ctx context.Context, q Query) (*apitypes.Page[*Deployment], error) {
	after, err := q.Number()
	if err != nil {
		return nil, err
	}
	if statuses := q.Status.Choices(); q.Status != "" && !slices.Contains(statuses, q.Status) {
		return nil, apitypes.Invalid.Errorf("%q is not a status; there are %v", q.Status, statuses)
	}
	cursor := func(d *Deployment) string { return strconv.FormatInt(d.seq, 10) }
	return apitypes.FetchPage(q.Paging, cursor, func(limit int) (found []*Deployment, _ error) {
		rows, err := e.store.Deployments(ctx, store.Filter{
			Projects: q.Projects, Name: q.Name, Search: q.Search, Status: q.Status, NewestFirst: q.NewestFirst, After: after, Limit: limit,
		})
		for _, row := range rows {
			r, err := deployment.Decode(row, nil)
			if err != nil {
				return nil, err
			}
			found = append(found, summaryOf(r))
		}
		return found, err
	})
}

// lookUp turns a missing row into an answer for the user.
func lookUp(d store.Deployment, err error) (*deployment.Record, error) {
	if errors.Is(err, sqldb.ErrNotFound) {
		return nil, apitypes.NotFound.Errorf("there is no such deployment")
	}
	return deployment.Decode(d, err)
}
