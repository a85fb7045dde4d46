package sqlledger

import (
	"context"
	"database/sql"

	"github.com/tagplane/tagplane/internal/sqldb"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
)

// Bindings implements reconcile.Ledger.
func (l *Ledger) Bindings(ctx context.Context) ([]reconcile.Binding, error) {
	scan := func(rows *sql.Rows) (b reconcile.Binding, err error) {
		err = rows.Scan(&b.Owner, &b.Account, &b.Address, &b.Cloud.ID, &b.Cloud.Endpoint)
		return b, err
	}
	return sqldb.Collect(ctx, l.db.Reader(), scan, `SELECT owner, account, address, cloud, endpoint FROM ledger_bindings ORDER BY 1, 2, 3`)
}

// Bind implements reconcile.Ledger.
func (l *Ledger) Bind(ctx context.Context, b reconcile.Binding) error {
	return l.exec(ctx, `
		INSERT INTO ledger_bindings VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (owner, account, address) DO UPDATE SET cloud = $4, endpoint = $5`,
		b.Owner, b.Account, b.Address, b.Cloud.ID, b.Cloud.Endpoint)
}
