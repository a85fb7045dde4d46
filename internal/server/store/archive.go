package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tagplane/tagplane/internal/sqldb"
)

// archivedResource is one item of an archive.
type archivedResource struct {
	ID    string          `json:"id"`
	State json.RawMessage `json:"state"`
}

// Archive stores a deleted deployment compactly, and leaves any other as it is.
// All of it reads as before, but its resources can no longer be updated.
func (s *Store) Archive(ctx context.Context, id string) error {
	return s.Write(ctx, func(tx *Tx) error {
		d, err := tx.LockDeployment(ctx, id)
		if errors.Is(err, sqldb.ErrNotFound) {
			return nil
		} else if err != nil || d.Status != Deleted {
			return err
		}
		if done, err := sqldb.Collect(ctx, tx.q, sqldb.Column[int64], `SELECT seq FROM archives WHERE seq = $1`, d.Seq); done != nil || err != nil {
			return err
		}
		if err := tx.archiveResources(ctx, d); err != nil {
			return err
		}
		// Rows from before there was compression are still plain.
		if err := tx.compress(ctx, "decisions", "document", id); err != nil {
			return err
		}
		return tx.compress(ctx, "reservations", "holding", id)
	})
}

// ArchiveDeleted archives every deleted deployment that is not yet, each in a
// transaction of its own.
func (s *Store) ArchiveDeleted(ctx context.Context) error {
	const unarchived = `status = 'deleted' AND seq > $1 AND NOT EXISTS (SELECT 1 FROM archives WHERE archives.seq = deployments.seq)`
	var after int64
	for {
		page, err := sqldb.Collect(ctx, s.q, scanDeployment, selectDeployments+unarchived+` ORDER BY seq LIMIT $2`, after, rowsPerStatement)
		if len(page) == 0 {
			return err
		}
		for _, d := range page {
			if err := s.Archive(ctx, d.ID); err != nil {
				return fmt.Errorf("archiving deployment %s: %w", d.ID, err)
			}
			after = d.Seq
		}
	}
}

func (tx *Tx) archiveResources(ctx context.Context, d Deployment) error {
	resources, err := tx.Resources(ctx, d.ID)
	if err != nil {
		return err
	}
	items := make([]archivedResource, len(resources))
	ids := sqldb.NewRows("archived_resources", "id TEXT", "archive BIGINT")
	for i, r := range resources {
		items[i] = archivedResource{r.ID, r.State}
		ids.Add(r.ID, d.Seq)
	}
	packed, err := sqldb.Pack(items)
	if err != nil {
		return err
	}
	if err := tx.exec(ctx, `DELETE FROM resources WHERE deployment = $1`, d.ID); err != nil {
		return err
	}
	archives := sqldb.NewRows("archives", "seq BIGINT", "resources BYTEA")
	archives.Add(d.Seq, []byte(packed))
	return tx.insert(ctx, archives, ids)
}

func (tx *Tx) compress(ctx context.Context, table, column, deployment string) error {
	stored, err := sqldb.One(ctx, tx.q, sqldb.Column[[]byte], `SELECT `+column+` FROM `+table+` WHERE deployment = $1`, deployment)
	if err != nil {
		return err
	}
	if compressed := sqldb.Packed(stored).Compressed(); len(compressed) < len(stored) {
		return tx.exec(ctx, `UPDATE `+table+` SET `+column+` = $2 WHERE deployment = $1`, deployment, []byte(compressed))
	}
	return nil
}

// archivedResources returns those that keep accepts, from the archives that a condition chooses.
func (q Queries) archivedResources(ctx context.Context, keep func(id string) bool, where string, args ...any) ([]Resource, error) {
	var kept []Resource
	_, err := sqldb.Collect(ctx, q.q, func(rows *sql.Rows) (released int64, _ error) {
		var (
			packed sqldb.Packed
			items  []archivedResource
		)
		if err := rows.Scan((*[]byte)(&packed), &released); err != nil {
			return 0, err
		}
		err := packed.Unpack(&items)
		for _, item := range items {
			if keep(item.ID) {
				kept = append(kept, Resource{ID: item.ID, State: item.State, Released: released})
			}
		}
		return released, err
	}, `SELECT a.resources, coalesce(r.released, 0)
		FROM archives a JOIN deployments d ON d.seq = a.seq LEFT JOIN reservations r ON r.deployment = d.id WHERE `+where, args...)
	return kept, err
}

// archivedByID unpacks each archive once, however many of the ids it has.
func (q Queries) archivedByID(ctx context.Context, ids []string) ([]Resource, error) {
	archives, err := inChunks(ids, func(chosen string, args sqldb.Args) ([]int64, error) {
		return sqldb.Collect(ctx, q.q, sqldb.Column[int64], `SELECT DISTINCT archive FROM archived_resources WHERE id`+chosen, args...)
	})
	if len(archives) == 0 {
		return nil, err
	}
	wanted := make(map[string]bool, len(ids))
	for _, id := range ids {
		wanted[id] = true
	}
	var all []Resource
	slices.Sort(archives)
	for _, seq := range slices.Compact(archives) {
		found, err := q.archivedResources(ctx, func(id string) bool { return wanted[id] }, `a.seq = $1`, seq)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}
