//go:build e2e

package clouds_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/internal/provider/vsphere/vspheretest"
	"github.com/tagplane/tagplane/internal/testkit/moto"
)

const taxonomy = `
projects: [{name: shop, resourceTags: {owner: shop-team}}]
taxonomy:
  - {name: env, values: [dev, prod], requiredOn: [resources, "elasticfilesystem:file-system"]}
  - {name: cost-center, pattern: "[0-9]+", requiredOn: [resources]}
  - {name: owner, requiredOn: [resources]}
`

// fillRules follow those that the report proposes.
const fillRules = `
  - name: fill
    accounts: all
    select: {types: [vm, disk]}
    inherit: {from: [parent, project], keys: [env, cost-center, owner]}
    default: {owner: unassigned}
`

// addFileSystem makes a resource that only the tagging API lists.
func (o *operator) addFileSystem() {
	body := strings.NewReader(`{"CreationToken": "one", "Tags": [{"Key": "Environment", "Value": "Production"}]}`)
	req := must(http.NewRequestWithContext(o.t.Context(), http.MethodPost, *o.config.BaseEndpoint+"/2015-02-01/file-systems", body))(o.t)
	req.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=testing/20300101/"+moto.Region+"/elasticfilesystem/aws4_request, Signature=0")
	answer, err := http.DefaultClient.Do(req)
	check(o.t, err)
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusCreated {
		o.t.Fatalf("making a file system: %s", answer.Status)
	}
}

func TestFromAMessToComplianceAndBack(t *testing.T) {
	o, vc := newOperator(t, moto.Start(t)), vspheretest.Start(t)
	for name, value := range vspheretest.Variables() {
		o.env = append(o.env, name+"="+value)
	}
	o.connect(o.account, vc.Account)
	o.write("inventory/taxonomy.yaml", taxonomy)
	web := o.launch("Env:Prod", "CostCenter:42", "tagplane.project:shop")
	o.launch("environment:development", "cost_center:7", "Owner:ann")
	o.addFileSystem()
	db := vc.Create("db", tags("environment:production", "Cost Center:42"))
	vc.Create("build", tags("env:development", "cost-center:7", "ownr:bob"))
	mess := o.run(0, "tags list -o csv")

	o.write("rules.yaml", o.run(0, "tags report -o rules")+fillRules[1:])
	if first, _, _ := strings.Cut(o.run(1, "tags report"), "\n"); !strings.Contains(first, "not covered: never-tagged") {
		t.Errorf("the report starts with %q", first)
	}

	// The kill comes between an instance's new tags and the removal of its old.
	doomed, started := o.command("tags apply rules.yaml --yes --parallel 2"), make(chan struct{})
	var killed atomic.Bool
	o.intercept.Store(new(func(action string) bool {
		if <-started; action == "DeleteTags" && !killed.Swap(true) {
			_ = doomed.Process.Kill()
		}
		return killed.Load()
	}))
	check(t, doomed.Start())
	close(started)
	if doomed.Wait() == nil || !killed.Load() {
		t.Fatal("the apply was not killed")
	}
	o.intercept.Store(nil)
	o.run(0, "tags apply rules.yaml --yes")
	o.run(0, "tags plan rules.yaml")
	o.run(0, "tags report")
	o.want(web, "env:prod", "cost-center:42", "owner:shop-team", "tagplane.project:shop")
	providertest.WantTags(t, vc, db, "env:prod", "cost-center:42", "owner:unassigned")

	o.run(0, "tags undo 2 --yes")
	o.run(0, "tags undo 1 --yes")
	if got := o.run(0, "tags list -o csv"); got != mess {
		t.Errorf("after the undo:\n%s\nbefore the clean-up:\n%s", got, mess)
	}
}
