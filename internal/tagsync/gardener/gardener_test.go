package gardener

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/tag"
	"github.com/tagplane/tagplane/tag/dialect"
)

const manifest = `kind: Secret
---
kind: Shoot
metadata: {name: shop, namespace: garden-retail}
spec:
  provider:
    type: azure
    workers:
    - name: db
      labels:
        Team/Name: first
        version: 1.10
        team name: second
        NAME: mine
`

func file(text string) source.File { return source.File{Name: "s.yaml", Text: []byte(text)} }

func mustRead(t *testing.T) *Shoot {
	t.Helper()
	shoot, problems := Read(file(manifest), Overrides{})
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return shoot
}

func TestIdentity(t *testing.T) {
	const spec = "spec: {provider: {workers: []}}\n"
	for _, c := range []struct {
		text      string
		overrides Overrides
		want      string
	}{
		{"metadata: {name: a, namespace: garden}\n" + spec, Overrides{}, "shoot--garden--a shoot--garden--a"},
		{"metadata: {name: a, namespace: garden-p}\nstatus: {technicalID: old}\n" + spec, Overrides{}, "old old"},
		{"status: {technicalID: old}\n" + spec, Overrides{TechnicalID: "new"}, "new new"},
		{"spec: {provider: {infrastructureConfig: {resourceGroup: {name: rg}}}}", Overrides{TechnicalID: "id"}, "id rg"},
		{"spec: {provider: {infrastructureConfig: {resourceGroup: {name: rg}}}}", Overrides{"id", "other"}, "id other"},
	} {
		shoot, problems := Read(file("kind: Shoot\n"+c.text), c.overrides)
		if shoot == nil || shoot.TechnicalID+" "+shoot.ResourceGroup != c.want {
			t.Errorf("%s: got %v, %v; want %s", c.text, shoot, problems, c.want)
		}
	}
}

func TestMalformed(t *testing.T) {
	const head = "kind: Shoot\nstatus: {technicalID: id}\n"
	for text, want := range map[string]string{
		"":                    "s.yaml: there is no manifest with kind: Shoot",
		head + "---\n" + head: "s.yaml:4:1: the file has 2 Shoots; choose one with --technical-id",
		head:                  "s.yaml:1:1: the Shoot has no spec.provider",
		`{kind: Shoot, status: {technicalID: "a\0"}}`:                   "s.yaml:1:37: status.technicalID must be one line of text",
		"kind: Shoot\nmetadata: {name: a, namespace: garden-dev-a1b2c}": "s.yaml:2:32: Gardener may have ended this namespace in a hash, so the technical ID is shoot--dev--a or shoot--dev-a1b2c--a",
		head + "spec: {provider: {infrastructureConfig: {zoned: 3}}}":   "zoned must be true or false",
		head + "spec: [a]":                                                     "s.yaml:3:7: spec must be a map, not a list",
		head + "spec: {provider: {type: aws}}":                                 `s.yaml:3:25: this Shoot runs on "aws"`,
		"kind: Shoot\nmetadata: {name: a, namespace: default}":                 "s.yaml:2:11: the Shoot's technical ID is not known",
		head + "spec: {provider: {workers: {name: a}}}":                        "workers must be a list, not a map",
		head + "spec: {provider: {workers: [a, null]}}":                        "a worker pool must be a map, not nothing",
		head + "spec: {provider: {workers: [{}]}}":                             "a worker pool needs a name",
		head + "spec: {provider: {workers: [{name: a}, {name: a}]}}":           `the pool "a" is already defined on line 3`,
		head + "spec: {provider: {workers: [{name: a, labels: [x]}]}}":         "labels must be a map, not a list",
		head + "spec: {provider: {workers: [{name: a, labels: {k: [1, 2]}}]}}": `the value of the label "k" must be text`,
	} {
		if shoot, problems := Read(file(text), Overrides{}); shoot != nil || !strings.Contains(problems.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, problems, want)
		}
	}
}

func TestOneShootIsChosenFromAList(t *testing.T) {
	item := func(kind, name, cloud string) string {
		return fmt.Sprintf(`{%s "metadata": {"name": %q, "namespace": "garden-p"}, "spec": {"provider": {"type": %q, "workers": [{"name": %[2]q}]}}}`,
			kind, name, cloud)
	}
	const kind = `"kind": "Shoot",`
	other, wanted := item(kind, "a", "aws"), item(kind, "b", "azure")
	for name, text := range map[string]string{
		"kubectl":   `{"kind": "List", "items": [` + other + "," + wanted + `]}`,
		"the API":   `{"kind": "ShootList", "items": [` + item("", "a", "aws") + "," + item("", "b", "azure") + `]}`,
		"jq":        "[" + other + "," + wanted + "]",
		"documents": other + "\n---\n" + item(`"kind": "shoot",`, "b", "Azure"),
	} {
		if shoot, problems := Read(file(text), Overrides{TechnicalID: "shoot--p--b"}); shoot == nil || shoot.Pools[0].Name != "b" {
			t.Errorf("%s: got %v, %v", name, shoot, problems)
		}
		for _, id := range []string{"", "shoot--p--other"} {
			if shoot, problems := Read(file(text), Overrides{TechnicalID: id}); shoot != nil || !strings.Contains(problems.Error(), "shoot--p--b") {
				t.Errorf("%s with %q: got %v, %v", name, id, shoot, problems)
			}
		}
	}
	if _, problems := Read(file("["+wanted+","+wanted+"]"), Overrides{TechnicalID: "shoot--p--b"}); !strings.Contains(problems.Error(), "already on line 1") {
		t.Errorf("twice: got %v", problems)
	}
}

