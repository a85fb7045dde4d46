package atomicfile

import (
	"os"
	"path/filepath"
	"testing"
)

func TestReplaceAllOrNone(t *testing.T) {
	dir := t.TempDir()
	first, second := filepath.Join(dir, "first"), filepath.Join(dir, "second")
	for _, path := range []string{first, second} {
		if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	old, edited := []byte("old"), []byte("new")
	for _, c := range []struct {
		name  string
		other Change
		want  string
	}{
		{"changed meanwhile", Change{second, []byte("older"), edited}, "old"},
		{"there already", Change{second, nil, edited}, "old"},
		{"in no folder", Change{filepath.Join(dir, "none", "third"), nil, edited}, "old"},
		{"sound", Change{second, old, edited}, "new"},
	} {
		err := ReplaceAll([]Change{{first, old, edited}, c.other})
		got, _ := os.ReadFile(first)
		left, _ := os.ReadDir(dir)
		if string(got) != c.want || (err == nil) != (c.want == "new") || len(left) != 2 {
			t.Errorf("%s: the first is %q among %v, with %v", c.name, got, left, err)
		}
	}
}
