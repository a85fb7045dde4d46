package service

import (
	"context"
	"errors"
	"time"

	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/service/records"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/sqlledger"
)

// Retention says for how many days history is kept. 0 is for good.
type Retention struct {
	AuditDays, RunDays, DeletedDays int
}

// forgetter erases a little of what is from before a time, and returns how much.
type forgetter func(tx *store.Tx, ctx context.Context, before time.Time) (int64, error)

// prune erases what has expired, and the history that is past its retention. It
// archives the deleted deployments that stay.
func (s *Service) prune(ctx context.Context) error {
	keep := s.config.Keep
	return errors.Join(
		s.write(ctx, func(w records.Writer) error { return w.Prune(ctx, s.Now()) }),
		s.forget(ctx, "audit entries", keep.AuditDays, (*store.Tx).ForgetAudit),
		s.forget(ctx, "deleted deployments", keep.DeletedDays, (*store.Tx).ForgetDeleted),
		s.forget(ctx, "tag runs", keep.RunDays, func(tx *store.Tx, ctx context.Context, before time.Time) (int64, error) {
			return sqlledger.Forget(ctx, tx.SQL, before)
		}),
		s.store.ArchiveDeleted(ctx),
	)
}

// forget works in short transactions, so that requests go on meanwhile. The first
// that erases anything says so in the audit log.
func (s *Service) forget(ctx context.Context, what string, days int, some forgetter) (err error) {
	before := s.Now().AddDate(0, 0, -days)
	entry := auth.Entry{Action: auth.HistoryPruned, Target: what, Detail: "from before " + before.Format(time.RFC3339)}
	for first, more := true, days > 0; more && err == nil; first = false {
		err = s.store.Write(ctx, func(tx *store.Tx) error {
			erased, err := some(tx, ctx, before)
			if more = erased > 0; err != nil || !more || !first {
				return err
			}
			return tx.Audit(ctx, scheduler().Did(s.Now(), entry))
		})
	}
	return err
}
