package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/hook"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/internal/server/deployment"
	"github.com/tagplane/tagplane/internal/server/provisioning"
	"github.com/tagplane/tagplane/internal/server/reservations"
	"github.com/tagplane/tagplane/internal/sqldb"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// Result is the answer to a request to deploy.
type Result struct {
	// Document is what a simulation would have said, with the real ids.
	Document *report.Document
	// Deployment is nil, and nothing is stored, if the document's status is failed.
	Deployment *Deployment
	// Repeated is set if the idempotency key had been used for this request before.
	Repeated bool
}

// What ends an attempt short of a reservation, without being an error.
var (
	errStale    = errors.New("the snapshot is out of date")
	errRepeated = errors.New("the request has been made before")
)

// Deploy places a template and reserves its room, durably. Unless the request
// is only to reserve, a job then provisions it; Get tells how far that has come.
func (e *Engine) Deploy(ctx context.Context, req Request) (*Result, error) {
	if err := checkDeploymentName(req.Name); err != nil {
		return nil, err
	}
	a := &attempt{engine: e, req: req, id: e.config.NewID(), ids: map[placement.ID]string{}}
	var err error
	if a.stored, err = e.newStoredRequest(req, a.id); err != nil {
		return nil, err
	}
	if req.IdempotencyKey != "" {
		a.fingerprint = e.config.Key.Fingerprint(fmt.Appendf(nil, "%q %q %q %q %q %t",
			req.Project, req.Name, req.File, req.Template, req.Inputs, req.ReserveOnly))
	}
	// Each turn is caused by someone else's commit, so the whole makes progress.
	for {
		switch result, err := a.try(ctx); {
		case errors.Is(err, errStale):
		case errors.Is(err, errRepeated):
			return a.repeat(ctx)
		default:
			return result, err
		}
	}
}

// attempt is one request on its way to a reservation.
type attempt struct {
	engine          *Engine
	req             Request
	id, fingerprint string
	ids             map[placement.ID]string
	stored          *provisioning.StoredRequest

	// hooked is kept for as long as the inventory is hookedOn, so that an
	// integration hears of a request once.
	hooked   *engine.HookResults
	hookedOn *engine.Site
}

func (a *attempt) idOf(instance placement.ID) string {
	if a.ids[instance] == "" {
		a.ids[instance] = a.engine.config.NewID()
	}
	return a.ids[instance]
}

func (a *attempt) try(ctx context.Context) (*Result, error) {
	state, err := a.engine.running(ctx)
	if err != nil {
		return nil, err
	}
	options := a.stored.Options
	options.RequireInputs = !a.req.ReserveOnly
	if project, err := state.Site.Index.Project(a.req.Project); err == nil && a.engine.config.Secrets != nil && !a.req.ReserveOnly {
		options.Secrets = a.stored.RememberSecrets(func(name string) (string, bool) { return a.engine.config.Secrets(project.Name, name) })
	}
	evaluated, err := evaluate(ctx, state, engine.Request{Template: a.stored.Template, Project: a.req.Project, Options: options})
	if err != nil {
		return nil, cmp.Or(a.checkKey(ctx), err)
	}
	if a.hookedOn != state.Site {
		a.hooked = nil
	}
	d, err := decide(state, evaluated, a.options(state))
	if err != nil {
		return nil, cmp.Or(a.checkKey(ctx), err)
	}
	if a.req.ReserveOnly && d.Placed() && len(state.Site.EarlyHooks(evaluated.Project)) == 0 {
		// Nothing outside hears of it before the commit, which checks the names of many at once.
		result, err := a.finish(ctx, state, d)
		if err != nil {
			return nil, cmp.Or(a.checkUnique(ctx, evaluated.Project.Name), err)
		}
		return result, nil
	}
	// This comes after deciding, since a twin of this request may be what took the room.
	if err := a.checkUnique(ctx, evaluated.Project.Name); err != nil {
		return nil, err
	}
	return a.finish(ctx, state, d)
}

