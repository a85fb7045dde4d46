package deploy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/hook"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/reservations"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// Request asks for a template to be simulated or deployed.
type Request struct {
	// File is what messages call the template. It is never opened.
	File     string
	Template []byte
	// Inputs is what template.ValuesFromJSON reads, or empty.
	Inputs json.RawMessage
	// Project may be empty if the inventory has only one.
	Project string
	// Name is the deployment's, which is unique in its project.
	Name string
	// By is the requester.
	By auth.Principal

	// ReserveOnly holds the room and the addresses, and makes nothing.
	ReserveOnly bool
	// IdempotencyKey makes the same request by the same requester return the
	// deployment that it made before.
	IdempotencyKey string
	// Visible, if not nil, says which of a world's tags hints may tell of.
	Visible func(*reservations.State, tag.Tag) bool
}

func (r Request) visibleIn(w *reservations.State) func(tag.Tag) bool {
	if r.Visible == nil {
		return nil
	}
	return func(t tag.Tag) bool { return r.Visible(w, t) }
}

// String keeps the inputs, which may be secret, out of logs.
func (r Request) String() string { return fmt.Sprintf("%s/%s from %s", r.Project, r.Name, r.File) }

// newRecipe parses a request for the deployment with an id, or for a simulation.
func (e *Engine) newRecipe(req Request, id string) (*recipe, error) {
	r := &recipe{
		File: cmp.Or(req.File, "template.yaml"), Text: req.Template, Inputs: req.Inputs,
		Now: e.now(), Seed: e.config.NewID(),
	}
	return r, apitypes.Invalid.Wrap(r.parse(e.templates, template.Env{Deployment: req.Name, DeploymentID: id, Requester: req.By.Name}))
}

// Simulate says where a template would go now, and takes nothing. That it
// cannot be placed is no error: the document's status says so.
func (e *Engine) Simulate(ctx context.Context, req Request) (*report.Document, error) {
	recipe, err := e.newRecipe(req, "")
	if err != nil {
		return nil, err
	}
	w, err := e.Current(ctx)
	if err != nil {
		return nil, err
	}
	outcome, err := decide(w, engine.Request{Template: recipe.template, Project: req.Project, Options: recipe.options, Visible: req.visibleIn(w)})
	if err != nil {
		return nil, err
	}
	if outcome.Result.Placed {
		hooked, err := runEarlyHooks(ctx, outcome, nil)
		if err != nil {
			return nil, err
		}
		outcome.Tag(hooked, nil)
	}
	return documentOf(outcome), nil
}

func documentOf(outcome *engine.Outcome) *report.Document {
	doc := outcome.Document()
	doc.WarningDetails = outcome.Warnings()
	return doc
}

// decide evaluates a request and places it on a snapshot.
func decide(w *reservations.State, req engine.Request) (outcome *engine.Outcome, _ error) {
	evaluated, err := w.Site.Evaluate(req)
	if err == nil {
		w.View(func(usage *placement.Usage) { outcome, err = evaluated.Explain(usage) })
	}
	return outcome, apitypes.Invalid.Wrap(err)
}

func runEarlyHooks(ctx context.Context, outcome *engine.Outcome, remote hook.Remote) (*engine.Hooked, error) {
	hooked, err := outcome.RunHooks(ctx, remote)
	if errors.Is(err, hook.ErrUnavailable) {
		return nil, apitypes.Upstream.Wrap(err)
	}
	return hooked, err
}
