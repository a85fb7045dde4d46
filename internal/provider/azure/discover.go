package azure

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/azure/armclient"
	"github.com/tagplane/tagplane/inventory"
)

// discovery is one reading of a subscription.
type discovery struct {
	*Provider
	inv *inventory.Inventory
	// subnetsOf has the names of each network interface's subnets, by its id in lower case.
	subnetsOf map[string][]string

	machines       []envelope[machineProperties]
	networks       []envelope[networkProperties]
	securityGroups []envelope[struct{}]
	loadBalancers  []envelope[struct{}]
}

// Discover implements provider.Discoverer. Of Azure's many regions, an account
// that names none is read in those where it has something.
func (p *Provider) Discover(ctx context.Context) (*inventory.Inventory, error) {
	d := &discovery{Provider: p, inv: &inventory.Inventory{}, subnetsOf: map[string][]string{}}
	locations, err := p.locations(ctx)
	if err != nil {
		return nil, err
	}
	if err := d.listAll(ctx); err != nil {
		return nil, err
	}
	if locations, err = d.choose(locations); err != nil {
		return nil, err
	}
	account := p.account
	if account.ExternalTags, err = d.subscriptionTags(ctx); err != nil {
		return nil, err
	}
	account.Regions = nil
	for _, l := range locations {
		account.Regions = append(account.Regions, l.Name)
		if err := d.addRegion(ctx, l); err != nil {
			return nil, fmt.Errorf("region %s: %w", l.Name, err)
		}
	}
	d.inv.Accounts = []inventory.Account{account}
	return d.inv, nil
}

func (d *discovery) listAll(ctx context.Context) error {
	for _, list := range []func() error{
		func() error { return listKind(ctx, d, machines, inventory.Machines, &d.machines) },
		func() error { return listKind(ctx, d, networks, inventory.Networks, &d.networks) },
		func() error { return listKind(ctx, d, securityGroups, inventory.SecurityGroups, &d.securityGroups) },
		func() error { return listKind(ctx, d, loadBalancers, inventory.LoadBalancers, &d.loadBalancers) },
	} {
		if err := list(); err != nil {
			return err
		}
	}
	return nil
}

func listKind[T any](ctx context.Context, d *discovery, k kind, becomes inventory.Kind, into *[]T) (err error) {
	*into, err = armclient.All[T](ctx, d.client, k.in(d.client.Subscription))
	return d.tolerate(err, k.native, becomes)
}

// tolerate turns a missing permission into a warning, and notes the kind of
// object, if any, that the inventory lacks for it.
func (d *discovery) tolerate(err error, what string, lacks inventory.Kind) error {
	switch {
	case unregistered(err):
		return nil
	case lacks == "":
		return provider.WarnDenied(d.inv, what, err)
	}
	return provider.SkipDenied(d.inv, lacks, err)
}

// choose returns the regions to read, by name.
func (d *discovery) choose(all []location) ([]location, error) {
	var names []string
	for _, l := range all {
		names = append(names, l.Name)
	}
	if _, err := provider.ChooseRegions(d.account, names); err != nil {
		return nil, err
	}
	chosen := slices.DeleteFunc(all, func(l location) bool {
		if len(d.account.Regions) > 0 {
			return !slices.Contains(d.account.Regions, l.Name)
		}
		return within(l, d.machines) == nil && within(l, d.networks) == nil &&
			within(l, d.securityGroups) == nil && within(l, d.loadBalancers) == nil
	})
	if len(chosen) == 0 {
		d.inv.Warnings.Warningf(diag.Pos{}, "the subscription has no machine or network; name the regions to import")
	}
	slices.SortFunc(chosen, func(a, b location) int { return cmp.Compare(a.Name, b.Name) })
	return chosen, nil
}

func within[Properties any](l location, all []envelope[Properties]) (found []envelope[Properties]) {
	for _, e := range all {
		if regionName(e.Location) == l.Name {
			found = append(found, e)
		}
	}
	return found
}

func (d *discovery) addRegion(ctx context.Context, l location) error {
	region := inventory.NewRegion(d.account.Name, l.Name)
	for _, e := range distinct(within(l, d.networks)) {
		d.inv.Networks = append(d.inv.Networks, d.subnets(region, e)...)
	}
	for _, e := range distinct(within(l, d.securityGroups)) {
		d.inv.SecurityGroups = append(d.inv.SecurityGroups,
			inventory.SecurityGroup{Meta: e.meta(), Region: region, Capabilities: e.external()})
	}
	for _, e := range distinct(within(l, d.loadBalancers)) {
		d.inv.LoadBalancers = append(d.inv.LoadBalancers,
			inventory.LoadBalancer{Meta: e.meta(), Region: region, Capabilities: e.external()})
	}
	return d.addComputes(ctx, region, l)
}

// distinct puts the resource group before each name that several groups use,
// and sorts by name.
func distinct[Properties any](all []envelope[Properties]) []envelope[Properties] {
	uses := map[string]int{}
	for _, e := range all {
		uses[e.Name]++
	}
	for i, e := range all {
		if id, err := armclient.ParseID(e.ID); err == nil && uses[e.Name] > 1 {
			all[i].Name = strings.ToLower(id.Group) + "/" + e.Name
		}
	}
	slices.SortFunc(all, func(a, b envelope[Properties]) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

func (e envelope[Properties]) meta() inventory.Meta { return inventory.Meta{Name: e.Name, ID: e.ID} }

func (e envelope[Properties]) external() inventory.Capabilities {
	return provider.Discovered(provider.FromMap(e.Tags))
}
