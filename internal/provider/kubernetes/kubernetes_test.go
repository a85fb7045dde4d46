package kubernetes

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/kubernetes/kubernetestest"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/inventory"
)

func open(t *testing.T, fake *kubernetestest.Fake) *Cluster {
	t.Helper()
	cluster, err := Open(t.Context(), fake.Account, fake.Env)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cluster.Close() })
	return cluster
}

func TestContract(t *testing.T) {
	providertest.Run(t, func(t *testing.T) providertest.Subject {
		fake := kubernetestest.Start(t)
		return providertest.Subject{
			Provider: open(t, fake), Fake: fake, Cloud: inventory.Kubernetes, Type: provider.Node, PageSize: kubernetestest.PageSize,
		}
	})
}

func TestANewNodeOfTheSameNameHasNoPast(t *testing.T) {
	fake := kubernetestest.Start(t)
	h := providertest.NewHarness(t, fake.Account, open(t, fake))
	fake.Create("n1", nil)
	h.Sync(h.Rules(`{owner: a, rules: [{account: cluster, select: {all: true}, set: {team: "R&D"}}]}`))
	providertest.WantTags(t, fake, "n1", "team:R_D")

	plan := h.MustPlan(h.Rules(`{owner: a, rules: []}`))
	fake.Delete("n1")
	fake.Create("n1", providertest.Tags("team:R_D"))
	h.MustApply(plan, reconcile.Gone)
	h.Sync(h.Rules(`{owner: a, rules: []}`))
	providertest.WantTags(t, fake, "n1", "team:R_D")
}

func TestDiscover(t *testing.T) {
	fake := kubernetestest.Start(t)
	fake.Create("gpu-1", providertest.Tags("autopilot.syself.com/gpu:true", "topology.kubernetes.io/region:fsn1"))
	fake.Create("idle", providertest.Tags("node-role.kubernetes.io/control-plane"))
	fake.Cordoned = []string{"idle"}
	fake.Lists["pods"] = `[
		{"spec": {"nodeName": "gpu-1", "overhead": {"memory": "24Mi"},
			"initContainers": [
				{"restartPolicy": "Always", "resources": {"requests": {"cpu": "200m", "memory": "100Mi"}}},
				{"resources": {"requests": {"cpu": "2"}}}],
			"containers": [{"resources": {"requests": {"cpu": "500m", "memory": "900Mi", "nvidia.com/gpu": "1"}}}]}},
		{"spec": {"nodeName": "gpu-1", "resources": {"requests": {"cpu": "300m"}}, "containers": [{}]}}]`
	fake.Lists["storageclasses"] = `[{"metadata": {"name": "ssd", "labels": {"tier": "gold"},
		"annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}}]`
	inv, err := open(t, fake).Discover(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, c := range inv.Computes {
		got = append(got, fmt.Sprint(c.Region, " ", c.Name, c.ExternalTags, c.Capacity, c.Used, c.IsAvailable()))
	}
	for _, p := range inv.StorageProfiles {
		got = append(got, fmt.Sprint(p.Region, " ", p.Name, p.ExternalTags, p.Default))
	}
	want := []string{
		"cluster/fsn1 gpu-1[autopilot.syself.com/gpu:true topology.kubernetes.io/region:fsn1] {4 8192 0} {2 {3 1024 1}} true",
		"cluster/default idle[node-role.kubernetes.io/control-plane] {4 8192 0} {0 {0 0 0}} false",
		"cluster/default ssd[tier:gold] true",
		"cluster/fsn1 ssd[tier:gold] true",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestANodeHasTheRoomThatTheSchedulerSees(t *testing.T) {
	for _, c := range []struct{ allocatable, requested, capacity, free int64 }{
		{1920, 0, 1, 1}, {1920, 350, 1, 1}, {1920, 921, 1, 0}, {3920, 900, 3, 3}, {4000, 1, 4, 3}, {940, 0, 1, 0}, {0, 0, 1, 0}, {2000, 2100, 2, -1},
	} {
		capacity, used := room(amount{milliCPU: c.allocatable}, amount{milliCPU: c.requested})
		if capacity.CPU != c.capacity || capacity.CPU-used.CPU != c.free {
			t.Errorf("%+v: got %d of %d used", c, used.CPU, capacity.CPU)
		}
	}
	var node corev1.Node
	err := json.Unmarshal([]byte(`{"status": {"allocatable": {"pods": "110"}}, "spec": {"taints": [
		{"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}, {"key": "spot", "effect": "PreferNoSchedule"},
		{"key": "gpu", "value": "a100", "effect": "NoSchedule"}, {"key": "gpu", "value": "a100", "effect": "NoExecute"}]}}`), &node)
	got := computeOf(&node, inventory.NewRegion("a", "r"), nodeUse{})
	if err != nil || got.MaxMachines != 110 || fmt.Sprint(got.Dedicated) != "[gpu:a100 node-role.kubernetes.io/control-plane]" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestDiscoverSaysWhatItLeavesOut(t *testing.T) {
	fake := kubernetestest.Start(t)
	fake.Create("n1", providertest.Tags("topology.kubernetes.io/region:hel1"))
	fake.Account.Regions, fake.Denied = []string{"fsn1"}, []string{"pods", "storageclasses"}
	inv, err := open(t, fake).Discover(t.Context())
	if err != nil || len(inv.Computes) != 0 || len(inv.NotImported) != 1 {
		t.Fatalf("got %+v, %v", inv, err)
	}
	for _, want := range []string{"regions: hel1", "pods is forbidden", "storageclasses is forbidden"} {
		if !strings.Contains(inv.Warnings.Error(), want) {
			t.Errorf("no warning has %q:\n%v", want, inv.Warnings)
		}
	}
}

func TestKubeconfig(t *testing.T) {
	fake := kubernetestest.Start(t)
	fake.Create("n1", nil)
	path := filepath.Join(t.TempDir(), "config")
	text := fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "bad",
		"clusters": [{"name": "c", "cluster": {"server": %q, "certificate-authority": %q}}],
		"users": [{"name": "good", "user": {"token": %q}}, {"name": "bad", "user": {"token": "old"}}],
		"contexts": [{"name": "good", "context": {"cluster": "c", "user": "good"}},
			{"name": "bad", "context": {"cluster": "c", "user": "bad"}}]}`, fake.Account.Endpoint, fake.Account.CAFile, kubernetestest.Token)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	for connection, want := range map[inventory.Connection]error{
		{Kubeconfig: path, Context: "good"}:        nil,
		{Kubeconfig: path, TokenEnv: "KUBE_TOKEN"}: nil,
		{Kubeconfig: path}:                         provider.ErrUnauthenticated,
		{Kubeconfig: path, Context: "other"}:       provider.ErrSetup,
		{Kubeconfig: path + ".missing"}:            provider.ErrSetup,
	} {
		cluster, err := Open(t.Context(), inventory.Account{Connection: connection}, fake.Env)
		if err == nil {
			_, err = cluster.Read(t.Context(), "n1")
		}
		if !errors.Is(err, want) {
			t.Errorf("%+v: got %v, want %v", connection, err, want)
		}
	}
}

func TestAWrongAddressIsNotAVanishedNode(t *testing.T) {
	fake := kubernetestest.Start(t)
	fake.Account.Endpoint += "/wrong"
	if _, err := open(t, fake).Read(t.Context(), "n1"); err == nil || errors.Is(err, provider.ErrGone) {
		t.Errorf("got %v", err)
	}
}