func TestVMTags(t *testing.T) {
	shoot := mustRead(t)
	result, problems := shoot.VMTags(shoot.Pools[0], dialect.KeepLast)
	const want = "[Name:shoot--retail--shop kubernetes.io-cluster-shoot--retail--shop:1 kubernetes.io-role-node:1 kubernetes.io_arch:amd64 " +
		"networking.gardener.cloud_node-local-dns-enabled:false node.kubernetes.io_role:node team_name:second version:1.10 " +
		"worker.garden.sapcloud.io_group:db worker.gardener.cloud_cri-name:containerd worker.gardener.cloud_pool:db " +
		"worker.gardener.cloud_system-components:true]"
	if got := fmt.Sprint(result.Tags); got != want {
		t.Errorf("got %s", got)
	}
	const warnings = `s.yaml:11:9: pool "db": on azure, "Team/Name=first" and "team name=second" share the key "team_name"; ` +
		`"team name=second" is written last and wins` + "\n" +
		`s.yaml:14:9: pool "db": on azure, "NAME=mine" and "Name=shoot--retail--shop" share the key "Name"; ` +
		`"Name=shoot--retail--shop" is protected and wins`
	if problems.Err() != nil || problems.Error() != warnings {
		t.Errorf("got %v", problems)
	}
	if _, problems := shoot.VMTags(shoot.Pools[0], dialect.Refuse); problems.Err() == nil || len(problems) != 1 {
		t.Errorf("refusing: got %v", problems)
	}
}

func TestGardenersLabels(t *testing.T) {
	labels := func(n int) (text string) {
		for i := range n {
			text += fmt.Sprintf("k%d: v, ", i)
		}
		return "labels: {" + text + "}"
	}
	for _, c := range []struct{ worker, has, lacks, problem string }{
		{worker: "", has: "networking.gardener.cloud_node-local-dns-enabled:true", lacks: agentSecretKey},
		{worker: "machine: {architecture: arm64}", has: "kubernetes.io_arch:arm64"},
		{worker: "machine: {type: Standard_D4pds_v5}", has: "kubernetes.io_arch:arm64"},
		{worker: "machine: {type: Standard_NP10s}", has: "kubernetes.io_arch:amd64"},
		{worker: "systemComponents: {allow: false}", lacks: "system-components"},
		{worker: "cri: {name: containerd, containerRuntimes: [{type: gVisor}]}", has: "containerruntime.worker.gardener.cloud_gvisor:true"},
		{worker: "labels: {worker.gardener.cloud/pool: w}", has: poolKey + ":w"},
		{worker: "labels: {worker.gardener.cloud/pool: other}", has: poolKey + ":w", lacks: "other", problem: "is protected and wins"},
		{worker: "labels: {" + agentSecretKey + ": mine}", lacks: agentSecretKey, problem: "is protected and wins"},
		{worker: labels(39), has: "k38:v"},
		{worker: labels(40), problem: `there are 51; the first too many is "k39=v"; 11 of them are Gardener's own`},
	} {
		shoot, problems := Read(file("kind: Shoot\nspec: {systemComponents: {nodeLocalDNS: {enabled: true}}, provider: {"+
			"infrastructureConfig: {zoned: true}, workers: [{name: w, "+c.worker+"}]}}"), Overrides{TechnicalID: "id"})
		if shoot == nil {
			t.Fatal(problems)
		}
		vm, problems := shoot.VMTags(shoot.Pools[0], dialect.KeepLast)
		got := fmt.Sprint(vm.Tags)
		if !strings.Contains(got, c.has) || c.lacks != "" && strings.Contains(got, c.lacks) || len(shoot.ScaleSetTags("w")) > 0 {
			t.Errorf("%.60s: got %s", c.worker, got)
		}
		if !strings.Contains(problems.Error(), c.problem) || c.problem == "" && len(problems) > 0 {
			t.Errorf("%.60s: got %v", c.worker, problems)
		}
	}
}

