//go:build e2e

package nodes

import (
	"fmt"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/tagplane/tagplane/internal/kube"
)

// testImport asks how many machines of 1 CPU and 1 GiB fit on each node, and then lets the scheduler fill it.
func (w *world) testImport(t *testing.T) {
	const plane, most = "node-role.kubernetes.io/control-plane", 4
	cases := []struct {
		name, allocatable, running, taint, tolerated string
		want                                         int
	}{
		{name: "small", allocatable: `"cpu":"1920m"`, running: `"cpu":"350m"`, want: 1},
		{name: "tiny", allocatable: `"cpu":"940m"`, want: 0},
		{name: "odd-cpu", allocatable: `"cpu":"3920m"`, running: `"cpu":"900m"`, want: 3},
		{name: "odd-memory", allocatable: `"memory":"2097752Ki"`, running: `"memory":"500Ki"`, want: 2},
		{name: "few-pods", allocatable: `"pods":"3"`, running: `"cpu":"1m"`, want: 2},
		{name: "full", allocatable: `"pods":"1"`, running: `"cpu":"1m"`, want: 0},
		{name: "plane", taint: plane + ":NoSchedule", want: 0},
		{name: "asked-for", taint: plane + ":NoSchedule", tolerated: plane, want: most},
		{name: "evicting", taint: "gpu=a100:NoExecute", want: 0},
		{name: "unloved", taint: "spot:PreferNoSchedule", want: most},
	}
	for _, c := range cases {
		w.AddNode(t, c.name, map[string]string{"case": c.name})
		w.Must(t, http.MethodPatch, kube.NodePath(c.name)+"/status", `{"status":{"allocatable":{`+c.allocatable+`}}}`)
		if c.taint != "" {
			w.Kubectl(t, "", "taint", "node", c.name, c.taint)
		}
		if c.running != "" {
			w.Must(t, http.MethodPost, "/api/v1/namespaces/default/pods", fmt.Sprintf(`{"metadata":{"name":%q},
				"spec":{"nodeName":%[1]q,"containers":[{"name":"c","image":"none","resources":{"requests":{%s}}}]}}`, c.name, c.running))
		}
	}
	inventory := filepath.Join(t.TempDir(), "cluster.yaml")
	if code, output := execute(t.Context(), "", "import", "kubernetes", "--kubeconfig", w.Kubeconfig, "--out", inventory); code != 0 {
		t.Fatal(output)
	}
	for _, c := range cases {
		constraints, rule := fmt.Sprintf(`{tag: "case:%s"}`, c.name), fmt.Sprintf(`"nodeSelector":{"case":%q}`, c.name)
		if c.tolerated != "" {
			constraints += fmt.Sprintf(`, {tag: %q}`, c.tolerated)
			rule += fmt.Sprintf(`,"tolerations":[{"key":%q}]`, c.tolerated)
		}
		ours, theirs := 0, 0
		for ; ours < most; ours++ {
			template := fmt.Sprintf(`{formatVersion: 1, resources: {app: {type: Cloud.Machine,
  properties: {count: %d, cpuCount: 1, totalMemoryMB: 1024, constraints: [%s]}}}}`, ours+1, constraints)
			if code, output := execute(t.Context(), template, "simulate", "-", "-i", inventory); code == 1 {
				break
			} else if code != 0 {
				t.Fatal(output)
			}
		}
		for ; theirs < most; theirs++ {
			name := fmt.Sprint(c.name, "-", theirs)
			if theirs >= c.want { // below that, a refusal may only mean that the scheduler has not heard of the Node yet
				name = "maybe-" + name
			}
			if w.schedule(t, name, rule) == "" {
				break
			}
		}
		if ours != theirs || ours != c.want {
			t.Errorf("%s: we fit %d and the scheduler %d, want %d", c.name, ours, theirs, c.want)
		}
	}
}
