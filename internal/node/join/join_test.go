package join

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/node/host/hosttest"
	"github.com/tagplane/tagplane/internal/source"
)

// The steps are tested together against a real API server, in e2e/nodes.

const original = `# from kubeadm
current-context: c
contexts: [{name: c, context: {cluster: ours, user: u}}]
clusters: [{name: ours, cluster: {server: "https://balancer"}}, {name: theirs, cluster: {server: "https://other"}}]
users: [{name: u, user: {client-certificate: pki/current.pem}}]
`

func TestPointAt(t *testing.T) {
	h := hosttest.New(t, hosttest.Files{"/etc/kubelet.conf": "-> /real.conf", "/real.conf": original})
	if err := os.Chmod(filepath.Join(h.Root, "real.conf"), 0o600); err != nil {
		t.Fatal(err)
	}
	var file kubeconfig
	for _, server := range []string{"https://first", "https://second"} {
		var err error
		if file, err = readKubeconfig(h.Host, "/etc/kubelet.conf"); err == nil {
			err = file.pointAt(server)
		}
		text, _ := h.Value("/real.conf")
		if err != nil || !strings.Contains(text, server) || !strings.Contains(text, "https://other") || !strings.Contains(text, " pki/current.pem") {
			t.Fatalf("%v\n%s", err, text)
		}
	}
	if err := file.restore(); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"/real.conf", "/etc/kubelet.conf" + CopySuffix} {
		data, _ := h.Read(name)
		if info, err := h.Stat(name); err != nil || info.Mode() != 0o600 || string(data) != original {
			t.Errorf("%s is %v, %v:\n%s", name, info, err, data)
		}
	}
}

func TestAWorkerHasNoLocalServer(t *testing.T) {
	worker := hosttest.New(t).Host
	for _, server := range []string{"", "https://192.0.2.1:6443"} { // refused by its address, and never dialled
		if err := (Options{Host: worker, LocalServer: server}).confirmLocalServer(t.Context()); !errors.Is(err, ErrNoLocalServer) {
			t.Errorf("%q: got %v", server, err)
		}
	}
}

func TestABadKubeconfigIsNotQuoted(t *testing.T) {
	for _, text := range []string{"users: [{user: {client-key-data: SECRET!}}]", "token: SECRET", ""} {
		_, err := readKubeconfig(hosttest.New(t, hosttest.Files{"/k": text}).Host, "/k")
		if err == nil || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestAdvertisedServer(t *testing.T) {
	for container, want := range map[string]string{
		"command: [kube-apiserver, --advertise-address=10.0.0.2]":                              "https://10.0.0.2:6443",
		"args: ['--advertise-address=2001:db8::1', --secure-port=8443]":                        "https://[2001:db8::1]:8443",
		"command: [kube-apiserver, --advertise-address], args: [10.0.0.3, --secure-port, 443]": "https://10.0.0.3:443",
		"name: kube-apiserver":                    "https://127.0.0.1:6443",
		"args: ['--advertise-address=$(POD_IP)']": "",
		"args: [--advertise-address=0.0.0.0]":     "",
	} {
		got, err := advertisedServer(source.File{Text: []byte("spec: {containers: [{" + container + "}]}")})
		if got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %s, %v", container, got, err)
		}
	}
}
