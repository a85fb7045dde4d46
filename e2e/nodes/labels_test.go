//go:build e2e

package nodes

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tagplane/tagplane/internal/node/host/hosttest"
	"github.com/tagplane/tagplane/internal/testkit/process"
)

func (w *world) testScheduling(t *testing.T) {
	w.addMachine(t, "metal-gpu", nil, hosttest.CPU("vmx"), gpu()).cycle(t)
	w.addMachine(t, "metal-plain", nil, hosttest.CPU("svm")).cycle(t)
	w.addMachine(t, "cloud", nil, hosttest.CPU("vmx hypervisor")).cycle(t)

	wantsGPU := `"nodeSelector":{"autopilot.syself.com/gpu":"true"}`
	avoidsRootServers := `"affinity":{"nodeAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":{"nodeSelectorTerms":[
		{"matchExpressions":[{"key":"instance.hetzner.cloud/is-root-server","operator":"NotIn","values":["true"]}]}]}}}`
	// Three of each, which the scheduler would otherwise spread.
	for i := range 3 {
		for want, rule := range map[string]string{"metal-gpu": wantsGPU, "cloud": avoidsRootServers} {
			if got := w.schedule(t, fmt.Sprint(want, i), rule); got != want {
				t.Errorf("a Pod for %s went to %q", want, got)
			}
		}
	}
	if got := w.schedule(t, "maybe-both", wantsGPU+","+avoidsRootServers); got != "" {
		t.Errorf("a Pod that no node suits went to %s", got)
	}
}

// schedule returns the node that the scheduler chose for a new Pod. Only for
// a name that begins with "maybe-" does it take none for an answer, and return "".
func (w *world) schedule(t *testing.T, name, rule string) (node string) {
	const pods = "/api/v1/namespaces/default/pods"
	w.Must(t, http.MethodPost, pods, fmt.Sprintf(`{"metadata":{"name":%q},
		"spec":{%s,"containers":[{"name":"c","image":"none","resources":{"requests":{"cpu":"1","memory":"1Gi"}}}]}}`, name, rule))
	process.Await(t, "the scheduler", func() error {
		pod := decode[struct {
			Spec   struct{ NodeName string }
			Status struct{ Conditions []struct{ Reason string } }
		}](t, w.Must(t, http.MethodGet, pods+"/"+name, ""))
		if node = pod.Spec.NodeName; node == "" && (!strings.HasPrefix(name, "maybe-") || len(pod.Status.Conditions) == 0) {
			return errors.New("no verdict yet")
		}
		return nil
	})
	return node
}

func (w *world) testRemovedCard(t *testing.T) {
	m := w.addMachine(t, "card", nil, hosttest.CPU("vmx"), gpu())
	m.cycle(t)
	m.wantLabel(t, keys.GPU.Name, "true")

	m.Write(hosttest.Files{gpuCard + "/device/": ""})
	m.Remove("/proc/cpuinfo")
	wantText(t, m.cycle(t), "cannot decide "+keys.GPU.Name)
	m.wantLabel(t, keys.GPU.Name, "true")
	m.wantLabel(t, keys.MachineType.Name, "baremetal")
	m.wantLabel(t, keys.RootServer.Name, "true")
	m.wantLabel(t, keys.Virtualization.Name, "kvm")

	m.Write(hosttest.CPU("vmx"))
	m.Remove(gpuCard)
	m.cycle(t)
	m.wantLabel(t, keys.GPU.Name, "")
	m.wantLabel(t, keys.Virtualization.Name, "kvm")
	wantText(t, w.events(t, m.name), "Warning LabelsChanged removed "+keys.GPU.Name)
}

func (w *world) testKubeletLabels(t *testing.T) {
	registered := map[string]string{keys.GPU.Name: "true", keys.TPM.Name: "true", keys.Worker.Name: "true"}
	m := w.addMachine(t, "flagged", registered, hosttest.CPU("vmx"), gpu())
	m.cycle(t)
	m.wantLabel(t, keys.TPM.Name, "")
	m.wantLabel(t, keys.GPU.Name, "true")
	m.Remove(gpuCard)
	m.cycle(t)
	m.wantLabel(t, keys.GPU.Name, "")
	m.wantLabel(t, keys.Worker.Name, "true")
}

