package tamper

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/health/healthtest"
	"github.com/tagplane/tagplane/internal/node/host/hosttest"
)

type files = hosttest.Files

func settings() Settings {
	return Settings{Paths: []string{"/etc/app", "/etc/absent", "/bin/kube*"}, Ignore: []string{"/etc/app/*.log"}, Baseline: "/etc/app/baseline"}
}

func recorded(t *testing.T) (*Check, *hosttest.Fake) {
	h := hosttest.New(t, files{
		"/etc/app/a": "a", "/etc/app/sub/b": "b", "/etc/app/\xff": "odd", "/etc/app/loop": "-> .", "/etc/app/dead": "-> gone",
		"/bin/kubelet": "-> /opt/kubelet", "/opt/kubelet": "v1", "/opt/twin": "v1",
	})
	c := New(h.Host, settings())
	if _, err := c.Record(t.Context(), time.Now()); err != nil {
		t.Fatal(err)
	}
	return c, h
}

func verdict(t *testing.T, c *Check) health.Verdict { return c.Check(t.Context(), time.Now()).Verdict }

func TestChanges(t *testing.T) {
	for reason, change := range map[string]func(*hosttest.Fake){
		"/etc/app/sub/b: contents changed": func(h *hosttest.Fake) { h.Write(files{"/etc/app/sub/b": "c"}) },
		"/bin/kubelet: contents changed":   func(h *hosttest.Fake) { h.Write(files{"/opt/kubelet": "v2"}) },
		"/bin/kubelet: link changed":       func(h *hosttest.Fake) { h.Write(files{"/bin/kubelet": "-> /opt/twin"}) },
		"/etc/app/sub/new: added":          func(h *hosttest.Fake) { h.Write(files{"/etc/app/sub/new": ""}) },
		"/etc/absent: added":               func(h *hosttest.Fake) { h.Write(files{"/etc/absent": ""}) },
		"/bin/kubeadm: added":              func(h *hosttest.Fake) { h.Write(files{"/bin/kubeadm": ""}) },
		"/bin/kubelet: removed":            func(h *hosttest.Fake) { h.Remove("/bin") },
		"/etc/app/sub/b: removed":          func(h *hosttest.Fake) { h.Remove("/etc/app/sub") },
		"/etc/app/a: mode changed":         func(h *hosttest.Fake) { _ = os.Chmod(filepath.Join(h.Root, "etc/app/a"), 0o644|os.ModeSetuid) },
	} {
		t.Run(reason, func(t *testing.T) {
			c, h := recorded(t)
			h.Write(files{"/etc/app/today.log": "ignored", "/bin/ls": "not watched"})
			healthtest.Want(t, verdict(t, c), health.OK)
			change(h)
			healthtest.Want(t, verdict(t, c), health.Failing, reason)
			if again, err := c.Record(t.Context(), time.Now()); err != nil || len(again.Accepted) == 0 {
				t.Errorf("a new baseline: %+v, %v", again, err)
			}
			healthtest.Want(t, verdict(t, c), health.OK)
		})
	}
}

func TestWhatCannotBeComparedIsUnknown(t *testing.T) {
	c, h := recorded(t)
	wider := settings()
	wider.Paths = append(wider.Paths, "/opt")
	healthtest.Want(t, verdict(t, New(h.Host, wider)), health.Unknown, "/opt: not in the baseline")

	before, _ := h.Read(settings().Baseline)
	h.Write(files{"/etc/app/sub": "-> sub"})
	healthtest.Want(t, verdict(t, c), health.Unknown, "/etc/app/sub: too many levels")
	_, err := c.Record(t.Context(), time.Now())
	if after, _ := h.Read(settings().Baseline); err == nil || string(after) != string(before) {
		t.Errorf("a baseline was written without a file: %v", err)
	}

	h.Write(files{settings().Baseline: string(before[:50])})
	healthtest.Want(t, verdict(t, c), health.Unknown, "cut off")
	h.Remove(settings().Baseline)
	healthtest.Want(t, verdict(t, c), health.Unknown, "no baseline")
}

