// Package testkit holds what the tests of many packages need.
package testkit

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"
)

// Check runs a property test with a fixed seed, so that every run tries the
// same cases. -rapid.seed=N tries others.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	rapid.Check(t, property)
}

func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// PublicData returns a folder of third-party samples, which are not part of the
// project, from under $TAGPLANE_SHARED/data. Without the variable the test is skipped.
func PublicData(tb testing.TB, folder string) string {
	tb.Helper()
	root := os.Getenv("TAGPLANE_SHARED")
	if root == "" {
		tb.Skip("TAGPLANE_SHARED is not set")
	}
	return filepath.Join(root, "data", folder)
}