func (w *world) testOtherManagers(t *testing.T) {
	m := w.addMachine(t, "shared", map[string]string{keys.Hostname.Name: "as-registered"}, hosttest.CPU("vmx"), gpu())
	w.Must(t, http.MethodPatch, "/api/v1/nodes/shared?fieldManager=kubectl-label",
		`{"metadata":{"labels":{"team":"ml","autopilot.syself.com/tpm":"true"},"annotations":{"note":"mine"}}}`)
	ready := w.node(t, m.name).Condition("Ready")
	m.cycle(t)
	m.Remove(gpuCard)
	allOff := writeFile(t, "{storage: off, disks: off, certs: off, tamper: off, services: off}")
	wantText(t, m.cycle(t, "--config", allOff), keys.TPM.Name+" does not fit this host")

	m.wantLabel(t, "team", "ml")
	m.wantLabel(t, keys.TPM.Name, "true")
	m.wantLabel(t, keys.Hostname.Name, "as-registered")
	node := w.node(t, m.name)
	if diff := cmp.Diff(map[string]string{"note": "mine"}, node.Annotations); diff != "" {
		t.Errorf("annotations (-want +got):\n%s", diff)
	}
	if len(node.Status.Conditions) != 1 || node.Condition("Ready") != ready || ready.Status != "True" {
		t.Errorf("conditions = %+v, want only %+v", node.Status.Conditions, ready)
	}
	if m.cycle(t, "--config", allOff); m.writes.Load() != 0 {
		t.Errorf("a cycle with nothing to say made %d writes", m.writes.Load())
	}
}

func (w *world) testTopology(t *testing.T) {
	m := w.addMachine(t, "zoned", nil, hosttest.CPU("vmx"))
	m.cycle(t, "--datacenter", "FSN1-DC14")
	m.wantLabel(t, keys.Zone.Name, "fsn1-dc14")
	m.cycle(t, "--datacenter", "nbg1-dc3")
	m.wantLabel(t, keys.Region.Name, "nbg1")

	w.Must(t, http.MethodPatch, "/api/v1/nodes/zoned?fieldManager=cloud-controller",
		`{"metadata":{"labels":{"topology.kubernetes.io/zone":"nbg1-dc4"}}}`)
	wantText(t, m.cycle(t, "--datacenter", "nbg1-dc3"), "as someone else set it")
	m.wantLabel(t, keys.Zone.Name, "nbg1-dc4")
	m.cycle(t)
	m.wantLabel(t, keys.Zone.Name, "nbg1-dc4")
	m.wantLabel(t, keys.Region.Name, "")
}

func (w *world) testKubeletCredentials(t *testing.T) {
	m := w.addMachine(t, kubeletNode, nil, hosttest.CPU("vmx"), gpu())
	m.kubeconfig = w.KubeconfigFor(t, kubeletToken)
	m.cycle(t, "--datacenter", "fsn1-dc14")
	m.wantLabel(t, keys.GPU.Name, "true")
	m.wantLabel(t, keys.Worker.Name, "true")
	wantText(t, w.events(t, m.name), "tamper is unknown")

	m.Write(hosttest.Files{"/etc/kubernetes/manifests/kube-apiserver.yaml": "kind: Pod\n"})
	m.cycle(t)
	m.wantLabel(t, keys.Worker.Name, "")
	m.wantLabel(t, keys.RootServer.Name, "")
	m.wantLabel(t, keys.ControlPlane.Name, "")
}

// events returns a line for each Event of a Node.
func (w *world) events(t *testing.T, node string) (text string) {
	answer := w.Must(t, http.MethodGet, "/api/v1/events?fieldSelector=involvedObject.uid="+string(w.node(t, node).UID), "")
	for _, e := range decode[struct {
		Items []struct{ Type, Reason, Message string }
	}](t, answer).Items {
		text += fmt.Sprintln(e.Type, e.Reason, e.Message)
	}
	return text
}
