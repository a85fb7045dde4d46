package sqlledger

import (
	"context"
	"database/sql"
	"strings"

	"github.com/tagplane/tagplane/internal/reconcile"
	"github.com/tagplane/tagplane/internal/store/sqldb"
)

const claimColumns = refColumns + `, tag_key, owner, tag_values, values_before, removed`

// claimFields returns pointers in the order of claimColumns, to scan or to store.
func claimFields(ref *reconcile.Ref, c *reconcile.Claim) []any {
	return append(refFields(ref), &c.Key, &c.Owner, asJSON[[]string]{&c.Values}, asJSON[[]string]{&c.Before}, &c.Removed)
}

// Sites implements reconcile.Ledger.
func (l *Ledger) Sites(ctx context.Context, owner string) ([]reconcile.Site, error) {
	scan := func(rows *sql.Rows) (site reconcile.Site, err error) {
		err = rows.Scan(&site.Account, &site.Address)
		return site, err
	}
	return sqldb.Collect(ctx, l.db.Reader(), scan, `
		SELECT DISTINCT account, address FROM ledger_claims WHERE owner = $1
		UNION SELECT account, address FROM ledger_records WHERE unsettled AND owner = $1
		ORDER BY 1, 2`, owner)
}

// Holdings implements reconcile.Ledger.
func (l *Ledger) Holdings(ctx context.Context, site reconcile.Site) (map[string]reconcile.Holding, error) {
	return l.holdings(ctx, `account = $1 AND address = $2`, site.Account, site.Address)
}

// Holding implements reconcile.Ledger.
func (l *Ledger) Holding(ctx context.Context, site reconcile.Site, id string) (reconcile.Holding, error) {
	holdings, err := l.holdings(ctx, `account = $1 AND address = $2 AND resource = $3`, site.Account, site.Address, id)
	return holdings[id], err
}

func (l *Ledger) holdings(ctx context.Context, where string, args ...any) (map[string]reconcile.Holding, error) {
	holdings := map[string]reconcile.Holding{}
	return holdings, l.db.Read(ctx, func(tx *sql.Tx) error {
		unsettled, err := sqldb.Collect(ctx, tx, scanRecord,
			`SELECT `+recordColumns+` FROM ledger_records WHERE unsettled AND `+where, args...)
		if err != nil {
			return err
		}
		for _, record := range unsettled {
			holdings[record.ID] = reconcile.Holding{Claims: reconcile.Claims{Resource: record.Ref}, Unsettled: &record}
		}
		addClaim := func(rows *sql.Rows) (nothing struct{}, err error) {
			var ref reconcile.Ref
			var claim reconcile.Claim
			err = rows.Scan(claimFields(&ref, &claim)...)
			held := holdings[ref.ID]
			held.Resource, held.List = ref, append(held.List, claim)
			holdings[ref.ID] = held
			return nothing, err
		}
		_, err = sqldb.Collect(ctx, tx, addClaim,
			`SELECT `+claimColumns+` FROM ledger_claims WHERE `+where+` ORDER BY resource, tag_key`, args...)
		return err
	})
}

// Save implements reconcile.Ledger.
func (l *Ledger) Save(ctx context.Context, writer reconcile.RunID, record reconcile.Record, claims reconcile.Claims) error {
	// A cloud's words can be anything, and PostgreSQL stores only clean UTF-8.
	record.Reason = strings.ToValidUTF8(strings.ReplaceAll(record.Reason, "\x00", ""), "\uFFFD")
	return l.write(ctx, func(tx *sql.Tx) error {
		if err := l.fence(ctx, tx, writer); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, upsertRecord, recordFields(&record)...); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `DELETE FROM ledger_claims WHERE account = $1 AND address = $2 AND resource = $3`,
			record.Account, record.Address, record.ID)
		for i := 0; err == nil && i < len(claims.List); i++ {
			_, err = tx.ExecContext(ctx,
				`INSERT INTO ledger_claims (`+claimColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)`,
				claimFields(&claims.Resource, &claims.List[i])...)
		}
		return err
	})
}

// fence stops a run that outlived its lock, as after a broken connection: the
// next holder has marked it interrupted, or waits for this transaction to do so.
func (l *Ledger) fence(ctx context.Context, tx *sql.Tx, writer reconcile.RunID) error {
	query := `SELECT state FROM ledger_runs WHERE id = $1`
	if l.db.Dialect() == sqldb.Postgres {
		query += ` FOR SHARE`
	}
	var state reconcile.State
	if err := tx.QueryRowContext(ctx, query, writer).Scan(&state); err != nil {
		return err
	}
	if state != reconcile.Running {
		return reconcile.ErrSuperseded
	}
	return nil
}
