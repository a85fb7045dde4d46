package providertest

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/sqldb"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/rules"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/sqlledger"
	"github.com/tagplane/tagplane/inventory"
)

// Harness is the real engine and a real ledger in front of one account.
type Harness struct {
	*reconcile.Engine
	// Inventory is what rules are read against, with the engine's accounts.
	Inventory inventory.Inventory
	tb        testing.TB
}

// NewHarness returns a harness with an empty ledger.
func NewHarness(tb testing.TB, account inventory.Account, tagger provider.Tagger) *Harness {
	tb.Helper()
	db, err := sqldb.OpenSQLite(tb.Context(), filepath.Join(tb.TempDir(), "ledger.db"))
	Must(tb, err)
	tb.Cleanup(func() { Must(tb, db.Close()) })
	_, err = db.Pool().ExecContext(tb.Context(), `PRAGMA synchronous = OFF`) // no test cuts the power
	Must(tb, err)
	Must(tb, db.Migrate(tb.Context(), sqlledger.Schema()))
	return &Harness{tb: tb, Engine: &reconcile.Engine{
		Accounts: []inventory.Account{account}, Open: Opener(tagger), Env: Env(nil), Ledger: sqlledger.New(db),
	}}
}

// Account returns an account with no connection.
func Account(name string, cloud inventory.AccountType) inventory.Account {
	return inventory.Account{Meta: inventory.Meta{Name: name}, Type: cloud}
}

// Opener opens every account as tagger, and never closes it.
func Opener(tagger provider.Tagger) provider.Opener {
	return func(context.Context, inventory.Account, provider.Env) (provider.Provider, error) {
		return onlyTags{tagger}, nil
	}
}

type onlyTags struct{ provider.Tagger }

func (o onlyTags) Identify(ctx context.Context) (provider.Identity, error) {
	if identifier, ok := o.Tagger.(provider.Identifier); ok {
		return identifier.Identify(ctx)
	}
	return provider.Identity{}, nil
}

func (onlyTags) Close() error { return nil }

func (onlyTags) Discover(context.Context) (*inventory.Inventory, error) {
	return nil, errors.ErrUnsupported
}

// Rules reads a rules file that has no errors.
func (h *Harness) Rules(text string) *rules.Rules {
	h.tb.Helper()
	h.Inventory.Accounts = h.Accounts
	goal, problems := rules.Read(source.File{Name: "rules.yaml", Text: []byte(text)}, &h.Inventory)
	Must(h.tb, problems.Err())
	return goal
}

// MustPlan plans, and requires that everything could be read.
func (h *Harness) MustPlan(goal reconcile.Goal) *reconcile.Plan {
	h.tb.Helper()
	plan, err := h.Plan(h.tb.Context(), goal)
	Must(h.tb, err)
	if len(plan.Failures) > 0 {
		h.tb.Fatalf("planning failed: %+v", plan.Failures)
	}
	return plan
}

// MustApply applies a plan, and requires that every step has one of the
// outcomes or, if none is given, that it succeeds.
func (h *Harness) MustApply(plan *reconcile.Plan, outcomes ...reconcile.Outcome) *reconcile.Result {
	h.tb.Helper()
	result, err := h.Apply(h.tb.Context(), plan, reconcile.Options{MaxRemovals: plan.Removals()})
	Must(h.tb, err)
	if len(outcomes) == 0 {
		outcomes = []reconcile.Outcome{reconcile.Applied, reconcile.Unchanged}
	}
	for _, record := range result.Records {
		if !slices.Contains(outcomes, record.Outcome) {
			h.tb.Fatalf("%s is %s (%s), want %v", record.Ref, record.Outcome, record.Reason, outcomes)
		}
	}
	return result
}

// Sync plans and applies.
func (h *Harness) Sync(goal reconcile.Goal) *reconcile.Result {
	h.tb.Helper()
	return h.MustApply(h.MustPlan(goal))
}

// Undo plans the reverse of a run, applies it, and returns the plan.
func (h *Harness) Undo(id reconcile.RunID) *reconcile.Plan {
	h.tb.Helper()
	plan, err := h.PlanUndo(h.tb.Context(), id)
	Must(h.tb, err)
	h.MustApply(plan)
	return plan
}
