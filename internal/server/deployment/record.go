// Package deployment is what is stored of a deployment and its resources, and
// the rules by which that changes. Requests and jobs both work on it.
package deployment

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/store"
)

// Progress is the part of a deployment that changes as it lives.
type Progress struct {
	Term
	// LeasedAt is when the term was last granted.
	LeasedAt time.Time `json:"leasedAt,omitzero"`
	// Cause is why it was rolled back.
	Cause string `json:"cause,omitempty"`
	// Problem is what holds up the present work, which goes on at RetryAt.
	Problem string    `json:"problem,omitempty"`
	RetryAt time.Time `json:"retryAt,omitzero"`
	// Blocked is set if trying again will not end the problem, until someone acts.
	Blocked bool `json:"blocked,omitempty"`
	// Outputs is the template's outputs as a JSON object, with secrets masked.
	Outputs json.RawMessage `json:"outputs,omitempty"`
	// Notes are the latest things that jobs have to say, such as hooks' logs.
	Notes []string `json:"notes,omitempty"`

	// Generation grows with each request, which supersedes the work under way.
	Generation int64 `json:"generation,omitempty"`
	// Failures and WaitingSince count from the last step that succeeded.
	Failures     int       `json:"failures,omitempty"`
	WaitingSince time.Time `json:"waitingSince,omitzero"`
	// WatchUntil is how long a ready deployment looks for its machines' addresses.
	WatchUntil time.Time `json:"watchUntil,omitzero"`
	// Force lets a deletion pass over what fails.
	Force bool `json:"force,omitempty"`
	// Restored is set if it was being provisioned in a backup that was restored.
	// All of it may then exist, and be in use.
	Restored bool `json:"restored,omitempty"`
	// Unidentified is set until a job has tried to learn the cloud of resources that have none.
	Unidentified bool `json:"unidentified,omitempty"`
	// Extensions are the latest that had an idempotency key.
	Extensions []keyedExtension `json:"extensions,omitempty"`
}

// Record is a stored deployment, decoded. Its methods only decide.
type Record struct {
	store.Deployment
	Progress
}

// Decode reads a row, as a query returns it.
func Decode(d store.Deployment, err error) (*Record, error) {
	if err != nil {
		return nil, err
	}
	r := &Record{Deployment: d}
	if err := json.Unmarshal(d.Progress, &r.Progress); err != nil {
		return nil, fmt.Errorf("deployment %s: %w", d.ID, err)
	}
	return r, nil
}

// Each visits the deployments that a filter chooses, oldest first.
func Each(ctx context.Context, q store.Queries, filter store.Filter, visit func(*Record) error) error {
	filter.Limit = 500
	for {
		rows, err := q.Deployments(ctx, filter)
		if err != nil || len(rows) == 0 {
			return err
		}
		for _, row := range rows {
			r, err := Decode(row, nil)
			if err == nil {
				err = visit(r)
			}
			if err != nil {
				return err
			}
			filter.After = row.Seq
		}
	}
}

// Encode returns the row to store. Its WakeAt is what makes sure that work is
// never forgotten, whatever becomes of the job that was queued for it.
func (r *Record) Encode(now time.Time) (_ store.Deployment, err error) {
	r.UpdatedAt = now
	r.WakeAt = earliest(r.NextWork(now), r.nextDeadline())
	r.Deployment.Progress, err = json.Marshal(r.Progress)
	return r.Deployment, err
}

// Save stores a locked deployment.
func (r *Record) Save(ctx context.Context, tx *store.Tx, now time.Time) error {
	row, err := r.Encode(now)
	if err != nil {
		return err
	}
	return tx.UpdateDeployment(ctx, row)
}

// NextWork is when a job has something to do, or zero.
func (r *Record) NextWork(now time.Time) time.Time {
	switch {
	case r.Status.Settled() && (r.Status != store.Ready || r.WatchUntil.IsZero() && !r.Unidentified):
		return time.Time{}
	case r.RetryAt.After(now):
		return r.RetryAt
	}
	return now
}

// SetStatus starts the work that a status calls for afresh.
func (r *Record) SetStatus(status store.Status) {
	r.Status = status
	r.ClearProblem()
}

// ClearProblem forgets what held the work up.
func (r *Record) ClearProblem() {
	r.Problem = ""
	r.Blocked = false
	r.RetryAt = time.Time{}
	r.Failures = 0
	r.WaitingSince = time.Time{}
}

const keptNotes = 50

// AddNotes adds to the notes, of which the oldest give way.
func (r *Record) AddNotes(notes ...string) { r.Notes = latest(append(r.Notes, notes...), keptNotes) }

func latest[T any](items []T, most int) []T { return items[max(len(items)-most, 0):] }

// AuditEntry is a line about the deployment for the audit log.
func (r *Record) AuditEntry(action auth.Action, detail string) auth.Entry {
	return auth.Entry{Action: action, Project: r.Project, Target: r.Name, TargetID: r.ID, Detail: detail}
}

// LogAttrs names the deployment in a line of the log.
func (r *Record) LogAttrs(more ...any) []any {
	return append([]any{"project", r.Project, "deployment", r.Name, "id", r.ID, "status", r.Status}, more...)
}

// NeedsRequest reports whether the template may still be evaluated.
func (r *Record) NeedsRequest(now time.Time) bool {
	return r.Status == store.Provisioning || now.Before(r.WatchUntil) && (r.Status == store.Ready || r.Status == store.Updating)
}
