package hook

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/tagplane/tagplane/inventory"
)

// start returns a runner whose child is up.
func start(t *testing.T) (*Runner, *child) {
	t.Helper()
	runner := newRunner(t)
	if _, err := runner.Run(t.Context(), script(""), sample); err != nil {
		t.Fatal(err)
	}
	return runner, runner.children[inventory.JavaScript]
}

func TestALimitEndsThatHookAlone(t *testing.T) {
	const short, ample = 300 * time.Millisecond, 20 * time.Second
	for _, c := range []struct {
		name, script string
		timeout      time.Duration
		want         string
	}{
		{"endless loop", "\nfor (;;) { try { for (;;); } catch (e) {} }", short, `mine.js:2: the hook "mine" failed: it ran for more than 0.3 s`},
		{"endless while", "System.log(1);\n\nwhile (true) {}", short, "mine.js:3: "},
		{"endless promises", "(function f() { Promise.resolve().then(f) })()", short, "it ran for more than"},
		{"slow regular expression", "\n/^(?=a)(a+)+$/.test('a'.repeat(60) + '!')", short, `mine.js:2: the hook "mine" failed: it ran for more than`},
		{"growing memory", "var all = [];\nfor (;;) all.push(new ArrayBuffer(8 << 20))", ample, "more than 256 MiB"},
		{"just too much", "var b = new ArrayBuffer(300 << 20)", ample, "more than 256 MiB"},
		{"one huge allocation", "var b = new ArrayBuffer(2000 << 20)", ample, "more than 256 MiB"},
		{"recursion in a built-in", "var a = []; a[0] = a; a.flat(Infinity)", ample, "it recursed too deeply"},
	} {
		t.Run(c.name, func(t *testing.T) {
			runner, first := start(t)
			runner.timeout = c.timeout
			_, err := runner.Run(t.Context(), script(c.script), sample)
			if _, ok := errors.AsType[*Failure](err); !ok || !strings.Contains(err.Error(), c.want) {
				t.Fatalf("got %v, want %s", err, c.want)
			}
			if first.cmd.ProcessState == nil {
				t.Error("the child was left behind")
			}
			runner.timeout = 0
			if outcome, err := runner.Run(t.Context(), script("tags = {k: 1}"), sample); err != nil || editsText(outcome.Edits) != "k=1" {
				t.Errorf("the next hook: %v, %v", outcome, err)
			}
		})
	}
}

func TestGarbageDoesNotCount(t *testing.T) {
	runner := newRunner(t)
	runner.timeout = time.Minute
	for range 3 {
		text := "var kept = new ArrayBuffer(100 << 20); for (var i = 0; i < 200; i++) new ArrayBuffer(1 << 20)"
		if _, err := runner.Run(t.Context(), script(text), sample); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAChildWaitsForASeat(t *testing.T) {
	var seated *Runner
	for range cap(seats) {
		seated, _ = start(t)
	}
	late := newRunner(t)
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := late.Run(ctx, script(""), sample); !errors.Is(err, context.DeadlineExceeded) || late.children != nil {
		t.Fatalf("with every seat taken: %v", err)
	}
	seated.Close()
	if _, err := late.Run(t.Context(), script(""), sample); err != nil {
		t.Errorf("with a seat free: %v", err)
	}
}

func TestOneChildServesARequest(t *testing.T) {
	runner, first := start(t)
	for _, text := range []string{"throw 1", "tags = {k: 1}"} {
		_, _ = runner.Run(t.Context(), script(text), sample)
		if runner.children[inventory.JavaScript] != first {
			t.Fatalf("%q got another child", text)
		}
	}
	if len(first.cmd.Environ()) > 1 { // Windows adds SYSTEMROOT
		t.Errorf("the child has an environment: %v", first.cmd.Environ())
	}
	runner.Close()
	if first.cmd.ProcessState == nil {
		t.Error("Close left the child behind")
	}
}

func TestCancellingEndsTheChild(t *testing.T) {
	runner, first := start(t)
	runner.timeout = time.Hour
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := runner.Run(ctx, script("for (;;);"), sample); !errors.Is(err, context.DeadlineExceeded) || first.cmd.ProcessState == nil {
		t.Errorf("got %v, and the child's state is %v", err, first.cmd.ProcessState)
	}
}
