// Package checkcmd is `check`, which proves expectations.
package checkcmd

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/check/expectations"
	"github.com/tagplane/tagplane/internal/check/proof"
	"github.com/tagplane/tagplane/internal/check/proof/proofout"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/serverflag"
	"github.com/tagplane/tagplane/internal/cli/sweepflags"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/report/view"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/inventory"
)

const (
	junitFormat  console.Format = "junit"
	sarifFormat  console.Format = "sarif"
	githubFormat console.Format = "github"
)

type command struct {
	console   *console.Console
	inventory *console.InventoryFlag
	server    *serverflag.Flag
	sweep     *sweepflags.Flags
	format    *console.Format
	init      bool
	stored    bool
}

// Command returns `check`.
func Command(c *console.Console) *cobra.Command {
	k := &command{console: c}
	cmd := &cobra.Command{
		Use:   "check EXPECTATIONS [TEMPLATE or DIR]...",
		Short: "Prove where machines can and cannot go",
		Long: `Prove each expectation over every possible place of every choice of inputs in
every project, and hold it against the machines that run. A priority, a soft
constraint or a tie proves nothing, since a request falls back on a full day.

With a server and no -i, its inventory and its deployments are used, and its
stored templates if none is named.

The exit code is 0 only if every expectation holds. One that chooses nothing,
or of which something could not be checked, does not hold.`,
		Example: `  tagplane check --init templates/ -i inventory/ > expect.yaml
  tagplane check expect.yaml templates/ -i inventory/
  tagplane check expect.yaml templates/ -i inventory/ -o junit > proof.xml`,
		RunE: func(cmd *cobra.Command, args []string) error { return k.run(cmd.Context(), args) },
	}
	k.inventory = c.InventoryFlag(cmd)
	k.server = serverflag.Add(c, cmd)
	k.sweep = sweepflags.Add(c, cmd)
	k.format = console.FormatFlag(cmd, console.Text, console.JSON, console.HTML, junitFormat, sarifFormat, githubFormat)
	cmd.Flags().BoolVar(&k.init, "init", false, "print expectations that hold today, as a start; name no EXPECTATIONS")
	cmd.Flags().BoolVar(&k.stored, "stored", false, "check the expectations that the server stores; name no EXPECTATIONS")
	cmd.MarkFlagsMutuallyExclusive("init", "stored")
	cmd.MarkFlagsMutuallyExclusive("init", "output")
	return cmd
}

func (k *command) run(ctx context.Context, args []string) (err error) {
	k.sweep.Remote = k.server.Replaces(k.inventory)
	var file source.File
	var list []expectations.Expectation
	switch {
	case k.stored && !k.sweep.Remote:
		return errors.New("--stored needs a server, and no -i")
	case k.init, k.stored:
	case len(args) == 0:
		return errors.New("name an expectations file; `tagplane check --init` prints one to start from")
	default:
		if file, list, err = k.readExpectations(args[0]); err != nil {
			return err
		}
		args = args[1:]
	}
	var inv *inventory.Inventory
	if !k.sweep.Remote {
		if inv, err = k.inventory.Load(); err != nil {
			return err
		}
	}
	j, err := k.sweep.Start("checking", args, inv)
	if err != nil {
		return err
	}
	// A proof that left out a template would read like one that did not.
	if err := j.Problems.Err(); err != nil {
		j.Finish()
		return err
	}
	if k.init {
		text, err := k.suggest(ctx, j, inv)
		if j.Finish(); err != nil {
			return err
		}
		return k.write(k.console.Document(text))
	}
	report, err := k.prove(ctx, j, inv, file, list)
	if j.Finish(); err != nil {
		return err
	}
	if err := k.print(report); err != nil {
		return err
	}
	if report.Summary.Templates == 0 {
		k.console.Notef("no template was checked, only the machines that run")
	}
	return j.Verdict(!report.AllHold() || k.console.Strict() && report.HasNotes())
}

func (k *command) readExpectations(path string) (source.File, []expectations.Expectation, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return source.File{}, nil, fmt.Errorf("%s is a folder; name the expectations file first, and then the templates", path)
	}
	file, err := source.Read(path, k.console.Stdin, expectations.Limit)
	if err != nil {
		return file, nil, err
	}
	list, problems := expectations.Parse(file)
	if err := problems.Err(); err != nil {
		return file, nil, err
	}
	k.console.Warn(problems...)
	return file, list, nil
}

func (k *command) prove(
	ctx context.Context, j *sweepflags.Job, inv *inventory.Inventory, file source.File, list []expectations.Expectation,
) (*proof.Report, error) {
	if !k.sweep.Remote {
		return proof.Run(ctx, inv, list, j.Files, proof.Options{Options: j.Options})
	}
	server, err := k.server.Client()
	sweep, inputsErr := j.Sweep()
	if err := errors.Join(err, inputsErr, j.Problems.Err()); err != nil {
		return nil, err
	}
	req := apitypes.CheckRequest{Sweep: sweep, StoredExpectations: k.stored}
	if !k.stored {
		req.Expectations = &apitypes.File{Name: file.Name, Text: string(file.Text)}
	}
	return server.Check(ctx, req)
}

func (k *command) suggest(ctx context.Context, j *sweepflags.Job, inv *inventory.Inventory) (string, error) {
	if !k.sweep.Remote {
		text, err := proof.SuggestFile(ctx, inv, j.Files, proof.Options{Options: j.Options})
		if errors.Is(err, proof.ErrNothingHolds) {
			err = console.No(err)
		}
		return text, err
	}
	server, err := k.server.Client()
	sweep, inputsErr := j.Sweep()
	if err := errors.Join(err, inputsErr, j.Problems.Err()); err != nil {
		return "", err
	}
	return server.SuggestExpectations(ctx, sweep)
}

func (k *command) print(report *proof.Report) error {
	switch *k.format {
	case console.JSON:
		return k.console.JSON(report)
	case console.HTML:
		return view.WriteProof(k.console.Stdout, report)
	case sarifFormat:
		return k.console.JSON(proofout.SARIF(report))
	case githubFormat:
		return k.write(proofout.GitHub(report) + console.Safe(report.Headline()) + "\n")
	case junitFormat:
		document, err := proofout.JUnit(report)
		if err != nil {
			return err
		}
		return k.write(string(document))
	}
	return k.write(text(k.console, report))
}

func (k *command) write(text string) error {
	_, err := fmt.Fprint(k.console.Stdout, text)
	return err
}
