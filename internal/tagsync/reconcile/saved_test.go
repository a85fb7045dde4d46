package reconcile_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/inventory"
)

// samplePlan makes the plan that testdata/plan-v1.json was saved from.
func samplePlan(w world) *reconcile.Plan {
	w.Create("one", tags("env:prod", "team:old", "stray"))
	w.Create("two", tags("env:prod"))
	w.Sync(w.goal("platform", "set: {cost: 1, temporary: x}"))
	w.SetTag("two", tags("temporary:theirs")[0])
	return w.MustPlan(w.goal("platform", `name: cost, select: {tags: ["env:prod"]}, set: {cost: 2, team: new}, remove: [stray], overwrite: true`))
}

func sampleFile(t testing.TB) []byte {
	text, err := os.ReadFile("testdata/plan-v1.json")
	must(t, err)
	return text
}

func TestASavedPlanOfVersion1Applies(t *testing.T) {
	w := newWorld(t, inventory.AWS)
	want := samplePlan(w)
	var compact bytes.Buffer
	must(t, json.Compact(&compact, sampleFile(t)))
	plan, err := reconcile.ReadPlan(compact.Bytes())
	must(t, err)
	if diff := cmp.Diff(want, plan, cmpopts.IgnoreFields(*want, "Clouds")); diff != "" {
		t.Fatal(diff)
	}
	saved, err := save(plan)
	must(t, err)
	if again, err := reconcile.ReadPlan(saved); err != nil || !cmp.Equal(plan, again) {
		t.Fatalf("saved again, it reads as %+v, %v", again, err)
	}
	for range 2 {
		_, err = w.Apply(t.Context(), plan, reconcile.Options{Saved: true, MaxRemovals: 100})
		must(t, err)
	}
	w.want("one", "env:prod", "team:new", "cost:2")
	w.want("two", "env:prod", "team:new", "cost:2", "temporary:theirs")
}

// wholePlan has every field, and text that JSON can spell in several ways.
func wholePlan() *reconcile.Plan {
	ref := reconcile.Ref{Site: reconcile.Site{Account: "vc", Address: "vc.example.com"}, ID: "vm-1", Name: "<wéb&\u2028>", Type: "vm", Incarnation: "u1"}
	claim := &reconcile.Claim{Key: "app", Owner: "o", Values: []string{"", "a"}, Before: []string{"b"}, Removed: true}
	step := reconcile.Step{
		Ref: ref, Given: []reconcile.Fact{{Key: "env", Values: []string{"prod"}}}, Forget: []string{"old"},
		Changes: []reconcile.Change{{
			Action: reconcile.Restore, Key: "app", From: []string{"a"}, To: []string{"b"}, Rule: "r", OldClaim: claim, NewClaim: claim,
		}},
	}
	finding := func(reason string) []reconcile.Finding {
		return []reconcile.Finding{{Ref: ref, Key: "k", Rule: "r", Reason: reason}}
	}
	return &reconcile.Plan{
		Owner: "o", Undoes: 7, Steps: []reconcile.Step{step}, Upkeep: []reconcile.Step{{Ref: ref, Forget: []string{"k"}}},
		Conflicts: finding("conflict"), Skipped: finding("skipped"), Failures: finding("failure"),
		Unchanged: 3, Selected: map[string]int{"r": 4}, Warnings: []string{"warning"},
	}
}

func TestASavedPlanOfVersion1OpensWhole(t *testing.T) {
	text, err := os.ReadFile("testdata/plan-v1-whole.json")
	must(t, err)
	plan, err := reconcile.ReadPlan(text)
	must(t, err)
	if diff := cmp.Diff(wholePlan(), plan); diff != "" {
		t.Error(diff)
	}
}

func TestAStalePlanIsRefusedWhole(t *testing.T) {
	for want, change := range map[string]func(world){
		`team was absent, and is now "x"`:  func(w world) { w.SetTag("two", tags("team:x")[0]) },
		`env was "prod", and is now "dev"`: func(w world) { w.SetTag("two", tags("env:dev")[0]) },
		"two in cloud: it is gone":         func(w world) { w.Delete("two") },
		"the ledger's entry for cost":      func(w world) { w.Ledger = newWorld(t, inventory.AWS).Ledger },
	} {
		w := newWorld(t, inventory.AWS)
		plan := samplePlan(w)
		change(w)
		writes := w.Writes()
		_, err := w.Apply(t.Context(), plan, reconcile.Options{Saved: true, MaxRemovals: 100})
		if _, stale := errors.AsType[*reconcile.StaleError](err); !stale || !strings.Contains(err.Error(), want) || w.Writes() != writes {
			t.Errorf("got %v after %d writes, want %q", err, w.Writes()-writes, want)
		}
	}
}

func TestReadPlanRefuses(t *testing.T) {
	text := string(sampleFile(t))
	for want, edited := range map[string]string{
		"newer tagplane":   strings.Replace(text, `"version": 1`, `"version": 3`, 1),
		"changed after it": strings.Replace(text, `"key": "stray"`, `"key": "tagplane.id"`, 1),
		"plan is damaged":  text[:len(text)/2],
		"not a saved plan": `{"kind": "TagPlan", "version": 1}`,
	} {
		if _, err := reconcile.ReadPlan([]byte(edited)); !reconcile.IsSavedPlan([]byte(edited)) || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzReadPlan(f *testing.F) {
	f.Add(sampleFile(f))
	f.Add([]byte(`{"owner": "a", "rules": []}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		recognised := reconcile.IsSavedPlan(text)
		plan, err := reconcile.ReadPlan(text)
		if err != nil {
			return
		}
		// What passes the checksum does what the sample does.
		want, _ := reconcile.ReadPlan(sampleFile(t))
		if diff := cmp.Diff(want.Steps, plan.Steps, cmpopts.EquateEmpty()); recognised && (diff != "" || plan.Owner != want.Owner) {
			t.Fatalf("an edited plan of %q was read: %s", plan.Owner, diff)
		}
		saved, err := save(plan)
		must(t, err)
		_, err = reconcile.ReadPlan(saved)
		must(t, err)
	})
}

func save(plan *reconcile.Plan) ([]byte, error) {
	var text bytes.Buffer
	err := plan.Save(&text)
	return text.Bytes(), err
}
