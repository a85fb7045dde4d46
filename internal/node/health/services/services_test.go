package services

import (
	"strings"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/health/healthtest"
	"github.com/tagplane/tagplane/internal/node/host/hosttest"
)

func TestCheck(t *testing.T) {
	h := hosttest.New(t, hosttest.Files{"/proc/uptime": "10000.50 300.00\n"})
	verdict := func() health.Verdict { return New(h.Host, Defaults()).Check(t.Context(), time.Now()).Verdict }
	healthtest.Want(t, verdict(), health.Unknown, "systemctl was not found")
	h.Program("systemctl", "echo Failed to connect to bus >&2; exit 1")
	healthtest.Want(t, verdict(), health.Unknown, "Failed to connect to bus")

	for _, c := range []struct {
		properties, reason string
		want               health.Status
	}{
		{"ActiveState=active NRestarts=2", "", health.OK},
		{"ActiveState=active NRestarts=3 ActiveEnterTimestampMonotonic=9900000000", "restarting often (3 restarts)", health.Warning},
		{"ActiveState=active NRestarts=3 ActiveEnterTimestampMonotonic=9000000000", "", health.OK},
		{"ActiveState=activating SubState=auto-restart NRestarts=40", "auto-restart, after 40 restarts", health.Failing},
		{"ActiveState=activating SubState=start NRestarts=8640", "loop of restarts", health.Failing},
		{"ActiveState=activating SubState=auto-restart NRestarts=1", "after 1 restart", health.Warning},
		{"ActiveState=deactivating SubState=stop-sigterm NRestarts=40 Result=success", "deactivating", health.Warning},
		{"ActiveState=active NRestarts=8640 ActiveEnterTimestampMonotonic=9999000000", "the last 2s ago", health.Failing},
		{"ActiveState=active NRestarts=8640 ActiveEnterTimestampMonotonic=9000000000", "", health.OK},
		{"ActiveState=failed Result=oom-kill", "containerd: failed (oom-kill)", health.Failing},
		{"ActiveState=inactive LoadState=loaded Result=success", "kubelet: inactive", health.Failing},
		{"ActiveState=inactive LoadState=not-found", "no such unit", health.Failing},
		{"LoadState=loaded ActiveSta", "no state", health.Unknown},
	} {
		h.Prints("systemctl", strings.ReplaceAll(c.properties, " ", "\n"))
		healthtest.Want(t, verdict(), c.want, c.reason)
	}
}

func TestASlowLoopIsFoundAndEnds(t *testing.T) {
	h := hosttest.New(t, hosttest.Files{"/proc/uptime": "1000.00 0\n"})
	c := New(h.Host, Defaults())
	var doc health.Document
	for i, step := range []struct {
		restarts string
		want     health.Status
	}{{"0", health.OK}, {"3", health.Failing}, {"4", health.Failing}, {"4", health.Warning}, {"5", health.Warning}} {
		h.Prints("systemctl", "ActiveState=active\nActiveEnterTimestampMonotonic=920000000\nNRestarts="+step.restarts)
		current := c.Check(t.Context(), time.Now())
		current.CheckedAt = time.Unix(int64(i)*120, 0)
		if doc = c.Recall(doc, current); doc.Status != step.want || c.Recall(doc, current).Status != step.want {
			t.Errorf("cycle %d: got %+v, want %s", i, doc, step.want)
		}
	}
}

func FuzzProperties(f *testing.F) {
	f.Add("ActiveState=active\nNRestarts=x\n=")
	c := New(hosttest.New(f).Host, Defaults())
	f.Fuzz(func(t *testing.T, text string) {
		if unit := c.judge("u", parseProperties(text)); unit.Status == health.OK && !strings.Contains(text, "ActiveState=") {
			t.Errorf("got %+v", unit)
		}
	})
}
