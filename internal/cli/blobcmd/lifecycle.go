package blobcmd

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/provider/azure/blob"
)

const gardenerRewrites = `Where Gardener manages immutable buckets, it rewrites the whole policy to its
own copy of this rule whenever it reconciles the bucket: other rules are lost.`

type lifecycleReport struct {
	StorageAccount string `json:"storageAccount"`
	Rule           string `json:"rule"`
	blob.Lifecycle
}

func lifecycleCommand(c *console.Console, storage Storage) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lifecycle --account NAME",
		Short: "Add the rule that deletes marked blobs to a storage account",
		Long: `Add the rule "` + blob.RuleName + `" to a storage account's lifecycle policy.
It deletes the blobs that "blob delete" marked, once they are no longer
immutable. The policy's other rules are kept.

` + gardenerRewrites + `

Exit 1 if a different rule has the name, or if --dry-run finds it missing.`,
		Example: `  tagplane blob lifecycle --account azure-prod -i inventory.yaml
  tagplane blob lifecycle --account azure-prod --storage-account backups --dry-run`,
		Args: cobra.NoArgs,
	}
	flags := addAccountFlags(c, cmd)
	format := console.FormatFlag(cmd, console.Text, console.JSON)
	group := cmd.Flags().String("resource-group", "", "`NAME` of the storage account's resource group (default: looked up)")
	dryRun := cmd.Flags().Bool("dry-run", false, "only say whether the rule is there")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		account, err := flags.account()
		if err != nil {
			return err
		}
		store, err := storage.Policy(account, *group)
		if err != nil {
			return err
		}
		run := blob.EnsureRule
		if *dryRun {
			run = blob.CheckRule
		}
		lifecycle, err := run(cmd.Context(), store)
		if err != nil {
			return lifecycleError(fmt.Errorf("storage account %q: %w", account.StorageAccount, err))
		}
		return lifecycleReport{account.StorageAccount, blob.RuleName, lifecycle}.print(c, *format)
	}
	return cmd
}

func lifecycleError(err error) error {
	switch {
	case errors.Is(err, blob.ErrNoStorageAccount):
		return err
	case errors.Is(err, blob.ErrNameTaken), errors.Is(err, blob.ErrPolicyFull):
		return console.No(err)
	}
	return console.Unavailable(err)
}

func (r lifecycleReport) print(c *console.Console, format console.Format) (err error) {
	if format == console.JSON {
		err = c.JSON(r)
	} else {
		_, err = fmt.Fprint(c.Stdout, r.text(c.Width()))
	}
	if err == nil && r.Status == blob.RuleMissing {
		return console.ErrNo
	}
	return err
}

func (r lifecycleReport) text(width int) string {
	verb := map[blob.RuleStatus]string{blob.RuleAdded: "now has", blob.RulePresent: "already has", blob.RuleMissing: "lacks"}
	text := fmt.Sprintf("Storage account %s %s the rule %s.\n", r.StorageAccount, verb[r.Status], r.Rule)
	if len(r.OtherRules) > 0 {
		others := "Its other rules are unchanged: " + console.Safe(strings.Join(r.OtherRules, ", "))
		text += strings.Join(console.Wrap(others, width), "\n") + "\n" + gardenerRewrites + "\n"
	}
	return text
}
