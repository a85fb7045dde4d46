//go:build e2e

package nodes

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/host/hosttest"
	"github.com/tagplane/tagplane/internal/testkit/kubetest"
	"github.com/tagplane/tagplane/internal/testkit/process"
)

func (w *world) testConditions(t *testing.T) {
	m := w.addMachine(t, "sick", nil, hosttest.CPU("vmx"), hosttest.Files{"/etc/passwd": "root\n"})
	m.baseline(t)
	step := func(domain catalog.Domain, status health.Status, condition string, args ...string) kube.Condition {
		t.Helper()
		m.cycle(t, args...)
		node := w.node(t, m.name)
		doc, err := health.Decode(node.Annotations[keys.Health[domain].Name])
		got := node.Condition(domain.Condition())
		if err != nil || doc.Status != status || string(got.Status) != condition {
			t.Fatalf("%s is %+v with %+v (%v), want %s with %s", domain, doc, got, err, status, condition)
		}
		return got
	}
	step(catalog.Disks, health.OK, "False")

	m.Prints("smartctl", failingDisk)
	m.Prints("systemctl", "ActiveState=failed\n")
	m.Write(hosttest.Files{"/etc/passwd": "root\nmallory\n"})
	failed := step(catalog.Disks, health.Failing, "True")
	told := w.events(t, m.name)
	wantText(t, told, "Warning DiskFailing disks is failing (was ok): /dev/sda", "/etc/passwd: contents changed", "services is failing")

	time.Sleep(time.Until(failed.LastHeartbeatTime.Add(time.Second))) // times are kept to the second
	again := step(catalog.Disks, health.Failing, "True")
	if !again.LastTransitionTime.Equal(&failed.LastTransitionTime) || !again.LastHeartbeatTime.After(failed.LastHeartbeatTime.Time) {
		t.Errorf("an unchanged status went from %+v to %+v", failed, again)
	}
	if events := w.events(t, m.name); events != told || m.writes.Load() != 1 {
		t.Errorf("a cycle without a change made %d writes, and left the Events:\n%s", m.writes.Load(), events)
	}

	m.Program("smartctl", "exec sleep 60")
	hung := step(catalog.Disks, health.Unknown, "Unknown", "--config", writeFile(t, "timeout: 1s"))
	if !hung.LastTransitionTime.After(failed.LastTransitionTime.Time) {
		t.Errorf("a new status kept the time of the transition: %+v", hung)
	}
	m.Prints("smartctl", passingDisk)
	step(catalog.Disks, health.OK, "False")
	wantText(t, w.events(t, m.name), "Normal DisksOK")

	step(catalog.Services, health.Failing, "True", "--config", writeFile(t, "tamper: {enabled: false}"))
	node := w.node(t, m.name)
	if _, ok := node.Annotations[keys.Health[catalog.Tamper].Name]; ok || node.Condition("TamperDetected").Type != "" {
		t.Errorf("a check that is off left %v and %+v", node.Annotations, node.Status.Conditions)
	}
}

func (w *world) testAuditAndHealth(t *testing.T) {
	m := w.addMachine(t, "audited", nil, hosttest.CPU("vmx"))
	m.cycle(t)
	wantText(t, w.tagplane(t, 0, "audit"), "1 object: 0 errors, 0 warnings")
	wantText(t, w.tagplane(t, 0, "health"), "audited unknown baremetal ok unknown ok ok unknown ok")

	m.Prints("smartctl", failingDisk)
	m.cycle(t)
	w.AddNode(t, "bare", map[string]string{keys.ImageType.Name: "x", keys.KubeletLocalPending.Name: "true"})
	wantText(t, w.tagplane(t, 1, "health"), "disks failing /dev/sda: SMART did not pass", "bare agent unknown reports no health")
	wantText(t, w.tagplane(t, 0, "health", "-l", keys.ImageType.Name), "bare unknown - ok unknown")

	m.Prints("smartctl", passingDisk)
	m.cycle(t, "--config", writeFile(t, "{storage: off, tamper: off}"))
	wantText(t, w.tagplane(t, 0, "health", m.name, "--strict"), "audited ok baremetal ok off ok ok off ok")
	w.Must(t, http.MethodPatch, kube.NodePath(m.name)+"/status", `{"status":{"conditions":[{"type":"Ready","status":"False","message":"no network"}]}}`)
	wantText(t, w.tagplane(t, 1, "health", m.name), "kubelet failing NotReady: no network")
	later := time.Now().Add(time.Hour).Format(time.RFC3339)
	wantText(t, w.tagplane(t, 1, "audit", "--at", later),
		"Node bare [wrong-object]", "Node bare [missing-machine-type]", "Node bare [pending-too-long]", "Node audited [stale-health]")
}

