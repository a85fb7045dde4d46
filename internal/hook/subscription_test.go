package hook

import (
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/inventory"
)

const estate = `
integrations:
  - {name: berlin, tags: ["site:de", audited]}
  - {name: athens, tags: ["site:gr"]}
  - {name: cologne, tags: ["site:de"], url: "https://hooks.example.com", secretEnv: KEY}
projects:
  - {name: free}
  - {name: german, constraints: {extensibility: ["site:de"]}}
  - {name: quick, constraints: {extensibility: ["site:de", "!audited:soft"]}}
  - {name: wishful, constraints: {extensibility: ["site:fr:soft"]}}
  - {name: french, constraints: {extensibility: ["site:fr"]}}
hooks:
  - {name: a-later-topic, topic: compute.provision.pre, priority: 0, script: ";"}
  - {name: b-low, topic: compute.allocation.pre, priority: 9, script: ";"}
  - {name: c-high, topic: compute.allocation.pre, priority: 1, script: ";", projects: [free]}
  - {name: d-removal, topic: compute.removal.pre, script: ";"}
  - {name: in-athens, topic: compute.provision.pre, integration: athens, script: ";"}
  - {name: in-berlin, topic: compute.provision.pre, integration: berlin, script: ";"}
  - {name: in-cologne, topic: compute.provision.pre, integration: cologne, script: ";"}
`

func TestSubscriptions(t *testing.T) {
	inv, err := inventory.Parse(inventory.File{Name: "i.yaml", Data: []byte(estate)})
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{
		"free":    "c-high b-low in-athens a-later-topic",
		"german":  "b-low in-berlin a-later-topic",
		"quick":   "b-low in-cologne(skipped) a-later-topic",
		"wishful": "b-low in-athens a-later-topic",
		"french": `i.yaml:11:5: no integration meets the extensibility constraints of the project "french": ` +
			"athens does not meet site:fr; berlin does not meet site:fr; cologne does not meet site:fr",
	}
	for _, project := range inv.Projects {
		hooks, problems := engine.Subscriptions(inv, &project, inventory.AllocationPre, inventory.ProvisionPre)
		var got []string
		for _, hook := range hooks {
			if hook.Remote != nil {
				if outcome, _ := new(Runner).Run(t.Context(), hook, sample); outcome.Skipped {
					hook.Name += "(skipped)"
				}
			}
			got = append(got, hook.Name)
		}
		if err := problems.Err(); err != nil {
			got = []string{err.Error()}
		}
		if text := strings.Join(got, " "); text != want[project.Name] {
			t.Errorf("%s: got %s, want %s", project.Name, text, want[project.Name])
		}
	}
}

func TestIntegrationsThatWereNotImportedFailNothing(t *testing.T) {
	inv, err := inventory.Parse(inventory.File{Name: "i.yaml", Data: []byte(estate + "notImported: [integrations]")})
	if err != nil {
		t.Fatal(err)
	}
	hooks, problems := engine.Subscriptions(inv, inv.Project("french"), inventory.ProvisionPre)
	if len(hooks) != 1 || hooks[0].Name != "a-later-topic" || problems.Err() != nil || !strings.Contains(problems.Error(), "were not checked") {
		t.Errorf("got %v and %v", hooks, problems)
	}
}
