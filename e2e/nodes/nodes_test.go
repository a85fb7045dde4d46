//go:build e2e

// Package nodes runs the real agent against a real control plane, under the
// shipped manifests. Its hosts are made up: trees of files and scripts.
package nodes

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/importcmd"
	"github.com/tagplane/tagplane/internal/cli/nodescmd"
	"github.com/tagplane/tagplane/internal/cli/placecmd"
	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/kubernetes"
	"github.com/tagplane/tagplane/internal/testkit/kubetest"
	"github.com/tagplane/tagplane/internal/testkit/process"
	"github.com/tagplane/tagplane/inventory"
)

const (
	manifests    = "../../deploy/agent"
	kubeletNode  = "plane-1"
	kubeletToken = "fake-kubelet-token"
)

var keys = catalog.Default()

type world struct {
	*kubetest.Cluster
	agent string
}

func TestNodes(t *testing.T) {
	w := newWorld(t, true)
	t.Run("the scheduler follows the labels", w.testScheduling)
	t.Run("a removed card loses its label", w.testRemovedCard)
	t.Run("labels from the kubelet's flag are corrected", w.testKubeletLabels)
	t.Run("others' labels and Ready survive", w.testOtherManagers)
	t.Run("zone and region yield", w.testTopology)
	t.Run("conditions follow health", w.testConditions)
	t.Run("the token is confined", w.testPolicy)
	t.Run("the token takes no label from its manager", w.testOwnership)
	t.Run("the kubelet's credentials serve", w.testKubeletCredentials)
	t.Run("a site's own labels and checks", w.testSite)
	t.Run("a new node gets its baseline", w.testFirstBaseline)
	t.Run("the guard keeps new Pods off a failing disk", w.testGuard)
	t.Run("the guard's token changes only its taints", w.testGuardPolicy)
	t.Run("imported nodes fit what the scheduler fits", w.testImport)
	t.Run("join leaves a worker alone", w.testJoinOnAWorker)
	t.Run("join finishes after any kill", w.testJoinKilled)
	t.Run("join restores the kubeconfig", w.testJoinRollsBack)
	t.Run("audit and health read the cluster", w.testAuditAndHealth)
	t.Run("keep-hostnames", w.testKeepHostnames)
	t.Run("the agent outlasts a new Node and an outage", w.testOutage)
}

func newWorld(tb testing.TB, scheduler bool) *world {
	w := &world{agent: build(tb, "tagplane-agent")}
	w.Cluster = kubetest.Start(tb, kubetest.Options{
		Scheduler: scheduler,
		Users:     []kubetest.User{{Name: "system:node:" + kubeletNode, Token: kubeletToken, Groups: []string{"system:nodes"}}},
	})
	w.Kubectl(tb, "", "apply", "--validate=strict", "-f", manifests, "-f", "../../deploy/guard", "-f", "testdata/crds.yaml")
	w.AddNode(tb, "canary", nil)
	token := w.agentToken(tb, "canary")
	process.Await(tb, "the admission policy", func() error {
		_, err := w.Do(token, http.MethodPatch, "/api/v1/nodes/canary?dryRun=All", `{"metadata":{"labels":{"a":"b"}}}`)
		if err == nil || !strings.Contains(err.Error(), "only its own labels") {
			return fmt.Errorf("not refused by the policy: %w", err)
		}
		return nil
	})
	w.Must(tb, http.MethodDelete, "/api/v1/nodes/canary", "")
	return w
}

func build(tb testing.TB, program string) string {
	path := filepath.Join(tb.TempDir(), program)
	if output, err := exec.Command("go", "build", "-o", path, "../../cmd/"+program).CombinedOutput(); err != nil {
		tb.Fatalf("%v\n%s", err, output)
	}
	return path
}

// agentToken makes the Pod that the DaemonSet would on a node, and returns the token that it would be given.
func (w *world) agentToken(tb testing.TB, node string) string {
	tb.Helper()
	daemonSet := decode[struct {
		Spec struct{ Template struct{ Spec map[string]any } }
	}](tb, w.Must(tb, http.MethodGet, "/apis/apps/v1/namespaces/kube-system/daemonsets/tagplane-agent", ""))
	spec := daemonSet.Spec.Template.Spec
	spec["nodeName"] = node
	body, _ := json.Marshal(map[string]any{"metadata": map[string]string{"generateName": "agent-"}, "spec": spec})
	pod := decode[kube.Node](tb, w.Must(tb, http.MethodPost, "/api/v1/namespaces/kube-system/pods", string(body)))
	request := fmt.Sprintf(`{"spec":{"boundObjectRef":{"apiVersion":"v1","kind":"Pod","name":%q}}}`, pod.Name)
	answer := w.Must(tb, http.MethodPost, "/api/v1/namespaces/kube-system/serviceaccounts/tagplane-agent/token", request)
	return decode[struct{ Status struct{ Token string } }](tb, answer).Status.Token
}

func (w *world) node(tb testing.TB, name string) kube.Node {
	tb.Helper()
	return decode[kube.Node](tb, w.Must(tb, http.MethodGet, kube.NodePath(name), ""))
}

// tagplane runs a command of tagplane nodes as the administrator.
func (w *world) tagplane(t *testing.T, wantCode int, args ...string) string {
	t.Helper()
	code, output := execute(t.Context(), "", append(append([]string{"nodes"}, args...), "--kubeconfig", w.Kubeconfig)...)
	if code != wantCode {
		t.Fatalf("nodes %v exited with %d, want %d:\n%s", args, code, wantCode, output)
	}
	return output
}

func execute(ctx context.Context, stdin string, args ...string) (code int, output string) {
	var printed bytes.Buffer
	c, root := console.System(), &cobra.Command{Use: "tagplane"}
	c.Stdin = strings.NewReader(stdin)
	c.Stdout = &printed
	c.Stderr = &printed
	open := func(ctx context.Context, account inventory.Account, env provider.Env) (provider.Provider, error) {
		return kubernetes.Open(ctx, account, env)
	}
	root.AddCommand(nodescmd.Command(c), importcmd.Command(c, open), placecmd.Simulate(c))
	code = c.Execute(ctx, root, args)
	return code, printed.String()
}

func decode[T any](tb testing.TB, data []byte) (value T) {
	tb.Helper()
	if err := json.Unmarshal(data, &value); err != nil {
		tb.Fatal(err)
	}
	return value
}

func wantText(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}
