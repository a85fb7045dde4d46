package service

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/deployment"
	"github.com/tagplane/tagplane/internal/server/service/records"
	"github.com/tagplane/tagplane/internal/server/store"
)

// Pause stops every replica from acting on a database that has gone back in
// time, and from taking the tokens and sessions in it.
func Pause(ctx context.Context, tx *store.Tx, now time.Time) error {
	if err := tx.SetPausedAt(ctx, now); err != nil {
		return err
	}
	if err := (records.Writer{Tx: tx.SQL}).SuspendAccess(ctx); err != nil {
		return err
	}
	err := changeEach(ctx, tx, store.Filter{Status: store.Provisioning}, now, func(r *deployment.Record) { r.Restored = true })
	if err != nil {
		return err
	}
	return tx.Audit(ctx, auth.Principal{}.Did(now, auth.Entry{Action: auth.ServerPaused, Detail: "the database was restored"}))
}

func changeEach(ctx context.Context, tx *store.Tx, filter store.Filter, now time.Time, change func(*deployment.Record)) error {
	return deployment.Each(ctx, tx.Queries, filter, func(listed *deployment.Record) error {
		r, err := deployment.Decode(tx.LockDeployment(ctx, listed.ID))
		if err != nil {
			return err
		}
		change(r)
		return r.Save(ctx, tx, now)
	})
}

// Prepare does what must precede the first request: it finishes the
// migration of an older database, and pauses a restored one.
func (s *Service) Prepare(ctx context.Context) error {
	err := s.store.Write(ctx, func(tx *store.Tx) error {
		if err := deployment.Upgrade(ctx, tx); err != nil {
			return err
		}
		if restored, err := tx.TakeRestored(ctx); !restored || err != nil {
			return err
		}
		return Pause(ctx, tx, s.Now())
	})
	if err != nil {
		return err
	}
	if apitypes.KindOf(s.engine.CheckRunning(ctx)) == apitypes.Conflict {
		s.config.Engine.Logger.WarnContext(ctx, apitypes.PausedNotice)
	}
	return s.sealTemplates(ctx)
}

// Recovery says what a paused server would do, and what the clouds hold that it does not know.
func (s *Service) Recovery(ctx context.Context, who auth.Principal) (*apitypes.Recovery, error) {
	if err := needAdmin(who, "see what a restored server would do"); err != nil {
		return nil, err
	}
	recovery, err := s.pendingWork(ctx)
	if err != nil || recovery.PausedAt.IsZero() {
		return recovery, err
	}
	recovery.Unknown, recovery.NotChecked, err = s.unknownMachines(ctx)
	return recovery, err
}

func (s *Service) pendingWork(ctx context.Context) (*apitypes.Recovery, error) {
	pausedAt, err := s.store.PausedAt(ctx)
	recovery := &apitypes.Recovery{PausedAt: pausedAt}
	if err != nil || pausedAt.IsZero() {
		return recovery, err
	}
	var seen strings.Builder
	fmt.Fprintln(&seen, pausedAt.UnixMicro())
	err = deployment.Each(ctx, s.store.Queries, store.Filter{}, func(r *deployment.Record) error {
		r.Resume(s.Now())
		fmt.Fprintln(&seen, r.ID, r.Status, r.Generation, r.ExpiresAt.UnixMicro())
		if action := nextAction(r); action != "" {
			recovery.Deployments = append(recovery.Deployments, apitypes.PendingWork{ID: r.ID, Deployment: r.Name, Project: r.Project, Action: action})
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	rules, err := s.read.AllRules(ctx)
	if err != nil {
		return nil, err
	}
	for _, stored := range rules {
		if stored.Enforce && s.config.ReconcileEvery > 0 {
			recovery.Rules = append(recovery.Rules, stored.Name)
			fmt.Fprintln(&seen, stored.Name, stored.UpdatedAt.UnixMicro())
		}
	}
	recovery.Digest = auth.Hash(seen.String())
	recovery.Tokens, err = s.read.SuspendedTokens(ctx, s.Now())
	return recovery, err
}

// nextAction words what jobs would do to a deployment, or returns "" for nothing.
func nextAction(r *deployment.Record) string {
	var deletion string
	if !r.DeleteAt.IsZero() {
		deletion = ", and delete it at " + apitypes.Minute(r.DeleteAt)
	}
	switch {
	case r.ReserveOnly, r.Status == store.Failed:
		return ""
	case r.Status == store.Provisioning:
		return "finish provisioning it, making what does not exist"
	case r.Status == store.Deleting, r.Status == store.RollingBack:
		return "delete its machines and volumes now"
	case r.Status == store.Expiring:
		return "power it off now" + deletion
	case r.Status == store.Updating && r.ExpiresAt.IsZero():
		return "finish updating its tags and power"
	case r.Status == store.Updating:
		return "finish updating its tags and power, then power it off at " + apitypes.Minute(r.ExpiresAt) + deletion
	case !r.ExpiresAt.IsZero():
		return "power it off at " + apitypes.Minute(r.ExpiresAt) + deletion
	}
	return ""
}

// Resume ends the pause. The backup cannot know which of its tokens were revoked
// later, so only those that are named work again.
func (s *Service) Resume(ctx context.Context, who auth.Principal, req apitypes.Resumption) (*apitypes.Recovery, error) {
	if err := needAdmin(who, "resume a restored server"); err != nil {
		return nil, err
	}
	recovery, err := s.pendingWork(ctx)
	switch {
	case err != nil:
		return nil, err
	case recovery.PausedAt.IsZero():
		return nil, apitypes.Conflict.Errorf("the server is not paused")
	case recovery.Digest != req.Digest:
		return nil, apitypes.Conflict.Errorf("what the server would do is not what was looked at; look again")
	}
	for _, id := range req.KeepTokens {
		if !slices.ContainsFunc(recovery.Tokens, func(t auth.Token) bool { return t.ID == id }) {
			// The id is not repeated, since it may be the secret itself.
			return nil, apitypes.Invalid.Errorf("a token to keep is not among those of the backup")
		}
	}
	now := s.Now()
	return recovery, s.store.Write(ctx, func(tx *store.Tx) error {
		if _, err := tx.LockServer(ctx); err != nil {
			return err
		}
		if at, err := tx.PausedAt(ctx); err != nil || at.IsZero() {
			return err
		}
		if err := changeEach(ctx, tx, store.Filter{}, now, func(r *deployment.Record) { r.Resume(now) }); err != nil {
			return err
		}
		if err := (records.Writer{Tx: tx.SQL}).EndSuspension(ctx, req.KeepTokens, now); err != nil {
			return err
		}
		if err := tx.SetPausedAt(ctx, time.Time{}); err != nil {
			return err
		}
		detail := "kept " + words.Count(len(req.KeepTokens), "token") + " of the backup"
		return tx.Audit(ctx, who.Did(now, auth.Entry{Action: auth.ServerResumed, Detail: detail}))
	})
}