func (w *world) testFirstBaseline(t *testing.T) {
	m := w.addMachine(t, "fresh", nil, hosttest.CPU("vmx"), hosttest.Files{"/opt/bin/kubelet": "v1"})
	step := func(want metav1.ConditionStatus) {
		t.Helper()
		if log := m.cycle(t, "--baseline-if-missing"); w.node(t, m.name).Condition("TamperDetected").Status != want {
			t.Fatalf("TamperDetected is not %s after:\n%s", want, log)
		}
	}
	const ready = `{"status":{"conditions":[{"type":"Ready","status":%q}]}}`
	w.Must(t, http.MethodPatch, kube.NodePath(m.name)+"/status", fmt.Sprintf(ready, "False"))
	step("Unknown")
	w.Must(t, http.MethodPatch, kube.NodePath(m.name)+"/status", fmt.Sprintf(ready, "True"))
	step("False")
	m.Write(hosttest.Files{"/opt/bin/kubelet": "v2"})
	step("True")
	m.Remove("/var/lib/tagplane-agent")
	step("Unknown")
	step("Unknown")
}

func (w *world) testOutage(t *testing.T) {
	m := w.addMachine(t, "steady", nil, hosttest.CPU("vmx"), gpu())
	address := fmt.Sprint("127.0.0.1:", process.FreePort(t))
	process.Start(t, m.command("run", "--kubeconfig", m.kubeconfig, "--interval", "300ms", "--metrics-listen", address))
	awaitNode := func(what string, holds func(kube.Node) bool) {
		process.Await(t, what, func() error {
			if node := w.node(t, m.name); !holds(node) {
				return fmt.Errorf("the Node is %+v", node)
			}
			return nil
		})
	}
	awaitFailure := func() {
		const counter = "tagplane_agent_publish_failures_total"
		before := metric(scrape(address), counter)
		process.Await(t, "a failed cycle", func() error {
			if now := metric(scrape(address), counter); now == before || now == "" {
				return errors.New("none yet")
			}
			return nil
		})
	}
	isComplete := func(n kube.Node) bool { return n.Labels[keys.GPU.Name] == "true" && len(n.Status.Conditions) == 6 }
	awaitNode("the first cycle", isComplete)
	wantText(t, scrape(address), `tagplane_agent_health_status{domain="disks",status="ok"} 1`)

	w.Must(t, http.MethodDelete, kube.NodePath(m.name), "")
	awaitFailure()
	if _, err := w.Do(kubetest.AdminToken, http.MethodGet, kube.NodePath(m.name), ""); err == nil {
		t.Fatal("the agent brought a deleted Node back")
	}
	w.AddNode(t, m.name, nil)
	awaitNode("the new Node to be filled in", isComplete)

	w.StopAPIServer()
	m.Prints("smartctl", failingDisk)
	awaitFailure()
	w.StartAPIServer(t)
	awaitNode("news from the outage", func(n kube.Node) bool { return isComplete(n) && n.Condition("DiskFailing").Status == "True" })
}

// scrape returns an agent's metrics, or "".
func scrape(address string) string {
	response, err := http.Get("http://" + address + "/metrics")
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return string(text)
}

func metric(text, name string) string {
	_, rest, _ := strings.Cut(text, "\n"+name+" ")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}
