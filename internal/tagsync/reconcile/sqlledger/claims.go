package sqlledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"strings"
	"unique"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/sqldb"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
)

const claimColumns = refColumns + `, tag_key, owner, tag_values, values_before, removed`

// claimFields returns pointers in the order of claimColumns.
func claimFields(ref *reconcile.Ref, c *reconcile.Claim) []any {
	return append(refFields(ref), &c.Key, &c.Owner, sqldb.JSON(&c.Values), sqldb.JSON(&c.Before), &c.Removed)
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
	return l.holdings(ctx, site, `account = $1 AND address = $2`, site.Account, site.Address)
}

// Holding implements reconcile.Ledger.
func (l *Ledger) Holding(ctx context.Context, site reconcile.Site, id string) (reconcile.Holding, error) {
	holdings, err := l.holdings(ctx, site, `account = $1 AND address = $2 AND resource = $3`, site.Account, site.Address, id)
	return holdings[id], err
}

func (l *Ledger) holdings(
	ctx context.Context, site reconcile.Site, where string, args ...any,
) (map[string]reconcile.Holding, error) {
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
		reader := claimReader{site: site, holdings: holdings, values: map[string][]string{}}
		_, err = sqldb.Collect(ctx, tx, reader.add, `
			SELECT resource, name, type, incarnation, tag_key, owner, tag_values, values_before, removed
			FROM ledger_claims WHERE `+where+` ORDER BY resource, tag_key`, args...)
		return err
	})
}

// claimReader lets claims share their strings and lists, since a rule writes the
// same few to every resource.
type claimReader struct {
	site     reconcile.Site
	holdings map[string]reconcile.Holding
	values   map[string][]string // by their JSON
}

func (r claimReader) add(rows *sql.Rows) (nothing struct{}, err error) {
	var kind, key, owner, values, before string
	ref := reconcile.Ref{Site: r.site}
	claim := reconcile.Claim{}
	if err := rows.Scan(&ref.ID, &ref.Name, &kind, &ref.Incarnation, &key, &owner, &values, &before, &claim.Removed); err != nil {
		return nothing, err
	}
	ref.Type = provider.Type(shared(kind))
	claim.Key = shared(key)
	claim.Owner = shared(owner)
	if claim.Values, err = r.decode(values); err == nil {
		claim.Before, err = r.decode(before)
	}
	held := r.holdings[ref.ID]
	held.Resource = ref
	held.List = append(held.List, claim)
	r.holdings[ref.ID] = held
	return nothing, err
}

func (r claimReader) decode(text string) (values []string, err error) {
	values, known := r.values[text]
	if !known {
		err = json.Unmarshal([]byte(text), &values)
		values = slices.Clip(values)
		r.values[text] = values
	}
	return values, err
}

func shared(text string) string { return unique.Make(text).Value() }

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
