package importcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/discover"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/inventory"
)

// cloudImport is the import of one account.
type cloudImport struct {
	*console.Console
	open  provider.Opener
	cloud inventory.AccountType

	name, project, out string
	regions, paths     []string
	connection         inventory.Connection
	bare               bool
}

func (job *cloudImport) command(source cloudSource) *cobra.Command {
	cmd := &cobra.Command{
		Use:   string(source.cloud),
		Short: "Import " + source.what,
		Long: "Import " + source.what + `.

The cloud's tags become externalTags. Nothing in the cloud is changed. The flags
say how to connect, or -i names an inventory that has the account already.

Keep your own tags, zones and projects in another file: the two are merged, and
yours survives the next import.`,
		Example: source.example,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return job.run(cmd.Context()) },
	}
	flags := cmd.Flags()
	flags.StringVar(&job.name, "account", "", "the account's `NAME` (default "+string(source.cloud)+")")
	flags.StringArrayVarP(&job.paths, "inventory", "i", nil, "take the account from the inventory at `PATH`; repeatable")
	flags.StringSliceVar(&job.regions, "region", nil, "read only this `REGION`; repeatable")
	flags.StringVar(&job.project, "for-project", "default", "the `NAME` of the project that gets the zones")
	flags.BoolVar(&job.bare, "bare", false, "add no zones and no project")
	flags.StringVar(&job.out, "out", "", "write the inventory to `FILE`, whole or not at all")
	cmd.MarkFlagsMutuallyExclusive("bare", "for-project")
	for _, flag := range connectionFlags(source, &job.connection) {
		flags.StringVar(flag.value, flag.name, "", flag.usage)
		cmd.MarkFlagsMutuallyExclusive("inventory", flag.name)
	}
	return cmd
}

func (job *cloudImport) run(ctx context.Context) error {
	account, nsx, err := job.accounts()
	if err != nil {
		return err
	}
	if len(job.regions) > 0 {
		account.Regions = job.regions
	}
	update, finish := job.Progress("importing; requests:")
	importer := discover.Importer{Open: job.open, Env: provider.Env{Getenv: job.Getenv, OnRequest: counting(update)}}
	inv, err := importer.Account(ctx, account, nsx)
	if finish(); errors.Is(err, provider.ErrSetup) {
		return err
	} else if err != nil {
		return console.Unavailable(err)
	}
	if !job.bare {
		discover.MakePlaceable(inv, job.project)
	}
	text, err := prepare(inv, job.out)
	if err != nil {
		return err
	}
	job.Warn(inv.Warnings...)
	if err := write(job.Console, job.out, text); err != nil {
		return err
	}
	job.Notef("imported %s", summarize(inv))
	return nil
}

func counting(update func(done, total int)) func() {
	var count atomic.Int64
	return func() { update(int(count.Add(1)), 0) }
}

// accounts returns the account to read, and its NSX manager if it has one.
func (job *cloudImport) accounts() (account inventory.Account, nsx *inventory.Account, err error) {
	if len(job.paths) == 0 {
		account = inventory.Account{Type: job.cloud, Connection: job.connection}
		account.Name = cmp.Or(job.name, string(job.cloud))
		if strings.Contains(account.Name, "/") {
			return account, nil, errors.New("an account's name cannot hold a slash")
		}
		return account, nil, makeAbsolute(&account.CAFile, &account.Kubeconfig)
	}
	inv, err := job.LoadInventory(job.paths...)
	if err != nil {
		return account, nil, err
	}
	account, err = job.choose(inv.Accounts)
	return account, inv.Account(account.NSX), err
}

func (job *cloudImport) choose(accounts []inventory.Account) (inventory.Account, error) {
	if job.name != "" {
		account, err := reconcile.FindAccount(accounts, job.name)
		if err == nil && account.Type != job.cloud {
			err = fmt.Errorf("%s is a %s account; run `tagplane import %[2]s`", account.Name, account.Type)
		}
		return account, err
	}
	accounts = slices.DeleteFunc(slices.Clone(accounts), func(a inventory.Account) bool { return a.Type != job.cloud })
	if len(accounts) != 1 {
		return inventory.Account{}, fmt.Errorf("the inventory has %d %s accounts; name one with --account", len(accounts), job.cloud)
	}
	return accounts[0], nil
}

// makeAbsolute lets the inventory be used from any folder.
func makeAbsolute(paths ...*string) (err error) {
	for _, path := range paths {
		if *path != "" && err == nil {
			*path, err = filepath.Abs(*path)
		}
	}
	return err
}

func summarize(inv *inventory.Inventory) string {
	parts := []string{words.Count(len(inv.Accounts[0].Regions), "region")}
	for _, kind := range inventory.Kind("").Choices() {
		if n := inv.Count(kind); kind == inventory.Computes || n > 0 && kind != inventory.Accounts {
			parts = append(parts, words.Count(n, kind.Noun()))
		}
	}
	return strings.Join(parts, ", ")
}
