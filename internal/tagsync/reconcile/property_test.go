package reconcile_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tagplane/tagplane/internal/testkit"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// Whatever two owners' rules do in whatever order, each apply reaches a fixed
// point, can be undone, and leaves nothing behind once the rules are gone.
func TestRulesLeaveNoTrace(t *testing.T) {
	w := newWorld(t, inventory.Azure)
	key, value := rapid.SampledFrom([]string{"a", "A", "b", "c"}), rapid.SampledFrom([]string{"1", "2"})
	cases := 0
	testkit.Check(t, func(rt *rapid.T) {
		cases++
		id := fmt.Sprint("r", cases)
		original := tags("a:"+value.Draw(rt, "a"), "other:x")
		w.Create(id, original)
		defer w.Delete(id)
		owners := []string{id + "-1", id + "-2"}
		for range rapid.IntRange(1, 4).Draw(rt, "applies") {
			goal := w.goal(rapid.SampledFrom(owners).Draw(rt, "owner"), fmt.Sprintf(`select: {tags: ["%s%s:%s"]}, mayBeEmpty: true, set: {%s: %s}, overwrite: %v`,
				rapid.SampledFrom([]string{"", "!", "!"}).Draw(rt, "not"), key.Draw(rt, "selected"), value.Draw(rt, "value"),
				key.Draw(rt, "set"), value.Draw(rt, "to"), rapid.Bool().Draw(rt, "overwrite")))
			before := w.Tags(id)
			run := w.Sync(goal).Run
			if again := w.MustPlan(goal); len(again.Steps)+len(again.Upkeep) > 0 {
				rt.Fatalf("a second apply would do %+v", again)
			}
			if run.ID != 0 && rapid.Bool().Draw(rt, "undo") {
				w.Undo(run.ID)
				wantSame(rt, w.Tags(id), before)
			}
		}
		for _, owner := range owners {
			w.Sync(w.goal(owner))
		}
		wantSame(rt, w.Tags(id), original)
	})
}

func wantSame(t *rapid.T, got, want tag.Set) {
	if !slices.Equal(got, want) {
		t.Fatalf("the tags are %v, want %v", got, want)
	}
}
