//go:build e2e && unix

// Package tutorials follows the pages of docs/tutorials as a reader would: in a
// shell, in an empty folder, with the real programs. Only the clouds are fakes.
//
// It types each command of a console block and compares what is printed. A
// command may fail only if the page goes on to show `echo $?`. A block whose
// first line is a comment with a path is saved there. Blocks of sh are not run.
package tutorials

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/testkit/manual"
	"github.com/tagplane/tagplane/internal/testkit/process"
)

const checkout = "../.."

// setting is the world in which a page is followed.
type setting struct {
	env []string
	// swaps holds pairs: what the page says of the reader's site, and what it is here.
	swaps []string
	// before has what the page says happens elsewhere, by the start of the command that comes next.
	before map[string]func()
	// after checks the world at the end.
	after func()
}

func TestTutorials(t *testing.T) {
	programs := process.Build(t)
	settings := map[string]func(t *testing.T, dir string) setting{
		"aria.md": ariaSite, "cleanup.md": cleanupSite, "gardener.md": gardenerSite, "nodes.md": nodesSite, "server.md": serverSite,
		"pci.md": func(*testing.T, string) setting { return setting{} },
	}
	for _, page := range must(filepath.Glob(checkout + "/docs/tutorials/*.md")) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			arrange, dir := settings[filepath.Base(page)], t.TempDir()
			if arrange == nil {
				t.Fatal("no test follows this page")
			}
			s := arrange(t, dir)
			s.env = append(s.env, "PATH="+programs+":"+os.Getenv("PATH"), "HOME="+t.TempDir(), "USER=ops")
			s.follow(t, dir, string(must(os.ReadFile(page))))
			if s.after != nil && !t.Failed() {
				s.after()
			}
		})
	}
}

var savedAs = regexp.MustCompile(`^# (\S+\.\w+)\n`)

func (s setting) follow(t *testing.T, dir, page string) {
	// A swap that no longer applies would send a command to the address on the page.
	for pair := range slices.Chunk(s.swaps, 2) {
		if !strings.Contains(page, pair[0]) {
			t.Fatalf("the page no longer says %q", pair[0])
		}
	}
	sh, here := startShell(t, dir, s.env), strings.NewReplacer(s.swaps...)
	for _, block := range manual.Blocks(page) {
		if name := savedAs.FindStringSubmatch(block.Text); name != nil {
			write(filepath.Join(dir, name[1]), here.Replace(block.Text))
		}
		steps := block.Steps()
		for i, step := range steps {
			s.happen(step.Command)
			output, status := sh.run(here.Replace(step.Command))
			if statusIsShown := i+1 < len(steps) && steps[i+1].Command == "echo $?"; status != 0 && !statusIsShown {
				t.Fatalf("`%s` exits %d:\n%s", step.Command, status, output)
			}
			if !manual.Matches(steady(here.Replace(step.Shown)), steady(output)) {
				t.Errorf("`%s` prints:\n%s", step.Command, output)
			}
		}
	}
	for command := range s.before {
		t.Errorf("the page never runs %q", command)
	}
}

func (s setting) happen(command string) {
	for start, event := range s.before {
		if strings.HasPrefix(command, start) {
			delete(s.before, start)
			event()
		}
	}
}

var changing = regexp.MustCompile(`\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?Z?)?|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// steady masks dates and random ids.
func steady(text string) string { return changing.ReplaceAllString(text, "*") }
