package service

import (
	"context"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/service/records"
	"github.com/tagplane/tagplane/internal/server/store"
)

// change commits a change together with its entry in the audit log. apply may be nil.
func (s *Service) change(ctx context.Context, who auth.Principal, entry auth.Entry, apply func(records.Writer) error) error {
	return s.store.Write(ctx, func(tx *store.Tx) error {
		if apply != nil {
			if err := apply(records.Writer{Tx: tx.SQL}); err != nil {
				return err
			}
		}
		return tx.Audit(ctx, who.Did(s.Now(), entry))
	})
}

// Audit returns the audit log, newest first: all of it to an administrator, and
// to others the entries of their projects.
func (s *Service) Audit(ctx context.Context, who auth.Principal, q apitypes.AuditQuery) (*apitypes.Page[auth.Entry], error) {
	return apitypes.FetchPage(q.Paging, func(e auth.Entry) string { return e.ID }, func(limit int) ([]auth.Entry, error) {
		return s.store.AuditLog(ctx, store.AuditFilter{
			Projects: narrow(who, q.Project), InProjects: !who.IsAdmin(),
			Actor: q.Actor, Action: q.Action, TargetID: q.TargetID, Before: q.Cursor, Limit: limit,
		})
	})
}

// narrow returns the projects to list from: nil for all.
func narrow(who auth.Principal, project string) []string {
	switch {
	case project == "":
		return who.Projects()
	case who.Sees(project):
		return []string{project}
	}
	return []string{}
}
