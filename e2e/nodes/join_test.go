//go:build e2e

package nodes

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/node/host/hosttest"
	"github.com/tagplane/tagplane/internal/node/join"
	"github.com/tagplane/tagplane/internal/testkit/kubetest"
	"github.com/tagplane/tagplane/internal/testkit/process"
)

const (
	kubeletConf = "/etc/kubernetes/kubelet.conf"
	// balancer is never dialled: join reaches only the local server.
	balancer = "https://127.0.0.1:1"
	leases   = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"
	// systemctl remembers which kubeconfig the kubelet was last started with.
	systemctl = `[ "$1" != restart ] || cp "$ROOT` + kubeletConf + `" "$ROOT/running"`
)

// plane is a control plane before its join. Its local API server is a proxy.
type plane struct {
	*machine
	local    proxy
	original string
}

func (w *world) addPlane(t *testing.T, local proxy, token string) plane {
	w.AddNode(t, kubeletNode, map[string]string{"team": "ops"})
	p := plane{&machine{Fake: hosttest.New(t), w: w, name: kubeletNode}, local, local.kubeconfig(balancer, token)}
	_, port, _ := strings.Cut(local.Listener.Addr().String(), ":")
	p.Write(hosttest.Files{
		kubeletConf:                  p.original,
		"/etc/kubernetes/admin.conf": local.kubeconfig(local.URL, kubetest.AdminToken),
		"/etc/kubernetes/manifests/kube-apiserver.yaml": "spec: {containers: [{command: [kube-apiserver, " +
			"--advertise-address=127.0.0.1, --secure-port=" + port + "]}]}",
	})
	p.Program("systemctl", systemctl)
	return p
}

func (p plane) join(args ...string) *exec.Cmd {
	cmd := p.command("join", append([]string{"--role", "control-plane", "--settle", "0s"}, args...)...)
	cmd.Env = append(cmd.Environ(), "KUBECONFIG=")
	return cmd
}

func (p plane) mustJoin(t *testing.T, wantCode int, args ...string) string {
	t.Helper()
	cmd := p.join(args...)
	output, _ := cmd.CombinedOutput()
	if code := cmd.ProcessState.ExitCode(); code != wantCode || strings.Contains(string(output), "fake-") {
		t.Fatalf("join exited with %d, want %d and no token in:\n%s", code, wantCode, output)
	}
	return string(output)
}

func (p plane) file(name string) string {
	data, _ := p.Read(name)
	return string(data)
}

// finish runs join to its end, and checks that one more run changes nothing.
func (p plane) finish(t *testing.T) {
	t.Helper()
	p.Program("systemctl", systemctl)
	p.mustJoin(t, 0)
	node := p.w.node(t, p.name)
	if want := map[string]string{"team": "ops", keys.ControlPlane.Name: ""}; !maps.Equal(node.Labels, want) {
		t.Errorf("labels = %v, want %v", node.Labels, want)
	}
	if _, err := time.Parse(time.RFC3339, node.Annotations[keys.KubeletLocalDone.Name]); err != nil {
		t.Error(err)
	}
	wantText(t, p.file("/running"), "server: "+p.local.URL, kubeletToken)
	if p.file(kubeletConf) != p.file("/running") || p.file(kubeletConf+join.CopySuffix) != p.original {
		t.Error("the kubelet does not run with its kubeconfig, or the copy is not the original")
	}
	p.Remove("/running")
	wantText(t, p.mustJoin(t, 0), "nothing was changed")
	if p.Exists("/running") || p.w.node(t, p.name).ResourceVersion != node.ResourceVersion {
		t.Error("a finished join changed something")
	}
}

func (w *world) testJoinOnAWorker(t *testing.T) {
	p := w.addPlane(t, w.proxy(t, func(_ *http.Request, forward func()) { forward() }), kubeletToken)
	p.Remove("/etc/kubernetes/manifests")
	before := w.node(t, p.name).ResourceVersion
	wantText(t, p.mustJoin(t, 2), "no API server, so nothing was changed")
	silent := fmt.Sprint("https://127.0.0.1:", process.FreePort(t))
	wantText(t, p.mustJoin(t, 3, "--local-server", silent, "--timeout", "1s"), "nothing was changed")
	if w.node(t, p.name).ResourceVersion != before || p.file(kubeletConf) != p.original {
		t.Error("a worker was changed")
	}
	wantText(t, p.mustJoin(t, 0, "--local-server", p.local.URL), "has joined")
}

