package reconcile_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// fuse counts the steps of an apply, on the ledger and on the cloud, and blows at
// one of them. If it is fatal no later step has any effect, as after kill -9;
// otherwise the step takes effect and its answer is lost.
type fuse struct {
	left  int
	fatal bool
}

func (f *fuse) step(do func() error) error {
	f.left--
	if f.left < 0 && f.fatal {
		return errors.New("killed")
	}
	if err := do(); err != nil || f.left != -1 {
		return err
	}
	return errors.New("connection reset")
}

type fusedLedger struct {
	reconcile.Ledger
	*fuse
}

func (l fusedLedger) Begin(ctx context.Context, run reconcile.Run) (id reconcile.RunID, err error) {
	err = l.step(func() error { id, err = l.Ledger.Begin(ctx, run); return err })
	return id, err
}

func (l fusedLedger) Save(ctx context.Context, writer reconcile.RunID, record reconcile.Record, claims reconcile.Claims) error {
	return l.step(func() error { return l.Ledger.Save(ctx, writer, record, claims) })
}

func (l fusedLedger) End(ctx context.Context, id reconcile.RunID, state reconcile.State, at time.Time) error {
	return l.step(func() error { return l.Ledger.End(ctx, id, state, at) })
}

// fusedCloud detaches and attaches one tag a step, as vSphere does.
type fusedCloud struct {
	providertest.Memory
	*fuse
}

func (c fusedCloud) Read(ctx context.Context, id string) (r provider.Resource, err error) {
	err = c.step(func() error { r, err = c.Memory.Read(ctx, id); return err })
	return r, err
}

func (c fusedCloud) Write(_ context.Context, current provider.Resource, change provider.Change) error {
	var calls []provider.Change
	for _, t := range change.Remove {
		calls = append(calls, provider.Change{Remove: tag.Set{t}})
	}
	for _, t := range change.Add {
		calls = append(calls, provider.Change{Add: tag.Set{t}})
	}
	for _, call := range calls {
		apply := func(r provider.Resource) (tag.Set, error) { return call.Apply(r.Tags), nil }
		if err := c.step(func() error { return c.Update(current.ID, apply) }); err != nil {
			return err
		}
	}
	return nil
}

// stage is a resource on which the second rules add, update, overwrite, restore,
// remove and take back a key.
type stage struct {
	world
	id     string
	second reconcile.Goal
	before tag.Set
}

func (w world) stage(id string) stage {
	w.Create(id, tags("other:x", "restored:theirs", "overwritten:theirs", "removed:theirs"))
	w.Sync(w.goal("a", "set: {updated: 1, restored: 1, released: 1}, overwrite: true"))
	return stage{w, id, w.goal("a", "set: {added: [1, 2], updated: 2, overwritten: 2}, remove: [removed], overwrite: true"), w.Tags(id)}
}

// breakApply applies the plan with a fuse, and reports whether it blew.
func (s stage) breakApply(plan *reconcile.Plan, f *fuse) bool {
	engine := *s.Engine
	engine.Ledger, engine.Open = fusedLedger{s.Ledger, f}, providertest.Opener(fusedCloud{s.Memory, f})
	_, _ = engine.Apply(context.Background(), plan, reconcile.Options{MaxRemovals: 100})
	return f.left < 0
}

// finish checks the cloud and the ledger against an apply with no fault.
func (s stage) finish() {
	s.want(s.id, "other:x", "restored:theirs", "overwritten:2", "updated:2", "added:1", "added:2")
	want := []reconcile.Claim{
		{Key: "added", Owner: "a", Values: []string{"1", "2"}},
		{Key: "overwritten", Owner: "a", Values: []string{"2"}, Before: []string{"theirs"}},
		{Key: "removed", Owner: "a", Before: []string{"theirs"}, Removed: true},
		{Key: "updated", Owner: "a", Values: []string{"2"}},
	}
	held := s.holding(s.id)
	if diff := cmp.Diff(want, held.List); diff != "" || held.Unsettled != nil {
		s.t.Errorf("the ledger is not true: %s %+v", diff, held.Unsettled)
	}
}

func TestAFaultAtEveryStep(t *testing.T) {
	recoveries := map[string]func(stage, *reconcile.Plan, reconcile.RunID){
		"apply again": func(s stage, _ *reconcile.Plan, _ reconcile.RunID) {
			s.Sync(s.second)
			s.finish()
		},
		"apply the saved plan again": func(s stage, plan *reconcile.Plan, _ reconcile.RunID) {
			_, err := s.Apply(context.Background(), plan, reconcile.Options{MaxRemovals: 100, Saved: true})
			must(s.t, err)
			s.finish()
		},
		"undo": func(s stage, _ *reconcile.Plan, broken reconcile.RunID) {
			if _, err := s.PlanUndo(context.Background(), broken); err == nil {
				s.Undo(broken)
			}
			s.want(s.id, s.before.Strings()...)
			s.Sync(s.goal("a"))
			s.want(s.id, "other:x", "restored:theirs", "overwritten:theirs", "removed:theirs")
		},
	}
	for name, recovery := range recoveries {
		for _, fatal := range []bool{true, false} {
			t.Run(fmt.Sprintf("%s/fatal=%v", name, fatal), func(t *testing.T) {
				steps := 0
				for blown := true; blown && !t.Failed(); steps++ {
					t.Logf("the fault is at step %d", steps)
					s := newWorld(t, inventory.VSphere).stage(fmt.Sprint("r", steps))
					plan := s.MustPlan(s.second)
					runs, err := s.Ledger.Runs(t.Context(), 0, 1)
					must(t, err)
					blown = s.breakApply(plan, &fuse{steps, fatal})
					recovery(s, plan, runs[0].ID+1)
					if run, _ := s.Ledger.Run(t.Context(), runs[0].ID+1); run.State == reconcile.Running {
						t.Error("the broken run is still said to be running")
					}
				}
				// Begin, read, intend, ten calls, read back, settle, end, and one with no fault.
				if steps != 17 {
					t.Errorf("%d steps were tried, want 17", steps)
				}
			})
		}
	}
}

// The fused cloud removes first, as any must for a resource that is full.
func TestAFaultAtEveryStepOfARenameLosesNoValue(t *testing.T) {
	const rule = "rename: [{from: [Env], to: env, values: {Prod: prod}}]"
	for name, recovery := range map[string]func(world) []string{
		"apply again": func(w world) []string {
			w.Sync(w.goal("a", rule))
			w.Sync(w.goal("a", rule))
			w.Sync(w.goal("a"))
			return []string{"env:prod"}
		},
		"drop the rule": func(w world) []string {
			w.Sync(w.goal("a"))
			return nil
		},
	} {
		for blown, at := true, 0; blown; at++ {
			w := newWorld(t, inventory.AWS)
			w.Create("r", tags("Env:Prod"))
			blown = stage{world: w}.breakApply(w.MustPlan(w.goal("a", rule)), &fuse{at, true})
			if want := recovery(w); want != nil {
				w.want("r", want...)
			} else if len(w.Tags("r")) != 1 {
				t.Errorf("%s after a fault at step %d: the tags are %v", name, at, w.Tags("r"))
			}
		}
	}
}
