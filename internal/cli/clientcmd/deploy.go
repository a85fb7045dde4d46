package clientcmd

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/inputflags"
	"github.com/tagplane/tagplane/internal/cli/placecmd"
	"github.com/tagplane/tagplane/internal/cli/serverflag"
	"github.com/tagplane/tagplane/internal/client/apitypes"
)

type deploying struct {
	console *console.Console
	server  *serverflag.Flag
	inputs  *inputflags.Flags
	output  *placecmd.Output
	wait    *waiting
	order   apitypes.Order
	stored  bool
}

func deploy(c *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "deploy TEMPLATE --deployment NAME",
		Short: "Place a template, reserve its room, and provision it",
		Long: `Place a template on the server's inventory, reserve its room, and provision it.
It prints what simulate prints, and then waits until the deployment is ready.

Exit codes: 1 it cannot be placed, or the name is taken; 3 provisioning failed
and was rolled back, or the wait ran out.`,
		Example: `  tagplane deploy web.yaml --deployment shop --project web --input size=large
  tagplane deploy web.yaml --deployment shop --reserve-only -o json
  tagplane deploy web/app.yaml --stored --deployment shop`,
		Args: cobra.ExactArgs(1),
	}
	d := &deploying{
		console: c, server: serverflag.Add(c, cmd), inputs: inputflags.AddInputs(c, cmd), output: placecmd.AddOutput(c, cmd), wait: addWait(cmd),
	}
	flags := cmd.Flags()
	flags.StringVar(&d.order.Deployment, "deployment", "", "the deployment's `NAME`, which is unique in its project")
	flags.StringVar(&d.order.Project, "project", "", "project `NAME`; not needed if you have only one")
	flags.BoolVar(&d.order.ReserveOnly, "reserve-only", false, "hold the room, and leave creating to another tool")
	flags.BoolVar(&d.stored, "stored", false, "TEMPLATE is the path of a template on the server")
	flags.StringVar(&d.order.IdempotencyKey, "idempotency-key", "", "running again with the same `KEY` returns the same deployment")
	_ = cmd.MarkFlagRequired("deployment") // It fails only for a flag that does not exist.
	cmd.RunE = d.run
	return cmd
}

func (d *deploying) run(cmd *cobra.Command, args []string) error {
	c := d.console
	ctx := cmd.Context()
	server, serverErr := d.server.Client()
	if err := errors.Join(serverErr, d.read(args[0])); err != nil {
		return err
	}
	if d.order.Strict = c.Strict(); d.order.Strict {
		doc, err := server.Simulate(ctx, apitypes.Simulation{Request: d.order.Request})
		if err != nil {
			return err
		}
		if len(doc.Warnings)+c.Warnings() > 0 {
			return cmp.Or(d.output.PrintRemote(doc), console.No(errors.New("--strict is set and there are warnings, so nothing was deployed")))
		}
	}
	deployed, err := server.Deploy(ctx, d.order)
	if problem, ok := errors.AsType[*apitypes.Problem](err); ok && problem.Placement != nil {
		return cmp.Or(d.output.PrintRemote(problem.Placement), err)
	} else if err != nil {
		return err
	}
	if err := d.output.PrintRemote(deployed.Placement); err != nil {
		return err
	}
	settled, err := d.wait.until(ctx, session{Console: c, server: server}, deployed.Deployment)
	switch {
	case err != nil:
		return err
	case settled.Status == apitypes.Failed:
		return console.Unavailable(errors.New("provisioning failed, and was rolled back: " + settled.Cause))
	case settled.Status == apitypes.Deleted:
		return console.No(errors.New("the deployment has been deleted"))
	}
	c.Notef("%s", strings.TrimSpace(state(settled)))
	return nil
}

func (d *deploying) read(path string) error {
	if strings.ContainsFunc(d.order.IdempotencyKey, func(r rune) bool { return r < ' ' || r > '~' }) {
		return errors.New("--idempotency-key is printable ASCII")
	}
	inputs, inputsErr := d.inputs.JSON()
	if d.order.Inputs = inputs; d.stored {
		d.order.Stored = path
		return inputsErr
	}
	file, err := serverflag.Request(d.console, path)
	d.order.File = file.File
	d.order.Template = file.Template
	return errors.Join(err, inputsErr)
}
