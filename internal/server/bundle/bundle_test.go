package bundle

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestScriptsTravelAndTheDiskIsNeverRead(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"a.yaml":  "hooks: [{name: a, topic: compute.allocation.pre, file: ./hook.js}]",
		"b.yaml":  "hooks: [{name: b, topic: compute.removal.pre, file: hook.js}]",
		"hook.js": "// sent",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	sent, _, err := Read(nil, dir)
	if err != nil || len(sent.Scripts) != 1 {
		t.Fatalf("read %+v, %v", sent, err)
	}
	data, err := sent.Pack()
	if err != nil {
		t.Fatal(err)
	}
	stored, err := Unpack(data)
	if err != nil || stored.Digest() != sent.Digest() {
		t.Fatalf("unpacked %+v, %v", stored, err)
	}
	if inv, err := stored.Inventory(); err != nil || inv.Hooks[1].Script != "// sent" {
		t.Errorf("got %+v, %v", inv, err)
	}
	stored.Scripts = nil
	if _, err := stored.Inventory(); err == nil || !strings.Contains(err.Error(), "was not sent") {
		t.Errorf("a script that is only on disk: %v", err)
	}
}

func TestDigestIgnoresOrderAlone(t *testing.T) {
	a, b := File{"a", []byte("1")}, File{"b", []byte("2")}
	both := Bundle{Files: []File{a, b}}
	if both.With(a).Digest() != both.Digest() {
		t.Error("order matters")
	}
	for _, other := range []Bundle{both.With(File{"a", []byte("3")}), {Files: []File{a}, Scripts: []File{b}}} {
		if other.Digest() == both.Digest() {
			t.Errorf("%+v has the same digest", other)
		}
	}
}
