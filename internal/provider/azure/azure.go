// Package azure tags, discovers and provisions in one Azure subscription.
package azure

import (
	"context"
	"strings"
	"sync"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/azure/armclient"
	"github.com/tagplane/tagplane/inventory"
)

// Provider is an open subscription.
type Provider struct {
	account inventory.Account
	env     provider.Env
	client  *armclient.Client

	mu       sync.Mutex
	versions map[string]string // API versions of other types, by lower-case type
	groups   map[string]string // the names of resource groups, by their lower case
}

var (
	_ provider.Provider    = (*Provider)(nil)
	_ provider.Provisioner = (*Provider)(nil)
)

// Open checks the account's settings. Nothing is contacted until the first call.
func Open(_ context.Context, account inventory.Account, env provider.Env) (*Provider, error) {
	client, err := armclient.New(account, env)
	if err != nil {
		return nil, err
	}
	return &Provider{account: account, env: env, client: client, versions: map[string]string{}, groups: map[string]string{}}, nil
}

// Close implements provider.Provider.
func (p *Provider) Close() error {
	p.client.Close()
	return nil
}

// kind is a type of resource whose API we know.
type kind struct {
	common  provider.Type
	native  string
	version string
}

const (
	computeVersion = "2024-07-01"
	networkVersion = "2024-05-01"
)

var (
	machines       = kind{provider.VM, "Microsoft.Compute/virtualMachines", computeVersion}
	scaleSets      = kind{provider.ScaleSet, "Microsoft.Compute/virtualMachineScaleSets", computeVersion}
	disks          = kind{provider.Disk, "Microsoft.Compute/disks", "2024-03-02"}
	interfaces     = kind{provider.NIC, "Microsoft.Network/networkInterfaces", networkVersion}
	publicIPs      = kind{provider.PublicIP, "Microsoft.Network/publicIPAddresses", networkVersion}
	networks       = kind{provider.Network, "Microsoft.Network/virtualNetworks", networkVersion}
	loadBalancers  = kind{provider.LoadBalancer, "Microsoft.Network/loadBalancers", networkVersion}
	securityGroups = kind{provider.SecurityGroup, "Microsoft.Network/networkSecurityGroups", networkVersion}

	kinds = []kind{machines, scaleSets, disks, interfaces, publicIPs, networks, loadBalancers, securityGroups}
)

func kindOf(native string) (kind, bool) {
	for _, k := range kinds {
		if strings.EqualFold(k.native, native) {
			return k, true
		}
	}
	return kind{}, false
}

// at addresses one resource.
func (k kind) at(id string) armclient.Target { return armclient.Target{Path: id, Version: k.version} }

// in addresses the list in a subscription or a resource group.
func (k kind) in(scope string) armclient.Target { return k.at(scope + "/providers/" + k.native) }

// id returns the id that a resource of this kind has in a resource group.
func (k kind) id(group, name string) string { return k.in(group).Path + "/" + name }

// envelope is what every resource has around the properties of its type.
type envelope[Properties any] struct {
	ID         string            `json:"id,omitempty"`
	Name       string            `json:"name,omitempty"`
	Type       string            `json:"type,omitempty"`
	Location   string            `json:"location"`
	Zones      []string          `json:"zones,omitempty"`
	SKU        sku               `json:"sku,omitzero"`
	Tags       map[string]string `json:"tags,omitempty"`
	ManagedBy  string            `json:"managedBy,omitempty"` // a disk's machine
	Properties Properties        `json:"properties"`
}

type sku struct {
	Name string `json:"name"`
}

type reference struct {
	ID string `json:"id"`
}

// tag returns the value of a key, in whatever case Azure has kept it.
func (e envelope[Properties]) tag(key string) string {
	for have, value := range e.Tags {
		if strings.EqualFold(have, key) {
			return value
		}
	}
	return ""
}

// regionName turns "West Europe", which some APIs answer, into westeurope.
func regionName(location string) string {
	return strings.ToLower(strings.ReplaceAll(location, " ", ""))
}
