package deploy

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/reservations"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/placement"
)

// errTagsRefused means that a hook failed or a cloud refuses the tags, as the document tells.
var errTagsRefused = errors.New("the tags were refused")

// reservation is a decision on its way into the store.
type reservation struct {
	*attempt
	world  *reservations.State
	clouds *clouds

	// These follow from one outcome, and are replaced together.
	plan     *plan
	document *report.Document
	decision store.Decision

	record *record
}

func (a *attempt) reserve(ctx context.Context, w *reservations.State, outcome *engine.Outcome) (*Result, error) {
	r := &reservation{attempt: a, world: w, clouds: a.newClouds(w.Inventory())}
	defer r.clouds.close()
	err := r.prepare(ctx, outcome)
	if err == nil {
		err = a.book.Commit(ctx, reservations.Entry{Deployment: a.id, Take: r.take, Write: r.write})
	}
	switch {
	case errors.Is(err, errTagsRefused):
		return &Result{Document: r.document}, nil
	case err != nil:
		return nil, err
	}
	return &Result{Document: r.document, Deployment: r.record.summary()}, nil
}

// prepare does all that needs no lock.
func (r *reservation) prepare(ctx context.Context, outcome *engine.Outcome) (err error) {
	outcome.Tag(r.hooked, r.idOf)
	if r.document = documentOf(outcome); r.document.Status != placement.Placed {
		return errTagsRefused
	}
	if r.plan, err = newPlan(outcome, r.idOf); err != nil {
		return err
	}
	r.recipe.Found = foundIn(outcome.Result)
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
	if err := r.checkUnique(ctx, q, r.plan.outcome.Project.Name); err != nil {
		return err
	}
	if r.req.ReserveOnly || r.plan.dryRunSize() <= maxDryRunInLock {
		if err := r.placeAgain(ctx, t); err != nil {
			return err
		}
	}
	if err := t.Room(r.plan.outcome.Result); errors.Is(err, placement.ErrTaken) {
		return errStale
	} else if err != nil {
		return err
	}
	return r.plan.takeAddresses(t)
}

// maxDryRunInLock bounds how long one request holds up all others. A larger
// one keeps its place if that still fits, and otherwise starts again.
const maxDryRunInLock = 1000

// placeAgain is needed since a burst of requests that saw one snapshot would all go
// to one compute, whatever the policy. Nearly always the answer is the same.
func (r *reservation) placeAgain(ctx context.Context, t *reservations.Taker) (err error) {
	decided := r.plan.outcome
	var now *engine.Outcome
	t.View(func(usage *placement.Usage) {
		if now, err = decided.Place(usage); err == nil && now.Result.Placed &&
			!slices.Equal(now.Result.Resources, decided.Result.Resources) {
			now, err = decided.Explain(usage)
		}
	})
	switch {
	case err != nil:
		return err
	case !now.Result.Placed:
		return errStale
	case now.Explanation != nil:
		return r.prepare(ctx, now)
	}
	return nil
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
	outcome, now := r.plan.outcome, r.now()
	record := &record{Deployment: store.Deployment{
		ID: r.id, Seq: seq, Project: outcome.Project.Name, Name: r.req.Name, Requester: r.req.By.Name,
		Template: outcome.Template.Name, Revision: r.world.Revision.Number, ReserveOnly: r.req.ReserveOnly,
		CreatedAt: now, IdempotencyKey: r.req.IdempotencyKey, Fingerprint: r.fingerprint, Status: store.Provisioning,
	}}
	record.Term = longestTerm(outcome.Lease, now, now)
	if !r.req.ReserveOnly {
		return record
	}
	record.Status = store.Reserved
	if len(outcome.Evaluation.Outputs().Keys()) > 0 {
		var err error
		if record.Outputs, err = r.recipe.outputs(r.world.Inventory(), r.plan.resources); err != nil {
			record.note("the outputs could not be evaluated: " + r.recipe.mask(err.Error()))
		}
	}
	return record
}
