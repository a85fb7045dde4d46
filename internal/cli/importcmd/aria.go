package importcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/aria"
)

type ariaImport struct {
	console               *console.Console
	url, caFile, tokenEnv string
	timeout               time.Duration
	saved                 string
	out, templates        string
}

func ariaCommand(c *console.Console) *cobra.Command {
	job := &ariaImport{console: c}
	cmd := &cobra.Command{
		Use:   "aria (--url URL | --from DIR)",
		Short: "Import from VMware Aria Automation, live or from saved replies",
		Long: `Import accounts, zones, computes, mappings, profiles and projects from VMware
Aria Automation, live or from saved API replies. Nothing in Aria is changed.

The refresh token is read from TAGPLANE_ARIA_TOKEN. Warnings say what could not
be carried over. If a listing fails, nothing is written.`,
		Example: `  tagplane import aria --url https://aria.example.com --ca-file ca.pem \
    --out inventory.yaml --templates templates/
  tagplane import aria --from replies/ > inventory.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return job.run(cmd.Context()) },
	}
	flags := cmd.Flags()
	flags.StringVar(&job.url, "url", "", "the server's `URL` (or TAGPLANE_ARIA_URL)")
	flags.StringVar(&job.caFile, "ca-file", "", "PEM or DER `FILE` of a certificate authority to trust")
	flags.StringVar(&job.tokenEnv, "token-env", "TAGPLANE_ARIA_TOKEN", "`NAME` of the variable that holds the refresh token")
	flags.DurationVar(&job.timeout, "timeout", time.Minute, "longest wait for one reply")
	flags.StringVar(&job.saved, "from", "", "read saved replies from `DIR` in place of a server")
	flags.StringVar(&job.out, "out", "", "write the inventory to `FILE`, whole or not at all")
	flags.StringVar(&job.templates, "templates", "", "also write the cloud templates into `DIR`")
	cmd.MarkFlagsMutuallyExclusive("url", "from")
	return cmd
}

func (job *ariaImport) run(ctx context.Context) error {
	result, err := job.read(ctx)
	if err != nil {
		return err
	}
	text, err := prepare(result.Inventory, job.out)
	if err != nil {
		return err
	}
	job.console.Warn(result.Warnings...)
	// The inventory goes last, so that it is there only if the templates are.
	if job.templates != "" {
		if err := job.writeTemplates(result.Templates); err != nil {
			return fmt.Errorf("writing the templates: %w", err)
		}
	}
	if err := write(job.console, job.out, text); err != nil {
		return err
	}
	job.summarize(result)
	return nil
}

func (job *ariaImport) read(ctx context.Context) (*aria.Result, error) {
	progress, finish := job.console.Progress("importing")
	defer finish()
	options := aria.Options{Templates: job.templates != "", Progress: progress}
	if job.saved != "" {
		saved, err := aria.OpenSaved(job.saved)
		if err != nil {
			return nil, err
		}
		return aria.Import(ctx, saved, options)
	}
	client, err := job.client()
	if err != nil {
		return nil, err
	}
	defer client.Close()
	result, err := aria.Import(ctx, client, options)
	return result, console.Unavailable(err)
}

func (job *ariaImport) client() (*aria.Client, error) {
	env := provider.Env{Getenv: job.console.Getenv, Timeout: job.timeout}
	server := cmp.Or(job.url, env.Lookup("TAGPLANE_ARIA_URL"))
	switch {
	case server == "":
		return nil, errors.New("give the server with --url, or a folder of saved replies with --from")
	case job.timeout <= 0:
		return nil, errors.New("--timeout must be more than 0, as in 30s")
	}
	address, addressErr := provider.Address("--url", server)
	token, tokenErr := env.Token("--token-env", job.tokenEnv)
	trust, trustErr := provider.TLSConfig("--ca-file", job.caFile)
	if err := errors.Join(addressErr, tokenErr, trustErr); err != nil {
		return nil, err
	}
	return aria.NewClient(aria.Config{URL: address, RefreshToken: token, TLS: trust}, env), nil
}

func (job *ariaImport) summarize(result *aria.Result) {
	inv := result.Inventory
	counts := []string{
		words.Count(len(inv.Accounts), "account"),
		words.Count(len(inv.Zones), "zone"),
		words.Count(len(inv.Computes), "compute"),
		words.Count(len(inv.Projects), "project"),
	}
	if job.templates != "" {
		counts = append(counts, words.Count(len(result.Templates), "template"))
	}
	job.console.Notef("imported %s", strings.Join(counts, ", "))
	job.console.Notef("not carried over: capacities, free addresses, credentials and subscriptions")
}
