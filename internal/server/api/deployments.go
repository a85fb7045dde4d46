package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/internal/server/auth"
)

func (a *api) deploymentRoutes() {
	register(a, route{
		pattern: "POST /v1/deployments", id: "deploy", summary: "Place, reserve and provision a template", status: http.StatusCreated,
	}, a.deploy)
	answer(a, route{pattern: "GET /v1/deployments", id: "listDeployments", summary: "List deployments, oldest first"}, a.list)
	answer(a, route{pattern: "GET /v1/deployments/{id}", id: "getDeployment", summary: "Read a deployment's summary"},
		func(ctx context.Context, who auth.Principal, in byID) (*apitypes.Deployment, error) {
			return summary(a.Deployment(ctx, who, in.ID))
		})
	answer(a, route{pattern: "GET /v1/deployments/{id}/detail", id: "showDeployment", summary: "Read its resources and its placement"},
		func(ctx context.Context, who auth.Principal, in byID) (*apitypes.Detail, error) {
			return detail(a.Show(ctx, who, in.ID))
		})
	answer(a, route{pattern: "PATCH /v1/deployments/{id}/tags", id: "tagDeployment", summary: "Change its metadata tags"}, a.tag)
	answer(a, route{pattern: "POST /v1/deployments/{id}/extend", id: "extendDeployment", summary: "Extend its lease"}, a.extend)
	answer(a, route{
		pattern: "DELETE /v1/deployments/{id}", id: "deleteDeployment", summary: "Delete a deployment", status: http.StatusAccepted,
	}, a.delete)
}

type order struct {
	Key  string `header:"Idempotency-Key" doc:"Repeating a request with its key returns the first one's deployment."`
	Body apitypes.Order
}

type created struct {
	Location string `header:"Location"`
	Body     apitypes.Deployed
}

func (a *api) deploy(ctx context.Context, who auth.Principal, in *order) (*created, error) {
	in.Body.IdempotencyKey = in.Key
	result, err := a.Deploy(ctx, who, in.Body)
	if err != nil {
		return nil, err
	}
	if result.Deployment == nil {
		return nil, unplaced(result.Document)
	}
	deployed := apitypes.Deployed{Placement: result.Document, Deployment: summaryOf(result.Deployment), Repeated: result.Repeated}
	return &created{"/v1/deployments/" + result.Deployment.ID, deployed}, nil
}

func unplaced(doc *report.Document) *apitypes.Problem {
	causes := doc.Refused()
	for _, failure := range doc.Failures {
		causes.Add(diag.Errorf(failure.At, "%s", failure.Message))
	}
	if len(causes) == 0 {
		causes = diag.From(errors.New("the template cannot be placed"))
	}
	problem := apitypes.Refused.Problem(causes)
	problem.Placement = doc
	return problem
}

func (a *api) list(ctx context.Context, who auth.Principal, q apitypes.DeploymentQuery) (*apitypes.Page[apitypes.Deployment], error) {
	found, err := a.Deployments(ctx, who, q)
	if err != nil {
		return nil, err
	}
	page := &apitypes.Page[apitypes.Deployment]{Items: make([]apitypes.Deployment, len(found.Items)), Next: found.Next}
	for i, d := range found.Items {
		page.Items[i] = *summaryOf(d)
	}
	return page, nil
}

type retagging struct {
	ID   string `path:"id"`
	Body apitypes.TagChange
}

func (a *api) tag(ctx context.Context, who auth.Principal, in retagging) (*apitypes.Tagged, error) {
	d, warnings, err := a.Tag(ctx, who, in.ID, in.Body)
	if err != nil {
		return nil, err
	}
	return &apitypes.Tagged{Deployment: summaryOf(d), Warnings: warnings}, nil
}

type extension struct {
	ID   string `path:"id"`
	Key  string `header:"Idempotency-Key" doc:"Repeating a request with its key adds no more days."`
	Body apitypes.Extension
}

func (a *api) extend(ctx context.Context, who auth.Principal, in extension) (*apitypes.Deployment, error) {
	in.Body.IdempotencyKey = in.Key
	return summary(a.Extend(ctx, who, in.ID, in.Body))
}

type deletion struct {
	ID    string `path:"id"`
	Force bool   `query:"force" doc:"Pass over hooks that fail and resources that cannot be removed. Only for administrators."`
}

func (a *api) delete(ctx context.Context, who auth.Principal, in deletion) (*apitypes.Deployment, error) {
	return summary(a.Delete(ctx, who, in.ID, in.Force))
}
