package deploy_test

import (
	"encoding/json"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/deploy"
	"github.com/tagplane/tagplane/internal/server/deploy/deploytest"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/server/store/storetest"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/internal/template/scaffold"
	"github.com/tagplane/tagplane/internal/testkit"
	"github.com/tagplane/tagplane/inventory"
)

// Each template meets its starter inventory. What is accepted must come true, and
// the rest must be turned down in words.
func TestPublicTemplates(t *testing.T) {
	folder := testkit.PublicData(t, "templates")
	r := deploytest.New(t, storetest.SQLite(t), func(c *deploy.Config) {
		c.Secrets = func(string, string) (string, bool) { return "a secret", true }
	})
	data, err := os.ReadFile(filepath.Join(folder, "inputs.json"))
	r.Must(err)
	var inputs map[string]json.RawMessage
	r.Must(json.Unmarshal(data, &inputs))
	accepted := map[store.Status]int{}
	for name, given := range inputs {
		text, err := os.ReadFile(filepath.Join(folder, name))
		r.Must(err)
		parsed, err := template.Read(filepath.Join(folder, name), nil)
		r.Must(err)
		values, err := template.ValuesFromJSON(given)
		r.Must(err)
		inv, err := scaffold.Build([]*template.Template{parsed}, template.Options{Inputs: values})
		r.Must(err)
		r.Apply(withRanges(r, inv.YAML))
		for _, status := range []store.Status{store.Reserved, store.Ready} {
			request := deploy.Request{Name: "a", File: name, Template: text, Inputs: given, ReserveOnly: status == store.Reserved}
			result, err := r.Engine.Deploy(t.Context(), request)
			if apitypes.KindOf(err) != "" {
				t.Logf("not %s: %s", status, strings.SplitN(err.Error(), "\n", 2)[0])
				continue
			}
			if r.Must(err); result.Deployment == nil {
				t.Fatalf("%s is not placed", name)
			}
			r.Step(result.Deployment.ID, status)
			r.Delete(result.Deployment.ID)
			r.Step(result.Deployment.ID, store.Deleted)
			accepted[status]++
		}
	}
	if t.Logf("of %d: %v", len(inputs), accepted); accepted[store.Reserved] != len(inputs) || accepted[store.Ready] == 0 {
		t.Error("every template that places can be reserved, and some can be made")
	}
}

// withRanges gives every network addresses to hand out.
func withRanges(r *deploytest.Rig, text []byte) string {
	inv, err := inventory.Parse(inventory.File{Name: "starter.yaml", Data: text})
	r.Must(err)
	for i := range inv.Networks {
		inv.Networks[i].CIDR = netip.Prefix{}
		inv.Networks[i].IPRanges = []inventory.IPRange{{From: netip.MustParseAddr("10.0.0.1"), To: netip.MustParseAddr("223.0.0.0")}}
	}
	text, err = inv.YAML()
	r.Must(err)
	return string(text)
}