// testJoinKilled kills join just before and just after each of its requests, and during each call of systemctl.
func (w *world) testJoinKilled(t *testing.T) {
	var countdown atomic.Int64
	victim := make(chan *os.Process, 1)
	alive := func() bool {
		if countdown.Add(-1) != 0 {
			return true
		}
		_ = (<-victim).Kill()
		return false
	}
	local := w.proxy(t, func(_ *http.Request, forward func()) {
		if alive() {
			forward()
			alive()
		}
	})
	moment := 1
	for killed := true; killed; moment++ {
		killed = false
		t.Run(fmt.Sprint("at moment ", moment), func(t *testing.T) {
			p := w.addPlane(t, local, kubeletToken)
			countdown.Store(int64(moment))
			cmd := p.join()
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			victim <- cmd.Process
			if _ = cmd.Wait(); cmd.ProcessState.Exited() {
				<-victim
			}
			killed = !cmd.ProcessState.Exited()
			countdown.Store(0)
			p.finish(t)
		})
	}
	if moment < 12 {
		t.Errorf("only %d moments were tried", moment-1)
	}
	for _, verb := range []string{"restart", "is-active"} {
		t.Run("during systemctl "+verb, func(t *testing.T) {
			p := w.addPlane(t, local, kubeletToken)
			p.Program("systemctl", `[ "$1" != `+verb+` ] || { touch "$ROOT/reached"; while [ -e "$ROOT/reached" ]; do sleep 0.1; done; }`)
			kill := process.Start(t, p.join())
			process.Await(t, verb, func() error { _, err := p.Stat("/reached"); return err })
			kill()
			p.Remove("/reached")
			p.wantLabel(t, keys.KubeletLocalPending.Name, "true")
			p.finish(t)
		})
	}
}

func (w *world) testJoinRollsBack(t *testing.T) {
	var renewals atomic.Int64 // above zero while the kubelet renews its Lease
	local := w.proxy(t, func(r *http.Request, forward func()) {
		if strings.HasPrefix(r.URL.Path, leases) && renewals.Load() > 0 {
			renew := fmt.Sprintf(`{"spec":{"renewTime":"2030-01-01T00:00:00.%06dZ"}}`, renewals.Add(1))
			_, _ = w.Do(kubetest.AdminToken, http.MethodPatch, r.URL.Path, renew)
		}
		forward()
	})
	unchanged := func(t *testing.T, p plane) {
		t.Helper()
		p.wantLabel(t, keys.KubeletLocalPending.Name, "true")
		if _, done := w.node(t, p.name).Annotations[keys.KubeletLocalDone.Name]; done || p.file(kubeletConf) != p.original {
			t.Errorf("a failed join was recorded as done (%t), or left this kubeconfig:\n%s", done, p.file(kubeletConf))
		}
	}
	t.Run("credentials are refused", func(t *testing.T) {
		p := w.addPlane(t, local, "fake-wrong-token")
		wantText(t, p.mustJoin(t, 3, "--timeout", "2s"), "to accept the kubelet")
		unchanged(t, p)
	})
	t.Run("the kubelet fails", func(t *testing.T) {
		p := w.addPlane(t, local, kubeletToken)
		p.Program("systemctl", systemctl+"\n"+`[ "$1" = restart ] || grep -q '`+balancer+`"' "$ROOT/running" || { echo failed; exit 3; }`)
		wantText(t, p.mustJoin(t, 3, "--restart-timeout", "2s"), "did not come back", "it is failed", "was restored")
		if unchanged(t, p); p.file("/running") != p.original {
			t.Error("the kubelet was not restarted with the copy")
		}
		p.Write(hosttest.Files{kubeletConf: p.original + "# edited\n"})
		p.finish(t)
	})
	t.Run("the kubelet runs but reaches nothing", func(t *testing.T) {
		p := w.addPlane(t, local, kubeletToken)
		w.Must(t, http.MethodPost, leases, `{"metadata":{"name":"`+kubeletNode+`"},"spec":{"renewTime":"2030-01-01T00:00:00.000000Z"}}`)
		wantText(t, p.mustJoin(t, 3, "--restart-timeout", "2s"), "does not renew its Lease")
		unchanged(t, p)
		renewals.Store(1)
		p.finish(t)
	})
}
