// Package serverflag has --server, for the commands that call a server.
package serverflag

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/client"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/livetags"
	"github.com/tagplane/tagplane/internal/template"
)

// Flag is --server, with TAGPLANE_SERVER behind it.
type Flag struct {
	console *console.Console
	cmd     *cobra.Command
	address string
}

// Add adds --server to cmd.
func Add(c *console.Console, cmd *cobra.Command) *Flag {
	f := &Flag{console: c, cmd: cmd}
	cmd.Flags().StringVar(&f.address, "server", "", "the server's `URL` (or TAGPLANE_SERVER); the token is in TAGPLANE_TOKEN")
	return f
}

func (f *Flag) server() string { return cmp.Or(f.address, f.console.Getenv("TAGPLANE_SERVER")) }

// Replaces reports whether the server's inventory is to be used. A flag goes
// before a variable, and otherwise an inventory before a server.
func (f *Flag) Replaces(local *console.InventoryFlag) bool {
	return f.server() != "" && (!local.Given() || f.address != "" && !f.cmd.Flags().Changed("inventory"))
}

// Client returns a client whose errors carry their exit codes.
func (f *Flag) Client() (_ *client.Client, err error) {
	c := f.console
	config := client.Config{Server: f.server(), Token: strings.TrimSpace(c.Getenv("TAGPLANE_TOKEN")), Mark: withExitCode}
	switch {
	case config.Server == "":
		return nil, errors.New("a server is needed: give --server URL, or set TAGPLANE_SERVER")
	case config.Token == "":
		return nil, errors.New("a token is needed: set TAGPLANE_TOKEN")
	}
	if path := c.Getenv("TAGPLANE_CA_FILE"); path != "" {
		if config.TLS, err = provider.TLSConfig("TAGPLANE_CA_FILE", path); err != nil {
			return nil, err
		}
	}
	server, err := client.New(config)
	if err == nil && server.Exposed() {
		c.Notef("the server's address is not https, so the token is sent in the clear")
	}
	return server, err
}

func withExitCode(problem *apitypes.Problem) error {
	switch {
	case problem.Kind == apitypes.Conflict, problem.Kind == apitypes.Refused:
		return console.No(problem)
	case problem.Kind == apitypes.TooMany, problem.Status >= http.StatusInternalServerError:
		return console.Unavailable(problem)
	}
	return problem
}

// Tagging is the server for the commands that reconcile tags.
func Tagging(c *console.Console) func(*cobra.Command) func(*console.InventoryFlag) (livetags.Service, error) {
	return func(cmd *cobra.Command) func(*console.InventoryFlag) (livetags.Service, error) {
		f := Add(c, cmd)
		return func(local *console.InventoryFlag) (livetags.Service, error) {
			if !f.Replaces(local) {
				return nil, nil
			}
			server, err := f.Client()
			if err != nil {
				return nil, err
			}
			return server.Tagging(), nil
		}
	}
}

// Request reads the template at a path, for the server.
func Request(c *console.Console, path string) (apitypes.Request, error) {
	file, err := source.Read(path, c.Stdin, template.Limit)
	return apitypes.Request{File: file.Name, Template: string(file.Text)}, err
}
