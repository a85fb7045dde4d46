//go:build e2e

package nodes

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/guard"
	"github.com/tagplane/tagplane/internal/node/host/hosttest"
	"github.com/tagplane/tagplane/internal/testkit/kubetest"
	"github.com/tagplane/tagplane/internal/testkit/process"
)

// BenchmarkRunningAgent reports the peak resident memory of an agent that runs
// all five checks and two of a site's, of which one floods, and is scraped. An operation is one write; give
// -benchtime 60x or more, so that the heap reaches its steady size.
func BenchmarkRunningAgent(b *testing.B) {
	w := newWorld(b, false)
	m := w.addMachine(b, "measured", nil, hosttest.CPU("vmx"), gpu(), hosttest.Files{"/usr/bin/kubelet": strings.Repeat("x", 64<<20)})
	for i := range 200 {
		m.Write(hosttest.PCI(fmt.Sprintf("0000:%02x:01.0", i), "8086", "2030", "060400"))
	}
	m.baseline(b)
	address := fmt.Sprint("127.0.0.1:", process.FreePort(b))
	m.Program("ntp", "echo in step")
	m.Program("flood", "head -c 50000000 /dev/zero")
	config := writeFile(b, `{labels: [{key: example.com/nic, when: {pci: {vendor: 15b3}}}],
checks: [{name: ntp, condition: NTPProblem, command: [ntp]}, {name: flood, condition: Flood, command: [flood]}]}`)
	w.applyPolicy(b, m, config, "NTPProblem", true)
	cmd := m.command("run", "--config", config, "--kubeconfig", m.kubeconfig, "--interval", "1s", "--metrics-listen", address)
	process.Start(b, cmd)
	for b.Loop() {
		before := m.writes.Load()
		process.Await(b, "a cycle", func() error {
			if m.writes.Load() == before {
				return errors.New("no write yet")
			}
			return nil
		})
		scrape(address)
	}
	cycles, _ := strconv.ParseFloat(metric(scrape(address), "tagplane_agent_cycles_total"), 64)
	b.ReportMetric(peakResidentMB(b, cmd), "peak-resident-MB")
	b.ReportMetric(float64(m.writes.Load())/cycles, "writes/cycle")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkGuard starts a guard on 5,000 Nodes of a usual size, of which 600 are
// failing, and reports what it takes to reach the cap. Give -benchtime 1x.
func BenchmarkGuard(b *testing.B) {
	const nodes, failing, limit = 5000, 600, 500
	w, program := newWorld(b, false), build(b, "tagplane")
	images := strings.Repeat(`{"names":["registry.example.com/app@sha256:`+strings.Repeat("0", 64)+`"],"sizeBytes":1},`, 50)
	client, err := kube.NewWrapped(&rest.Config{Host: w.URL, BearerToken: kubetest.AdminToken, TLSClientConfig: rest.TLSClientConfig{CAFile: w.CAFile}},
		func(transport http.RoundTripper) *http.Client { return &http.Client{Transport: transport} })
	if err != nil {
		b.Fatal(err)
	}
	for i := range nodes {
		status := map[bool]string{true: "True", false: "False"}[i < failing]
		node := fmt.Sprintf(`{"apiVersion":"v1","kind":"Node","metadata":{"name":"n%d"},"status":{"images":[%s{}],"conditions":[
			{"type":"DiskFailing","status":%q,"lastTransitionTime":"2020-01-01T00:00:00Z","lastHeartbeatTime":%q}]}}`,
			i, images, status, time.Now().Format(time.RFC3339))
		if _, err := kube.Apply(b.Context(), client, kube.NodePath(fmt.Sprint("n", i)), "kubelet", json.RawMessage(node)); err != nil {
			b.Fatal(err)
		}
	}
	cmd := exec.Command(program, "nodes", "guard", "--kubeconfig", w.KubeconfigFor(b, w.guardToken(b)))
	lists := w.nodeLists(b)
	for b.Loop() {
		process.Start(b, cmd)
		process.Await(b, "the cap", func() error {
			time.Sleep(time.Second)
			if events := w.Must(b, http.MethodGet, "/api/v1/events?fieldSelector=reason=TaintCapReached", ""); !bytes.Contains(events, []byte("not tainted")) {
				return errors.New("not reached yet")
			}
			return nil
		})
	}
	b.ReportMetric(w.nodeLists(b)-lists, "pages-listed")
	b.ReportMetric(peakResidentMB(b, cmd), "peak-resident-MB")
	if got := bytes.Count(w.Must(b, http.MethodGet, kube.NodesPath, ""), []byte(`"key":"`+guard.TaintPrefix)); got != limit {
		b.Errorf("%d nodes are tainted", got)
	}
}

// nodeLists returns how many requests for a page of Nodes the API server has counted.
func (w *world) nodeLists(tb testing.TB) (count float64) {
	for line := range strings.Lines(string(w.Must(tb, http.MethodGet, "/metrics", ""))) {
		if strings.HasPrefix(line, "apiserver_request_total{") && strings.Contains(line, `resource="nodes"`) && strings.Contains(line, `verb="LIST"`) {
			value, _ := strconv.ParseFloat(strings.Fields(line)[1], 64)
			count += value
		}
	}
	return count
}

func peakResidentMB(b *testing.B, cmd *exec.Cmd) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
	if err != nil {
		b.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	kibibytes, err := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	if err != nil {
		b.Fatal(err)
	}
	return kibibytes * 1024 / 1e6
}
