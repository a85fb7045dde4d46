package kubetest

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/testkit/process"
)

// Do sends one request as the holder of token. The body is JSON, and that of a
// PATCH is a merge patch. Any answer but a success is an error.
func (c *Cluster) Do(token, method, path, body string) ([]byte, error) {
	ca, err := os.ReadFile(c.CAFile)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}
	request, err := http.NewRequest(method, c.URL+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := (&http.Client{Transport: transport, Timeout: time.Minute}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s: %s", method, path, response.Status, answer)
	}
	return answer, err
}

// Must is Do as the administrator, for a request that has to succeed.
func (c *Cluster) Must(tb testing.TB, method, path, body string) []byte {
	tb.Helper()
	answer, err := c.Do(AdminToken, method, path, body)
	if err != nil {
		tb.Fatal(err)
	}
	return answer
}

// Kubectl runs kubectl as the administrator and returns what it printed.
func (c *Cluster) Kubectl(tb testing.TB, stdin string, args ...string) string {
	tb.Helper()
	cache := filepath.Join(filepath.Dir(c.CAFile), "kubectl")
	cmd := exec.Command(process.Program(tb, "kubectl"), append([]string{"--kubeconfig", c.Kubeconfig, "--cache-dir", cache}, args...)...)
	var stderr bytes.Buffer
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		tb.Fatalf("kubectl %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return string(output)
}

// AddNode registers a Node as its kubelet would: ready, with 8 CPUs and 32 GiB
// for the scheduler to use. The Node is deleted when the test ends.
func (c *Cluster) AddNode(tb testing.TB, name string, labels map[string]string) {
	tb.Helper()
	encoded, err := json.Marshal(labels)
	if err != nil {
		tb.Fatal(err)
	}
	const room = `{"cpu":"8","memory":"32Gi","pods":"110"}`
	c.Must(tb, http.MethodPost, "/api/v1/nodes?fieldManager=kubelet", fmt.Sprintf(`{
		"metadata": {"name": %q, "labels": %s},
		"status": {"capacity": %s, "allocatable": %[3]s, "conditions": [{"type": "Ready", "status": "True", "reason": "KubeletReady"}]}
	}`, name, encoded, room))
	// Admission taints a new Node as not ready, and no controller is here to lift that.
	c.Must(tb, http.MethodPatch, "/api/v1/nodes/"+name, `{"spec":{"taints":null}}`)
	tb.Cleanup(func() { _, _ = c.Do(AdminToken, http.MethodDelete, "/api/v1/nodes/"+name, "") })
}
