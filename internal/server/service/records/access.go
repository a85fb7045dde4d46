package records

import (
	"context"
	"database/sql"
	"time"

	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/sqldb"
)

const selectTokens = `SELECT id, name, grants, created_by, created_at, expires_at, revoked_at, suspended FROM tokens `

func scanToken(rows *sql.Rows) (t auth.Token, err error) {
	err = rows.Scan(&t.ID, &t.Name, sqldb.JSON(&t.Grants), &t.CreatedBy,
		sqldb.Time(&t.CreatedAt), sqldb.Time(&t.ExpiresAt), sqldb.Time(&t.RevokedAt), &t.Suspended)
	return t, err
}

// AddToken stores a token, and reports false if its id is taken.
func (w Writer) AddToken(ctx context.Context, t auth.Token, hash string) (bool, error) {
	rows, err := sqldb.Exec(ctx, w.Tx, `INSERT INTO tokens VALUES ($1, $2, $3, $4, $5, $6, $7, NULL, FALSE) ON CONFLICT DO NOTHING`,
		t.ID, hash, t.Name, sqldb.JSON(&t.Grants), t.CreatedBy, t.CreatedAt, t.ExpiresAt)
	return rows > 0, err
}

// Token returns the token with an id.
func (r Reader) Token(ctx context.Context, id string) (auth.Token, error) {
	return sqldb.One(ctx, r.Q, scanToken, selectTokens+`WHERE id = $1`, id)
}

// TokenByHash returns the token whose secret has a hash.
func (r Reader) TokenByHash(ctx context.Context, hash string) (auth.Token, error) {
	return sqldb.One(ctx, r.Q, scanToken, selectTokens+`WHERE hash = $1`, hash)
}

// Tokens returns those whose ids come after one.
func (r Reader) Tokens(ctx context.Context, after string, limit int) ([]auth.Token, error) {
	return sqldb.Collect(ctx, r.Q, scanToken, selectTokens+`WHERE id > $1 ORDER BY id LIMIT $2`, after, limit)
}

// RevokeToken returns ErrNotFound if the token has been revoked already.
func (w Writer) RevokeToken(ctx context.Context, id string, now time.Time) error {
	return w.exec(ctx, `UPDATE tokens SET revoked_at = $2 WHERE id = $1 AND revoked_at IS NULL`, id, now)
}

// AddSession stores a session, which ends when its principal expires.
func (w Writer) AddSession(ctx context.Context, hash string, who auth.Principal) error {
	return w.exec(ctx, `INSERT INTO sessions VALUES ($1, $2, $3)`, hash, sqldb.JSON(&who), who.ExpiresAt)
}

// Session returns the principal of a session that has not expired.
func (r Reader) Session(ctx context.Context, hash string, now time.Time) (auth.Principal, error) {
	return sqldb.One(ctx, r.Q, scanDocument[auth.Principal],
		`SELECT principal FROM sessions WHERE hash = $1 AND expires_at > $2`, hash, now)
}

// DeleteSession ends a session.
func (w Writer) DeleteSession(ctx context.Context, hash string) error {
	return w.exec(ctx, `DELETE FROM sessions WHERE hash = $1`, hash)
}

// SuspendAccess ends every session, and suspends every token.
func (w Writer) SuspendAccess(ctx context.Context) error {
	if _, err := sqldb.Exec(ctx, w.Tx, `DELETE FROM sessions`); err != nil {
		return err
	}
	_, err := sqldb.Exec(ctx, w.Tx, `UPDATE tokens SET suspended = TRUE WHERE revoked_at IS NULL`)
	return err
}

// SuspendedTokens returns those that would work if they were not.
func (r Reader) SuspendedTokens(ctx context.Context, now time.Time) ([]auth.Token, error) {
	return sqldb.Collect(ctx, r.Q, scanToken, selectTokens+`WHERE suspended AND revoked_at IS NULL AND expires_at > $1 ORDER BY id`, now)
}

// EndSuspension revokes the suspended tokens, but for those to keep.
func (w Writer) EndSuspension(ctx context.Context, keep []string, now time.Time) error {
	for _, id := range keep {
		if err := w.exec(ctx, `UPDATE tokens SET suspended = FALSE WHERE id = $1`, id); err != nil {
			return err
		}
	}
	_, err := sqldb.Exec(ctx, w.Tx, `UPDATE tokens SET suspended = FALSE, revoked_at = coalesce(revoked_at, $1) WHERE suspended`, now)
	return err
}
