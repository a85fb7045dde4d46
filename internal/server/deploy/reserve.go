package deploy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/deployment"
	"github.com/tagplane/tagplane/internal/server/provisioning"
	"github.com/tagplane/tagplane/internal/server/reservations"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/sqldb"
	"github.com/tagplane/tagplane/placement"
)

// reservation is a decision on its way into the store.
type reservation struct {
	engine  *Engine
	attempt *attempt
	state   *reservations.State
	clouds  *provisioning.Clouds

	// These follow from one decision, and are replaced together.
	plan      *plan
	document  *report.Document
	decision  store.Decision
	resources []store.Resource
	// outputs are known at once where nothing is made.
	outputs json.RawMessage
	notes   []string

	record *deployment.Record
}

func (a *attempt) reserve(ctx context.Context, state *reservations.State, d *engine.Decision) (*Result, error) {
	r := &reservation{engine: a.engine, attempt: a, state: state, clouds: a.engine.runner.NewClouds(state.Inventory())}
	defer r.clouds.Close()
	if err := r.prepare(ctx, d); err != nil {
		return nil, err
	}
	entry := reservations.Entry{
		Names: store.Names{Project: d.Request.Project.Name, Name: a.req.Name, Requester: a.req.By.Name, IdempotencyKey: a.req.IdempotencyKey},
		Take:  r.take,
	}
	if !a.req.ReserveOnly {
		entry.Enqueue = func(ctx context.Context, tx *store.Tx) error { return a.engine.runner.Enqueue(ctx, tx, a.id) }
	}
	if err := a.engine.reservations.Commit(ctx, entry); errors.Is(err, reservations.ErrNameInUse) {
		return nil, cmp.Or(a.checkUnique(ctx, entry.Names.Project), errStale)
	} else if err != nil {
		return nil, err
	}
	return &Result{Document: r.document, Deployment: summaryOf(r.record)}, nil
}

// prepare does all that needs no lock.
func (r *reservation) prepare(ctx context.Context, d *engine.Decision) (err error) {
	// An address that is not known cannot be held.
	if at := slices.IndexFunc(d.Unchecked, func(u engine.Unchecked) bool { return u.Code == engine.UnknownAddress }); at >= 0 {
		return apitypes.Invalid.Wrap(diag.Errorf(d.Unchecked[at].Pos, "%s", d.Unchecked[at].Message))
	}
	r.document = report.Decided(d)
	r.plan = newPlan(d)
	r.attempt.stored.Found = provisioning.FoundIn(d.Result)
	if r.attempt.req.ReserveOnly {
		r.warn(r.plan.uncreatable)
		r.evaluateOutputs()
	} else if r.decision.Sealed, err = r.readyToProvision(ctx); err != nil {
		return err
	}
	r.resources = make([]store.Resource, len(r.plan.resources))
	for i, res := range r.plan.resources {
		if r.attempt.req.ReserveOnly {
			res.Payload = nil
		}
		if r.resources[i], err = res.Encode(); err != nil {
			return err
		}
	}
	r.decision.Document, err = sqldb.Pack(r.document)
	return err
}

func (r *reservation) evaluateOutputs() {
	if len(r.plan.decision.Request.Evaluation.Outputs().Keys()) == 0 {
		return
	}
	var err error
	r.notes = nil
	if r.outputs, err = r.attempt.stored.Outputs(r.state.Inventory(), r.plan.resources); err != nil {
		r.notes = []string{"the outputs could not be evaluated: " + r.attempt.stored.Mask(err.Error())}
	}
}

// warn adds problems to the document, as warnings.
func (r *reservation) warn(problems diag.List) {
	for _, problem := range problems.Sorted() {
		problem.Severity = diag.Warning
		r.document.WarningDetails.Add(problem)
		r.document.Warnings = append(r.document.Warnings, diag.List{problem}.Strings()...)
	}
}

func (r *reservation) readyToProvision(ctx context.Context) (sealed []byte, _ error) {
	if len(r.plan.uncreatable) == 0 {
		problems, err := provisioning.DryRun(ctx, r.attempt.stored, r.clouds, r.plan.decision.Request.Evaluation, r.plan.resources)
		if err != nil {
			return nil, err
		}
		for _, problem := range problems {
			if problem.Severity == diag.Error || r.attempt.req.Strict {
				r.plan.cannotf(problem.Pos, "%s", problem.Message)
			}
		}
		r.warn(problems.Only(diag.Warning))
	}
	if err := refuseCreation(r.plan.uncreatable); err != nil {
		return nil, err
	}
	return r.engine.runner.Seal(r.attempt.id, r.attempt.stored)
}

// take claims the room, now that nothing else can commit, and returns what to store.
func (r *reservation) take(ctx context.Context, t *reservations.Taker, seq int64) (store.NewDeployment, error) {
	if err := r.claim(ctx, t); err != nil {
		return store.NewDeployment{}, err
	}
	r.record = r.newRecord(seq)
	row, err := r.record.Encode(r.record.CreatedAt)
	created := r.attempt.req.By.Did(r.record.CreatedAt, r.record.AuditEntry(auth.DeploymentCreated, "from "+r.record.Template))
	return store.NewDeployment{Deployment: row, Decision: r.decision, Resources: r.resources, Audit: created}, err
}

func (r *reservation) claim(ctx context.Context, t *reservations.Taker) error {
	if t.State != r.state {
		return errStale
	}
	if r.attempt.req.ReserveOnly || r.plan.dryRunSize() <= maxDryRunInLock {
		if err := r.decideAgain(ctx, t); err != nil {
			return err
		}
	}
	err := t.Take(r.plan.decision)
	if errors.Is(err, placement.ErrTaken) {
		return errStale
	}
	return err
}

// maxDryRunInLock bounds how long one request holds up all others. A larger
// one keeps its place if that still fits, and otherwise starts again.
const maxDryRunInLock = 1000

// decideAgain is needed since a burst of requests that saw one snapshot would all go
// to one compute, whatever the policy. A request stays in the zone that its hooks have
// read, if that still has room.
func (r *reservation) decideAgain(ctx context.Context, t *reservations.Taker) error {
	before := r.plan.decision
	now, err := decide(t.State, before.Request, engine.Options{Hooks: r.attempt.hooked, VerdictOnly: &engine.TagCache{}})
	if err != nil || now.Placed() && (now.SamePlaces(before) || !r.attempt.hooked.HoldFor(now)) {
		return err
	}
	if now, err = decide(t.State, before.Request, r.attempt.options(t.State)); err != nil || !now.Placed() {
		return cmp.Or(err, errStale)
	}
	return r.prepare(ctx, now)
}

func (r *reservation) newRecord(seq int64) *deployment.Record {
	request := r.plan.decision.Request
	now := r.engine.now()
	d := &deployment.Record{Deployment: store.Deployment{
		ID: r.attempt.id, Seq: seq, Project: request.Project.Name, Name: r.attempt.req.Name, Requester: r.attempt.req.By.Name,
		Template: request.Template.Name, Revision: r.state.Revision.Number, ReserveOnly: r.attempt.req.ReserveOnly,
		CreatedAt: now, IdempotencyKey: r.attempt.req.IdempotencyKey, Fingerprint: r.attempt.fingerprint, Status: store.Provisioning,
	}}
	d.SetTerm(deployment.LongestTerm(r.plan.decision.Lease, now, now), now)
	d.LeasedAt = now
	if r.attempt.req.ReserveOnly {
		d.Status = store.Reserved
		d.Outputs = r.outputs
		d.AddNotes(r.notes...)
	}
	return d
}
