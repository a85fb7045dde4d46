// Package process starts real programs on loopback for end-to-end tests.
package process

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// Program returns the path of a program on PATH. If it is missing the test is
// skipped, except in CI, where it fails.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	switch {
	case err != nil && os.Getenv("CI") != "":
		tb.Fatalf("%s is not installed", name)
	case err != nil:
		tb.Skipf("%s is not installed; see docs/contributing.md", name)
	}
	return path
}

// FreePort returns a loopback port that nothing listens on.
func FreePort(tb testing.TB) int {
	tb.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		tb.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

// Start runs cmd until the test ends or stop is called. If the test fails, the
// end of the program's output is logged.
func Start(tb testing.TB, cmd *exec.Cmd) (stop func()) {
	tb.Helper()
	log, err := os.Create(filepath.Join(tb.TempDir(), "output"))
	if err != nil {
		tb.Fatal(err)
	}
	defer log.Close()
	cmd.Stdout = log
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		tb.Fatal(err)
	}
	stop = func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	tb.Cleanup(func() {
		stop()
		if output, err := os.ReadFile(log.Name()); err == nil && tb.Failed() {
			tb.Logf("%s printed:\n%s", filepath.Base(cmd.Path), output[max(len(output)-4000, 0):])
		}
	})
	return stop
}

// Await polls until check returns nil. The deadline is long because it only
// guards against a hang.
func Await(tb testing.TB, what string, check func() error) {
	tb.Helper()
	deadline := time.Now().Add(3 * time.Minute)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			tb.Fatalf("waiting for %s: %v", what, err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}
