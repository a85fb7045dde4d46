//go:build e2e

package nodes

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/node/host/hosttest"
	"github.com/tagplane/tagplane/internal/node/publish"
)

const (
	gpuCard     = "/sys/bus/pci/devices/0000:01:00.0"
	activeUnit  = "LoadState=loaded\nActiveState=active\nSubState=running\nNRestarts=0\n"
	passingDisk = `{"smart_status":{"passed":true}}`
	failingDisk = `{"smart_status":{"passed":false}}`
)

func gpu() hosttest.Files { return hosttest.PCI("0000:01:00.0", "10de", "27b0", "030000") }

// machine is a made-up host with a Node, and the credentials of its agent.
type machine struct {
	*hosttest.Fake
	w                *world
	name, kubeconfig string
	// writes counts the agent's requests that are not reads.
	writes atomic.Int64
}

func (w *world) addMachine(tb testing.TB, name string, labels map[string]string, files ...hosttest.Files) *machine {
	tb.Helper()
	w.AddNode(tb, name, labels)
	m := &machine{Fake: hosttest.New(tb, files...), w: w, name: name}
	m.Write(hosttest.Files{
		"/sys/block/sda/size":        "1000\n",
		"/proc/1/mountinfo":          "29 1 8:1 / / rw - ext4 /dev/sda1 rw\n",
		"/etc/kubernetes/pki/ca.crt": hosttest.Certificate(tb, "ca", time.Now(), time.Now().AddDate(1, 0, 0)),
	})
	m.Prints("smartctl", passingDisk)
	m.Prints("systemctl", activeUnit)
	counting := w.proxy(tb, func(r *http.Request, forward func()) {
		if r.Method != http.MethodGet {
			m.writes.Add(1)
		}
		forward()
	})
	m.kubeconfig = writeFile(tb, counting.kubeconfig(counting.URL, w.agentToken(tb, name)))
	return m
}

func (m *machine) command(verb string, args ...string) *exec.Cmd {
	return exec.Command(m.w.agent, append([]string{verb, "--root", m.Root, "--tools", m.Tools, "--node", m.name}, args...)...)
}

func (m *machine) baseline(tb testing.TB) {
	tb.Helper()
	if output, err := exec.Command(m.w.agent, "baseline", "--root", m.Root).CombinedOutput(); err != nil {
		tb.Fatalf("%v\n%s", err, output)
	}
}

// cycle makes one cycle, which must keep to its writes, and returns its log.
func (m *machine) cycle(tb testing.TB, args ...string) string {
	tb.Helper()
	m.writes.Store(0)
	output, err := m.command("run", append([]string{"--once", "--kubeconfig", m.kubeconfig}, args...)...).CombinedOutput()
	if err != nil {
		tb.Fatalf("%v\n%s", err, output)
	}
	if writes := m.writes.Load(); writes > publish.MaxWrites {
		tb.Errorf("a cycle made %d writes", writes)
	}
	return string(output)
}

// wantLabel takes "" for a label that must be absent.
func (m *machine) wantLabel(t *testing.T, key, want string) {
	t.Helper()
	if got, present := m.w.node(t, m.name).Labels[key]; got != want || present != (want != "") {
		t.Errorf("%s has %s=%q (present: %t), want %q", m.name, key, got, present, want)
	}
}

type proxy struct{ *httptest.Server }

// proxy stands before the API server, and lets a test watch or hold each request.
func (w *world) proxy(tb testing.TB, around func(r *http.Request, forward func())) proxy {
	tb.Helper()
	ca, err := os.ReadFile(w.CAFile)
	if err != nil {
		tb.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	target, _ := url.Parse(w.URL)
	reverse := httputil.NewSingleHostReverseProxy(target)
	reverse.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}
	reverse.ErrorLog = log.New(io.Discard, "", 0)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		// The answer is held back until around returns.
		answer := httptest.NewRecorder()
		around(r, func() { reverse.ServeHTTP(answer, r) })
		out.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
		out.Header().Set("Content-Encoding", answer.Header().Get("Content-Encoding"))
		out.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(out)
	}))
	server.Config.ErrorLog = reverse.ErrorLog
	server.StartTLS()
	tb.Cleanup(server.Close)
	return proxy{server}
}

// kubeconfig returns one that trusts the proxy.
func (p proxy) kubeconfig(server, token string) string {
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.Certificate().Raw})
	return fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: c
clusters: [{name: c, cluster: {server: %q, certificate-authority-data: %s}}]
users: [{name: u, user: {token: %q}}]
contexts: [{name: c, context: {cluster: c, user: u}}]
`, server, base64.StdEncoding.EncodeToString(ca), token)
}

func writeFile(tb testing.TB, text string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}
