// Package discover turns what a provider finds in an account into an inventory
// file that loads by itself, and merges with hand-written ones.
package discover

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
)

// Importer reads accounts.
type Importer struct {
	Open provider.Opener
	Env  provider.Env
}

// Account returns the objects of an account, and the account itself with its
// connection but without what a hand-written file says of it. nsx is the
// account's NSX manager, or nil.
func (im Importer) Account(ctx context.Context, account inventory.Account, nsx *inventory.Account) (*inventory.Inventory, error) {
	found, err := im.read(ctx, account)
	if err != nil {
		return nil, err
	}
	if nsx == nil {
		mark(found, listed[account.Type])
		return found, nil
	}
	overlay, err := im.read(ctx, *nsx)
	if err != nil {
		return nil, err
	}
	provider.OverlayNSX(found, overlay)
	found.Accounts[0].NSX = nsx.Name
	found.Accounts = append(found.Accounts, bare(*nsx))
	mark(found, slices.Concat(listed[account.Type], listed[inventory.NSX]))
	return found, nil
}

// listed has the kinds of which a cloud's import lists all that exist. People
// write flavors, images and profiles of their own beside an import's.
var listed = map[inventory.AccountType][]inventory.Kind{
	inventory.VSphere:    {inventory.Computes, inventory.Networks, inventory.Datastores, inventory.Machines},
	inventory.VMC:        {inventory.Computes, inventory.Networks, inventory.Datastores, inventory.Machines},
	inventory.NSX:        {inventory.Networks, inventory.SecurityGroups, inventory.LoadBalancers},
	inventory.AWS:        {inventory.Computes, inventory.Networks, inventory.SecurityGroups, inventory.LoadBalancers, inventory.Machines},
	inventory.Azure:      {inventory.Computes, inventory.Networks, inventory.SecurityGroups, inventory.LoadBalancers, inventory.Machines},
	inventory.GCP:        {inventory.Computes, inventory.Networks, inventory.LoadBalancers},
	inventory.Hetzner:    {inventory.Computes, inventory.Networks, inventory.SecurityGroups, inventory.LoadBalancers},
	inventory.Kubernetes: {inventory.Computes},
}

// mark says in the inventory what was listed, beside what the provider has said there.
func mark(found *inventory.Inventory, kinds []inventory.Kind) {
	if len(found.Imports) == 0 {
		found.Imports = make([]inventory.Import, 1)
	}
	from := &found.Imports[0]
	account := found.Accounts[0]
	from.Source = string(account.Type)
	from.Kinds = slices.DeleteFunc(slices.Clone(kinds), found.LacksAny)
	for _, name := range account.Regions {
		from.Regions = append(from.Regions, inventory.NewRegion(account.Name, name))
	}
}

func (im Importer) read(ctx context.Context, account inventory.Account) (found *inventory.Inventory, err error) {
	p, err := im.Open(ctx, bare(account), im.Env)
	if err == nil {
		defer p.Close()
		found, err = p.Discover(ctx)
	}
	if err == nil && len(found.Accounts) != 1 {
		err = errors.New("the provider did not describe it")
	}
	if err != nil {
		return nil, fmt.Errorf("account %s: %w", account.Name, err)
	}
	return found, nil
}

// bare leaves out what people decide, so that an import never repeats it.
func bare(a inventory.Account) inventory.Account {
	regions := slices.Compact(slices.Sorted(slices.Values(a.Regions)))
	return inventory.Account{
		Meta: inventory.Meta{Name: a.Name}, Type: a.Type, Regions: regions, Connection: a.Connection,
	}
}

// MakePlaceable adds what placing needs and no cloud has: a zone for each region
// with computes, a network profile for each region with networks and none, and a
// project that may use the zones.
func MakePlaceable(inv *inventory.Inventory, projectName string) {
	project := inventory.Project{Meta: inventory.Meta{Name: projectName}}
	for _, account := range inv.Accounts {
		for _, name := range account.Regions {
			region := inventory.NewRegion(account.Name, name)
			meta := inventory.Meta{Name: account.Name + "-" + name}
			if slices.ContainsFunc(inv.Computes, func(c inventory.Compute) bool { return c.Region == region }) {
				// With no list of computes, it holds those that hand-written zones leave.
				inv.Zones = append(inv.Zones, inventory.Zone{Meta: meta, Region: region})
				project.Zones = append(project.Zones, inventory.ProjectZone{Name: meta.Name})
			}
			addNetworkProfile(inv, meta, region)
		}
	}
	for _, zone := range inv.KubernetesZones {
		project.KubernetesZones = append(project.KubernetesZones, inventory.ProjectKubernetesZone{Name: zone.Name})
	}
	inv.Projects = append(inv.Projects, project)
}

func addNetworkProfile(inv *inventory.Inventory, meta inventory.Meta, region inventory.Region) {
	if slices.ContainsFunc(inv.NetworkProfiles, func(p inventory.NetworkProfile) bool { return p.Region == region }) {
		return
	}
	profile := inventory.NetworkProfile{Meta: meta, Region: region}
	for _, network := range inv.Networks {
		if network.Region == region {
			profile.Networks = append(profile.Networks, network.Name)
		}
	}
	if slices.Sort(profile.Networks); len(profile.Networks) > 0 {
		inv.NetworkProfiles = append(inv.NetworkProfiles, profile)
	}
}

// Header is the first line of an import. It marks a file that the next may replace.
const Header = "# Written by `tagplane import`, and replaced by the next one. Keep your own additions in another file."

// File returns an import as YAML, having made sure that it loads.
func File(inv *inventory.Inventory) ([]byte, error) {
	// JSON reads as YAML does, in a fifth of the memory.
	asJSON, err := json.Marshal(inv)
	if err == nil {
		_, err = inventory.Parse(inventory.File{Name: "the imported inventory", Data: asJSON})
	}
	if err != nil {
		return nil, fmt.Errorf("what was imported would not load, so nothing is written:\n%w", err)
	}
	text, err := inv.YAML()
	return append([]byte(Header+"\n"), text...), err
}
