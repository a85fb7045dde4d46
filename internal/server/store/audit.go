package store

import (
	"context"
	"database/sql"
	"encoding/hex"
	"strings"

	"github.com/google/uuid"

	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/sqldb"
)

// Audit appends to the audit log, so that the entry stands or falls with the
// transaction's change. It gives the entry its ID.
func (tx *Tx) Audit(ctx context.Context, e auth.Entry) error {
	return tx.insert(ctx, auditRows(e))
}

func auditRows(entries ...auth.Entry) *sqldb.Rows {
	rows := sqldb.NewRows("audit_log", "id TEXT", "at BIGINT", "actor TEXT", "subject TEXT", "action TEXT",
		"project TEXT", "target TEXT", "target_id TEXT", "detail TEXT", "grade TEXT")
	for _, e := range entries {
		rows.Add(NewID(), e.At, e.Actor, e.Subject, string(e.Action), e.Project, e.Target, e.TargetID, e.Detail, string(e.Grade))
	}
	return rows
}

// NewID returns an id that sorts by time, in any collation.
func NewID() string {
	id := uuid.Must(uuid.NewV7())
	return hex.EncodeToString(id[:])
}

// AuditFilter chooses entries. An empty text matches all.
type AuditFilter struct {
	// Projects is nil for all entries; if it is empty, nothing matches.
	Projects []string
	// InProjects leaves out the entries that are of no project.
	InProjects                      bool
	Actor, Action, TargetID, Before string
	Limit                           int
}

// AuditLog returns entries, newest first.
func (q Queries) AuditLog(ctx context.Context, f AuditFilter) ([]auth.Entry, error) {
	var args sqldb.Args
	where := []string{"TRUE"}
	for _, c := range [][2]string{{"actor = ", f.Actor}, {"action = ", f.Action}, {"target_id = ", f.TargetID}, {"id < ", f.Before}} {
		if c[1] != "" {
			where = append(where, c[0]+args.Add(c[1]))
		}
	}
	if f.InProjects {
		where = append(where, "project <> ''")
	}
	if f.Projects != nil {
		where = append(where, "project"+args.In(f.Projects))
	}
	query := `SELECT id, at, actor, subject, action, project, target, target_id, detail, grade FROM audit_log WHERE ` +
		strings.Join(where, " AND ") + " ORDER BY id DESC LIMIT " + args.Add(f.Limit)
	return sqldb.Collect(ctx, q.q, func(rows *sql.Rows) (e auth.Entry, err error) {
		err = rows.Scan(&e.ID, sqldb.Time(&e.At), &e.Actor, &e.Subject, &e.Action, &e.Project, &e.Target, &e.TargetID, &e.Detail, &e.Grade)
		return e, err
	}, query, args...)
}
