package shootgoal_test

import (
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
	providertest.WantTags(t, g.ARM, tagged, cluster, role, inDB, "Name:"+id, "TIER:first", "example.com_team:Core", "owner:them")
	providertest.WantTags(t, g.ARM, member, strings.ToUpper(cluster), role, "Name:"+id, "tier:second")
	if g.Sync(goal); g.Writes() != 2 {
		t.Errorf("two applies made %d writes, want one for each of the two workers", g.Writes())
	}
}

func TestALabelThatIsDroppedIsTakenBack(t *testing.T) {
	g := newGarden(t)
	vm := g.add(azuretest.VM, "a", "", cluster, role, inDB, "Name:"+id, "tier:theirs")
	g.Sync(g.goal("tier: ours, extra: x"))
	g.Sync(g.goal(""))
	providertest.WantTags(t, g.ARM, vm, cluster, role, inDB, "Name:"+id, "tier:theirs")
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
	providertest.WantTags(t, g.ARM, vm, cluster, role, inDB, "Name:"+id)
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
