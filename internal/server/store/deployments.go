package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/tagplane/tagplane/internal/sqldb"
)

// Deployment is one request that was placed.
type Deployment struct {
	ID string
	// Seq is the head's when it was made, and so orders deployments by age.
	Seq                                int64
	Project, Name, Requester, Template string
	// Revision is the inventory that it was placed on.
	Revision    int64
	ReserveOnly bool
	CreatedAt   time.Time
	// IdempotencyKey is unique for a requester, or empty. Fingerprint tells a
	// repeated request from another with the same key.
	IdempotencyKey, Fingerprint string

	// The rest changes, through UpdateDeployment.
	Status    Status
	UpdatedAt time.Time
	// WakeAt is when a job should next look at it, or zero for never.
	WakeAt   time.Time
	Progress json.RawMessage
	// Worker is who last took hold of it; see Hold.
	Worker string
}

// Decision is what was known when a deployment was placed.
type Decision struct {
	Document sqldb.Packed
	// Sealed is the encrypted request, kept only while it is needed.
	Sealed []byte
}

const selectDeployments = `
	SELECT id, seq, project, name, requester, template, revision, reserve_only, created_at,
		coalesce(idempotency_key, ''), fingerprint, status, updated_at, wake_at, progress, worker
	FROM deployments WHERE `

func scanDeployment(row *sql.Rows) (d Deployment, err error) {
	err = row.Scan(&d.ID, &d.Seq, &d.Project, &d.Name, &d.Requester, &d.Template, &d.Revision, &d.ReserveOnly,
		sqldb.Time(&d.CreatedAt), &d.IdempotencyKey, &d.Fingerprint, &d.Status, sqldb.Time(&d.UpdatedAt),
		sqldb.Time(&d.WakeAt), (*[]byte)(&d.Progress), &d.Worker)
	return d, err
}

// Deployment returns the deployment with an id, or ErrNotFound.
func (q Queries) Deployment(ctx context.Context, id string) (Deployment, error) {
	return sqldb.One(ctx, q.q, scanDeployment, selectDeployments+`id = $1`, id)
}

// LockDeployment is Deployment, and keeps other transactions from changing it.
func (tx *Tx) LockDeployment(ctx context.Context, id string) (Deployment, error) {
	query := selectDeployments + `id = $1` + tx.locking("FOR NO KEY UPDATE")
	return sqldb.One(ctx, tx.q, scanDeployment, query, id)
}

// DeploymentByName returns a project's deployment that is not deleted, or ErrNotFound.
func (q Queries) DeploymentByName(ctx context.Context, project, name string) (Deployment, error) {
	query := selectDeployments + `name = $1 AND project = $2 AND status <> 'deleted'`
	return sqldb.One(ctx, q.q, scanDeployment, query, name, project)
}

// DeploymentByKey returns what a requester made with an idempotency key, or ErrNotFound.
func (q Queries) DeploymentByKey(ctx context.Context, requester, key string) (Deployment, error) {
	query := selectDeployments + `idempotency_key = $1 AND requester = $2`
	return sqldb.One(ctx, q.q, scanDeployment, query, key, requester)
}

// UpdateDeployment saves the status, times and progress of a locked deployment.
func (tx *Tx) UpdateDeployment(ctx context.Context, d Deployment) error {
	return tx.exec(ctx, `UPDATE deployments SET status = $2, updated_at = $3, wake_at = $4, progress = $5 WHERE id = $1`,
		d.ID, d.Status, d.UpdatedAt, d.WakeAt, string(d.Progress))
}

// Decision returns a deployment's decision, or ErrNotFound.
func (q Queries) Decision(ctx context.Context, deployment string) (Decision, error) {
	return sqldb.One(ctx, q.q, func(rows *sql.Rows) (d Decision, err error) {
		err = rows.Scan((*[]byte)(&d.Document), &d.Sealed)
		return d, err
	}, `SELECT document, sealed FROM decisions WHERE deployment = $1`, deployment)
}

// DropSealed erases a deployment's encrypted request.
func (tx *Tx) DropSealed(ctx context.Context, deployment string) error {
	return tx.exec(ctx, `UPDATE decisions SET sealed = NULL WHERE deployment = $1 AND sealed IS NOT NULL`, deployment)
}