func TestRecordMissing(t *testing.T) {
	h := hosttest.New(t, files{"/etc/passwd": "root", "/opt/bin/kubelet": "v1"})
	few := Defaults()
	few.Paths = []string{"/etc/passwd"}
	record := func(s Settings, published health.Document) error {
		_, err := New(h.Host, s).RecordMissing(t.Context(), published, time.Now())
		return err
	}
	if err := record(few, health.Document{}); err != nil {
		t.Fatal(err)
	}
	c := New(h.Host, Defaults())
	if got := verdict(t, c); len(got.Reasons) != 1 || !strings.HasPrefix(got.Reasons[0], "/opt/bin/kubelet: not in the baseline") {
		t.Errorf("only a new path that exists is in doubt: got %+v", got)
	}

	h.Write(files{"/etc/passwd": "changed"})
	if err := record(Defaults(), health.Document{}); err != nil {
		t.Fatal(err)
	}
	h.Write(files{"/opt/bin/kubelet": "v2"})
	published := c.Check(t.Context(), time.Now())
	healthtest.Want(t, published.Verdict, health.Failing, "/etc/passwd: contents changed", "/opt/bin/kubelet: contents changed")

	h.Remove(few.Baseline)
	published = c.Recall(published, c.Check(t.Context(), time.Now()))
	if err := record(Defaults(), published); err == nil || h.Exists(few.Baseline) {
		t.Errorf("a lost baseline was replaced: %v", err)
	}
}

func TestABaselineThatWasSavedOnWindows(t *testing.T) {
	c, h := recorded(t)
	saved, _ := h.Read(settings().Baseline)
	h.Write(files{settings().Baseline: "\uFEFF" + strings.ReplaceAll(string(saved), "\n", "\r\n")})
	healthtest.Want(t, verdict(t, c), health.OK)
}

// FuzzBaseline asks that no baseline calls a file unchanged whose hash it lacks.
func FuzzBaseline(f *testing.F) {
	h := hosttest.New(f, files{"/etc/app": "abc"})
	c := New(h.Host, Settings{Paths: []string{"/etc/app"}, Baseline: "/baseline"})
	if _, err := c.Record(f.Context(), time.Now()); err != nil {
		f.Fatal(err)
	}
	seed, _ := h.Read("/baseline")
	f.Add(seed)
	h.Write(files{"/etc/app": "changed"})
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := os.WriteFile(filepath.Join(h.Root, "baseline"), data, 0o600); err != nil {
			t.Fatal(err)
		}
		if got := verdict(t, c); got.Status == health.OK || len(got.Reasons) == 0 {
			t.Errorf("got %+v", got)
		}
	})
}

func TestANewerBaselineIsLeftAlone(t *testing.T) {
	const newer = `{"files": [], "version": 2}`
	h := hosttest.New(t, files{settings().Baseline: newer})
	c := New(h.Host, settings())
	healthtest.Want(t, verdict(t, c), health.Unknown, "newer")
	_, err := c.Record(t.Context(), time.Now())
	if after, _ := h.Value(settings().Baseline); !errors.Is(err, errNewer) || after != newer {
		t.Errorf("got %v, and %s", err, after)
	}
}

func TestVersion1OpensWhole(t *testing.T) {
	saved, err := os.ReadFile("testdata/baseline-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	h := hosttest.New(t, files{"/baseline": string(saved), "/etc/app/link": "-> ../real", "/etc/real": "abc"})
	c := New(h.Host, Settings{Paths: []string{"/etc/app"}, Baseline: "/baseline"})
	got := verdict(t, c)
	healthtest.Want(t, got, health.Failing, `owner changed from "4242:4242"`)
	if text := strings.Join(got.Reasons, ""); len(got.Reasons) != 2 || strings.Contains(text, "contents") || strings.Contains(text, "link changed") {
		t.Errorf("more than the owners differ: %q", got.Reasons)
	}
	b, err := c.load()
	if err := errors.Join(err, c.save(b)); err != nil {
		t.Fatal(err)
	}
	if again, _ := h.Read("/baseline"); string(again) != string(saved) {
		t.Errorf("it was saved again as\n%s", again)
	}
}
