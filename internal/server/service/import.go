package service

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/discover"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/bundle"
	"github.com/tagplane/tagplane/internal/server/deploy"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/inventory"
)

// Import reads an account from its cloud into a new revision. It replaces the
// file of the account's earlier import, and never one that somebody wrote or edited.
func (s *Service) Import(ctx context.Context, who auth.Principal, name string) (*apitypes.Applied, error) {
	if err := needAdmin(who, "import an account"); err != nil {
		return nil, err
	}
	w, err := s.engine.Current(ctx)
	if err != nil {
		return nil, err
	}
	account, err := reconcile.FindAccount(w.Inventory().Accounts, name)
	if err != nil {
		return nil, apitypes.NotFound.Wrap(err)
	}
	importer := discover.Importer{Open: s.open, Env: s.config.Engine.Env}
	found, err := importer.Account(ctx, account, w.Inventory().Account(account.NSX))
	if errors.Is(err, provider.ErrSetup) {
		return nil, apitypes.Invalid.Wrap(err)
	} else if err != nil {
		return nil, apitypes.Upstream.Wrap(err)
	}
	_, files, err := s.engine.Revision(ctx, w.Revision.Number)
	if err != nil {
		return nil, err
	}
	// The current state has had our own machines taken out of its use.
	stated, err := files.Inventory()
	if err != nil {
		return nil, err
	}
	file, earlier := earlierImport(files, account, found)
	carryOver(earlier, found)
	if file.Data, err = discover.File(found); err != nil {
		return nil, apitypes.Conflict.Wrap(err)
	}
	applied, err := s.apply(ctx, deploy.Application{
		Files: files.With(file).WithImport(name, stated, found), Base: &w.Revision.Number,
		By: who, Detail: "imported " + name + " into " + file.Name,
	})
	if err == nil {
		applied.Warnings = slices.Concat(found.Warnings, applied.Warnings)
	}
	return applied, err
}

// importFolder is where the server puts an import that replaces no file.
const importFolder = "imported/"

// keepImports returns people's files with what the server's own imports have
// found in the accounts that stay: the use always, and each file that still fits.
func (s *Service) keepImports(ctx context.Context, files bundle.Bundle) (bundle.Bundle, error) {
	_, current, err := s.engine.Revision(ctx, 0)
	if apitypes.KindOf(err) == apitypes.NotFound {
		return files, nil
	} else if err != nil {
		return files, err
	}
	imported := slices.DeleteFunc(current.Files, func(f bundle.File) bool {
		return !strings.HasPrefix(f.Name, importFolder) || slices.ContainsFunc(files.Files, func(own bundle.File) bool { return own.Name == f.Name })
	})
	if len(current.Imports)+len(imported) == 0 {
		return files, nil
	}
	inv, err := files.Inventory()
	if err != nil {
		return files, apitypes.Invalid.Wrap(err)
	}
	files.Imports = keep(current.Imports, func(i *bundle.Import) bool { return inv.Account(i.Account) != nil })
	for _, file := range imported {
		found, err := inventory.Parse(inventory.File(file))
		if err != nil || len(found.Accounts) == 0 || !bytes.HasPrefix(file.Data, []byte(discover.Header)) {
			continue
		}
		at := slices.IndexFunc(found.Accounts, func(a inventory.Account) bool { return strings.HasPrefix(file.Name, importFolder+a.Name) })
		if at < 0 || inv.Account(found.Accounts[at].Name) == nil {
			continue
		}
		account := found.Accounts[at]
		if !slices.ContainsFunc(files.Imports, func(i bundle.Import) bool { return i.Account == account.Name }) {
			files = files.WithImport(account.Name, new(inventory.Inventory), found) // it is from before the use was kept apart
		}
		if own, _ := earlierImport(files, account, found); own.Data != nil {
			continue
		}
		if _, err := files.With(file).Inventory(); err == nil {
			files = files.With(file)
		}
	}
	return files, nil
}

// earlierImport returns the file that holds nothing but an import of the account,
// and its content. If there is none, it names a new one.
func earlierImport(files bundle.Bundle, account inventory.Account, found *inventory.Inventory) (bundle.File, *inventory.Inventory) {
	for _, file := range files.Files {
		if inv, err := inventory.Parse(inventory.File(file)); err == nil && isImportOf(account, found, inv, file.Data) {
			return file, inv
		}
	}
	name := importFolder + account.Name
	for slices.ContainsFunc(files.Files, func(f bundle.File) bool { return f.Name == name+".yaml" }) {
		name += "-new"
	}
	return bundle.File{Name: name + ".yaml"}, new(inventory.Inventory)
}

// isImportOf knows an import by its being exactly as the importer writes one,
// and by its holding nothing that only people decide.
func isImportOf(account inventory.Account, found, inv *inventory.Inventory, text []byte) bool {
	other := func(a inventory.Account) bool { return a.Name != account.Name && a.Name != account.NSX }
	if inv.Account(account.Name) == nil || slices.ContainsFunc(inv.Accounts, other) {
		return false
	}
	for carrier := range inv.Carriers() {
		if len(carrier.Tags) > 0 {
			return false
		}
	}
	imported := inventory.Inventory{
		Accounts: inv.Accounts, Computes: inv.Computes, Networks: inv.Networks, SecurityGroups: inv.SecurityGroups,
		LoadBalancers: inv.LoadBalancers, StorageProfiles: inv.StorageProfiles, KubernetesZones: inv.KubernetesZones,
		NotImported: inv.NotImported, Zones: inv.Zones, Projects: inv.Projects, NetworkProfiles: inv.NetworkProfiles,
		Datastores: inv.Datastores, Machines: inv.Machines, Imports: inv.Imports,
	}
	// Only some clouds list these. For the others, people write them.
	if len(found.Images) > 0 {
		imported.Images = inv.Images
	}
	if len(found.Flavors) > 0 {
		imported.Flavors = inv.Flavors
	}
	written, err := imported.YAML()
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	return err == nil && bytes.Equal(written, bytes.TrimPrefix(text, []byte(discover.Header+"\n")))
}

// carryOver keeps what `tagplane import` added to make an account placeable.
func carryOver(earlier, found *inventory.Inventory) {
	found.Zones = earlier.Zones
	found.Projects = earlier.Projects
	if len(found.NetworkProfiles) > 0 {
		return
	}
	exists := map[[2]string]bool{}
	for _, network := range found.Networks {
		exists[[2]string{string(network.Region), network.Name}] = true
	}
	for _, profile := range earlier.NetworkProfiles {
		profile.Networks = keep(profile.Networks, func(name *string) bool { return exists[[2]string{string(profile.Region), *name}] })
		found.NetworkProfiles = append(found.NetworkProfiles, profile)
	}
}
