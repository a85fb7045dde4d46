package lease_test

import (
	"encoding/json"
	"testing"

	"github.com/tagplane/tagplane/internal/engine/lease"
	"github.com/tagplane/tagplane/inventory"
)

func TestFor(t *testing.T) {
	const soft = `
  - {name: org, enforcement: soft, maxDays: 14, maxTotalDays: 100, graceDays: 5}
  - {name: long, project: p, enforcement: soft, maxDays: 90}
  - {name: longer, project: p, enforcement: soft, maxDays: 120, graceDays: 0}
  - {name: other, project: q, enforcement: hard, maxDays: 1}`
	for name, test := range map[string]struct{ policies, want string }{
		"none":              {"[]", `null`},
		"another project's": {"[{name: other, project: q, maxDays: 1}]", `null`},
		"the project's win": {soft, `{"maxDays":90,"maxTotalDays":100,"graceDays":0,"policies":["long","longer","org"]}`},
		"tightest":          {soft + "\nsettings: {softLease: tightest}", `{"maxDays":14,"maxTotalDays":100,"graceDays":0,"policies":["long","longer","org"]}`},
		"hard voids soft": {
			soft + "\n  - {name: b, maxDays: 200, maxTotalDays: 300}\n  - {name: a, project: p, enforcement: hard, maxDays: 250}",
			`{"maxDays":200,"maxTotalDays":300,"policies":["a","b"]}`,
		},
	} {
		inv, err := inventory.Parse(inventory.File{Data: []byte("projects: [{name: p}, {name: q}]\nleasePolicies: " + test.policies)})
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := json.Marshal(lease.For(inv, "p")); string(got) != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}
