// Package ledgertest is the suite that a reconcile.Ledger passes on every database.
package ledgertest

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
)

// Run checks the ledgers that start returns: two connections to a new database.
func Run(t *testing.T, start func(*testing.T) (one, other reconcile.Ledger)) {
	t.Run("what is saved is read back", func(t *testing.T) {
		one, other := start(t)
		Fill(t, one)
		CheckFilled(t, other)
	})
	t.Run("a binding is replaced", func(t *testing.T) {
		one, other := start(t)
		binding := reconcile.Binding{Owner: "a", Site: newSample().site}
		must(t, one.Bind(t.Context(), binding))
		binding.Cloud = provider.Identity{ID: "vCenter 1", Endpoint: "vc"}
		must(t, one.Bind(t.Context(), binding))
		bindings, err := other.Bindings(t.Context())
		same(t, []reconcile.Binding{binding}, bindings, err)
	})
	t.Run("the lock is exclusive", func(t *testing.T) {
		one, other := start(t)
		locking(t, one, other)
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, want, got T, err error) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
}

// sample is two runs: one that wrote to a resource, and one that was stopped at another.
type sample struct {
	site              reconcile.Site
	first, second     reconcile.Run
	applied, intended reconcile.Record
	claims            reconcile.Claims
}

func newSample() (s sample) {
	started := time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)
	s.site = reconcile.Site{Account: "vc", Address: "vc.example.com"}
	web := reconcile.Ref{Site: s.site, ID: "vm-1", Name: "wéb'; --", Type: "vm", Incarnation: "u1"}
	s.claims = reconcile.Claims{Resource: web, List: []reconcile.Claim{
		{Key: "app", Owner: "a", Values: []string{"", `x"y`}, Before: []string{"old"}},
		{Key: "gone", Owner: "a", Before: []string{"1"}, Removed: true},
	}}
	s.first = reconcile.Run{
		ID: 1, Owner: "a", Actor: "ops", State: reconcile.Finished, Started: started, Ended: started.Add(time.Second),
		Outcomes: map[reconcile.Outcome]int{reconcile.Applied: 1}, UndoneBy: 2,
	}
	s.second = reconcile.Run{
		ID: 2, Owner: "b", Undoes: 1, State: reconcile.Running, Started: started,
		Outcomes: map[reconcile.Outcome]int{reconcile.Intended: 1},
	}
	s.applied = reconcile.Record{Run: 1, Owner: "a", Ref: web, Outcome: reconcile.Applied, Changes: []reconcile.Change{{
		Action: reconcile.Overwrite, Key: "app", From: []string{"old"}, To: []string{"", `x"y`}, Rule: "r", NewClaim: &s.claims.List[0],
	}}}
	s.intended = reconcile.Record{
		Run: 2, Owner: "b", Ref: reconcile.Ref{Site: s.site, ID: "vm-2"}, Outcome: reconcile.Intended, Reason: "why", Unsettled: true,
		Changes: []reconcile.Change{{Action: reconcile.Remove, Key: "k", From: []string{"v"}, OldClaim: &s.claims.List[1]}},
	}
	return s
}

// Fill stores a sample with every field in an empty ledger.
func Fill(t *testing.T, ledger reconcile.Ledger) {
	s := newSample()
	ctx := t.Context()
	id, err := ledger.Begin(ctx, s.first)
	must(t, err)
	intent := s.applied
	intent.Outcome = reconcile.Intended
	intent.Unsettled = true
	must(t, ledger.Save(ctx, id, intent, reconcile.Claims{Resource: intent.Ref, List: []reconcile.Claim{{Key: "replaced", Owner: "c"}}}))
	must(t, ledger.Save(ctx, id, s.applied, s.claims))
	must(t, ledger.End(ctx, id, reconcile.Finished, s.first.Ended))
	id, err = ledger.Begin(ctx, s.second)
	must(t, err)
	s.intended.Reason += "\x00"
	must(t, ledger.Save(ctx, id, s.intended, reconcile.Claims{}))
}

// CheckFilled reads back all that Fill stored.
func CheckFilled(t *testing.T, ledger reconcile.Ledger) {
	s := newSample()
	ctx := t.Context()
	holdings, err := ledger.Holdings(ctx, s.site)
	same(t, map[string]reconcile.Holding{
		"vm-1": {Claims: s.claims},
		"vm-2": {Claims: reconcile.Claims{Resource: s.intended.Ref}, Unsettled: &s.intended},
	}, holdings, err)
	held, err := ledger.Holding(ctx, s.site, "vm-1")
	same(t, holdings["vm-1"], held, err)
	held, err = ledger.Holding(ctx, reconcile.Site{Account: s.site.Account}, "vm-1")
	same(t, reconcile.Holding{}, held, err)
	for owner, want := range map[string][]reconcile.Site{"a": {s.site}, "b": {s.site}, "c": nil} {
		sites, err := ledger.Sites(ctx, owner)
		same(t, want, sites, err)
	}

	runs, err := ledger.Runs(ctx, 0, 10)
	same(t, []reconcile.Run{s.second, s.first}, runs, err)
	runs, err = ledger.Runs(ctx, 0, 1)
	same(t, []reconcile.Run{s.second}, runs, err)
	runs, err = ledger.Runs(ctx, 2, 10)
	same(t, []reconcile.Run{s.first}, runs, err)
	records, err := ledger.Records(ctx, 1)
	same(t, []reconcile.Record{s.applied}, records, err)
	if _, err := ledger.Run(ctx, 3); !errors.Is(err, reconcile.ErrNoRun) {
		t.Errorf("run 3: got %v", err)
	}
}

func locking(t *testing.T, one, other reconcile.Ledger) {
	unlock, err := one.Lock(t.Context())
	must(t, err)
	id, err := one.Begin(t.Context(), reconcile.Run{})
	must(t, err)
	for _, rival := range []reconcile.Ledger{one, other} {
		soon, cancel := context.WithTimeout(t.Context(), 150*time.Millisecond)
		if _, err := rival.Lock(soon); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a second lock gave %v", err)
		}
		cancel()
	}
	record := reconcile.Record{Run: id}
	must(t, one.Save(t.Context(), id, record, reconcile.Claims{}))

	unlock() // as if its connection had broken
	unlock, err = other.Lock(t.Context())
	must(t, err)
	defer unlock()
	if err := one.Save(t.Context(), id, record, reconcile.Claims{}); !errors.Is(err, reconcile.ErrSuperseded) {
		t.Errorf("a run without the lock could save: %v", err)
	}
	run, err := other.Run(t.Context(), id)
	same(t, reconcile.Interrupted, run.State, err)
}
