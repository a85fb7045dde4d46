package hardware

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tagplane/tagplane/internal/node/host"
	"github.com/tagplane/tagplane/internal/testkit"
)

// The expected answers are model-labelled.
func TestPublicTrees(t *testing.T) {
	folder := testkit.PublicData(t, "nodes/roots")
	for archive, want := range map[string]string{ // machine type, GPU, KVM
		"ghw-arm64.tar.gz":                           "? false ?",
		"ghw-ryzen-1600.tar.gz":                      "baremetal false true",
		"ghw-vm-tesla-p100.tar.gz":                   "hcloud false false",
		"ghw-xeon-L5640.tar.gz":                      "baremetal false true",
		"hwloc-128arm-2pa2n8cluster4co.tar.bz2":      "baremetal ? false",
		"hwloc-2pa-pcidomain32bits.tar.bz2":          "virtual false false",
		"hwloc-40intel64-2g2n4c+pcilocality.tar.bz2": "baremetal false true",
		"hwloc-64amd64-4s2n4ca2co.tar.bz2":           "baremetal ? true",
		"hwloc-nvidia-dgx-gb10.tar.bz2":              "baremetal ? false",
	} {
		t.Run(archive, func(t *testing.T) {
			t.Parallel()
			root := t.TempDir()
			// Most of a tree is about processors and memory, and takes long to unpack.
			unpack := exec.Command("tar", "-xf", filepath.Join(folder, archive), "-C", root,
				"--exclude=*/devices/system/*", "--exclude=*/block/*", "--exclude=*/net/*", "--exclude=*/infiniband/*", "--exclude=*/power/*")
			if output, err := unpack.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			if nested, _ := filepath.Glob(filepath.Join(root, "*", "proc")); len(nested) == 1 {
				root = filepath.Dir(nested[0])
			}
			h, err := host.Open(root, nil)
			if err != nil {
				t.Fatal(err)
			}
			facts := Detect(h, Options{})
			if got := answer(facts.MachineType) + " " + answer(facts.GPU) + " " + answer(facts.KVM); got != want {
				t.Errorf("got %s, want %s: %+v", got, want, facts)
			}
		})
	}
}
