package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/tagsync/compliance"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/livetags"
)

func rulesPath(name string) string { return "/v1/tags/rules/" + segment(name) }

// StoreRules stores a rules file or a Shoot.
func (c *Client) StoreRules(ctx context.Context, name string, spec apitypes.RulesSpec) (*apitypes.Rules, error) {
	return send[apitypes.Rules](ctx, c, call{method: http.MethodPut, path: rulesPath(name)}, spec)
}

// Rules returns stored rules.
func (c *Client) Rules(ctx context.Context, name string) (*apitypes.Rules, error) {
	return get[apitypes.Rules](ctx, c, rulesPath(name), nil)
}

// ListRules lists the stored rules.
func (c *Client) ListRules(ctx context.Context) ([]apitypes.Rules, error) {
	return list[apitypes.Rules](ctx, c, "/v1/tags/rules", params(), 0)
}

// DeleteRules removes stored rules.
func (c *Client) DeleteRules(ctx context.Context, name string) error {
	_, err := fetch[struct{}](ctx, c, call{method: http.MethodDelete, path: rulesPath(name)}, nil)
	return err
}

// Tagging returns the server's reconciler.
func (c *Client) Tagging() livetags.Service { return reconciler{c} }

type reconciler struct{ c *Client }

func (r reconciler) List(ctx context.Context, search livetags.Search) (*livetags.Listing, error) {
	return send[livetags.Listing](ctx, r.c, call{path: "/v1/tags/search", slow: true}, search)
}

func (r reconciler) Report(ctx context.Context, request livetags.ReportRequest, templates []*choices.File) (*compliance.Report, error) {
	req := apitypes.ReportRequest{ReportRequest: request, Stored: len(templates) == 0}
	for _, file := range templates {
		req.Templates = append(req.Templates, apitypes.File{Name: file.Name, Text: string(file.Text)})
	}
	return send[compliance.Report](ctx, r.c, call{path: "/v1/tags/report", slow: true}, req)
}

func (r reconciler) plan(ctx context.Context, req apitypes.PlanRequest) (*livetags.Planned, error) {
	plan, err := send[apitypes.Plan](ctx, r.c, call{path: "/v1/tags/plans", slow: true}, req)
	if err != nil {
		return nil, err
	}
	return &plan.Planned, nil
}

func (r reconciler) Plan(ctx context.Context, req livetags.Request) (*livetags.Planned, error) {
	return r.plan(ctx, apitypes.PlanRequest{File: &apitypes.File{Name: req.File.Name, Text: string(req.File.Text)}, Shoot: req.Shoot})
}

func (r reconciler) PlanUndo(ctx context.Context, run reconcile.RunID) (*reconcile.Plan, error) {
	planned, err := r.plan(ctx, apitypes.PlanRequest{Undo: run})
	if err != nil {
		return nil, err
	}
	return planned.Plan, nil
}

func (r reconciler) Apply(ctx context.Context, plan *reconcile.Plan, options reconcile.Options) (*reconcile.Result, error) {
	var saved bytes.Buffer
	if err := plan.Save(&saved); err != nil {
		return nil, err
	}
	result, err := send[reconcile.Result](ctx, r.c, call{path: "/v1/tags/runs", once: true, slow: true},
		apitypes.RunRequest{Saved: saved.Bytes(), MaxRemovals: &options.MaxRemovals, SkipStale: !options.Saved})
	if problem, ok := errors.AsType[*apitypes.Problem](err); ok && len(problem.Stale) > 0 {
		return nil, &reconcile.StaleError{Findings: problem.Stale}
	}
	return result, err
}

func (r reconciler) Runs(ctx context.Context, before reconcile.RunID, limit int) ([]reconcile.Run, error) {
	return list[reconcile.Run](ctx, r.c, "/v1/tags/runs", params("cursor", fmt.Sprint(before)), limit)
}

func (r reconciler) Run(ctx context.Context, run reconcile.RunID) (*reconcile.Result, error) {
	return get[reconcile.Result](ctx, r.c, fmt.Sprint("/v1/tags/runs/", run), nil)
}
