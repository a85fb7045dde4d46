package shootgoal_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/azure"
	"github.com/tagplane/tagplane/internal/provider/azure/azuretest"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/tagsync/gardener"
	"github.com/tagplane/tagplane/internal/tagsync/gardener/shootgoal"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/inventory"
)

const (
	id      = "shoot--shop--eu"
	cluster = "kubernetes.io-cluster-" + id + ":1"
	role    = "kubernetes.io-role-node:1"
	inDB    = "worker.gardener.cloud_pool:db"
	setKey  = "machineset.azure.extensions.gardener.cloud"
)

func shoot(t *testing.T, labels string) *gardener.Shoot {
	t.Helper()
	text := `{apiVersion: core.gardener.cloud/v1beta1, kind: Shoot, metadata: {name: eu, namespace: garden-shop},
  spec: {provider: {type: azure, workers: [{name: db, labels: {` + labels + `}}, {name: db2, labels: {tier: second}}]}}}`
	read, problems := gardener.Read(source.File{Name: "shoot.yaml", Text: []byte(text)}, gardener.Overrides{})
	if read == nil {
		t.Fatal(problems)
	}
	return read
}

type garden struct {
	*providertest.Harness
	*azuretest.ARM
	t *testing.T
}

func newGarden(t *testing.T) garden {
	fake := azuretest.NewARM(t)
	p, err := azure.Open(t.Context(), fake.Account("az"), azuretest.Env())
	if err != nil {
		t.Fatal(err)
	}
	return garden{providertest.NewHarness(t, fake.Account("az"), p), fake, t}
}

func (g garden) add(nativeType, name, scaleSet string, tags ...string) string {
	return g.Add(azuretest.Resource{
		Type: nativeType, Group: id, Name: name, Tags: provider.ToMap(providertest.Tags(tags...)),
		Properties: azuretest.Properties{ScaleSet: azuretest.Ref{ID: strings.ToUpper(scaleSet)}},
	})
}

func (g garden) goal(labels string) reconcile.Goal {
	g.t.Helper()
	goal, problems := shootgoal.New(shoot(g.t, labels), g.Account("az"), shootgoal.Options{Bastion: "cli"})
	if goal == nil {
		g.t.Fatal(problems)
	}
	return goal
}

// inPool returns the tags of a pool's worker, but for the cluster's and the role's, and more.
func inPool(pool string, more ...string) []string {
	return append(more, "Name:"+id, "kubernetes.io_arch:amd64", "node.kubernetes.io_role:node", "worker.gardener.cloud_pool:"+pool,
		"worker.garden.sapcloud.io_group:"+pool, "worker.gardener.cloud_cri-name:containerd", "worker.gardener.cloud_system-components:true",
		"networking.gardener.cloud_node-local-dns-enabled:false")
}

func TestOnlyTheShootsOwnAreTouched(t *testing.T) {
	g := newGarden(t)
	bastion := shoot(t, "").Bastion("cli").Tags.Strings()
	second := g.add(azuretest.ScaleSet, "set-db2", "", setKey+":1", setKey+".worker-name:db2")
	tagged := g.add(azuretest.VM, "by-tag", "", cluster, role, inDB, "TIER:old", "owner:them")
	member := g.add(azuretest.VM, "by-set", second, strings.ToUpper(cluster), role)
	g.add(azuretest.PublicIP, "nat", "", "managed-by-gardener:true", "gardener-shoot-name:"+id)
	for _, part := range []string{azuretest.VM, azuretest.NIC, azuretest.PublicIP} {
		g.add(part, "jump", "", bastion...)
	}
	g.add(azuretest.NIC, "worker-nic", "")
	g.add(azuretest.VM, "lost", g.add(azuretest.ScaleSet, "set-d", "", setKey+":1", setKey+".worker-name:d"), cluster, role)
	g.add(azuretest.VM, "neighbour", "", "kubernetes.io-cluster-"+id+"2:1", role, inDB)
	g.add(azuretest.PublicIP, id+"-nat-ip", "")
	g.add(azuretest.PublicIP, "half", "", "managed-by-gardener:true")
	g.add(azuretest.PublicIP, "theirs", "", "managed-by-gardener:true", "gardener-shoot-name:"+id+"2")
	g.Create("elsewhere", providertest.Tags(cluster, role, inDB))

	goal := g.goal("tier: first, example.com/Team: Core")
	plan, skipped := g.MustPlan(goal), map[string]string{}
	for _, finding := range plan.Skipped {
		skipped[finding.Name] = finding.Reason
	}
	if diff := cmp.Diff(map[string]string{
		"lost":         "the Shoot's, but neither its tags nor a scale set name one of the Shoot's pools",
		"set-d":        `not the Shoot's: the Shoot has no pool "d"`,
		"neighbour":    `not the Shoot's: it lacks the tag "kubernetes.io-cluster-shoot--shop--eu"`,
		id + "-nat-ip": `not the Shoot's: it lacks the tag "gardener-shoot-name"`,
		"half":         `not the Shoot's: it lacks the tag "gardener-shoot-name"`,
		"theirs":       `not the Shoot's: its tag "gardener-shoot-name" is "shoot--shop--eu2", not "shoot--shop--eu"`,
	}, skipped); diff != "" {
		t.Error(diff)
	}
	if plan.Owner != "gardener/"+id || len(plan.Steps) != 2 || plan.Unchanged != 5 {
		t.Errorf("%s has %d steps and %d unchanged, want 2 and 5", plan.Owner, len(plan.Steps), plan.Unchanged)
	}
	g.MustApply(plan)
	providertest.WantTags(t, g.ARM, tagged, inPool("db", cluster, role, "TIER:first", "example.com_team:Core", "owner:them")...)
	providertest.WantTags(t, g.ARM, member, inPool("db2", strings.ToUpper(cluster), role, "tier:second")...)
	if g.Sync(goal); g.Writes() != 2 {
		t.Errorf("two applies made %d writes, want one for each of the two workers", g.Writes())
	}
}

