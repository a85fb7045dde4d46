package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tagplane/tagplane/internal/access"
	"github.com/tagplane/tagplane/internal/control/records"
	"github.com/tagplane/tagplane/internal/deploy"
	"github.com/tagplane/tagplane/internal/store"
	"github.com/tagplane/tagplane/internal/wire"
)

// change commits a change together with its entry in the audit log. apply may be nil.
func (s *Service) change(ctx context.Context, who access.Principal, entry access.Entry, apply func(records.Writer) error) error {
	entry.ID, entry.At, entry.Actor, entry.Subject = newID(), s.Now(), who.Name, who.Subject
	return s.write(ctx, func(w records.Writer) error {
		if apply != nil {
			if err := apply(w); err != nil {
				return err
			}
		}
		return w.Audit(ctx, entry)
	})
}

// call is what the engine's transaction needs to know of a request.
type call struct {
	subject, detail string
	// key, if set, lets the change commit only once.
	key, fingerprint string
}

type callKey struct{}

func (c call) in(ctx context.Context) context.Context { return context.WithValue(ctx, callKey{}, c) }

func by(ctx context.Context, who access.Principal) context.Context {
	return call{subject: who.Subject}.in(ctx)
}

var errKeyUsed = errors.New("the idempotency key has been used")

func (s *Service) auditEvent(ctx context.Context, tx *store.Tx, event deploy.Event) error {
	w := records.Writer{Tx: tx.SQL}
	c, _ := ctx.Value(callKey{}).(call)
	if c.key != "" {
		if fresh, err := w.UseKey(ctx, c.key, c.fingerprint, event.At.Add(day)); !fresh {
			return cmp.Or(err, errKeyUsed)
		}
	}
	entry := access.Entry{
		ID: newID(), At: event.At, Actor: event.Actor, Subject: c.subject, Action: access.Action(event.Action),
		Project: event.Project, Target: event.Deployment, TargetID: event.DeploymentID, Detail: cmp.Or(event.Detail, c.detail),
	}
	switch {
	case event.Action == deploy.InventoryApplied:
		entry.Target = fmt.Sprint("revision ", event.Revision)
	case event.Detail == "":
		entry.Detail = string(event.Status)
	case event.Action == deploy.StatusChanged:
		entry.Detail = string(event.Status) + ": " + event.Detail
	}
	return w.Audit(ctx, entry)
}

// Audit returns the audit log, newest first: all of it to an administrator, and
// to others the entries of their projects.
func (s *Service) Audit(ctx context.Context, who access.Principal, q wire.AuditQuery) (*wire.Page[access.Entry], error) {
	return fetchPage(q.Paging, func(e access.Entry) string { return e.ID }, func(limit int) ([]access.Entry, error) {
		return s.read.AuditLog(ctx, records.AuditFilter{
			Projects: narrow(who, q.Project), InProjects: !who.IsAdmin(),
			Actor: q.Actor, Action: q.Action, TargetID: q.TargetID, Before: q.Cursor, Limit: limit,
		})
	})
}

// narrow returns the projects to list from: nil for all.
func narrow(who access.Principal, project string) []string {
	switch {
	case project == "":
		return who.Projects()
	case who.Sees(project):
		return []string{project}
	}
	return []string{}
}
