package console_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/cli/console"
)

func TestExecute(t *testing.T) {
	place := diag.Pos{File: "a.yaml", Line: 2, Column: 3}
	for _, test := range []struct {
		args   string
		warn   bool
		err    error
		code   int
		stderr string
	}{
		{args: "group run"},
		{args: "group run", warn: true, stderr: "a.yaml:2:3: warning: odd \\x1b[2J\n"},
		{args: "group run --strict", warn: true, code: 1, stderr: "a.yaml:2:3: warning: odd \\x1b[2J\nerror: --strict is set, and there is a warning\n"},
		{args: "group run", err: console.ErrNo, code: 1},
		{args: "group run", err: errors.Join(diag.Errorf(place, "one"), errors.New("two")), code: 2, stderr: "a.yaml:2:3: error: one\nerror: two\n"},
		{args: "group run", err: fmt.Errorf("listing: %w", console.Unavailable(errors.New("down"))), code: 3, stderr: "error: listing: down\n"},
		{args: "group rnu --flag", code: 2, stderr: "error: t group has no command \"rnu\"; did you mean \"run\"?\n"},
	} {
		var stderr strings.Builder
		c := &console.Console{Stdout: &stderr, Stderr: &stderr}
		root, group := &cobra.Command{Use: "t"}, &cobra.Command{Use: "group"}
		root.AddCommand(group)
		group.AddCommand(&cobra.Command{Use: "run", RunE: func(*cobra.Command, []string) error {
			if test.warn {
				c.Warn(diag.Warningf(place, "odd \x1b[2J"))
			}
			return test.err
		}})
		if code := c.Execute(t.Context(), root, strings.Fields(test.args)); code != test.code || stderr.String() != test.stderr {
			t.Errorf("%+v: got %d, %q", test, code, stderr.String())
		}
	}
}
