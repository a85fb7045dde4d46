//go:build e2e && linux

// Package release packs the programs as `make dist` does, and uses what comes out
// far from the checkout. It builds for this platform only, and with the usual
// flags, since any others would compile the clouds' SDKs again.
package release

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/node/host/hosttest"
	"github.com/tagplane/tagplane/internal/testkit/process"
)

func run(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = dir, env
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", program, args, err, output)
	}
	return string(output)
}

func wantText(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("no %q in:\n%.2000s", want, text)
	}
}

func TestTheReleaseFilesWorkAlone(t *testing.T) {
	dpkg, out := process.Program(t, "dpkg-deb"), t.TempDir()
	env := append(os.Environ(), "VERSION=1.2.0-rc1-3-gabc123", "MAINTAINER=tagplane <tagplane@example.com>", "SOURCE_DATE_EPOCH=1800000000")
	run(t, "../..", env, "packaging/bundle", "linux/"+runtime.GOARCH, process.Build(t), out)

	t.Run("the archive", func(t *testing.T) {
		name := "tagplane_1.2.0-rc1-3-gabc123_linux_" + runtime.GOARCH
		run(t, out, nil, "tar", "-xzf", name+".tar.gz")
		doTheMainJobs(t, filepath.Join(out, name))
		wantFiles(t, filepath.Join(out, name), map[string]string{
			"THIRD-PARTY-NOTICES.txt": "==== github.com/spf13/cobra@", "docs/tutorials/aria.md": "tagplane lint", "deploy/agent/rbac.yaml": "ClusterRole",
		})
	})
	t.Run("the Debian package", func(t *testing.T) {
		run(t, out, nil, dpkg, "--raw-extract", "tagplane_1.2.0~rc1+3.gabc123_"+runtime.GOARCH+".deb", "root")
		root := filepath.Join(out, "root")
		run(t, root, nil, "md5sum", "--check", "--quiet", "DEBIAN/md5sums")
		doTheMainJobs(t, filepath.Join(root, "usr/bin"))
		wantText(t, run(t, root, nil, "gzip", "-dc", "usr/share/man/man1/tagplane-simulate.1.gz"), "--inventory")
		wantFiles(t, filepath.Join(root, "usr"), map[string]string{
			"lib/systemd/system/tagplane-agent.service":     "ExecStart=/usr/bin/tagplane-agent run",
			"share/bash-completion/completions/tagplane":    "__start_tagplane",
			"share/zsh/vendor-completions/_tagplane-agent":  "#compdef tagplane-agent",
			"share/fish/vendor_completions.d/tagplane.fish": "complete -c tagplane",
			"share/doc/tagplane/copyright":                  "Apache License",
		})
	})
}

func doTheMainJobs(t *testing.T, programs string) {
	t.Helper()
	dir, nothing, tagplane := t.TempDir(), []string{}, filepath.Join(programs, "tagplane")
	run(t, dir, nothing, tagplane, "examples")
	wantText(t, run(t, dir, nothing, tagplane, "simulate", "examples/templates/multi-cloud.yaml", "-i", "examples/inventory"), "gold-2")
	wantText(t, run(t, dir, nothing, tagplane, "simulate", "examples/hooks/template.yaml", "-i", "examples/hooks/inventory.yaml"), "hook")
	machine := hosttest.New(t, hosttest.CPU("vmx"))
	labels := run(t, dir, nothing, filepath.Join(programs, "tagplane-agent"), "labels", "--role", "worker", "--hostname", "a", "--root", machine.Root)
	wantText(t, labels, "machine-type=baremetal")
}

func wantFiles(t *testing.T, root string, files map[string]string) {
	t.Helper()
	for name, want := range files {
		if text, err := os.ReadFile(filepath.Join(root, name)); !bytes.Contains(text, []byte(want)) {
			t.Errorf("%s lacks %q: %v", name, want, err)
		}
	}
}
