// Package kubetest starts a real Kubernetes control plane on loopback for
// end-to-end tests. It has no controller manager and no kubelets.
//
// Starting takes a while, so start one cluster in a parent test and share it
// among subtests.
package kubetest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/testkit/process"
)

// AdminToken is the bearer token of the cluster's administrator.
const AdminToken = "fake-admin-token"

// Options say what to start beside etcd and the API server.
type Options struct {
	Scheduler bool
	Users     []User
}

// User is someone whom the API server knows by a static token.
type User struct {
	Name, Token string
	Groups      []string
}

// Cluster is a running control plane. It stops when the test that started it ends.
type Cluster struct {
	URL        string // of the API server
	CAFile     string // verifies it, as 127.0.0.1 or localhost
	Kubeconfig string // the path of the administrator's kubeconfig

	owner         testing.TB
	apiServer     []string
	stopAPIServer func()
}

// Start starts a cluster and waits until it can take Pods in the namespace "default".
func Start(tb testing.TB, options Options) *Cluster {
	tb.Helper()
	program := process.Program(tb, "kube-apiserver")
	dir := tb.TempDir()
	etcd := startEtcd(tb)
	port := process.FreePort(tb)
	c := &Cluster{
		URL:    fmt.Sprintf("https://127.0.0.1:%d", port),
		CAFile: filepath.Join(dir, "apiserver.crt"),
		owner:  tb,
	}
	key := write(tb, filepath.Join(dir, "sa.key"), signingKey(tb))
	c.apiServer = []string{
		program, "--etcd-servers=" + etcd, "--cert-dir=" + dir,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", fmt.Sprint("--secure-port=", port),
		"--token-auth-file=" + write(tb, filepath.Join(dir, "tokens.csv"), tokenFile(options.Users)),
		"--authorization-mode=Node,RBAC", "--enable-admission-plugins=NodeRestriction",
		"--service-account-key-file=" + key, "--service-account-signing-key-file=" + key,
		"--service-account-issuer=" + c.URL, "--service-cluster-ip-range=10.96.0.0/24",
		"--endpoint-reconciler-type=none", "--allow-privileged",
	}
	c.StartAPIServer(tb)
	c.Kubeconfig = c.KubeconfigFor(tb, AdminToken)
	process.Await(tb, "the default service account", func() error {
		_, err := c.Do(AdminToken, http.MethodPost, "/api/v1/namespaces/default/serviceaccounts", `{"metadata":{"name":"default"}}`)
		return err
	})
	if options.Scheduler {
		process.Start(tb, exec.Command(process.Program(tb, "kube-scheduler"),
			"--kubeconfig="+c.Kubeconfig, "--leader-elect=false", "--secure-port=0"))
	}
	return c
}

// StopAPIServer kills the API server, as an outage would. Its data stays in etcd.
func (c *Cluster) StopAPIServer() { c.stopAPIServer() }

// StartAPIServer ends the outage that StopAPIServer began.
func (c *Cluster) StartAPIServer(tb testing.TB) {
	tb.Helper()
	c.stopAPIServer = process.Start(c.owner, exec.Command(c.apiServer[0], c.apiServer[1:]...))
	process.Await(tb, "the API server", func() error {
		_, err := c.Do(AdminToken, http.MethodGet, "/readyz", "")
		return err
	})
}

// KubeconfigFor writes a kubeconfig that signs in with token, and returns its path.
func (c *Cluster) KubeconfigFor(tb testing.TB, token string) string {
	tb.Helper()
	return write(tb, filepath.Join(tb.TempDir(), "kubeconfig"), fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: test
clusters: [{name: test, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: test, user: {token: %q}}]
contexts: [{name: test, context: {cluster: test, user: test}}]
`, c.URL, c.CAFile, token))
}

func startEtcd(tb testing.TB) (url string) {
	tb.Helper()
	url = fmt.Sprintf("http://127.0.0.1:%d", process.FreePort(tb))
	peer := fmt.Sprintf("http://127.0.0.1:%d", process.FreePort(tb))
	process.Start(tb, exec.Command(process.Program(tb, "etcd"),
		"--data-dir", filepath.Join(tb.TempDir(), "etcd"), "--unsafe-no-fsync",
		"--listen-client-urls", url, "--advertise-client-urls", url,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer))
	process.Await(tb, "etcd", func() error {
		response, err := http.Get(url + "/health")
		if err != nil {
			return err
		}
		return response.Body.Close()
	})
	return url
}

func tokenFile(users []User) string {
	text := AdminToken + ",admin,admin,system:masters\n"
	for _, user := range users {
		text += fmt.Sprintf("%s,%s,%s,%q\n", user.Token, user.Name, user.Name, strings.Join(user.Groups, ","))
	}
	return text
}

func signingKey(tb testing.TB) string {
	tb.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		tb.Fatal(err)
	}
	der, err := x509.MarshalECPrivateKey(key)
	if err != nil {
		tb.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}))
}

func write(tb testing.TB, path, text string) string {
	tb.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}
