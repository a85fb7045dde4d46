package plugin

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/health/healthtest"
	"github.com/tagplane/tagplane/internal/node/host/hosttest"
)

func TestExitCodesAndOutput(t *testing.T) {
	h := hosttest.New(t)
	check := New(h.Host, Settings{Command: []string{"ntp", "a; b"}, Timeout: time.Minute})
	healthtest.Want(t, check.Check(t.Context(), time.Now()).Verdict, health.Unknown, "ntp was not found")
	for script, want := range map[string]string{
		`echo "in step with $1"`:                   "ok: in step with a; b",
		`printf 'off\n\033by \377 3s\n'; exit 1`:   "failing: off by ? 3s",
		`echo token=hunter2 >&2; exit 1`:           "failing: ntp exited with 1",
		`echo no chrony; exit 2`:                   "unknown: ntp exited with 2: no chrony",
		`kill -9 $$`:                               "unknown: ntp: signal: killed",
		`yes | head -c 20000000; yes >&2 & exit 1`: "failing: " + strings.Repeat("y ", 200) + "...",
	} {
		h.Program("ntp", script)
		if doc := check.Check(t.Context(), time.Now()); string(doc.Status)+": "+doc.Headline() != want {
			t.Errorf("%s: got %+v, want %s", script, doc, want)
		}
	}
}

func TestATimeOutEndsTheChildrenToo(t *testing.T) {
	h := hosttest.New(t)
	h.Program("hang", `sleep 600 & echo $! >"$ROOT/child"; wait`)
	doc := New(h.Host, Settings{Command: []string{"hang"}, Timeout: 500 * time.Millisecond}).Check(t.Context(), time.Now())
	healthtest.Want(t, doc.Verdict, health.Unknown, "hang did not finish: timed out after 500ms")
	child, err := h.Value("/child")
	if err != nil {
		t.Skip("the script had no time to start")
	}
	if stat, _ := os.ReadFile("/proc/" + child + "/stat"); strings.Contains(string(stat), "(sleep) S") {
		t.Errorf("its child lives: %s", stat)
	}
}
