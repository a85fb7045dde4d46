package deploy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tagplane/tagplane/internal/base/pace"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/hook"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/provisioning"
	"github.com/tagplane/tagplane/internal/server/reservations"
	"github.com/tagplane/tagplane/internal/template"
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
	// Strict refuses a property that would otherwise be left out with a warning.
	Strict bool
	// IdempotencyKey makes the same request by the same requester return the
	// deployment that it made before.
	IdempotencyKey string
	// Visible, if not nil, says which of a state's tags hints may tell of.
	Visible func(*reservations.State, tag.Tag) bool
}

func (r Request) visibleIn(state *reservations.State) func(tag.Tag) bool {
	if r.Visible == nil {
		return nil
	}
	return func(t tag.Tag) bool { return r.Visible(state, t) }
}

// String keeps the inputs, which may be secret, out of logs.
func (r Request) String() string { return fmt.Sprintf("%s/%s from %s", r.Project, r.Name, r.File) }

// newStoredRequest parses a request for the deployment with an id, or for a simulation.
func (e *Engine) newStoredRequest(req Request, id string) (*provisioning.StoredRequest, error) {
	r := &provisioning.StoredRequest{
		File: cmp.Or(req.File, "template.yaml"), Text: req.Template, Inputs: req.Inputs,
		Now: e.now(), Seed: e.config.NewID(),
	}
	return r, apitypes.Invalid.Wrap(e.runner.Parse(r, template.Env{Deployment: req.Name, DeploymentID: id, Requester: req.By.Name}))
}

// Simulate says where a template would go now, and takes nothing. That it
// cannot be placed is no error: the document's status says so.
func (e *Engine) Simulate(ctx context.Context, req Request) (*report.Document, error) {
	state, evaluated, err := e.Evaluate(ctx, req)
	if err != nil {
		return nil, err
	}
	d, err := hook.Around(ctx, state.Site, hook.Options{Programs: e.config.AllowPrograms}, func(results *engine.HookResults) (*engine.Decision, error) {
		return decide(state, evaluated, engine.Options{Explain: true, Visible: req.visibleIn(state), Hooks: results})
	})
	if err != nil {
		return nil, hookError(err)
	}
	return report.Decided(d), nil
}

// Evaluate applies a request's inputs on the current inventory, for a question
// that reserves nothing.
func (e *Engine) Evaluate(ctx context.Context, req Request) (*reservations.State, *engine.Evaluated, error) {
	stored, err := e.newStoredRequest(req, "")
	if err != nil {
		return nil, nil, err
	}
	state, err := e.Current(ctx)
	if err != nil {
		return nil, nil, err
	}
	evaluated, err := evaluate(ctx, state, engine.Request{Template: stored.Template, Project: req.Project, Options: stored.Options})
	if err != nil {
		return nil, nil, err
	}
	return state, evaluated, nil
}

// evaluate keeps the pace of the request that ctx is of.
func evaluate(ctx context.Context, state *reservations.State, req engine.Request) (*engine.Evaluated, error) {
	req.Options.Work = pace.From(ctx)
	evaluated, err := state.Site.Evaluate(req)
	if stopped := req.Options.Work.Err(); stopped != nil || err != nil {
		return nil, cmp.Or(stopped, apitypes.Invalid.Wrap(err))
	}
	// Later evaluations may hold a lock, under which nothing must wait.
	evaluated.Options.Work = nil
	return evaluated, nil
}

// decide decides on the present use.
func decide(state *reservations.State, e *engine.Evaluated, options engine.Options) (d *engine.Decision, err error) {
	state.View(func(s engine.Snapshot) { d, err = engine.Decide(s, e, options) })
	return d, apitypes.Invalid.Wrap(err)
}

func hookError(err error) error {
	if errors.Is(err, hook.ErrUnavailable) {
		return apitypes.Upstream.Wrap(err)
	}
	return err
}

const maxDeploymentName = 80

func checkDeploymentName(name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return apitypes.Invalid.Errorf("a deployment needs a name")
	case utf8.RuneCountInString(name) > maxDeploymentName:
		return apitypes.Invalid.Errorf("a deployment's name has at most %d characters", maxDeploymentName)
	case !utf8.ValidString(name) || name != strings.TrimSpace(name) || strings.Trim(name, ".") == "" ||
		strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) || r == '/' }):
		return apitypes.Invalid.Errorf("%q cannot name a deployment: use printable characters other than /, "+
			"not only dots, and no space at either end", name)
	}
	return nil
}
