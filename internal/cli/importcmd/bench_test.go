//go:build linux

package importcmd

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/provider/aria/ariatest"
)

// BenchmarkImportAria runs the command in a process of its own, so that the
// fake's memory and time are not counted as its own.
func BenchmarkImportAria(b *testing.B) {
	server := ariatest.Serve(b, ariatest.Large(10_000, 500, 2_000), ariatest.Habits{VCF9: true, PageSize: 200, Latency: 50 * time.Millisecond})
	for b.Loop() {
		dir := b.TempDir()
		server.Fail("/iaas/api/zones", ariatest.Fault{Status: 429, RetryAfter: "1", Times: 1})
		cmd := exec.CommandContext(b.Context(), "tagplane", "import", "aria", "--url", server.URL, "--ca-file", server.CAFile, "--org", ariatest.Org,
			"--out", filepath.Join(dir, "aria.yaml"), "--templates", filepath.Join(dir, "templates"))
		cmd.Env = append(os.Environ(), "TAGPLANE_ARIA_TOKEN="+ariatest.RefreshToken)
		var stderr bytes.Buffer
		cmd.Stderr = &stderr
		if err := cmd.Start(); err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(peakMB(cmd.Process.Pid), "peak-MB")
		err := cmd.Wait()
		output := stderr.Bytes()
		if want := "2,000 computes, 1 project, 20,000 machines, 1,500 template files"; err != nil || !bytes.Contains(output, []byte(want)) {
			b.Fatalf("%v\n%.2000s", err, output)
		}
		b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "cpu-s")
		b.ReportMetric(float64(server.MostAtOnce()), "at-once")
	}
}

// peakMB watches a process until it ends. The peak that wait reports would include its parent's.
func peakMB(pid int) float64 {
	var kB float64
	for ; ; time.Sleep(10 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		_, peak, running := bytes.Cut(status, []byte("VmHWM:"))
		if _, err := fmt.Sscan(string(peak), &kB); !running || err != nil {
			return kB / 1024
		}
	}
}
