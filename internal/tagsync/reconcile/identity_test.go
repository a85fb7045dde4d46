package reconcile_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/inventory"
)

// lookElsewhere makes the account lead to another cloud, until the returned function is called.
func (w world) lookElsewhere(id string) (other providertest.Memory, back func()) {
	other = providertest.NewMemory()
	other.SetID(id)
	open := w.Open
	w.Open = providertest.Opener(other)
	return other, func() { w.Open = open }
}

func TestOtherCredentialsWipeNothing(t *testing.T) {
	for name, c := range map[string]struct{ ours, theirs string }{
		"another account":                     {"1", "2"},
		"the same account, seeing nothing":    {"1", "1"},
		"a cloud that hides its id":           {"1", ""},
		"a cloud that never says which it is": {"", ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, inventory.AWS)
			w.SetID(c.ours)
			w.Create("r", tags("k:theirs"))
			goal := w.goal("a", "set: {k: 1}, overwrite: true")
			run := w.Sync(goal).Run.ID

			_, back := w.lookElsewhere(c.theirs)
			for range 2 {
				plan, err := w.Plan(t.Context(), goal)
				if must(t, err); plan.InSync() {
					t.Errorf("an account that looks empty is in sync: %+v", plan)
				}
				w.MustApply(plan)
			}
			if plan, err := w.PlanUndo(t.Context(), run); err != nil || len(plan.Failures) != 1 {
				t.Errorf("an undo that finds nothing gave %+v, %v", plan, err)
			}
			back()
			w.Sync(w.goal("a"))
			w.want("r", "k:theirs")
		})
	}
}

func TestAnotherCloudIsNotWrittenTo(t *testing.T) {
	w := newWorld(t, inventory.VSphere)
	w.Create("vm-1", nil)
	w.Sync(w.goal("a", "set: {k: 1}"))
	saved := w.MustPlan(w.goal("a"))

	other, _ := w.lookElsewhere("another")
	other.Create("vm-1", tags("k:1")) // as vCenters number their objects alike
	plan, err := w.Plan(t.Context(), w.goal("a", "set: {n: 1}"))
	if err != nil || len(plan.Steps) > 0 || !strings.Contains(reasons(plan.Failures), "now leads to cloud another") {
		t.Errorf("got %+v, %v", plan, err)
	}
	if _, err := w.Apply(t.Context(), saved, reconcile.Options{MaxRemovals: 1, Saved: true}); err == nil || other.Writes() > 0 {
		t.Errorf("a saved plan made %d writes, %v", other.Writes(), err)
	}
}

func TestCredentialsThatChangeAfterPlanningWipeNothing(t *testing.T) {
	w := newWorld(t, inventory.AWS)
	w.Create("r", tags("k:theirs"))
	w.Sync(w.goal("a", "set: {k: 1}, overwrite: true"))
	plan := w.MustPlan(w.goal("a", "set: {k: 2}"))
	_, back := w.lookElsewhere(w.ID())
	w.MustApply(plan, reconcile.Gone)
	back()
	w.Sync(w.goal("a"))
	w.want("r", "k:theirs")
}

func TestTheLedgerForgetsOnlyWhatIsConfirmedGone(t *testing.T) {
	for id, forgets := range map[string]bool{"1": true, "": false} {
		w := newWorld(t, inventory.AWS)
		w.SetID(id)
		w.Create("r", nil)
		w.Create("s", nil)
		w.Sync(w.goal("a", "set: [k]"))
		w.Delete("r")
		plan := w.MustPlan(w.goal("a", "set: [k]"))
		if w.MustApply(plan, reconcile.Gone); !plan.InSync() || (len(w.holding("r").List) == 0) != forgets {
			t.Errorf("with the id %q, the plan is %+v and the ledger has %+v", id, plan, w.holding("r"))
		}
	}
}

// unbound is a ledger of version 1, which has no bindings.
type unbound struct{ reconcile.Ledger }

func (unbound) Bind(context.Context, reconcile.Binding) error { return nil }

func TestAnOlderLedgerIsBoundOnlyWhereItsResourcesAre(t *testing.T) {
	w := newWorld(t, inventory.AWS)
	w.Create("r", nil)
	ledger, goal := w.Ledger, w.goal("a", "set: [k]")
	w.Ledger = unbound{ledger}
	w.Sync(goal)
	w.Ledger = ledger

	other, back := w.lookElsewhere("another")
	other.Create("s", nil)
	plan, err := w.Plan(t.Context(), goal)
	must(t, err)
	if w.MustApply(plan); len(plan.Failures) != 1 || other.Writes() > 0 {
		t.Errorf("got %+v", plan)
	}
	back()
	w.Sync(goal)
	if bindings, err := ledger.Bindings(t.Context()); err != nil || len(bindings) != 1 || bindings[0].Cloud.ID != "cloud "+w.ID() {
		t.Errorf("the bindings are %+v, %v", bindings, err)
	}
}

func TestClaimsFollowACloudToItsNewAddress(t *testing.T) {
	w := newWorld(t, inventory.VSphere)
	w.Accounts[0].Endpoint = "10.0.0.5"
	w.Create("r", tags("k:theirs"))
	w.Sync(w.goal("a", "set: {k: 1}, overwrite: true"))
	w.Accounts[0].Endpoint = "vc.example.com"
	w.Sync(w.goal("a"))
	w.want("r", "k:theirs")
}

func TestARunThatChangedNothingCannotBeUndone(t *testing.T) {
	w := newWorld(t, inventory.AWS)
	w.Create("r", nil)
	plan := w.MustPlan(w.goal("a", "set: [k]"))
	w.SetTag("r", tags("k:theirs")[0])
	if _, err := w.PlanUndo(t.Context(), w.MustApply(plan, reconcile.Stale).Run.ID); !errors.Is(err, reconcile.ErrNothingToUndo) {
		t.Errorf("got %v", err)
	}
}
