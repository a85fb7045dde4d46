package store

import (
	"context"

	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/sqldb"
)

// NewDeployment is all that is stored of a request once it is placed.
type NewDeployment struct {
	Deployment
	Decision  Decision
	Resources []Resource
	// Holding is what it reserves from its Seq on.
	Holding sqldb.Packed
	Audit   auth.Entry
}

// AddDeployments stores deployments together. Lock the head first, and move it afterwards.
func (tx *Tx) AddDeployments(ctx context.Context, added ...NewDeployment) error {
	deployments := sqldb.NewRows("deployments", "id TEXT", "seq BIGINT", "project TEXT", "name TEXT", "requester TEXT",
		"template TEXT", "revision BIGINT", "reserve_only BOOLEAN", "created_at BIGINT", "idempotency_key TEXT",
		"fingerprint TEXT", "status TEXT", "updated_at BIGINT", "wake_at BIGINT", "progress TEXT")
	decisions := sqldb.NewRows("decisions", "deployment TEXT", "document BYTEA", "sealed BYTEA")
	resources := sqldb.NewRows("resources", "id TEXT", "deployment TEXT", "position BIGINT", "state TEXT")
	reservations := sqldb.NewRows("reservations", "deployment TEXT", "taken BIGINT", "holding BYTEA")
	var entries []auth.Entry
	for _, d := range added {
		deployments.Add(d.ID, d.Seq, d.Project, d.Name, d.Requester,
			d.Template, d.Revision, d.ReserveOnly, d.CreatedAt, nullIfEmpty(d.IdempotencyKey),
			d.Fingerprint, string(d.Status), d.UpdatedAt, d.WakeAt, string(d.Progress))
		decisions.Add(d.ID, []byte(d.Decision.Document), nullIfEmpty(d.Decision.Sealed))
		for position, r := range d.Resources {
			resources.Add(r.ID, d.ID, int64(position), string(r.State))
		}
		reservations.Add(d.ID, d.Seq, []byte(d.Holding))
		entries = append(entries, d.Audit)
	}
	return tx.insert(ctx, deployments, decisions, resources, reservations, auditRows(entries...))
}

func nullIfEmpty[T string | []byte](value T) any {
	if len(value) == 0 {
		return nil
	}
	return value
}

// Names are what no two deployments share: a name in a project, until one is
// deleted, and a requester's idempotency key, unless that is empty.
type Names struct {
	Project, Name             string
	Requester, IdempotencyKey string
}

// Clash reports whether two deployments could not both be stored.
func (n Names) Clash(other Names) bool {
	return n.Name == other.Name && n.Project == other.Project ||
		n.IdempotencyKey != "" && n.IdempotencyKey == other.IdempotencyKey && n.Requester == other.Requester
}

// NamesInUse reports, for each of a few, whether it clashes with a stored deployment's.
func (tx *Tx) NamesInUse(ctx context.Context, wanted []Names) ([]bool, error) {
	rows := sqldb.NewRows("", "position BIGINT", "project TEXT", "name TEXT", "requester TEXT", "idempotency_key TEXT")
	for i, n := range wanted {
		rows.Add(int64(i), n.Project, n.Name, n.Requester, nullIfEmpty(n.IdempotencyKey))
	}
	// A join, or EXISTS, that was planned while the table was small would go on scanning it.
	var args sqldb.Args
	query := `SELECT coalesce(
			(SELECT TRUE FROM deployments d WHERE d.name = w.name AND d.project = w.project AND d.status <> 'deleted'),
			(SELECT TRUE FROM deployments d WHERE d.idempotency_key = w.idempotency_key AND d.requester = w.requester),
			FALSE)
		FROM (` + rows.Select(tx.dialect, &args) + `) w ORDER BY w.position`
	return sqldb.Collect(ctx, tx.q, sqldb.Column[bool], query, args...)
}
