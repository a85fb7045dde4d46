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
	"github.com/tagplane/tagplane/internal/server/reservations"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/placement"
)

// reservation is a decision on its way into the store.
type reservation struct {
	*attempt
	world  *reservations.State
	clouds *clouds

	// These follow from one decision, and are replaced together.
	plan     *plan
	document *report.Document
	decision store.Decision

	record *record
}

func (a *attempt) reserve(ctx context.Context, w *reservations.State, d *engine.Decision) (*Result, error) {
	r := &reservation{attempt: a, world: w, clouds: a.newClouds(w.Inventory())}
	defer r.clouds.close()
	if err := r.prepare(ctx, d); err != nil {
		return nil, err
	}
	if err := a.book.Commit(ctx, reservations.Entry{Deployment: a.id, Take: r.take, Write: r.write}); err != nil {
		return nil, err
	}
	return &Result{Document: r.document, Deployment: r.record.summary()}, nil
}

// prepare does all that needs no lock.
func (r *reservation) prepare(ctx context.Context, d *engine.Decision) (err error) {
	// An address that is not known cannot be held.
	if at := slices.IndexFunc(d.Unchecked, func(u engine.Unchecked) bool { return u.Code == engine.UnknownAddress }); at >= 0 {
		return apitypes.Invalid.Wrap(diag.Errorf(d.Unchecked[at].Pos, "%s", d.Unchecked[at].Message))
	}
	r.document = documentOf(d)
	r.plan = newPlan(d)
	r.recipe.Found = foundIn(d.Result)
	if r.req.ReserveOnly {
		for _, problem := range r.plan.uncreatable.Sorted() {
			problem.Severity = diag.Warning
			r.document.WarningDetails.Add(problem)
		}
		r.document.Warnings = r.document.WarningDetails.Strings()
	} else if r.decision.Sealed, err = r.readyToProvision(ctx); err != nil {
		return err
	}
	r.decision.Document, err = json.Marshal(r.document)
	return err
}

func (r *reservation) readyToProvision(ctx context.Context) (sealed []byte, _ error) {
	if len(r.plan.uncreatable) == 0 {
		if err := r.plan.dryRun(ctx, r.recipe, r.clouds); err != nil {
			return nil, err
		}
	}
	if err := refuseCreation(r.plan.uncreatable); err != nil {
		return nil, err
	}
	return r.seal(r.id, r.recipe)
}

// take claims the room, now that nothing else can commit.
func (r *reservation) take(ctx context.Context, q store.Queries, t *reservations.Taker) error {
	if t.State != r.world {
		return errStale
	}
	if err := r.checkUnique(ctx, q, r.plan.decision.Request.Project.Name); err != nil {
		return err
	}
	if r.req.ReserveOnly || r.plan.dryRunSize() <= maxDryRunInLock {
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
// to one compute, whatever the policy. Nearly always the answer is the same.
func (r *reservation) decideAgain(ctx context.Context, t *reservations.Taker) error {
	before := r.plan.decision
	now, err := decide(t.State, before.Request, engine.Options{Hooks: r.hooked, VerdictOnly: &engine.TagCache{}})
	if err != nil || now.Placed() && now.SamePlaces(before) {
		return err
	}
	if now, err = decide(t.State, before.Request, r.options(t.State)); err != nil || !now.Placed() {
		return cmp.Or(err, errStale)
	}
	return r.prepare(ctx, now)
}

func (r *reservation) write(ctx context.Context, tx *store.Tx, seq int64) error {
	r.record = r.newRecord(seq)
	row, err := r.record.encode(r.record.CreatedAt)
	if err != nil {
		return err
	}
	if err := tx.AddDeployment(ctx, row, r.decision); err != nil {
		return err
	}
	resources := make([]store.Resource, len(r.plan.resources))
	for i, resource := range r.plan.resources {
		if r.req.ReserveOnly {
			resource.Payload = nil
		}
		if resources[i], err = resource.encode(); err != nil {
			return err
		}
	}
	if err := tx.AddResources(ctx, r.id, resources); err != nil {
		return err
	}
	if !r.req.ReserveOnly {
		if err := r.enqueue(ctx, tx, r.id); err != nil {
			return err
		}
	}
	return tx.Audit(ctx, r.req.By.Did(r.record.CreatedAt, r.record.entry(auth.DeploymentCreated, "from "+r.record.Template)))
}

func (r *reservation) newRecord(seq int64) *record {
	request, now := r.plan.decision.Request, r.now()
	record := &record{Deployment: store.Deployment{
		ID: r.id, Seq: seq, Project: request.Project.Name, Name: r.req.Name, Requester: r.req.By.Name,
		Template: request.Template.Name, Revision: r.world.Revision.Number, ReserveOnly: r.req.ReserveOnly,
		CreatedAt: now, IdempotencyKey: r.req.IdempotencyKey, Fingerprint: r.fingerprint, Status: store.Provisioning,
	}}
	record.Term = longestTerm(r.plan.decision.Lease, now, now)
	if !r.req.ReserveOnly {
		return record
	}
	record.Status = store.Reserved
	if len(request.Evaluation.Outputs().Keys()) > 0 {
		var err error
		if record.Outputs, err = r.recipe.outputs(r.world.Inventory(), r.plan.resources); err != nil {
			record.note("the outputs could not be evaluated: " + r.recipe.mask(err.Error()))
		}
	}
	return record
}
