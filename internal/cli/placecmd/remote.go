package placecmd

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/inputflags"
	"github.com/tagplane/tagplane/internal/cli/serverflag"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/report"
)

func simulateRemotely(
	c *console.Console, cmd *cobra.Command, flag *serverflag.Flag, inputs *inputflags.Flags, project, path string,
) (*report.Document, error) {
	server, serverErr := flag.Client()
	req, templateErr := serverflag.Request(c, path)
	values, inputsErr := inputs.JSON()
	if err := errors.Join(serverErr, templateErr, inputsErr); err != nil {
		return nil, err
	}
	req.Project = project
	req.Deployment = inputs.Deployment
	req.Inputs = values
	sim := apitypes.Simulation{Request: req}
	if cmd.Flags().Changed("requester") {
		sim.Requester = inputs.Requester
	}
	return server.Simulate(cmd.Context(), sim)
}

// PrintRemote is Print for a server's document, whose warnings have not been shown yet.
func (o *Output) PrintRemote(doc *report.Document) error {
	o.console.Warn(doc.WarningDetails...)
	return o.Print(doc)
}
