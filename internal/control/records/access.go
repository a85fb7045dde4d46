package records

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/tagplane/tagplane/internal/access"
)

const selectTokens = `SELECT id, name, grants, created_by, created_at, expires_at, revoked_at FROM tokens `

func scanToken(rows *sql.Rows) (t access.Token, err error) {
	err = rows.Scan(&t.ID, &t.Name, document[access.Grants]{&t.Grants}, &t.CreatedBy,
		instant{&t.CreatedAt}, instant{&t.ExpiresAt}, instant{&t.RevokedAt})
	return t, err
}

// AddToken stores a token, and reports false if its id is taken.
func (w Writer) AddToken(ctx context.Context, t access.Token, hash string) (bool, error) {
	grants, err := json.Marshal(t.Grants)
	if err != nil {
		return false, err
	}
	return inserted(w.exec(ctx, `INSERT INTO tokens VALUES ($1, $2, $3, $4, $5, $6, $7, 0) ON CONFLICT DO NOTHING`,
		t.ID, hash, t.Name, string(grants), t.CreatedBy, t.CreatedAt, t.ExpiresAt))
}

// Token returns the token with an id.
func (r Reader) Token(ctx context.Context, id string) (access.Token, error) {
	return one(collect(ctx, r, scanToken, selectTokens+`WHERE id = $1`, id))
}

// TokenByHash returns the token whose secret has a hash.
func (r Reader) TokenByHash(ctx context.Context, hash string) (access.Token, error) {
	return one(collect(ctx, r, scanToken, selectTokens+`WHERE hash = $1`, hash))
}

// Tokens returns those whose ids come after one.
func (r Reader) Tokens(ctx context.Context, after string, limit int) ([]access.Token, error) {
	return collect(ctx, r, scanToken, selectTokens+`WHERE id > $1 ORDER BY id LIMIT $2`, after, limit)
}

// RevokeToken returns ErrNotFound if the token has been revoked already.
func (w Writer) RevokeToken(ctx context.Context, id string, now time.Time) error {
	return w.exec(ctx, `UPDATE tokens SET revoked_at = $2 WHERE id = $1 AND revoked_at = 0`, id, now)
}

// AddSession stores a session, which ends when its principal expires.
func (w Writer) AddSession(ctx context.Context, hash string, who access.Principal) error {
	principal, err := json.Marshal(who)
	if err != nil {
		return err
	}
	return w.exec(ctx, `INSERT INTO sessions VALUES ($1, $2, $3)`, hash, string(principal), who.ExpiresAt)
}

// Session returns the principal of a session that has not expired.
func (r Reader) Session(ctx context.Context, hash string, now time.Time) (access.Principal, error) {
	return one(collect(ctx, r, scanDocument[access.Principal],
		`SELECT principal FROM sessions WHERE hash = $1 AND expires_at > $2`, hash, now))
}

// DeleteSession ends a session.
func (w Writer) DeleteSession(ctx context.Context, hash string) error {
	return w.exec(ctx, `DELETE FROM sessions WHERE hash = $1`, hash)
}

// Audit appends to the audit log, which nothing changes afterwards.
func (w Writer) Audit(ctx context.Context, e access.Entry) error {
	return w.exec(ctx, `INSERT INTO audit_log VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		e.ID, e.At, e.Actor, e.Subject, string(e.Action), e.Project, e.Target, e.TargetID, e.Detail)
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
func (r Reader) AuditLog(ctx context.Context, f AuditFilter) ([]access.Entry, error) {
	var args []any
	bind := func(value string) string {
		args = append(args, value)
		return fmt.Sprint("$", len(args))
	}
	conditions := []string{"TRUE"}
	for _, c := range [][2]string{{"actor = ", f.Actor}, {"action = ", f.Action}, {"target_id = ", f.TargetID}, {"id < ", f.Before}} {
		if c[1] != "" {
			conditions = append(conditions, c[0]+bind(c[1]))
		}
	}
	if f.InProjects {
		conditions = append(conditions, "project <> ''")
	}
	if f.Projects != nil {
		names := []string{"NULL"}
		for _, project := range f.Projects {
			names = append(names, bind(project))
		}
		conditions = append(conditions, "project IN ("+strings.Join(names, ", ")+")")
	}
	return collect(ctx, r, scanEntry, fmt.Sprintf(`
		SELECT id, at, actor, subject, action, project, target, target_id, detail
		FROM audit_log WHERE %s ORDER BY id DESC LIMIT %d`, strings.Join(conditions, " AND "), f.Limit), args...)
}

func scanEntry(rows *sql.Rows) (e access.Entry, err error) {
	err = rows.Scan(&e.ID, instant{&e.At}, &e.Actor, &e.Subject, &e.Action, &e.Project, &e.Target, &e.TargetID, &e.Detail)
	return e, err
}
