package reconcile_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/sqlledger"
	"github.com/tagplane/tagplane/inventory"
)

func TestOneFailureStopsNoOther(t *testing.T) {
	w := newWorld(t, inventory.AWS)
	for _, name := range []string{"a", "denied", "z"} {
		w.Create(name, nil)
	}
	w.Workers, w.Open = 1, providertest.Opener(meddler{w.Memory, func(r provider.Resource, write func() error) error {
		if r.ID == "denied" {
			return provider.Mark(provider.ErrDenied, errors.New("a policy forbids it"))
		}
		return write()
	}})
	failed := w.MustApply(w.MustPlan(w.goal("a", "set: [k]")), reconcile.Applied, reconcile.Failed).With(reconcile.Failed)
	if len(failed) != 1 || failed[0].Reason != "a policy forbids it" || failed[0].Unsettled || len(failed[0].Changes) > 0 {
		t.Errorf("the failures are %+v", failed)
	}
	w.want("z", "k")
}

func TestAnAccountOutOfReachStopsNoOther(t *testing.T) {
	w := newWorld(t, inventory.AWS)
	w.Create("r", nil)
	w.Accounts = append(w.Accounts, providertest.Account("down", inventory.AWS))
	up, cause := w.Open, errors.New("connection refused")
	w.Open = func(ctx context.Context, account inventory.Account, env provider.Env) (provider.Provider, error) {
		if account.Name == "down" {
			return nil, cause
		}
		return up(ctx, account, env)
	}
	goal := w.Rules(`{owner: a, rules: [{account: down, select: {all: true}, set: [k]}, {account: cloud, select: {all: true}, set: [k]}]}`)
	plan, err := w.Plan(t.Context(), goal)
	if err != nil || len(plan.Steps) != 1 || len(plan.Failures) != 1 || plan.Failures[0].Account != "down" {
		t.Errorf("got %+v, %v", plan, err)
	}
	cause = provider.Setupf("tokenEnv is needed")
	if _, err := w.Plan(t.Context(), goal); fmt.Sprint(err) != "account down: tokenEnv is needed" {
		t.Errorf("an account that is not set up gave %v", err)
	}
}

func TestAWriteThatFailedAloudAndLanded(t *testing.T) {
	w := newWorld(t, inventory.AWS)
	w.Create("r", nil)
	w.Open = providertest.Opener(meddler{w.Memory, func(_ provider.Resource, write func() error) error {
		return errors.Join(write(), errors.New("connection reset"))
	}})
	w.Sync(w.goal("a", "set: [k]"))
	w.Sync(w.goal("a"))
	w.want("r")
}

func TestAWriteThatLandsLateIsStillOurs(t *testing.T) {
	w := newWorld(t, inventory.AWS)
	w.Create("r", nil)
	w.DropWrites(true)
	run := w.MustApply(w.MustPlan(w.goal("a", "set: [k]")), reconcile.Failed).Run
	w.DropWrites(false)
	w.SetTag("r", tags("k")[0])
	w.Sync(w.goal("a", "set: [k]"))
	if run, _ = w.Ledger.Run(t.Context(), run.ID); run.Outcomes[reconcile.Applied] != 1 {
		t.Errorf("the first run still reads %+v", run)
	}
	w.Sync(w.goal("a"))
	w.want("r")
}

func TestAResourceThatKeepsChangingIsGivenUpOn(t *testing.T) {
	w := newWorld(t, inventory.GCP)
	w.Create("r", nil)
	w.Open = providertest.Opener(meddler{w.Memory, func(_ provider.Resource, write func() error) error {
		w.SetTag("r", tags("busy")[0])
		return write()
	}})
	w.MustApply(w.MustPlan(w.goal("a", "set: [k]")), reconcile.Failed)
	if held := w.holding("r"); w.Writes() != 5 || held.Unsettled != nil || len(held.List) > 0 {
		t.Errorf("after %d writes the ledger has %+v", w.Writes(), held)
	}
}

func TestAResourceThatLeftTheSelectionIsNotWritten(t *testing.T) {
	w := newWorld(t, inventory.AWS)
	w.Create("r", nil)
	plan := w.MustPlan(w.goal("a", `select: {tags: ["!legacy"]}, set: [k]`))
	w.SetTag("r", tags("legacy")[0])
	w.MustApply(plan, reconcile.Stale)
	w.want("r", "legacy")
}

