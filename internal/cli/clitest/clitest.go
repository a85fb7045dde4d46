// Package clitest runs a family of commands from scripts, as a user would.
//
// Scripts are testscript files in testdata/script. Beside the usual commands
// they have `exits N PROGRAM ARGS...`, which checks an exit code, and
// $EXAMPLES, the examples folder. UPDATE_SCRIPTS=1 rewrites the files that cmp
// compares with.
package clitest

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/console"
)

// Main is a TestMain that offers scripts a program with the given commands.
func Main(m *testing.M, program string, commands func(*console.Console) []*cobra.Command) {
	testscript.Main(m, map[string]func(){program: func() {
		c := console.System()
		root := &cobra.Command{Use: program}
		root.AddCommand(commands(c)...)
		os.Exit(c.Execute(console.SignalContext(), root, os.Args[1:]))
	}})
}

// Run runs the scripts. Each setup may start fakes and set variables for a script.
func Run(t *testing.T, setups ...func(*testscript.Env) error) {
	t.Helper()
	testscript.Run(t, testscript.Params{
		Dir:           filepath.Join("testdata", "script"),
		UpdateScripts: os.Getenv("UPDATE_SCRIPTS") != "",
		Cmds:          map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(env *testscript.Env) error {
			env.Setenv("EXAMPLES", filepath.Join(Root(), "examples"))
			for _, setup := range setups {
				if err := setup(env); err != nil {
					return err
				}
			}
			return nil
		},
	})
}

// Root returns the top folder of the checkout.
func Root() string { return root }

// root is found before a test can leave its package's folder.
var root = func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}()

func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM ARGS...")
	}
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
		err = nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}
