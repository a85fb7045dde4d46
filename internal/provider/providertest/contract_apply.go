package providertest

import (
	"fmt"
	"testing"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/tag"
)

// scene is one resource, and rules that add, overwrite and remove a key of it.
type scene struct {
	*Harness
	id   string
	goal reconcile.Goal
}

func (s Subject) scene(t *testing.T) scene {
	h := NewHarness(t, Account("cloud", s.Cloud), s.Provider)
	goal := h.Rules(fmt.Sprintf(`
owner: contract
rules:
  - account: cloud
    select: {types: [%s], tags: ["keep:a"]}
    set: {new: one, change: two}
    remove: [drop]
    overwrite: true`, s.Type))
	return scene{h, s.Fake.Create("one", Tags("keep:a", "change:b", "drop:c")), goal}
}

func secondApply(t *testing.T, s Subject) {
	c := s.scene(t)
	other := s.Fake.Create("other", Tags("change:b"))
	c.Sync(c.goal)
	WantTags(t, s.Fake, c.id, "keep:a", "change:two", "new:one")
	WantTags(t, s.Fake, other, "change:b")

	writes := s.Fake.Writes()
	if writes == 0 {
		t.Error("the fake does not count writes")
	}
	plan := c.MustPlan(c.goal)
	if c.MustApply(plan); !plan.InSync() || s.Fake.Writes() != writes {
		t.Errorf("the second apply made %d writes, with the plan %+v", s.Fake.Writes()-writes, plan)
	}
}

func foreignTagSinceListing(t *testing.T, s Subject) {
	c := s.scene(t)
	plan := c.MustPlan(c.goal)
	s.Fake.SetTag(c.id, tag.Tag{Key: "foreign", Value: "x"})
	c.MustApply(plan, reconcile.Applied)
	WantTags(t, s.Fake, c.id, "keep:a", "change:two", "new:one", "foreign:x")
}

func foreignTagDuringWrite(t *testing.T, s Subject) {
	if s.BlindReplace {
		t.Skip("the API has no precondition")
	}
	c := s.scene(t)
	s.Fake.BeforeWrite(func() { s.Fake.SetTag(c.id, tag.Tag{Key: "foreign", Value: "x"}) })
	c.MustApply(c.MustPlan(c.goal), reconcile.Applied)
	WantTags(t, s.Fake, c.id, "keep:a", "change:two", "new:one", "foreign:x")
}

func foreignValueSinceListing(t *testing.T, s Subject) {
	c := s.scene(t)
	plan := c.MustPlan(c.goal)
	s.Fake.SetTag(c.id, tag.Tag{Key: "new", Value: "theirs"})
	c.MustApply(plan, reconcile.Stale)
	WantTags(t, s.Fake, c.id, "keep:a", "change:b", "drop:c", "new:theirs")
}

func throttling(t *testing.T, s Subject) {
	c := s.scene(t)
	s.Fake.Throttle(1)
	plan := c.MustPlan(c.goal)
	s.Fake.Throttle(1)
	s.Fake.BeforeWrite(func() { s.Fake.Throttle(1) })
	c.MustApply(plan, reconcile.Applied)
	WantTags(t, s.Fake, c.id, "keep:a", "change:two", "new:one")

	current, err := s.Provider.Read(t.Context(), c.id)
	Must(t, err)
	s.Fake.Throttle(1)
	Must(t, s.Provider.Write(t.Context(), current, provider.Change{Remove: Tags("new:one")}))
	WantTags(t, s.Fake, c.id, "keep:a", "change:two")
}

func droppedWrite(t *testing.T, s Subject) {
	c := s.scene(t)
	s.Fake.DropWrites(true)
	c.MustApply(c.MustPlan(c.goal), reconcile.Failed)
	if held, err := c.Ledger.Holding(t.Context(), reconcile.Site{Account: "cloud"}, c.id); err != nil || len(held.List) > 0 {
		t.Errorf("the ledger claims %+v (%v)", held.List, err)
	}
	s.Fake.DropWrites(false)
	c.MustApply(c.MustPlan(c.goal), reconcile.Applied)
	WantTags(t, s.Fake, c.id, "keep:a", "change:two", "new:one")
}

func vanishesBeforeRead(t *testing.T, s Subject) {
	c := s.scene(t)
	other := s.Fake.Create("other", Tags("keep:a"))
	plan := c.MustPlan(c.goal)
	s.Fake.Delete(c.id)
	if gone := c.MustApply(plan, reconcile.Applied, reconcile.Gone).With(reconcile.Gone); len(gone) != 1 {
		t.Errorf("%d resources are gone, want 1", len(gone))
	}
	WantTags(t, s.Fake, other, "keep:a", "change:two", "new:one")
}

func vanishesBeforeWrite(t *testing.T, s Subject) {
	c := s.scene(t)
	s.Fake.BeforeWrite(func() { s.Fake.Delete(c.id) })
	c.MustApply(c.MustPlan(c.goal), reconcile.Gone)
	if plan := c.MustPlan(c.goal); !plan.InSync() || len(plan.Upkeep) > 0 {
		t.Errorf("the resource is still planned for: %+v", plan)
	}
}

func takingBack(t *testing.T, s Subject) {
	c := s.scene(t)
	c.Sync(c.goal)
	c.Sync(c.Rules("{owner: contract, rules: []}"))
	WantTags(t, s.Fake, c.id, "keep:a", "change:b")
}

func undo(t *testing.T, s Subject) {
	c := s.scene(t)
	other := s.Fake.Create("other", Tags("keep:a"))
	run := c.Sync(c.goal).Run
	s.Fake.SetTag(other, tag.Tag{Key: "new", Value: "theirs"})
	if plan := c.Undo(run.ID); len(plan.Conflicts) != 1 {
		t.Errorf("the conflicts are %+v, want the one changed key", plan.Conflicts)
	}
	WantTags(t, s.Fake, c.id, "keep:a", "change:b", "drop:c")
	WantTags(t, s.Fake, other, "keep:a", "new:theirs")
}
