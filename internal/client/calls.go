package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"strconv"

	"github.com/tagplane/tagplane/internal/check/impact"
	"github.com/tagplane/tagplane/internal/check/lint"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/internal/server/auth"
)

// Caller says whom the server takes the client for.
func (c *Client) Caller(ctx context.Context) (*auth.Principal, error) {
	return get[auth.Principal](ctx, c, "/v1/me", nil)
}

// Preview says what Apply would do.
func (c *Client) Preview(ctx context.Context, a apitypes.Application) (*apitypes.Preview, error) {
	return send[apitypes.Preview](ctx, c, call{path: "/v1/inventory/preview", slow: true}, a)
}

// Apply replaces the inventory.
func (c *Client) Apply(ctx context.Context, a apitypes.Application) (*apitypes.Applied, error) {
	return send[apitypes.Applied](ctx, c, call{method: http.MethodPut, path: "/v1/inventory"}, a)
}

// Simulate says where a template would go.
func (c *Client) Simulate(ctx context.Context, sim apitypes.Simulation) (*report.Document, error) {
	return send[report.Document](ctx, c, call{path: "/v1/simulations"}, sim)
}

// Lint checks templates against the server's inventory.
func (c *Client) Lint(ctx context.Context, req apitypes.LintRequest) (*lint.Report, error) {
	report, err := send[lint.Report](ctx, c, call{path: "/v1/lint", slow: true}, req)
	if err != nil {
		return nil, err
	}
	if report.Findings == nil {
		return nil, c.mark(c.stranger("what it sent"))
	}
	return report, nil
}

// Impact says what a change to the server's inventory would do.
func (c *Client) Impact(ctx context.Context, req apitypes.ImpactRequest) (*impact.Report, error) {
	return send[impact.Report](ctx, c, call{path: "/v1/impact", slow: true}, req)
}

// TagUsage says who offers and who asks for each tag.
func (c *Client) TagUsage(ctx context.Context, req apitypes.Sweep) (*apitypes.TagUsage, error) {
	return send[apitypes.TagUsage](ctx, c, call{path: "/v1/tags/usage", slow: true}, req)
}

// Deploy always sends an idempotency key, so that a lost answer never deploys
// twice. If there is no place, the problem has the Placement.
func (c *Client) Deploy(ctx context.Context, order apitypes.Order) (*apitypes.Deployed, error) {
	return send[apitypes.Deployed](ctx, c, call{path: "/v1/deployments", key: cmp.Or(order.IdempotencyKey, rand.Text())}, order)
}

// Deployments returns all that match, or the first q.Limit.
func (c *Client) Deployments(ctx context.Context, q apitypes.DeploymentQuery) ([]apitypes.Deployment, error) {
	query := params("project", q.Project, "name", q.Name, "status", q.Status, "search", q.Search)
	if q.Newest {
		query.Set("newest", "true")
	}
	return list[apitypes.Deployment](ctx, c, "/v1/deployments", query, q.Limit)
}

func deploymentPath(id string) string { return "/v1/deployments/" + segment(id) }

// Deployment returns a deployment's summary.
func (c *Client) Deployment(ctx context.Context, id string) (*apitypes.Deployment, error) {
	return get[apitypes.Deployment](ctx, c, deploymentPath(id), nil)
}

// Show returns all that is known of a deployment.
func (c *Client) Show(ctx context.Context, id string) (*apitypes.Detail, error) {
	return get[apitypes.Detail](ctx, c, deploymentPath(id)+"/detail", nil)
}

// Tag changes a deployment's metadata tags.
func (c *Client) Tag(ctx context.Context, id string, change apitypes.TagChange) (*apitypes.Tagged, error) {
	return send[apitypes.Tagged](ctx, c, call{method: http.MethodPatch, path: deploymentPath(id) + "/tags"}, change)
}

// Extend lengthens a deployment's lease.
func (c *Client) Extend(ctx context.Context, id string, x apitypes.Extension) (*apitypes.Deployment, error) {
	return send[apitypes.Deployment](ctx, c, call{path: deploymentPath(id) + "/extend", key: cmp.Or(x.IdempotencyKey, rand.Text())}, x)
}

// Delete begins a deployment's end.
func (c *Client) Delete(ctx context.Context, id string, force bool) (*apitypes.Deployment, error) {
	request := call{method: http.MethodDelete, path: deploymentPath(id), query: params("force", strconv.FormatBool(force))}
	return fetch[apitypes.Deployment](ctx, c, request, nil)
}

func templateCall(method, project, name string) call {
	return call{method: method, path: "/v1/templates/" + segment(name), query: params("project", project)}
}

// StoreTemplate stores a project's template, or with no project a shared one.
func (c *Client) StoreTemplate(ctx context.Context, project, name, text string) (*apitypes.Template, error) {
	return send[apitypes.Template](ctx, c, templateCall(http.MethodPut, project, name), apitypes.Text{Text: text})
}

// Template returns the stored template at a path.
func (c *Client) Template(ctx context.Context, path string) (*apitypes.Template, error) {
	return fetch[apitypes.Template](ctx, c, templateCall(http.MethodGet, "", path), nil)
}

// DeleteTemplate removes the stored template at a path.
func (c *Client) DeleteTemplate(ctx context.Context, path string) error {
	_, err := fetch[struct{}](ctx, c, templateCall(http.MethodDelete, "", path), nil)
	return err
}

// Templates lists the stored templates.
func (c *Client) Templates(ctx context.Context) ([]apitypes.Template, error) {
	return list[apitypes.Template](ctx, c, "/v1/templates", params(), 0)
}

// CreateToken makes a token.
func (c *Client) CreateToken(ctx context.Context, req apitypes.TokenRequest) (*apitypes.NewToken, error) {
	return send[apitypes.NewToken](ctx, c, call{path: "/v1/tokens", once: true}, req)
}

// Tokens lists all tokens.
func (c *Client) Tokens(ctx context.Context) ([]auth.Token, error) {
	return list[auth.Token](ctx, c, "/v1/tokens", params(), 0)
}

// RevokeToken ends a token.
func (c *Client) RevokeToken(ctx context.Context, id string) (*auth.Token, error) {
	return fetch[auth.Token](ctx, c, call{method: http.MethodDelete, path: "/v1/tokens/" + segment(id)}, nil)
}

// Audit returns all the entries that match, or the newest q.Limit.
func (c *Client) Audit(ctx context.Context, q apitypes.AuditQuery) ([]auth.Entry, error) {
	query := params("project", q.Project, "actor", q.Actor, "action", q.Action, "targetId", q.TargetID)
	return list[auth.Entry](ctx, c, "/v1/audit", query, q.Limit)
}

// Recovery says what a restored server would do.
func (c *Client) Recovery(ctx context.Context) (*apitypes.Recovery, error) {
	return get[apitypes.Recovery](ctx, c, "/v1/recovery", nil)
}

// Resume ends a restored server's pause.
func (c *Client) Resume(ctx context.Context, r apitypes.Resumption) (*apitypes.Recovery, error) {
	return send[apitypes.Recovery](ctx, c, call{path: "/v1/recovery/resume"}, r)
}