func TestALabelThatLeavesTheShootLeavesTheVM(t *testing.T) {
	g := newGarden(t)
	older := g.add(azuretest.VM, "older", "", inPool("db", cluster, role, "tier:stale")...)
	newer := g.add(azuretest.VM, "newer", "", inPool("db", cluster, role, "tier:first", "extra:x")...)
	g.Sync(g.goal("tier: first, extra: x"))
	g.Sync(g.goal("tier: stale, extra: x"))
	g.Sync(g.goal(""))
	for _, vm := range []string{older, newer} {
		providertest.WantTags(t, g.ARM, vm, inPool("db", cluster, role)...)
	}
}

func TestWhatOnlyGardenerKnowsStays(t *testing.T) {
	g := newGarden(t)
	tags := inPool("db", cluster, role, "worker.gardener.cloud_gardener-node-agent-secret-name:agent-db-1f3a")
	tags[slices.Index(tags, "kubernetes.io_arch:amd64")] = "kubernetes.io_arch:arm64"
	vm := g.add(azuretest.VM, "a", "", tags...)
	g.Sync(g.goal("kubernetes.io/arch: s390x, worker.gardener.cloud/pool: db2"))
	g.Sync(g.goal(""))
	providertest.WantTags(t, g.ARM, vm, tags...)
}

func TestAVMsOwnPartsGetItsTags(t *testing.T) {
	g := newGarden(t)
	vm := g.add(azuretest.VM, "a", "", inPool("db", cluster, role)...)
	foreign := g.add(azuretest.VM, "b", "")
	disk := func(name, vm string) string {
		return g.Add(azuretest.Resource{Type: azuretest.Disk, Group: id, Name: name, ManagedBy: vm})
	}
	ours := []string{
		g.Add(azuretest.Resource{Type: azuretest.NIC, Group: id, Name: "a-nic", Properties: azuretest.Properties{Machine: azuretest.Ref{ID: vm}}}),
		disk("a-os-disk", vm),
		disk("a-logs-0-data-disk", vm),
		g.add(azuretest.NIC, "not-yet-attached", "", cluster, role, inDB),
	}
	others := []string{disk("pv-shoot--shop--eu-1", vm), disk("b-os-disk", foreign), disk("a-1-data-disk", "")}
	g.Sync(g.goal("tier: first"))
	for _, part := range ours {
		providertest.WantTags(t, g.ARM, part, inPool("db", cluster, role, "tier:first")...)
	}
	for _, part := range others {
		providertest.WantTags(t, g.ARM, part)
	}
}

func TestAVMThatChangesHandsAfterPlanningIsLeftAlone(t *testing.T) {
	g := newGarden(t)
	vm := g.add(azuretest.VM, "a", "", cluster, role, inDB)
	plan := g.MustPlan(g.goal("tier: first"))
	g.SetTag(vm, providertest.Tags("worker.gardener.cloud_pool:db2")[0])
	if g.MustApply(plan, reconcile.Stale); g.Writes() != 0 {
		t.Errorf("there were %d writes", g.Writes())
	}
}

func TestALabelCannotClaimOwnership(t *testing.T) {
	g := newGarden(t)
	vm := g.add(azuretest.VM, "a", "", cluster, role, inDB)
	plan := g.MustPlan(g.goal(`name: mine, kubernetes.io-cluster-other: "1", tagplane.id: x`))
	g.MustApply(plan)
	providertest.WantTags(t, g.ARM, vm, inPool("db", cluster, role)...)
	if len(plan.Conflicts) != 2 {
		t.Errorf("the conflicts are %+v, want two", plan.Conflicts)
	}
}

func TestNewRefuses(t *testing.T) {
	for want, account := range map[string]inventory.Account{
		"needs one of type azure": providertest.Account("a", inventory.AWS),
		"shoot.yaml:2:":           providertest.Account("a", inventory.Azure),
	} {
		goal, problems := shootgoal.New(shoot(t, "a/b: x, a_b: y"), account, shootgoal.Options{OnCollision: "error"})
		if goal != nil || !strings.Contains(problems.Err().Error(), want) {
			t.Errorf("got %v, want an error with %q", problems, want)
		}
	}
}
