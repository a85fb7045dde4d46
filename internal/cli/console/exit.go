package console

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/source"
)

// The exit codes. An error that is not marked by No or Unavailable is bad input.
const (
	exitDone = iota
	exitNo
	exitBadInput
	exitUnavailable

	exitInterrupted = 130 // as a shell reports SIGINT
)

type exitError struct {
	code  int
	cause error
}

func (e exitError) Error() string { return fmt.Sprint(e.cause) }
func (e exitError) Unwrap() error { return e.cause }

// ErrNo ends a command that has already printed why its answer is no.
var ErrNo error = exitError{code: exitNo}

// No marks err as the answer "no" to a valid question: exit code 1.
func No(err error) error { return mark(exitNo, err) }

// Unavailable marks err as the failure of an outside service: exit code 3.
func Unavailable(err error) error { return mark(exitUnavailable, err) }

func mark(code int, err error) error {
	if err == nil {
		return nil
	}
	return exitError{code, err}
}

// Execute runs a tree of commands, prints the error if there is one, and
// returns the exit code.
func (c *Console) Execute(ctx context.Context, root *cobra.Command, args []string) int {
	root.PersistentFlags().BoolVar(&c.strict, "strict", false, "exit 1 if there is a warning")
	root.SetArgs(append([]string{}, protectExpression(root, args)...)) // nil would mean os.Args
	c.keyboard = c.Stdin
	c.Stdin = source.Once(c.Stdin)
	defer func() { c.Stdin = c.keyboard }()
	root.SetIn(c.Stdin)
	root.SetOut(c.Stdout)
	root.SetErr(c.Stderr)
	root.SilenceErrors = true
	root.SilenceUsage = true
	root.SetFlagErrorFunc(usageError)
	root.InitDefaultCompletionCmd()
	explainUsage(root)

	err := root.ExecuteContext(ctx)
	if err == nil && c.strict && c.warnings > 0 {
		err = No(strictError(c.warnings))
	}
	if err == nil {
		return exitDone
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		c.Notef("interrupted")
		return exitInterrupted
	}
	code := exitBadInput
	if exit, ok := errors.AsType[exitError](err); ok {
		if code = exit.code; exit.cause == nil || exit.Error() == err.Error() {
			err = exit.cause
		}
	}
	for _, problem := range diag.From(err) {
		c.report(problem)
	}
	return code
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nusage: %s (see %s --help)", err, cmd.UseLine(), cmd.CommandPath())
}

// explainUsage adds the usage line to errors about arguments, and makes an
// unknown subcommand an error at every level: cobra would print help and exit 0.
func explainUsage(cmd *cobra.Command) {
	var names []string
	for _, child := range cmd.Commands() {
		explainUsage(child)
		if !child.Hidden {
			names = append(names, child.Name())
		}
	}
	if check := cmd.Args; check != nil && cmd.Runnable() {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if err := check(cmd, args); err != nil {
				return usageError(cmd, err)
			}
			return nil
		}
	}
	if cmd.Runnable() {
		return
	}
	cmd.Args = cobra.ArbitraryArgs
	cmd.FParseErrWhitelist.UnknownFlags = true // they belong to the command that was meant
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		return fmt.Errorf("%s has no command %q%s", cmd.CommandPath(), args[0], suggest.HintOrList(args[0], names))
	}
}

func strictError(warnings int) error {
	if warnings == 1 {
		return errors.New("--strict is set, and there is a warning")
	}
	return fmt.Errorf("--strict is set, and there are %d warnings", warnings)
}