func TestMaxRemovals(t *testing.T) {
	w := newWorld(t, inventory.AWS)
	w.Create("r", tags("gone", "theirs:1"))
	w.Sync(w.goal("a", "set: {ours: 1}"))
	plan := w.MustPlan(w.goal("a", "set: {ours: 2, theirs: 2, new: 2}, remove: [gone], overwrite: true"))
	_, err := w.Apply(t.Context(), plan, reconcile.Options{MaxRemovals: 1})
	if refusal, ok := errors.AsType[*reconcile.TooManyRemovalsError](err); !ok || refusal.Removals != 2 {
		t.Errorf("got %v", err)
	}
	w.want("r", "gone", "theirs:1", "ours:1")
}

func TestUndo(t *testing.T) {
	w := newWorld(t, inventory.AWS)
	w.Create("r", tags("k:theirs"))
	first := w.Sync(w.goal("a", "set: {k: 1}, overwrite: true")).Run.ID
	second := w.Sync(w.goal("a", "set: {k: 2}")).Run.ID
	if plan := w.Undo(first); len(plan.Conflicts) != 1 {
		t.Errorf("a run was undone beneath a later one: %+v", plan)
	}
	w.Undo(second)
	w.want("r", "k:1")
	if plan := w.Undo(second); !plan.InSync() {
		t.Errorf("a second undo does %+v", plan)
	}
	w.Undo(second + 1) // the undo itself
	w.want("r", "k:2")
	w.Sync(w.goal("a"))
	w.want("r", "k:theirs")
	if _, err := w.PlanUndo(t.Context(), 99); !errors.Is(err, reconcile.ErrNoRun) {
		t.Errorf("got %v", err)
	}
}

func TestUndoLeavesTheSameValueFromAnotherHand(t *testing.T) {
	w := newWorld(t, inventory.AWS)
	w.Create("r", nil)
	run := w.Sync(w.goal("a", "set: [k]")).Run.ID
	w.Sync(w.goal("a"))
	w.Sync(w.goal("b", "set: [k]"))
	w.Undo(run)
	w.want("r", "k")
}

// Each apply has its own connection to the file, as a process would, and all
// have planned before any writes.
func TestRacingAppliesOnOneLedger(t *testing.T) {
	const resources = 10
	w, path := newWorld(t, inventory.AWS), filepath.Join(t.TempDir(), "shared.db")
	for i := range resources {
		w.Create(fmt.Sprint(i), nil)
	}
	owners := []string{"a", "a", "b"}
	var planned, done sync.WaitGroup
	planned.Add(len(owners))
	for _, owner := range owners {
		engine, goal := *w.Engine, w.goal(owner, fmt.Sprintf("set: {shared: %s, %[1]s: 1}, overwrite: true", owner))
		done.Go(func() {
			ledger, err := sqlledger.Open(t.Context(), path)
			var plan *reconcile.Plan
			if err == nil {
				defer ledger.Close()
				engine.Ledger = ledger
				plan, err = engine.Plan(t.Context(), goal)
			}
			planned.Done()
			if planned.Wait(); err == nil {
				_, err = engine.Apply(t.Context(), plan, reconcile.Options{})
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	done.Wait()

	ledger, err := sqlledger.Open(t.Context(), path)
	must(t, err)
	defer ledger.Close()
	w.Ledger = ledger
	winner := strings.Join(w.Tags("0").Values("shared"), "")
	if w.Writes() != resources {
		t.Errorf("%d writes, want %d", w.Writes(), resources)
	}
	for i := range resources {
		w.want(fmt.Sprint(i), "shared:"+winner, winner+":1")
		if claims := w.holding(fmt.Sprint(i)).List; len(claims) != 2 || claims[0].Owner != winner || claims[1].Owner != winner {
			t.Errorf("%s wrote, but the claims are %+v", winner, claims)
		}
	}
}

func TestCancellingEndsTheRun(t *testing.T) {
	w := newWorld(t, inventory.AWS)
	w.Create("a", nil)
	w.Create("b", nil)
	ctx, cancel := context.WithCancel(t.Context())
	w.Workers = 1
	w.BeforeWrite(cancel)
	result, err := w.Apply(ctx, w.MustPlan(w.goal("a", "set: [k]")), reconcile.Options{})
	if !errors.Is(err, context.Canceled) || result.Run.State != reconcile.Interrupted {
		t.Fatalf("got %+v, %v", result, err)
	}
	w.want("a", "k")
	w.want("b")
	w.Undo(result.Run.ID)
	w.want("a")
}
