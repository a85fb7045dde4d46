package provisioning

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/internal/testkit"
	"github.com/tagplane/tagplane/placement"
)

func TestWavesFollowDependencies(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		names, acyclic := rapid.Permutation([]string{"a", "b", "c", "d", "e"}).Draw(t, "names"), rapid.Bool().Draw(t, "acyclic")
		instances, volumes := make([]template.Instance, len(names)), map[string]bool{}
		for i, name := range names {
			instances[i].ID.Name, instances[i].Type = name, "Cloud.Machine"
			if volumes[name] = rapid.Bool().Draw(t, "volume"); volumes[name] {
				instances[i].Type = "Cloud.Volume"
			}
			for j, other := range names {
				if (j > i || j < i && !acyclic) && rapid.Bool().Draw(t, "needs") {
					instances[i].DependsOn = append(instances[i].DependsOn, other)
				}
			}
		}
		waves := WavesOf(instances)
		for _, in := range instances {
			for _, needed := range in.DependsOn {
				binding := acyclic || in.Type.Kind() == placement.Machine && volumes[needed]
				if binding && waves[in.ID.Name] <= waves[needed] {
					t.Fatalf("%s does not follow %s in %v", in.ID.Name, needed, waves)
				}
			}
		}
	})
}
