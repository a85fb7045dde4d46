package placecmd

import (
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/replay"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/placement"
)

// Replay returns the command `replay`.
func Replay(c *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay REQUESTS",
		Short: "Place a stream of requests, each seeing those before it",
		Long: `Place a stream of requests, each seeing those before it.

REQUESTS is JSON Lines, or - for standard input. Each request is one machine
unit and gets one answer, in order. A release gives the room back. Blank
lines, and those that start with # or //, are passed over.

  {"id":"a","project":"web","cpu":2,"memoryMB":4096,"constraints":["env:prod"]}
  {"release":"a"}

The exit code is 0 whatever the answers are, unless a line is bad.`,
		Example: `  tagplane replay examples/requests.jsonl -i examples/inventory
  generate-load | tagplane replay - -i inventory.json --project web`,
		Args: cobra.ExactArgs(1),
	}
	inventoryFlag := c.InventoryFlag(cmd)
	project := inventoryFlag.ProjectFlag(cmd, "project `NAME` for requests that name none")
	console.FormatFlag(cmd, console.JSON) // JSON Lines
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		name, requests, err := source.Open(args[0], c.Stdin)
		if err != nil {
			return err
		}
		defer requests.Close()
		inv, err := inventoryFlag.Load()
		if err != nil {
			return err
		}
		session := replay.NewSession(placement.NewIndex(inv).NewUsage())
		session.Project = *project
		update, finish := c.Progress("requests answered:")
		start := c.Now()
		err = session.Run(name, watchedReader{requests, func() { update(session.Summary.Placed+session.Summary.Failed, 0) }}, c.Stdout)
		finish()
		total := session.Summary
		c.Notef("%s placed, %s failed, %s released in %s", words.Number(total.Placed), words.Number(total.Failed),
			words.Number(total.Released), c.Now().Sub(start).Round(10*time.Microsecond))
		return err
	}
	return cmd
}

// watchedReader calls a function before each read.
type watchedReader struct {
	io.Reader
	before func()
}

func (r watchedReader) Read(p []byte) (int, error) {
	r.before()
	return r.Reader.Read(p)
}
