//go:build e2e

package web_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/importcmd"
	"github.com/tagplane/tagplane/internal/cli/lintcmd"
	"github.com/tagplane/tagplane/internal/cli/placecmd"
	"github.com/tagplane/tagplane/internal/cli/servecmd"
	"github.com/tagplane/tagplane/internal/testkit/process"
)

// tagplane runs a command in this process. It has no way to reach a cloud.
func tagplane(ctx context.Context, stdout io.Writer, args ...string) int {
	c := &console.Console{Stdin: strings.NewReader(""), Stdout: stdout, Stderr: os.Stderr, Getenv: ariaOnly, Now: time.Now}
	root := &cobra.Command{Use: "tagplane"}
	root.AddCommand(servecmd.Command(c, nil), placecmd.Simulate(c), lintcmd.Lint(c), lintcmd.Impact(c), importcmd.Command(c, nil))
	return c.Execute(ctx, root, args)
}

// ariaOnly keeps a command from the rest of the environment.
func ariaOnly(name string) string {
	if strings.HasPrefix(name, "TAGPLANE_ARIA_") {
		return os.Getenv(name)
	}
	return ""
}

// patience is how long a step waits for what it expects.
const patience = 30 * time.Second

type demo struct {
	link, url, token string
	stop             func()
}

func startDemo(t *testing.T) demo {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	t.Cleanup(func() {
		if left, _ := filepath.Glob(filepath.Join(temporary, "tagplane-*")); left != nil {
			t.Errorf("the demo left %v", left)
		}
	})
	ctx, cancel := context.WithCancel(context.Background())
	printed, stdout := io.Pipe()
	var running sync.WaitGroup
	running.Go(func() {
		defer stdout.Close()
		if code := tagplane(ctx, stdout, "serve", "--demo", "--listen", "127.0.0.1:0"); code != 0 {
			t.Errorf("serve exited with %d", code)
		}
	})
	d := demo{stop: func() { cancel(); printed.Close(); running.Wait() }}
	t.Cleanup(d.stop)
	for lines := bufio.NewScanner(printed); d.token == "" && lines.Scan(); {
		switch line := strings.TrimSpace(lines.Text()); {
		case strings.HasPrefix(line, "http://"):
			d.link = line
		case strings.HasPrefix(line, "export TAGPLANE_SERVER="):
			_, d.url, _ = strings.Cut(line, "=")
		case strings.HasPrefix(line, "export TAGPLANE_TOKEN="):
			_, d.token, _ = strings.Cut(line, "=")
		}
	}
	if d.link == "" {
		t.Fatal("the demo printed no link")
	}
	return d
}

type browser struct {
	*testing.T
	ctx context.Context
	log *consoleLog
}

type consoleLog struct {
	sync.Mutex
	lines []string
}

func startBrowser(t *testing.T) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(process.Program(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.WSURLReadTimeout(3*time.Minute))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, cancel := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx, chromedp.EmulateViewport(1360, 900)); err != nil {
		t.Fatal(err)
	}
	b, messages := browser{t, ctx, &consoleLog{}}, chromedp.Console(ctx)
	go func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.Type == chromedp.ConsoleError || message.Type == chromedp.ConsoleWarning || message.IsException() {
				b.log.Lock()
				b.log.lines = append(b.log.lines, message.String()+" at "+message.URL)
				b.log.Unlock()
			}
		}
	}()
	return b
}

// step runs a part of the test, which fails if the console complains of anything but allowed.
func (b browser) step(name string, run func(browser), allowed ...string) {
	b.Run(name, func(t *testing.T) {
		defer func() {
			b.log.Lock()
			defer b.log.Unlock()
			for _, line := range b.log.lines {
				if len(allowed) == 0 || !strings.Contains(line, allowed[0]) {
					t.Errorf("the console says: %s", line)
				}
			}
			b.log.lines = nil
		}()
		run(browser{t, b.ctx, b.log})
	})
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.Fatalf("%v; the page reads:\n%s", err, b.eval("document.body.innerText"))
	}
}

func (b browser) eval(expression string) string {
	value, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")")) // it fails while a page loads
	return value
}

// until polls from outside, since the pages' policy allows no eval, and a page may be replaced meanwhile.
func (b browser) until(condition string) {
	b.Helper()
	for deadline := time.Now().Add(patience); b.eval(`document.readyState == "complete" && (`+condition+")") != "true"; time.Sleep(30 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("never true: %s; the page reads:\n%s", condition, b.eval("document.body.innerText"))
		}
	}
}

func (b browser) sees(selector, text string) {
	b.Helper()
	b.until(fmt.Sprintf("[...document.querySelectorAll(%q)].some((e) => e.innerText.includes(%q))", selector, text))
}

func (b browser) open(address string) { b.Helper(); b.do(chromedp.Navigate(address)) }

func (b browser) click(selector string) { b.Helper(); b.do(chromedp.Click(chromedp.CSS(selector))) }

func (b browser) fill(selector, text string) {
	b.Helper()
	b.do(chromedp.SendKeys(chromedp.CSS(selector), text))
}

// set pastes text over what a field has.
func (b browser) set(selector, text string) {
	b.Helper()
	b.until(fmt.Sprintf(`(() => {
		const field = document.querySelector(%q);
		field.value = %q;
		return field.dispatchEvent(new Event("input", {bubbles: true}));
	})()`, selector, text))
}

// retype selects some text in the editor, and types over it.
func (b browser) retype(old, typed string) {
	b.Helper()
	b.until(fmt.Sprintf(`(() => {
		const field = document.getElementById("text"), at = field.value.indexOf(%q);
		field.focus(); field.setSelectionRange(at, at + %d);
		return at >= 0;
	})()`, old, len([]rune(old))))
	b.do(chromedp.KeyEvent(typed))
}

// look checks that the page fits a wide and a narrow window. With
// TAGPLANE_SCREENSHOTS set to a folder, it also saves pictures there.
func (b browser) look(name string) {
	b.Helper()
	for _, window := range []struct {
		name, scheme string
		width        int64
	}{{"narrow", "light", 390}, {"dark", "dark", 1360}, {"wide", "light", 1360}} {
		folder := os.Getenv("TAGPLANE_SCREENSHOTS")
		if folder == "" && window.scheme == "dark" {
			continue
		}
		b.do(chromedp.EmulateViewport(window.width, 900))
		if over := b.eval("document.documentElement.scrollWidth - innerWidth"); over != "0" {
			b.Errorf("%s is %s pixels too wide for a %s window", name, over, window.name)
		}
		if folder != "" {
			b.photograph(filepath.Join(folder, name+"-"+window.name+".png"), window.scheme)
		}
	}
}

func (b browser) photograph(file, scheme string) {
	b.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
		b.Fatal(err)
	}
	picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	if err == nil {
		err = os.WriteFile(file, picture, 0o600)
	}
	if err != nil {
		b.Fatal(err)
	}
}
