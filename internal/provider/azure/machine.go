package azure

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/azure/armclient"
)

// FindMachine implements provider.Provisioner.
func (p *Provider) FindMachine(ctx context.Context, h provider.Handle) (provider.Machine, bool, error) {
	id, err := p.locate(ctx, machines, h)
	if err != nil {
		return provider.Machine{}, false, unlessGone(err)
	}
	machine, err := p.describe(ctx, id)
	return machine, err == nil, err
}

func (p *Provider) machine(ctx context.Context, id string) (envelope[machineProperties], error) {
	target := machines.at(id)
	target.Expand = "instanceView"
	return armclient.Get[envelope[machineProperties]](ctx, p.client, target)
}

func (m machineProperties) powerState() string {
	for _, status := range m.InstanceView.Statuses {
		if power, ok := strings.CutPrefix(status.Code, "PowerState/"); ok {
			return power
		}
	}
	return ""
}

func (p *Provider) describe(ctx context.Context, id string) (provider.Machine, error) {
	vm, err := p.machine(ctx, id)
	if err != nil {
		return provider.Machine{}, err
	}
	machine := provider.Machine{CloudID: id, Incarnation: vm.Properties.VMID, Name: vm.Name, PoweredOn: vm.Properties.powerState() == "running"}
	for _, attached := range vm.Properties.Network.Interfaces {
		nic, err := p.describeInterface(ctx, attached.ID)
		if err != nil {
			return provider.Machine{}, err
		}
		machine.Interfaces = append(machine.Interfaces, nic)
	}
	return machine, nil
}

func (p *Provider) describeInterface(ctx context.Context, id string) (provider.Interface, error) {
	nic, err := armclient.Get[envelope[interfaceProperties]](ctx, p.client, interfaces.at(id))
	described := provider.Interface{CloudID: id, MAC: strings.ToLower(strings.ReplaceAll(nic.Properties.MAC, "-", ":"))}
	if err != nil || len(nic.Properties.Configurations) == 0 {
		return described, err
	}
	// An address that Azure has not assigned yet is empty, and stays invalid.
	config := nic.Properties.Configurations[0].Properties
	described.Address, _ = netip.ParseAddr(config.Address)
	if config.PublicIP.ID == "" {
		return described, nil
	}
	public, err := armclient.Get[envelope[publicIPProperties]](ctx, p.client, publicIPs.at(config.PublicIP.ID))
	described.PublicAddress, _ = netip.ParseAddr(public.Properties.Address)
	return described, err
}

// RetagMachine implements provider.Provisioner.
func (p *Provider) RetagMachine(ctx context.Context, h provider.Handle, change provider.Retagging) error {
	id, err := p.locate(ctx, machines, h)
	if err != nil {
		return err
	}
	if err := p.retag(ctx, id, change.Change); err != nil {
		return err
	}
	return p.retagParts(ctx, h, id, change)
}

// SetPower implements provider.Provisioner. Off means deallocated, since Azure
// goes on charging for a machine that is only stopped.
func (p *Provider) SetPower(ctx context.Context, h provider.Handle, on bool) error {
	id, err := p.locate(ctx, machines, h)
	if err != nil {
		return err
	}
	return p.power(ctx, id, on)
}

func (p *Provider) power(ctx context.Context, id string, on bool) error {
	action := "deallocate"
	wanted := "deallocated"
	if on {
		action = "start"
		wanted = "running"
	}
	vm, err := p.machine(ctx, id)
	if err != nil || vm.Properties.powerState() == wanted {
		return err
	}
	err = p.client.Do(ctx, http.MethodPost, machines.at(id+"/"+action))
	if errors.Is(err, provider.ErrConflict) {
		return provider.Mark(provider.ErrNotYet, err)
	}
	return err
}

// DeleteMachine implements provider.Provisioner.
func (p *Provider) DeleteMachine(ctx context.Context, h provider.Handle) error {
	var groups []string
	if name := p.groupName(h); armclient.CheckGroupName(name) == nil {
		groups = append(groups, p.client.Group(name))
	}
	id, err := p.locate(ctx, machines, h)
	if err == nil {
		err = p.remove(ctx, machines, id)
	}
	if unlessGone(err) != nil {
		return err
	}
	// The parts of a machine that was moved may have gone with it.
	tagged, err := p.tagged(ctx, h)
	if err != nil {
		return err
	}
	for _, e := range append(tagged, envelope[struct{}]{ID: id}, envelope[struct{}]{ID: h.CloudID}) {
		if _, err := p.parseID(e.ID); err == nil {
			groups = append(groups, p.groupOf(e.ID))
		}
	}
	for i := range groups {
		groups[i] = strings.ToLower(groups[i])
	}
	slices.Sort(groups)
	return p.removeParts(ctx, h, slices.Compact(groups))
}

// removeParts asks each kind's own API, because the search by tag lags behind
// and would miss what was made a moment ago. Interfaces hold addresses, and go first.
func (p *Provider) removeParts(ctx context.Context, h provider.Handle, groups []string) error {
	for _, k := range []kind{interfaces, publicIPs, disks} {
		for _, group := range groups {
			all, err := armclient.All[envelope[struct{}]](ctx, p.client, k.in(group))
			if unlessGone(err) != nil {
				return err
			}
			for _, e := range all {
				if !e.isPartOf(h) {
					continue
				}
				if err := p.remove(ctx, k, e.ID); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
