package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/tagplane/tagplane/internal/sqldb"
)

// Revision is one stored version of the inventory.
type Revision struct {
	Number    int64
	CreatedAt time.Time
	Actor     string
	// Digest is equal for revisions with the same files.
	Digest string
	// Seq is the head's when it was applied.
	Seq int64
}

// AddRevision stores a revision with its packed files. SetHead makes it current.
func (tx *Tx) AddRevision(ctx context.Context, r Revision, files []byte) error {
	return tx.exec(ctx,
		`INSERT INTO revisions (number, seq, created_at, actor, digest, files) VALUES ($1, $2, $3, $4, $5, $6)`,
		r.Number, r.Seq, r.CreatedAt, r.Actor, r.Digest, files)
}

// Revision returns a revision and its packed files, or ErrNotFound.
func (q Queries) Revision(ctx context.Context, number int64) (r Revision, files []byte, err error) {
	files, err = sqldb.One(ctx, q.q, func(rows *sql.Rows) (files []byte, err error) {
		err = rows.Scan(&r.Number, &r.Seq, sqldb.Time(&r.CreatedAt), &r.Actor, &r.Digest, &files)
		return files, err
	}, `SELECT number, seq, created_at, actor, digest, files FROM revisions WHERE number = $1`, number)
	return r, files, err
}

// Revisions returns the revisions that are kept, newest first.
func (q Queries) Revisions(ctx context.Context) ([]Revision, error) {
	return sqldb.Collect(ctx, q.q, func(rows *sql.Rows) (r Revision, err error) {
		err = rows.Scan(&r.Number, &r.Seq, sqldb.Time(&r.CreatedAt), &r.Actor, &r.Digest)
		return r, err
	}, `SELECT number, seq, created_at, actor, digest FROM revisions ORDER BY number DESC`)
}

// PruneRevisions drops the revisions before a number.
func (tx *Tx) PruneRevisions(ctx context.Context, before int64) error {
	return tx.exec(ctx, `DELETE FROM revisions WHERE number < $1`, before)
}
