package service

import (
	"cmp"
	"context"
	"fmt"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/service/records"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/livetags"
)

// Tag rules reach every resource of an account, whatever its project, so all of
// reconciling is for administrators.
const toReconcile = "work on the tags of live resources"

const noRules = "no rules are stored as %q"

func taggingRequest(name, text string, shoot livetags.ShootOptions) (livetags.Request, error) {
	file, err := decode(name, text, livetags.Limit)
	return livetags.Request{File: file, Shoot: shoot}, err
}

// StoreRules checks a rules file or a Shoot against the inventory, and stores it.
func (s *Service) StoreRules(ctx context.Context, who auth.Principal, name string, spec apitypes.RulesSpec) (*apitypes.Rules, error) {
	if err := cmp.Or(needAdmin(who, toReconcile), checkName("a rules file", name)); err != nil {
		return nil, err
	}
	if spec.MaxRemovals < 0 {
		return nil, apitypes.Invalid.Errorf("maxRemovals cannot be negative")
	}
	req, err := taggingRequest(name, spec.Text, spec.Shoot)
	if err != nil {
		return nil, err
	}
	w, err := s.engine.Current(ctx)
	if err != nil {
		return nil, err
	}
	if _, problems := livetags.Goal(req, w.Inventory()); problems.Err() != nil {
		return nil, apitypes.Invalid.Wrap(problems.Err())
	}
	rules := apitypes.Rules{Name: name, RulesSpec: spec, UpdatedBy: who.Name, UpdatedAt: s.Now()}
	entry := auth.Entry{Action: auth.RulesStored, Target: name}
	if spec.Enforce {
		entry.Detail = fmt.Sprintf("enforced, with at most %d removals a run", spec.MaxRemovals)
	}
	return &rules, s.store.Write(ctx, func(tx *store.Tx) error {
		if _, err := tx.LockHead(ctx); err != nil { // so that two files of one owner cannot pass each other
			return err
		}
		all, err := records.Reader{Q: tx.SQL}.AllRules(ctx)
		if err := cmp.Or(err, checkSoleOwner(w.Inventory(), rules, all)); err != nil {
			return err
		}
		if err := (records.Writer{Tx: tx.SQL}).PutRules(ctx, rules); err != nil {
			return err
		}
		return tx.Audit(ctx, who.Did(s.Now(), entry))
	})
}

// Rules returns stored rules with their text.
func (s *Service) Rules(ctx context.Context, who auth.Principal, name string) (*apitypes.Rules, error) {
	if err := needAdmin(who, toReconcile); err != nil {
		return nil, err
	}
	rules, err := s.read.Rules(ctx, name)
	return new(s.dated(rules)), missing(err, noRules, name)
}

// ListRules lists the stored rules by name, without their text.
func (s *Service) ListRules(ctx context.Context, who auth.Principal, paging apitypes.Paging) (*apitypes.Page[apitypes.Rules], error) {
	if err := needAdmin(who, toReconcile); err != nil {
		return nil, err
	}
	all, err := s.read.AllRules(ctx)
	if err != nil {
		return nil, err
	}
	for i := range all {
		all[i] = s.dated(all[i])
		all[i].Text = ""
	}
	return apitypes.SortedPage(paging, func(r apitypes.Rules) string { return r.Name }, all)
}

// DeleteRules removes stored rules. The tags that they wrote stay.
func (s *Service) DeleteRules(ctx context.Context, who auth.Principal, name string) error {
	if err := needAdmin(who, toReconcile); err != nil {
		return err
	}
	entry := auth.Entry{Action: auth.RulesDeleted, Target: name}
	return missing(s.change(ctx, who, entry, func(w records.Writer) error { return w.DeleteRules(ctx, name) }), noRules, name)
}
