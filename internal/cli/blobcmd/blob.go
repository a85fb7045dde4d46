// Package blobcmd is the command "tagplane blob".
package blobcmd

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/provider/azure/blob"
	"github.com/tagplane/tagplane/inventory"
)

// Storage opens the parts of an account's storage account. An error is a fault
// in the account's settings: nothing is contacted yet.
type Storage interface {
	Container(account inventory.Account, name string) (blob.Container, error)
	// Policy finds the storage account by name if resourceGroup is empty.
	Policy(account inventory.Account, resourceGroup string) (blob.PolicyStore, error)
}

// New returns the command and its subcommands.
func New(c *console.Console, storage Storage) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "blob",
		Short: "Delete Azure blobs, now or once their immutability ends",
		Example: `  tagplane blob lifecycle --account azure-prod -i inventory.yaml
  tagplane blob delete backups shoot--web--old--$SHOOT_UID --account azure-prod -i inventory.yaml`,
	}
	cmd.AddCommand(deleteCommand(c, storage), lifecycleCommand(c, storage))
	return cmd
}

// accountFlags choose a storage account.
type accountFlags struct {
	inventory      *console.InventoryFlag
	name           string
	storageAccount string
}

func addAccountFlags(c *console.Console, cmd *cobra.Command) *accountFlags {
	flags := &accountFlags{inventory: c.InventoryFlag(cmd)}
	cmd.Flags().StringVar(&flags.name, "account", "", "`NAME` of an Azure account in the inventory (required)")
	cmd.Flags().StringVar(&flags.storageAccount, "storage-account", "",
		"`NAME` of the storage account (default: the account's storageAccount)")
	return flags
}

func (f *accountFlags) account() (inventory.Account, error) {
	if f.name == "" {
		return inventory.Account{}, errors.New("give --account NAME: an Azure account in the inventory")
	}
	inv, err := f.inventory.Load()
	if err != nil {
		return inventory.Account{}, err
	}
	var names []string
	for _, account := range inv.Accounts {
		switch {
		case account.Name == f.name && account.Type == inventory.Azure:
			return f.override(account)
		case account.Name == f.name:
			return account, fmt.Errorf("account %q is of type %s; blobs need one of type azure", f.name, account.Type)
		case account.Type == inventory.Azure:
			names = append(names, account.Name)
		}
	}
	return inventory.Account{}, fmt.Errorf("the inventory has no Azure account %q%s", f.name, suggest.HintOrList(f.name, names))
}

// override refuses a name that a fixed address would make meaningless: blobs
// would be deleted in one storage account while the user named another.
func (f *accountFlags) override(account inventory.Account) (inventory.Account, error) {
	if f.storageAccount != "" && f.storageAccount != account.StorageAccount && account.BlobEndpoint != "" {
		return account, fmt.Errorf("--storage-account: the blobEndpoint of account %q already chooses one", account.Name)
	}
	account.StorageAccount = cmp.Or(f.storageAccount, account.StorageAccount)
	return account, nil
}
