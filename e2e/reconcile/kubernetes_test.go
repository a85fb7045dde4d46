//go:build e2e

package reconcile_test

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/importcmd"
	"github.com/tagplane/tagplane/internal/cli/placecmd"
	"github.com/tagplane/tagplane/internal/cli/reconcilecmd"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/kubernetes"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/internal/testkit/kubetest"
	"github.com/tagplane/tagplane/internal/testkit/process"
	"github.com/tagplane/tagplane/inventory"
)

const token = "fake-tagplane-token"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(ctx context.Context, account inventory.Account, env provider.Env) (provider.Provider, error) {
	return kubernetes.Open(ctx, account, env)
}

// tagplane runs a command, checks its exit code, and returns its output.
func tagplane(t *testing.T, want int, stdin string, args ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	c := &console.Console{
		Stdin: strings.NewReader(stdin), Stdout: &stdout, Stderr: &stderr, Getenv: func(string) string { return "" }, Now: time.Now,
	}
	root, tags := &cobra.Command{Use: "tagplane"}, &cobra.Command{Use: "tags"}
	tags.AddCommand(reconcilecmd.Tags(c, open, nil)...)
	root.AddCommand(tags, importcmd.Command(c, open), placecmd.Simulate(c))
	if code := c.Execute(t.Context(), root, args); code != want {
		t.Fatalf("%v: exit code %d, want %d\n%s%s", args, code, want, &stdout, &stderr)
	}
	return stdout.String()
}

// grantDocumentedRole gives the user "tagplane" the role that the manual prints.
func grantDocumentedRole(t *testing.T, cluster *kubetest.Cluster) {
	page, err := os.ReadFile("../../docs/clouds/kubernetes.md")
	must(t, err)
	_, role, _ := strings.Cut(string(page), "```yaml\napiVersion:")
	role, _, _ = strings.Cut(role, "```")
	cluster.Kubectl(t, "apiVersion:"+role, "create", "-f", "-")
	cluster.Kubectl(t, "", "create", "clusterrolebinding", "tagplane", "--clusterrole=tagplane", "--user=tagplane")
	process.Await(t, "the role", func() error {
		_, err := cluster.Do(token, http.MethodGet, "/api/v1/nodes", "")
		return err
	})
}

func TestKubernetes(t *testing.T) {
	cluster := kubetest.Start(t, kubetest.Options{Users: []kubetest.User{{Name: "tagplane", Token: token}}})
	grantDocumentedRole(t, cluster)
	kubeconfig := cluster.KubeconfigFor(t, token)
	t.Run("import and place", func(t *testing.T) { importAndPlace(t, cluster, kubeconfig) })
	t.Run("contract", func(t *testing.T) {
		providertest.Run(t, func(t *testing.T) providertest.Subject { return behindProxy(t, cluster) })
	})
}

func importAndPlace(t *testing.T, cluster *kubetest.Cluster, kubeconfig string) {
	const gpu, region = "autopilot.syself.com/gpu", "topology.kubernetes.io/region"
	cluster.AddNode(t, "a-plain", map[string]string{region: "fsn1"})
	cluster.AddNode(t, "b-cordoned", map[string]string{region: "fsn1", gpu: "true"})
	cluster.AddNode(t, "c-busy", map[string]string{region: "fsn1", gpu: "true"})
	cluster.AddNode(t, "d-free", map[string]string{region: "fsn1", gpu: "true"})
	cluster.Kubectl(t, "", "cordon", "b-cordoned")
	for name, node := range map[string]string{"running": "c-busy", "done": "d-free", "waiting": ""} {
		cluster.Must(t, http.MethodPost, "/api/v1/namespaces/default/pods", `{"metadata": {"name": "`+name+`"}, "spec": {"nodeName": "`+node+`",
			"containers": [{"name": "c", "image": "i", "resources": {"requests": {"cpu": "6500m"}}}]}}`)
	}
	cluster.Must(t, http.MethodPatch, "/api/v1/namespaces/default/pods/done/status", `{"status": {"phase": "Succeeded"}}`)

	dir := t.TempDir()
	inv, ledger := filepath.Join(dir, "cluster.yaml"), "--ledger="+filepath.Join(dir, "ledger.db")
	place := func(constraint string) string {
		tagplane(t, 0, "", "import", "kubernetes", "--strict", "--kubeconfig", kubeconfig, "--out", inv)
		template := `{formatVersion: 1, resources: {app: {type: Cloud.Machine, properties: {cpuCount: 2, constraints: [{tag: "` + constraint + `"}]}}}}`
		var document struct{ Resources []struct{ Compute string } }
		must(t, json.Unmarshal([]byte(tagplane(t, 0, template, "simulate", "-", "-i", inv, "-o", "json")), &document))
		return document.Resources[0].Compute
	}
	if got := place(gpu + ":true"); got != "d-free" {
		t.Errorf("the GPU machine is on %s", got)
	}

	// What is written can be imported, and placed by.
	rules := `{owner: o, rules: [{account: kubernetes, select: {tags: ["!` + gpu + `:true"]}, set: {example.com/pool: general}}]}`
	tagplane(t, 0, rules, "tags", "apply", "-", "-i", inv, ledger, "--yes")
	if got := place("example.com/pool:general"); got != "a-plain" {
		t.Errorf("the general machine is on %s", got)
	}
	tagplane(t, 0, "", "tags", "undo", "1", "-i", inv, ledger, "--yes")
	if got := cluster.Kubectl(t, "", "get", "nodes", "-l", "example.com/pool", "-o", "name"); got != "" {
		t.Errorf("after the undo, the label is still on %s", got)
	}
}
