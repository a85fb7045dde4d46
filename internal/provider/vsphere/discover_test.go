package vsphere_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/internal/provider/vsphere/vspheretest"
	"github.com/tagplane/tagplane/inventory"
)

func addPool(t *testing.T, fake *vspheretest.VCenter, name string, limitMB int64) types.ManagedObjectReference {
	spec := types.DefaultResourceConfigSpec()
	spec.MemoryAllocation.Limit = &limitMB
	pool, err := object.NewResourcePool(fake.Client, fake.Ref("host/DC0_C0/Resources")).Create(t.Context(), name, spec)
	must(t, err)
	return pool.Reference()
}

func TestDiscover(t *testing.T) {
	fake, vc := start(t)
	fake.Attach(fake.Ref("host/DC0_C0").String(), tags("env:prod", "pci")...)
	fake.Attach(fake.Ref("host/DC0_H0/DC0_H0").String(), tags("env:lab")...)
	fake.Attach(fake.Ref("network/DC0_DVPG0").String(), tags("net:app")...)
	fake.Attach(fake.Ref("datastore/LocalDS_1").String(), tags("tier:gold")...)
	fake.Attach(addPool(t, fake, "shop", 3000).String(), tags("team:shop")...)
	addPool(t, fake, "untagged", -1)
	for _, host := range []string{"DC0_C1/DC0_C1_H0", "DC0_C1/DC0_C1_H1"} {
		task, err := object.NewHostSystem(fake.Client, fake.Ref("host/"+host)).EnterMaintenanceMode(t.Context(), 0, false, nil)
		must(t, err)
		must(t, task.Wait(t.Context()))
	}
	fake.Disconnect("host/DC0_H0/DC0_H0", "network/DC0_DVPG0")
	fake.Create("theirs", nil)
	spec := machineSpec("web")
	spec.Compute.Name = "DC0_C0/shop"
	_, err := vc.CreateMachine(t.Context(), spec)
	must(t, err)

	inv, err := vc.Discover(t.Context())
	must(t, err)
	var got []string
	for _, c := range inv.Computes {
		got = append(got, fmt.Sprintln(c.Name, c.Type, c.ExternalTags, c.Hosts, c.Capacity, c.Used, c.Managed, c.IsAvailable()))
	}
	for _, n := range inv.Networks {
		got = append(got, fmt.Sprintln(n.Region, n.Name, n.ExternalTags, n.Computes))
	}
	for _, p := range inv.StorageProfiles {
		got = append(got, fmt.Sprintln(p.Name, p.Datastore, p.ExternalTags))
	}
	for _, d := range inv.Datastores {
		got = append(got, fmt.Sprintln(d.Name, d.Computes, d.Local))
	}
	got = append(got, fmt.Sprintln(inv.NetworkProfiles[0].Networks, len(inv.Images), inv.Images[0].Image))
	want := []string{
		"DC0_C0 cluster [env:prod pci] 2 {4 8190 0} {2 {3 3072 0}} [" + spec.ID + "] true\n",
		"DC0_C1 cluster [] 0 {0 0 0} {0 {0 0 0}} [] false\n",
		"DC0_H0 host [env:lab] 1 {2 4095 0} {0 {0 0 0}} [] true\n",
		"DC0_C0/shop resourcePool [team:shop] 2 {4 3000 0} {1 {2 2048 0}} [" + spec.ID + "] true\n",
		"vc/DC0 DC0_DVPG0 [net:app] [DC0_C0 DC0_C0/shop DC0_C1]\n", "vc/DC0 VM Network [] []\n",
		"LocalDS_0 LocalDS_0 []\n", "LocalDS_1 LocalDS_1 [tier:gold]\n",
		"LocalDS_0 [] false\n", "LocalDS_1 [] false\n",
		"[DC0_DVPG0 VM Network] 1 ubuntu\n",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestDiscoverListsMachinesAndTheirRules(t *testing.T) {
	fake, vc := start(t)
	pool := addPool(t, fake, "untagged", -1)
	fake.Create("db-1", tags("data:card"))
	fake.Create("db-2", nil)
	_, err := vc.CreateMachine(t.Context(), machineSpec("web"))
	must(t, err)
	var rules []types.ClusterRuleSpec
	for name, enabled := range map[string]bool{"db-apart": true, "switched-off": false} {
		rules = append(rules, types.ClusterRuleSpec{
			ArrayUpdateSpec: types.ArrayUpdateSpec{Operation: types.ArrayUpdateOperationAdd},
			Info: &types.ClusterAntiAffinityRuleSpec{
				ClusterRuleInfo: types.ClusterRuleInfo{Name: name, Enabled: &enabled},
				Vm:              []types.ManagedObjectReference{fake.Ref("vm/db-1"), fake.Ref("vm/db-2")},
			},
		})
	}
	cluster := object.NewClusterComputeResource(fake.Client, fake.Ref("host/DC0_C0"))
	task, err := cluster.Reconfigure(t.Context(), &types.ClusterConfigSpecEx{RulesSpec: rules}, true)
	must(t, err)
	must(t, task.Wait(t.Context()))

	inv, err := vc.Discover(t.Context())
	must(t, err)
	var got []string
	for _, m := range inv.Machines {
		got = append(got, fmt.Sprint(m.Name, " ", m.Compute, " ", m.CPU, m.Datastores, m.Tags.Values("data"), m.AntiAffinity, len(m.Networks), m.Tags.HasKey(provider.IDKey)))
	}
	want := []string{
		"db-1 DC0_C0 1 [LocalDS_0] [card] [db-apart] 0 false", "db-2 DC0_C0 1 [LocalDS_0] [] [db-apart] 0 false", "web DC0_C1 2 [LocalDS_1] [] [] 1 true",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if within := inv.Imports[0].Within; within[pool.Value] != cluster.Reference().Value || len(within) != 5 {
		t.Errorf("the four hosts and the pool are within %v", within)
	}
}

func TestAnUnknownRegionIsBadInput(t *testing.T) {
	fake := vspheretest.Start(t)
	fake.Account.Regions = []string{"DC9"}
	_, err := open(t, fake.Account, fake.Env).Discover(t.Context())
	providertest.WantError(t, err, provider.ErrSetup, "DC0")
}

func TestVMCUsesTheCustomersPoolAndFolder(t *testing.T) {
	fake := vspheretest.Start(t)
	pool := addPool(t, fake, "Compute-ResourcePool", -1)
	fake.Account.Type = inventory.VMC
	spec := machineSpec("web")
	spec.Compute.Name = "DC0_C0"
	_, err := open(t, fake.Account, fake.Env).CreateMachine(t.Context(), spec)
	must(t, err)
	if vm := inspect(t, fake, "vm/Workloads/web"); *vm.ResourcePool != pool {
		t.Errorf("it is in %v, not in %v", vm.ResourcePool, pool)
	}
}