func TestBastionName(t *testing.T) {
	for name, want := range map[string]string{"x": "shoot--retail--shop-x-bastion-", "cli-0123456789abcdef": "shoot--retail--shop-cli-012345678-bastion-"} {
		want += fmt.Sprintf("%x", sha256.Sum256([]byte("shoot--retail--shop-"+name)))[:5]
		if got := mustRead(t).Bastion(name).Name; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func inGroup(tags ...string) Resource {
	r := Resource{ResourceGroup: "SHOOT--retail--shop"}
	for _, text := range tags {
		t, _ := tag.Parse(text)
		r.Tags = append(r.Tags, t)
	}
	return r
}

func TestOwnership(t *testing.T) {
	shoot := mustRead(t)
	bastion := shoot.Bastion("b")
	scaleSet := func(r Resource) Verdict { _, verdict := shoot.OwnsScaleSet(r); return verdict }
	const cluster = "kubernetes.io-cluster-shoot--retail--shop"
	for i, c := range []struct {
		got Verdict
		why string
	}{
		{shoot.OwnsVM(inGroup(strings.ToUpper(cluster)+":x", roleKey)), ""},
		{shoot.OwnsVM(inGroup(cluster+"2:1", roleKey)), `it lacks the tag "` + cluster + `"`},
		{shoot.OwnsVM(inGroup(cluster)), `it lacks the tag "kubernetes.io-role-node"`},
		{shoot.OwnsVM(Resource{"other", inGroup(cluster, roleKey).Tags}), `it is outside the resource group "shoot--retail--shop"`},
		{scaleSet(inGroup(scaleSetKey+":1", scaleSetPoolKey+":db")), ""},
		{scaleSet(inGroup(scaleSetKey+":1", scaleSetPoolKey+":db2")), `the Shoot has no pool "db2"`},
		{scaleSet(inGroup(scaleSetPoolKey + ":db")), `it lacks the tag "` + scaleSetKey + `"`},
		{shoot.OwnsPublicIP(inGroup("managed-by-gardener:true", "gardener-shoot-name:shoot--retail--shop")), ""},
		{shoot.OwnsPublicIP(inGroup("gardener-shoot-name:shoot--retail--shop")), `it lacks the tag "managed-by-gardener"`},
		{
			shoot.OwnsPublicIP(inGroup("managed-by-gardener:true", "gardener-shoot-name:other")),
			`its tag "gardener-shoot-name" is "other", not "shoot--retail--shop"`,
		},
		{shoot.OwnsBastionPart(bastion, inGroup("name:"+bastion.Name, "Type:gardenctl")), ""},
		{shoot.OwnsBastionPart(bastion, inGroup("Name:"+bastion.Name)), `it lacks the tag "Type"`},
	} {
		if want := (Verdict{Ours: c.why == "", Why: c.why}); c.got != want {
			t.Errorf("case %d: got %+v, want %+v", i, c.got, want)
		}
	}
}

func TestPoolOfVM(t *testing.T) {
	shoot, scaleSet := mustRead(t), inGroup(scaleSetKey+":1", scaleSetPoolKey+":db")
	for i, c := range []struct {
		vm, scaleSet Resource
		want         string
	}{
		{inGroup(poolKey + ":db"), Resource{}, "db"},
		{inGroup(), scaleSet, "db"},
		{inGroup(poolKey + ":gone"), Resource{}, ""},
	} {
		if pool, ok := shoot.PoolOfVM(c.vm, c.scaleSet); pool.Name != c.want || ok != (c.want != "") {
			t.Errorf("case %d: got %q, %v", i, pool.Name, ok)
		}
	}
}

func TestIsOwnershipKey(t *testing.T) {
	plain, worker, bastion := inGroup("Name:x").Tags, inGroup(roleKey).Tags, inGroup("Type:gardenctl").Tags
	got := fmt.Sprint(
		IsOwnershipKey("Kubernetes.io-cluster-x", nil), IsOwnershipKey("name", worker), IsOwnershipKey("Type", bastion),
		IsOwnershipKey("Name", plain), IsOwnershipKey("Type", worker), IsOwnershipKey("team", bastion),
	)
	if got != "true true true false false false" {
		t.Errorf("got %s", got)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(manifest)
	f.Add(`{"kind": "List", "items": [{"kind": "Shoot", "status": {"technicalID": 1}, "spec": {"provider": {}}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		decoded, err := source.Decode("s.yaml", []byte(text))
		if err != nil {
			return
		}
		shoot, problems := Read(decoded, Overrides{})
		if (shoot == nil) != (problems.Err() != nil) {
			t.Fatalf("got %v with %v", shoot, problems)
		}
		for i := 0; shoot != nil && i < len(shoot.Pools); i++ {
			vm, problems := shoot.VMTags(shoot.Pools[i], dialect.KeepLast)
			if verdict := shoot.OwnsVM(Resource{shoot.ResourceGroup, vm.Tags}); problems.Err() == nil && !verdict.Ours {
				t.Fatalf("a VM with the tags %q is not the Shoot's: %s", vm.Tags, verdict.Why)
			}
		}
	})
}
