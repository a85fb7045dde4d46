package nsx_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/nsx"
	"github.com/tagplane/tagplane/internal/provider/nsx/nsxtest"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

var tags = providertest.Tags

func start(t *testing.T, quirks nsxtest.Quirks) (*nsxtest.Manager, *nsx.Manager) {
	t.Helper()
	fake := nsxtest.Start(t)
	fake.SetQuirks(quirks)
	manager, err := nsx.Open(t.Context(), fake.Account, fake.Env)
	must(t, err)
	t.Cleanup(func() { manager.Close() })
	return fake, manager
}

var must = providertest.Must

func TestContractForMachines(t *testing.T) {
	for name, quirks := range map[string]nsxtest.Quirks{"usual": {}, "quirky": {NoFabric: true, NoCursor: true}} {
		t.Run(name, func(t *testing.T) {
			providertest.Run(t, func(t *testing.T) providertest.Subject {
				fake, manager := start(t, quirks)
				return providertest.Subject{
					Provider: manager, Fake: fake, Cloud: inventory.NSX, Type: provider.VM, PageSize: nsxtest.PageSize,
				}
			})
		})
	}
}

type segments struct{ *nsxtest.Manager }

func (s segments) Create(name string, tags tag.Set) string {
	return s.Add("Segment", "/infra/segments/"+name, name, "", tags)
}

func TestContractForSegments(t *testing.T) {
	providertest.Run(t, func(t *testing.T) providertest.Subject {
		fake, manager := start(t, nsxtest.Quirks{})
		return providertest.Subject{
			Provider: manager, Fake: segments{fake}, Cloud: inventory.NSX, Type: provider.Network, PageSize: nsxtest.PageSize,
		}
	})
}

func write(t *testing.T, manager *nsx.Manager, id string, change provider.Change) error {
	t.Helper()
	current, err := manager.Read(t.Context(), id)
	must(t, err)
	return manager.Write(t.Context(), current, change)
}

func TestTaggingASegmentKeepsItsOtherFields(t *testing.T) {
	fake, manager := start(t, nsxtest.Quirks{})
	id := fake.Add("Segment", "/infra/segments/a b?", "a", `{"vlan_ids": ["7"]}`, tag.Set{nsxtest.ScopeOnly("odd")})
	must(t, write(t, manager, id, provider.Change{Add: tags("env:prod")}))
	providertest.WantTags(t, fake, id, "env:prod", nsxtest.ScopeOnly("odd").String())
	if got := fake.Field(id, "vlan_ids"); got != `["7"]` {
		t.Errorf("vlan_ids = %s", got)
	}
}

func TestAScopeWithNoTagCanBeRemoved(t *testing.T) {
	fake, manager := start(t, nsxtest.Quirks{})
	id := fake.Create("web", tag.Set{nsxtest.ScopeOnly("odd")})
	must(t, write(t, manager, id, provider.Change{Remove: tags("odd")}))
	providertest.WantTags(t, fake, id)
}

func TestAFailureInsideASuccessPutsTheOldValueBack(t *testing.T) {
	fake, manager := start(t, nsxtest.Quirks{Reject: tag.Tag{Key: "env", Value: "prod"}})
	id := fake.Create("web", tags("env:dev"))
	err := write(t, manager, id, provider.Change{Remove: tags("env:dev"), Add: tags("env:prod")})
	if err == nil || !strings.Contains(err.Error(), "rejected") {
		t.Errorf("got %v", err)
	}
	providertest.WantTags(t, fake, id, "env:dev")
}

func TestTooManyTagsWriteNothing(t *testing.T) {
	fake, manager := start(t, nsxtest.Quirks{})
	var held []string
	for i := range 29 {
		held = append(held, fmt.Sprint("n:", i))
	}
	err := write(t, manager, fake.Create("web", tags(held...)), provider.Change{Add: tags("a", "b")})
	if !errors.Is(err, provider.ErrRefused) || fake.Writes() > 0 {
		t.Errorf("got %v after %d writes", err, fake.Writes())
	}
}

func TestWrongCredentialsAreNotAMissingPermission(t *testing.T) {
	fake := nsxtest.Start(t)
	manager, err := nsx.Open(t.Context(), fake.Account,
		providertest.Env(map[string]string{"NSX_USERNAME": "admin", "NSX_PASSWORD": "mistyped"}))
	must(t, err)
	_, err = manager.Discover(t.Context())
	if !errors.Is(err, provider.ErrUnauthenticated) || errors.Is(err, provider.ErrDenied) {
		t.Errorf("got %v", err)
	}
}

var web = provider.Machine{
	Name: "web", InstanceUUID: "5003-web",
	Interfaces: []provider.Interface{{MAC: "00:50:56:AA:00:01"}, {MAC: "00:50:56:AA:00:02"}},
}

func TestReplicationWaitsForTheMachine(t *testing.T) {
	fake, manager := start(t, nsxtest.Quirks{})
	change := provider.Retagging{
		Change:     provider.Change{Add: tags("db:sql", "pci")},
		Interfaces: []provider.Change{{}, {Add: tags("side:back")}},
	}
	if err := manager.ReplicateTags(t.Context(), web, change); !errors.Is(err, provider.ErrNotYet) {
		t.Fatalf("before NSX has seen it: %v", err)
	}
	ports := fake.See(web)
	fake.SetTag(web.InstanceUUID, tag.Tag{Key: "quarantine", Value: "no"})
	must(t, manager.ReplicateTags(t.Context(), web, change))
	providertest.WantTags(t, fake, web.InstanceUUID, "db:sql", "pci", "quarantine:no")
	providertest.WantTags(t, fake, ports[0])
	providertest.WantTags(t, fake, ports[1], "side:back")

	writes := fake.Writes()
	must(t, manager.ReplicateTags(t.Context(), web, change))
	if fake.Writes() != writes {
		t.Error("a second replication wrote again")
	}
}

