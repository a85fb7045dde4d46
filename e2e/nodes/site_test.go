//go:build e2e

package nodes

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/host/hosttest"
	"github.com/tagplane/tagplane/internal/testkit/process"
)

// applyPolicy applies the policy of a configuration, and waits until it allows or refuses a condition.
func (w *world) applyPolicy(tb testing.TB, m *machine, config, condition string, allowed bool) {
	tb.Helper()
	policy, err := exec.Command(w.agent, "policy", "--config", config).Output()
	if err != nil {
		tb.Fatal(err)
	}
	w.Kubectl(tb, string(policy), "apply", "--validate=strict", "-f", "-")
	token := w.agentToken(tb, m.name)
	patch := fmt.Sprintf(`{"status":{"conditions":[{"type":"Ready","status":"True","reason":"KubeletReady"},{"type":%q,"status":"Unknown"}]}}`, condition)
	process.Await(tb, "the new policy", func() error {
		if _, err := w.Do(token, http.MethodPatch, kube.NodePath(m.name)+"/status?dryRun=All", patch); (err == nil) != allowed {
			return fmt.Errorf("setting %s: %w", condition, err)
		}
		return nil
	})
}

func (w *world) testSite(t *testing.T) {
	const label, annotation = "example.com/avx512", "autopilot.syself.com/check-ntp"
	m := w.addMachine(t, "site", map[string]string{"team": "ml"}, hosttest.CPU("avx512f"))
	m.Program("ntp", "echo off by 3s; exit 1")
	plain, config := writeFile(t, ""), writeFile(t, `
labels: [{key: `+label+`, when: {cpuFlag: avx512f}}]
checks: [{name: ntp, condition: NTPProblem, command: [ntp]}]`)

	output, _ := m.command("run", "--once", "--kubeconfig", m.kubeconfig, "--config", config).CombinedOutput()
	wantText(t, string(output), "only its own labels", "apply the output of tagplane-agent policy")
	w.applyPolicy(t, m, config, "NTPProblem", true)
	m.cycle(t, "--config", config)
	m.wantLabel(t, label, "true")
	if got := w.node(t, m.name).Condition("NTPProblem"); got.Status != "True" || got.Message != "off by 3s" {
		t.Errorf("the condition is %+v", got)
	}
	wantText(t, w.tagplane(t, 1, "health", m.name), "ntp failing off by 3s")
	token := w.agentToken(t, m.name)
	if _, err := w.Do(token, http.MethodPatch, kube.NodePath(m.name), `{"metadata":{"labels":{"example.com/other":"x"}}}`); err == nil {
		t.Error("a label that is not configured was accepted")
	}

	// The policy may lose the keys before the agents do. They still remove them, and nothing else.
	w.applyPolicy(t, m, plain, "NTPProblem", false)
	m.cycle(t, "--config", plain)
	m.wantLabel(t, label, "")
	node := w.node(t, m.name)
	if node.Annotations[annotation] != "" || node.Condition("NTPProblem").Type != "" || node.Condition("Ready").Status != "True" {
		t.Errorf("the check left %v and %+v", node.Annotations, node.Status.Conditions)
	}
	client, err := kube.Connect(m.kubeconfig, "")
	if err == nil {
		intent := node.Intent()
		intent.Labels = map[string]string{"team": "ml"}
		_, err = kube.Apply(t.Context(), client, kube.NodePath(m.name), "tagplane-agent-labels", intent)
	}
	if err == nil || !strings.Contains(err.Error(), "may manage only its own") {
		t.Errorf("sharing another's label, which would let the agent remove it: got %v", err)
	}
}
