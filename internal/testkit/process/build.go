package process

import (
	"os/exec"
	"testing"
)

// Build compiles tagplane's two programs, and returns the folder that holds them.
func Build(tb testing.TB) string {
	tb.Helper()
	folder := tb.TempDir()
	// Leaving out debugging information shortens the link.
	build := exec.CommandContext(tb.Context(), "go", "build", "-ldflags=-s -w", "-o", folder, "github.com/tagplane/tagplane/cmd/...")
	if output, err := build.CombinedOutput(); err != nil {
		tb.Fatalf("%v\n%s", err, output)
	}
	return folder
}
