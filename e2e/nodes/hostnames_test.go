//go:build e2e

package nodes

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/kube"
)

func (w *world) testKeepHostnames(t *testing.T) {
	// create returns the new object's path, and metadata that makes it an owner.
	create := func(kind, name, metadata, spec string) (path, asOwner string) {
		version := "cluster.x-k8s.io/v1beta1"
		if strings.HasPrefix(kind, "Hetzner") {
			version = "infrastructure." + version
		}
		path = "/apis/" + version + "/namespaces/default/" + strings.ToLower(kind) + "s"
		answer := w.Must(t, http.MethodPost, path,
			fmt.Sprintf(`{"apiVersion":%q,"kind":%q,"metadata":{"name":%q%s},"spec":{%s}}`, version, kind, name, metadata, spec))
		t.Cleanup(func() { w.Must(t, http.MethodDelete, path, "") })
		path += "/" + name
		uid := decode[kube.Node](t, answer).UID
		return path, fmt.Sprintf(`,"ownerReferences":[{"apiVersion":%q,"kind":%q,"name":%q,"uid":%q}]`, version, kind, name, uid)
	}
	family := func(name, metadata string) []string {
		deployment, owner := create("MachineDeployment", name, metadata, `"clusterName":"prod","template":{
			"metadata":{"annotations":{"keep":"me"}},"spec":{"infrastructureRef":{"kind":"HetznerBareMetalMachineTemplate"}}}`)
		set, owner := create("MachineSet", name+"-a", owner, "")
		machine, owner := create("Machine", name+"-a-1", owner, `"infrastructureRef":{"kind":"HetznerBareMetalMachine","name":"`+name+`-host"}`)
		host, _ := create("HetznerBareMetalMachine", name+"-host", owner, "")
		return []string{deployment, set, machine, host}
	}
	wantMarked := func(want string, paths ...string) {
		t.Helper()
		for _, path := range paths {
			if got := decode[kube.Node](t, w.Must(t, http.MethodGet, path, "")).Annotations[keys.ConstantHostname.Name]; got != want {
				t.Errorf("the marker of %s is %q, want %q", path, got, want)
			}
		}
	}
	create("Cluster", "prod", "", `"topology":{"workers":{"machineDeployments":[{"name":"cloud"},{"name":"big"}]}}`)
	ours, theirs := family("metal", `,"labels":{"topology.cluster.x-k8s.io/deployment-name":"big"}`), family("other", "")
	w.AddNode(t, "metal-host", map[string]string{keys.MachineType.Name: "hcloud"})

	wantText(t, w.tagplane(t, 2, "keep-hostnames", "metl"), `did you mean "metal"`)
	wantText(t, w.tagplane(t, 0, "keep-hostnames", "metal", "--dry-run"), "metal-host would be marked")
	wantMarked("", ours...)

	output := w.tagplane(t, 0, "keep-hostnames", "metal")
	wantText(t, output, "maxSurge is 1 by default", "A ClusterClass manages")
	wantMarked("true", ours...)
	wantMarked("", append(theirs, kube.NodePath("metal-host"))...)
	wantText(t, string(w.Must(t, http.MethodGet, ours[0], "")), `"annotations":{"`+keys.ConstantHostname.Name+`":"true","keep":"me"}`)
	wantText(t, w.tagplane(t, 0, "audit"), "MachineDeployment default/metal [hostnames-not-kept]", "10 objects: 0 errors, 1 warning")

	// The command that it prints must work as it stands.
	_, arguments, _ := strings.Cut(output, "kubectl --kubeconfig ")
	printed := exec.Command("sh", "-c", "kubectl --kubeconfig "+arguments)
	printed.Env = append(printed.Environ(), "KUBECACHEDIR="+t.TempDir())
	if text, err := printed.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	w.Must(t, http.MethodPatch, ours[0], `{"spec":{"strategy":{"rollingUpdate":{"maxSurge":0}}}}`)
	output = w.tagplane(t, 0, "keep-hostnames", "metal", "--strict")
	if strings.Count(output, "already marked") != 4 || strings.Contains(output, "ClusterClass") {
		t.Errorf("a second run printed:\n%s", output)
	}
}
