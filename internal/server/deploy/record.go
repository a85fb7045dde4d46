package deploy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/sqldb"
)

// Progress is the part of a deployment that changes as it lives.
type Progress struct {
	Term
	// Cause is why it was rolled back.
	Cause string `json:"cause,omitempty"`
	// Problem is what holds up the present work, which goes on at RetryAt.
	Problem string    `json:"problem,omitempty"`
	RetryAt time.Time `json:"retryAt,omitzero"`
	// Outputs is the template's outputs as a JSON object, with secrets masked.
	Outputs json.RawMessage `json:"outputs,omitempty"`
	// Notes are the latest things that jobs have to say, such as hooks' logs.
	Notes []string `json:"notes,omitempty"`
}

// course is the stored form of Progress.
type course struct {
	Progress
	// Generation grows with each request, which supersedes the work under way.
	Generation int64 `json:"generation,omitempty"`
	// Failures and WaitingSince count from the last step that succeeded.
	Failures     int       `json:"failures,omitempty"`
	WaitingSince time.Time `json:"waitingSince,omitzero"`
	// WatchUntil is how long a ready deployment looks for its machines' addresses.
	WatchUntil time.Time `json:"watchUntil,omitzero"`
	// Force lets a deletion pass over what fails.
	Force bool `json:"force,omitempty"`
	// Extensions are the latest that had an idempotency key.
	Extensions []keyedExtension `json:"extensions,omitempty"`
}

// record is a stored deployment, decoded. Its methods only decide.
type record struct {
	store.Deployment
	course
}

func decode(d store.Deployment, err error) (*record, error) {
	if err != nil {
		return nil, err
	}
	r := &record{Deployment: d}
	if err := json.Unmarshal(d.Progress, &r.course); err != nil {
		return nil, fmt.Errorf("deployment %s: %w", d.ID, err)
	}
	return r, nil
}

// encode returns the row to store. Its WakeAt is what makes sure that work is
// never forgotten, whatever becomes of the job that was queued for it.
func (r *record) encode(now time.Time) (_ store.Deployment, err error) {
	r.UpdatedAt, r.WakeAt = now, earliest(r.nextWork(now), r.nextDeadline())
	r.Deployment.Progress, err = json.Marshal(r.course)
	return r.Deployment, err
}

func (r *record) save(ctx context.Context, tx *store.Tx, now time.Time) error {
	row, err := r.encode(now)
	if err != nil {
		return err
	}
	return tx.UpdateDeployment(ctx, row)
}

// nextWork is when a job has something to do, or zero.
func (r *record) nextWork(now time.Time) time.Time {
	switch {
	case r.Status.Settled() && (r.Status != store.Ready || r.WatchUntil.IsZero()):
		return time.Time{}
	case r.RetryAt.After(now):
		return r.RetryAt
	}
	return now
}

// nextDeadline is when the lease next changes the status, or zero.
func (r *record) nextDeadline() time.Time {
	switch r.Status {
	case store.Reserved, store.Ready, store.Updating:
		return r.ExpiresAt
	case store.Expiring, store.Expired:
		return r.DeleteAt
	}
	return time.Time{}
}

const (
	// A deadline that is noticed this late was missed, in an outage or before a restore.
	missedAfter = time.Hour
	reprieve    = 24 * time.Hour
)

// elapse lets the lease take effect, and says how if the status changes. A
// missed deadline never deletes at once, since owners could not extend meanwhile.
func (r *record) elapse(now time.Time) string {
	late := now.Sub(r.nextDeadline())
	switch expired := r.Status == store.Expiring || r.Status == store.Expired; {
	case !reached(r.nextDeadline(), now):
		return ""
	case expired && late > missedAfter:
		r.DeleteAt = now.Add(reprieve)
		return ""
	case expired:
		r.become(store.Deleting)
		return "the grace period ended"
	case late > missedAfter && !r.DeleteAt.IsZero():
		r.DeleteAt = r.DeleteAt.Add(late)
	}
	r.become(store.Expiring)
	return "the lease expired"
}

func (r *record) become(status store.Status) {
	r.Status = status
	r.unstick()
}

// unstick forgets what held the work up.
func (r *record) unstick() {
	r.Problem, r.RetryAt, r.Failures, r.WaitingSince = "", time.Time{}, 0, time.Time{}
}

const keptNotes = 50

func (r *record) note(notes ...string) { r.Notes = latest(append(r.Notes, notes...), keptNotes) }

func latest[T any](items []T, most int) []T { return items[max(len(items)-most, 0):] }

// lookUp turns a missing row into an answer for the user.
func lookUp(d store.Deployment, err error) (*record, error) {
	if errors.Is(err, sqldb.ErrNotFound) {
		return nil, apitypes.NotFound.Errorf("there is no such deployment")
	}
	return decode(d, err)
}

// entry is a line about the deployment for the audit log.
func (r *record) entry(action auth.Action, detail string) auth.Entry {
	return auth.Entry{Action: action, Project: r.Project, Target: r.Name, TargetID: r.ID, Detail: detail}
}
