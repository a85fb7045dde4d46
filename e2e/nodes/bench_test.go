//go:build e2e

package nodes

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/node/host/hosttest"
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
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
	if err != nil {
		b.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	peakKiB, err := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	if err != nil {
		b.Fatal(err)
	}
	cycles, _ := strconv.ParseFloat(metric(scrape(address), "tagplane_agent_cycles_total"), 64)
	b.ReportMetric(peakKiB*1024/1e6, "peak-resident-MB")
	b.ReportMetric(float64(m.writes.Load())/cycles, "writes/cycle")
	b.ReportMetric(0, "ns/op")
}
