// Package clientcmd has the commands that only call a server: apply, deploy,
// deployments, templates, expectations, tags rules, token, audit and resume.
package clientcmd

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/serverflag"
	"github.com/tagplane/tagplane/internal/client"
)

// Commands returns those that go at the top.
func Commands(c *console.Console) []*cobra.Command {
	return []*cobra.Command{apply(c), deploy(c), deployments(c), templates(c), storedExpectations(c), token(c), audit(c), resume(c)}
}

// session is one run of a command.
type session struct {
	*console.Console
	server *client.Client
	format console.Format
	args   []string
}

// connect gives cmd the flags --server and -o, and makes it run work.
func connect(c *console.Console, cmd *cobra.Command, work func(context.Context, session) error) *cobra.Command {
	server := serverflag.Add(c, cmd)
	format := console.FormatFlag(cmd, console.Text, console.JSON)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		s := session{Console: c, format: *format, args: args}
		if s.server, err = server.Client(); err != nil {
			return err
		}
		return work(cmd.Context(), s)
	}
	return cmd
}

func group(cmd *cobra.Command, children ...*cobra.Command) *cobra.Command {
	cmd.AddCommand(children...)
	return cmd
}

// show prints a result as JSON, or else as text.
func show[T any](s session, result T, text string) error {
	if s.format == console.JSON {
		return s.JSON(result)
	}
	_, err := fmt.Fprint(s.Stdout, text)
	return err
}

// table returns items as text. If there are none it says so, unless JSON will.
func table[T any](s session, name string, items []T, heading []string, row func(T) []string) string {
	table := console.Table{Width: s.Width()}
	if len(items) > 0 {
		table.Row(heading...)
	} else if s.format == console.Text {
		s.Notef("there are no %s", name)
	}
	for _, item := range items {
		table.Row(safe(row(item)...)...)
	}
	return table.String()
}

func safe(cells ...string) []string {
	for i, cell := range cells {
		cells[i] = console.Safe(cell)
	}
	return cells
}

// sentence returns a line in which users' text stays text.
func sentence(format string, args ...any) string {
	return console.Safe(fmt.Sprintf(format, args...)) + "\n"
}
