package impact

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/check/choices/choicestest"
	"github.com/tagplane/tagplane/internal/testkit"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

func TestProjectsThatSeeTheSameGetTheAnswersThatEachGetsAlone(t *testing.T) {
	// A twin's own tag may be one that its cloud refuses.
	withTwins := func(t *rapid.T) *inventory.Inventory {
		inv := choicestest.RandomInventory(t)
		for _, twin := range inv.Projects {
			twin.Name += "2"
			twin.ResourceTags = tag.Set{{Key: strings.Repeat("k", rapid.SampledFrom([]int{1, 300}).Draw(t, "key"))}}
			inv.Projects = append(inv.Projects, twin)
		}
		return inv
	}
	testkit.Check(t, func(t *rapid.T) {
		before, after, files := withTwins(t), withTwins(t), []*choices.File{choicestest.RandomTemplate(t)}
		changes := func(projects ...string) (all []string) {
			for _, change := range run(t, before, after, files, projects...).Changes {
				text, err := json.Marshal(change)
				if err != nil {
					t.Fatal(err)
				}
				all = append(all, string(text))
			}
			return all
		}
		together, alone := changes(), slices.Concat(changes("p"), changes("q"), changes("p2"), changes("q2"))
		slices.Sort(together)
		slices.Sort(alone)
		if diff := cmp.Diff(alone, together); diff != "" {
			t.Fatal(diff)
		}
	})
}