// finish reserves a decision, or refuses it.
func (a *attempt) finish(ctx context.Context, state *reservations.State, d *engine.Decision) (_ *Result, err error) {
	evaluated := d.Request
	if d.Result.Placed {
		if err := refuseCreation(uncreatable(evaluated.Evaluation)); err != nil && !a.req.ReserveOnly {
			return nil, err
		}
		if d, err = a.withHooks(ctx, state, d); err != nil {
			return nil, err
		}
	}
	if !d.Placed() {
		return a.refuse(ctx, d)
	}
	a.stored.Adopt(evaluated, state.Inventory())
	return a.reserve(ctx, state, d)
}

func (a *attempt) options(state *reservations.State) engine.Options {
	return engine.Options{Explain: true, Visible: a.req.visibleIn(state), Hooks: a.hooked, ID: a.idOf}
}

// withHooks decides again with the hooks' results, unless it has them already.
func (a *attempt) withHooks(ctx context.Context, state *reservations.State, d *engine.Decision) (_ *engine.Decision, err error) {
	topics := inventory.Topic("").Choices()
	if a.req.ReserveOnly {
		topics = slices.DeleteFunc(topics, func(t inventory.Topic) bool { return !t.PrecedesProvisioning() })
	}
	if err := hook.CheckAllowed(state.Site, d, a.engine.config.hooks(), topics...).Err(); err != nil {
		return nil, apitypes.Refused.Wrap(err)
	}
	switch {
	case !a.hooked.HoldFor(d):
		a.hooked = nil
		return nil, errStale
	case a.hooked != nil || len(state.Site.EarlyHooks(d.Request.Project)) == 0:
		return d, nil
	}
	if a.hooked, err = hook.RunEarly(ctx, state.Site, d, a.engine.config.hooks()); err != nil {
		return nil, hookError(err)
	}
	a.hookedOn = state.Site
	if d, err = decide(state, d.Request, a.options(state)); err == nil && d.Result.Placed && !a.hooked.HoldFor(d) {
		return nil, errStale
	}
	return d, err
}

// refuse answers no. The snapshot may have held the
// claims of a twin that was still committing, so with a key it waits for that.
func (a *attempt) refuse(ctx context.Context, d *engine.Decision) (*Result, error) {
	if a.req.IdempotencyKey != "" {
		a.engine.reservations.Flush()
		if err := a.checkKey(ctx); err != nil {
			return nil, err
		}
	}
	if first := d.Refusals[0]; first.Code == engine.AddressTaken {
		conflict := apitypes.Conflict.Problem(first.Problem)
		conflict.Placement = report.Decided(d)
		return nil, conflict
	}
	return &Result{Document: report.Decided(d)}, nil
}

func (a *attempt) checkKey(ctx context.Context) error {
	if a.req.IdempotencyKey == "" {
		return nil
	}
	switch earlier, err := a.engine.store.DeploymentByKey(ctx, a.req.By.Name, a.req.IdempotencyKey); {
	case errors.Is(err, sqldb.ErrNotFound):
		return nil
	case err != nil:
		return err
	case earlier.Fingerprint != a.fingerprint:
		return apitypes.Conflict.Errorf("the idempotency key was used for another request, which made the deployment %q", earlier.Name)
	}
	return errRepeated
}

func (a *attempt) checkUnique(ctx context.Context, project string) error {
	// The key is read last: a twin that commits in between must not look like a clash.
	other, err := a.engine.store.DeploymentByName(ctx, project, a.req.Name)
	if err := a.checkKey(ctx); err != nil {
		return err
	}
	switch {
	case errors.Is(err, sqldb.ErrNotFound):
		return nil
	case err != nil:
		return err
	}
	return apitypes.Conflict.Errorf("the project %q already has a deployment named %q, whose status is %s; "+
		"choose another name, or delete that one", project, other.Name, other.Status)
}

// repeat returns the earlier answer, with the deployment as it is now.
func (a *attempt) repeat(ctx context.Context) (*Result, error) {
	r, err := deployment.Decode(a.engine.store.DeploymentByKey(ctx, a.req.By.Name, a.req.IdempotencyKey))
	if err != nil {
		return nil, err
	}
	decision, err := a.engine.store.Decision(ctx, r.ID)
	if err != nil {
		return nil, err
	}
	result := &Result{Deployment: summaryOf(r), Repeated: true}
	return result, decision.Document.Unpack(&result.Document)
}