func TestJoiningAndLeavingGroups(t *testing.T) {
	fake, manager := start(t, nsxtest.Quirks{})
	const byTag = `[{"resource_type":"Condition","value":"env|prod"}]`
	front := fake.Add("Group", "/infra/domains/default/groups/1", "web", `{"expression": `+byTag+`}`, nil)
	other := fake.Add("Group", "/infra/domains/default/groups/2", "web-admin", "", nil)
	db := provider.Machine{Name: "db", InstanceUUID: "5003-db", Interfaces: web.Interfaces}
	fake.See(web)
	fake.See(db)
	specs := []provider.InterfaceSpec{{}, {SecurityGroups: []inventory.SecurityGroup{{Meta: inventory.Meta{Name: "web"}}}}}
	want := func(path, text string) {
		t.Helper()
		if got := fake.Field(path, "expression"); !strings.Contains(got, text) {
			t.Errorf("%s has %s, want %s", path, got, text)
		}
	}

	fake.BeforeWrite(func() { _ = manager.JoinGroups(t.Context(), db, specs) })
	must(t, manager.JoinGroups(t.Context(), web, specs))
	must(t, manager.JoinGroups(t.Context(), web, specs))
	want(front, `["5003-db-4001","5003-web-4001"]`)
	want(other, "null")

	must(t, manager.LeaveGroups(t.Context(), web, specs))
	want(front, `["5003-db-4001"]`)
	must(t, manager.LeaveGroups(t.Context(), db, specs))
	want(front, byTag)

	fake.Delete(front)
	must(t, manager.LeaveGroups(t.Context(), web, specs))
	if err := manager.JoinGroups(t.Context(), web, specs); !errors.Is(err, provider.ErrRefused) {
		t.Errorf("joining a group that is gone: %v", err)
	}
}

func TestDiscoveryOverlaysAVCenter(t *testing.T) {
	fake, manager := start(t, nsxtest.Quirks{Deny: "LBService"})
	fake.Add("Segment", "/infra/segments/app", "app",
		`{"subnets": [{"gateway_address": "10.1.0.1/24"}, {"gateway_address": "fd00::1/64"}]}`, tags("net:app"))
	fake.Add("Group", "/infra/domains/cgw/groups/a", "web", "", tags("sg:web"))
	fake.Add("Group", "/infra/domains/mgw/groups/b", "web", "", nil)
	fake.Add("Group", "/infra/domains/default/groups/c", "NLB.PoolLB", `{"_system_owned": true}`, nil)
	found, err := manager.Discover(t.Context())
	must(t, err)

	vc := &inventory.Inventory{
		Accounts: []inventory.Account{{Meta: inventory.Meta{Name: "vc"}, Regions: []string{"dc1"}}},
		Networks: []inventory.Network{{Meta: inventory.Meta{Name: "app"}, Capabilities: provider.Discovered(tags("pci"))}},
	}
	provider.OverlayNSX(vc, found)
	got := []string{fmt.Sprint(vc.Networks[0].CIDR, vc.Networks[0].Gateway, vc.Networks[0].ExternalTags, vc.NotImported)}
	for _, group := range vc.SecurityGroups {
		got = append(got, fmt.Sprintln(group.Region, group.Name, group.ExternalTags))
	}
	want := []string{"10.1.0.0/24 10.1.0.1 [net:app pci] [loadBalancers]", "vc/dc1 web-a [sg:web]\n", "vc/dc1 web-b []\n"}
	if !slices.Equal(got, want) || len(vc.Warnings) != 1 {
		t.Errorf("got %q with the warnings %v, want %q", got, vc.Warnings, want)
	}
}

func TestTenantsAndGlobalObjectsAreOutOfReach(t *testing.T) {
	fake, manager := start(t, nsxtest.Quirks{})
	own := fake.Add("Segment", "/infra/segments/app", "app", "", nil)
	fake.Add("Segment", "/orgs/default/projects/shop/infra/segments/app", "app", "", nil)
	fake.Add("Segment", "/global-infra/segments/app", "app", "", nil)
	fake.Add("Group", "/global-infra/domains/default/groups/web", "web", "", nil)
	found, err := provider.All(manager.List(t.Context(), provider.Query{}))
	if err != nil || len(found) != 1 || found[0].ID != own {
		t.Errorf("listed %v, %v", found, err)
	}
	if inv, err := manager.Discover(t.Context()); err != nil || len(inv.Networks) != 1 || len(inv.SecurityGroups) > 0 {
		t.Errorf("discovered %+v, %v", inv, err)
	}
}

func TestPagesThatOverlapAreNoListing(t *testing.T) {
	fake, manager := start(t, nsxtest.Quirks{NoSorting: true})
	for i := range 2 * nsxtest.PageSize {
		fake.Create(fmt.Sprint("vm", i), nil)
	}
	if found, err := provider.All(manager.List(t.Context(), provider.Query{})); err == nil {
		t.Errorf("listed %v", found)
	}
}

func TestARefusedKeyLosesNoOther(t *testing.T) {
	for _, others := range []int{0, 29} {
		fake, manager := start(t, nsxtest.Quirks{Reject: tag.Tag{Key: "env", Value: "prod"}})
		held := []string{"Env:prod"}
		for i := range others {
			held = append(held, fmt.Sprint("n:", i))
		}
		id := fake.Create("web", tags(held...))
		if write(t, manager, id, provider.Change{Remove: tags("Env:prod"), Add: tags("env:prod")}) == nil {
			t.Error("the write succeeded")
		}
		providertest.WantTags(t, fake, id, held...)
	}
}
