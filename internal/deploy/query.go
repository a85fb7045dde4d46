package deploy

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/internal/store"
)

// The sizes of a page.
const (
	DefaultPage = 100
	LargestPage = 1000
)

// Deployment is a deployment's summary.
type Deployment struct {
	ID          string       `json:"id"`
	Name        string       `json:"name"`
	Project     string       `json:"project"`
	Status      store.Status `json:"status"`
	Requester   string       `json:"requester"`
	Template    string       `json:"template"`
	ReserveOnly bool         `json:"reserveOnly,omitempty"`
	// Revision is the inventory that it was placed on.
	Revision  int64     `json:"revision"`
	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`
	Progress
}

func (r *record) summary() *Deployment {
	return &Deployment{
		ID: r.ID, Name: r.Name, Project: r.Project, Status: r.Status, Requester: r.Requester, Template: r.Template,
		ReserveOnly: r.ReserveOnly, Revision: r.Revision, CreatedAt: r.CreatedAt, UpdatedAt: r.UpdatedAt,
		Progress: r.course.Progress,
	}
}

// Detail is all that is known of a deployment.
type Detail struct {
	Deployment
	Resources []Resource `json:"resources"`
	// Placement is what a simulation would have said at the moment it was placed.
	Placement *report.Document `json:"placement"`
}

// Get returns the summary of the deployment with an id, deleted or not.
func (e *Engine) Get(ctx context.Context, id string) (*Deployment, error) {
	r, err := lookUp(e.store.Deployment(ctx, id))
	if err != nil {
		return nil, err
	}
	return r.summary(), nil
}

// Find returns the deployment of that name in one of the projects, or in any if
// projects is nil.
func (e *Engine) Find(ctx context.Context, name string, projects []string) (*Deployment, error) {
	if name == "" {
		return nil, Invalid.errorf("the deployment's name is empty")
	}
	page, err := e.List(ctx, Query{Name: name, Projects: projects})
	switch {
	case err != nil:
		return nil, err
	case len(page.Deployments) == 0:
		return nil, NotFound.errorf("no deployment is named %q", name)
	case len(page.Deployments) == 1:
		return page.Deployments[0], nil
	}
	var owners []string
	for _, d := range page.Deployments {
		owners = append(owners, d.Project)
	}
	return nil, Invalid.errorf("several projects have a deployment named %q; choose one of %s", name, strings.Join(owners, ", "))
}

// Show returns all that is known of the deployment with an id.
func (e *Engine) Show(ctx context.Context, id string) (*Detail, error) {
	detail := &Detail{Resources: []Resource{}}
	err := e.store.Read(ctx, func(q store.Queries) error {
		r, err := lookUp(q.Deployment(ctx, id))
		if err != nil {
			return err
		}
		detail.Deployment = *r.summary()
		resources, err := decodeResources(q.Resources(ctx, id))
		if err != nil {
			return err
		}
		for _, r := range resources {
			detail.Resources = append(detail.Resources, r.Resource)
		}
		decision, err := q.Decision(ctx, id)
		if err != nil {
			return err
		}
		return json.Unmarshal(decision.Document, &detail.Placement)
	})
	if err != nil {
		return nil, err
	}
	return detail, nil
}

// Query chooses a page of deployments.
type Query struct {
	// Projects is nil for all projects; if it is empty, nothing matches.
	Projects []string
	Name     string
	// Status is empty for all but the deleted.
	Status store.Status
	// Cursor is the previous page's Next.
	Cursor string
	// Limit is 0 for DefaultPage.
	Limit int
}

// Page is some deployments, oldest first.
type Page struct {
	Deployments []*Deployment `json:"deployments"`
	// Next is empty on the last page.
	Next string `json:"next,omitempty"`
}

// List returns a page. Paging skips and repeats nothing, whatever is made meanwhile.
func (e *Engine) List(ctx context.Context, q Query) (*Page, error) {
	limit := cmp.Or(q.Limit, DefaultPage)
	after, err := strconv.ParseInt(cmp.Or(q.Cursor, "0"), 10, 64)
	switch {
	case err != nil || after < 0:
		return nil, Invalid.errorf("the cursor is not one that a page gave")
	case limit < 1 || limit > LargestPage:
		return nil, Invalid.errorf("a page holds 1 to %d deployments, not %d", LargestPage, limit)
	case q.Status != "" && !slices.Contains(q.Status.Choices(), q.Status):
		return nil, Invalid.errorf("%q is not a status; there are %v", q.Status, q.Status.Choices())
	}
	rows, err := e.store.Deployments(ctx,
		store.Filter{Projects: q.Projects, Name: q.Name, Status: q.Status, After: after, Limit: limit + 1})
	if err != nil {
		return nil, err
	}
	page := &Page{Deployments: []*Deployment{}}
	if len(rows) > limit {
		rows, page.Next = rows[:limit], strconv.FormatInt(rows[limit-1].Seq, 10)
	}
	for _, row := range rows {
		r, err := decode(row, nil)
		if err != nil {
			return nil, err
		}
		page.Deployments = append(page.Deployments, r.summary())
	}
	return page, nil
}
