package deploy

import (
	"path/filepath"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/bundle"
	"github.com/tagplane/tagplane/inventory"
)

// admit reads an inventory that a request has brought.
func (e *Engine) admit(files bundle.Bundle) (*inventory.Inventory, error) {
	if len(files.Files) == 0 {
		return nil, apitypes.Invalid.Errorf("an inventory needs at least one file")
	}
	inv, err := files.Inventory()
	if err == nil {
		err = checkFiles(e.config.AccountFiles, inv)
	}
	return inv, apitypes.Invalid.Wrap(err)
}

// checkFiles refuses an inventory that would have the server open a file which
// its operator has not offered. It looks only at names, and so tells nothing of the disk.
func checkFiles(folder string, inv *inventory.Inventory) error {
	var problems diag.List
	check := func(owner inventory.Meta, field, path string) {
		if path != "" && !within(folder, path) {
			problems.Errorf(owner.Pos, "the %s of %q must be a full path in the folder that `tagplane serve --account-files` names; "+
				"the server reads no other file", field, owner.Name)
		}
	}
	for _, account := range inv.Accounts {
		check(account.Meta, "caFile", account.CAFile)
		check(account.Meta, "kubeconfig", account.Kubeconfig)
	}
	for _, integration := range inv.Integrations {
		check(integration.Meta, "caFile", integration.CAFile)
	}
	return problems.Err()
}

func within(folder, path string) bool {
	rest, err := filepath.Rel(folder, path)
	return folder != "" && err == nil && filepath.IsAbs(path) && path == filepath.Clean(path) && filepath.IsLocal(rest)
}
