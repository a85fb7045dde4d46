//go:build e2e

package deploy_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/provider/nsx/nsxtest"
	"github.com/tagplane/tagplane/internal/server/deploy/deploytest"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/server/store/storetest"
	"github.com/tagplane/tagplane/inventory"
)

func TestAMachineThatNSXSeesLate(t *testing.T) {
	s, vc := vSphere(t)
	manager := nsxtest.Start(t)
	group := manager.Add("Group", "/infra/domains/default/groups/web", "web", "", nil)
	s.env.Getenv = func(name string) string { return cmp.Or(vc.Env.Lookup(name), manager.Env.Lookup(name)) }
	s.written += "securityGroups: [{name: web, region: vc/DC0, tags: [web]}]\n" +
		"---\naccounts: [{name: vc, type: vsphere, nsx: nsx}]\n"
	s.more = []string{string(must((&inventory.Inventory{Accounts: []inventory.Account{manager.Account}}).YAML()))}
	r := s.rig(t, storetest.SQLite(t))
	id := r.Deploy(deploytest.Request("shop", `
resources:
  net: {type: Cloud.Network}
  group: {type: Cloud.SecurityGroup, properties: {securityGroupType: existing, constraints: [web]}}
  app:
    type: Cloud.Machine
    properties:
      image: linux
      flavor: small
      networks: [{network: "${resource.net.id}", securityGroups: ["${resource.group.id}"], tags: [{key: side, value: front}]}]
`))
	waiting := r.Step(id, store.Provisioning)
	if !strings.Contains(waiting.Problem, "NSX has not seen") {
		t.Fatalf("its problem is %q", waiting.Problem)
	}
	machine := *waiting.Resources[0].Machine
	ports := manager.See(machine)
	r.Clock.Advance(time.Minute)
	r.Step(id, store.Ready)
	if got := manager.Tags(machine.InstanceUUID).Strings(); !slices.Equal(got, []string{"cost-center:42", "size:small"}) {
		t.Errorf("the machine has %v", got)
	}
	if got := manager.Tags(ports[0]).Strings(); !slices.Equal(got, []string{"side:front"}) {
		t.Errorf("its port has %v", got)
	}
	inGroup := func() bool { return strings.Contains(manager.Field(group, "expression"), machine.InstanceUUID) }
	joined := inGroup()
	r.Delete(id)
	if r.Step(id, store.Deleted); !joined || inGroup() {
		t.Errorf("it joined its group: %v, and is still in it: %v", joined, inGroup())
	}
}
