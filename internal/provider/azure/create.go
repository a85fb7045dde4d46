package azure

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/azure/armclient"
	"github.com/tagplane/tagplane/internal/provider/cloudinit"
)

const defaultUser = "azureuser"

// creation is one attempt at making a machine.
type creation struct {
	*Provider
	spec  provider.MachineSpec
	group string // the id of the resource group
}

// CreateMachine implements provider.Provisioner. Addresses, interfaces and data
// disks are made first, each with its tags, so that none can be orphaned unmarked.
func (p *Provider) CreateMachine(ctx context.Context, spec provider.MachineSpec) (provider.Machine, error) {
	if err := p.CheckMachine(spec); err != nil {
		return provider.Machine{}, err
	}
	id, err := p.placeFor(ctx, machines, spec.Handle)
	if err != nil {
		return provider.Machine{}, err
	}
	c := creation{p, spec, p.groupOf(id)}
	vm, err := c.document(ctx)
	if err != nil {
		return provider.Machine{}, err
	}
	if err := ensure(ctx, p, machines, spec.Handle, id, vm); err != nil {
		return provider.Machine{}, err
	}
	// Azure makes the boot disk itself, and has no field for its tags.
	bootDisk := disks.id(c.group, vm.Properties.Storage.OSDisk.Name)
	if err := p.retag(ctx, bootDisk, provider.Change{Add: provider.FromMap(tagsFor(spec.Handle, spec.Tags))}); err != nil {
		return provider.Machine{}, fmt.Errorf("tagging the boot disk: %w", err)
	}
	if err := p.power(ctx, id, true); err != nil {
		return provider.Machine{}, err
	}
	return p.describe(ctx, id)
}

// groupOf returns the id of the resource group of an id that is known to be valid.
func (p *Provider) groupOf(id string) string {
	parsed, _ := armclient.ParseID(id)
	return p.client.Group(parsed.Group)
}

// document makes the machine's parts, and returns the machine that refers to them.
func (c creation) document(ctx context.Context) (vm envelope[machineProperties], err error) {
	vm.Zones = zonesOf(c.spec.Compute)
	vm.Tags = tagsFor(c.spec.Handle, c.spec.Tags)
	properties := &vm.Properties
	boot := c.spec.BootDisk
	properties.Hardware.Size = sizeOf(c.spec.Flavor)
	properties.Storage.OSDisk = attachedDisk{
		Name: partName(c.spec.Handle, "boot"), CreateOption: "FromImage", DeleteOption: "Delete",
		SizeGB: boot.CapacityGB, Caching: boot.Options.Caching, Managed: managedDisk{Type: diskType(boot.Storage, boot.Options)},
	}
	if properties.Storage.Image, err = imageOf(c.spec.Image); err != nil {
		return vm, err
	}
	if properties.OS, err = c.osProfile(ctx); err != nil {
		return vm, err
	}
	if properties.Storage.DataDisks, err = c.dataDisks(ctx); err != nil {
		return vm, err
	}
	for i, spec := range c.spec.Interfaces {
		var nic attachedInterface
		if nic.ID, err = c.ensureInterface(ctx, i, spec); err != nil {
			return vm, err
		}
		nic.Properties.Primary = i == 0
		properties.Network.Interfaces = append(properties.Network.Interfaces, nic)
	}
	return vm, nil
}

// dataDisks makes the machine's own disks and finds its volumes. All are only
// detached when the machine goes; DeleteMachine then picks out its own.
func (c creation) dataDisks(ctx context.Context) (attached []attachedDisk, err error) {
	attach := func(id string, options provider.DiskOptions) {
		attached = append(attached, attachedDisk{
			LUN: new(len(attached)), CreateOption: "Attach", DeleteOption: "Detach",
			Caching: options.Caching, Managed: managedDisk{ID: id},
		})
	}
	for i, spec := range c.spec.Disks {
		id := disks.id(c.group, partName(c.spec.Handle, diskRole(i, spec.Persistent)))
		disk := emptyDisk(spec.CapacityGB, spec.Storage, spec.Options, c.spec.Compute)
		disk.Tags = tagsFor(c.spec.Handle, c.spec.Tags)
		if err := ensure(ctx, c.Provider, disks, c.spec.Handle, id, disk); err != nil {
			return nil, err
		}
		attach(id, spec.Options)
	}
	for _, volume := range c.spec.Volumes {
		id, err := c.locate(ctx, disks, volume)
		if errors.Is(err, provider.ErrGone) {
			err = provider.Refusef("volume %q does not exist", volume.Name)
		}
		if err != nil {
			return nil, err
		}
		attach(id, c.spec.VolumeOptions[volume.ID])
	}
	return attached, nil
}

func (c creation) ensureInterface(ctx context.Context, index int, spec provider.InterfaceSpec) (id string, err error) {
	h := c.spec.Handle
	config := ipConfiguration{Name: "primary"}
	config.Properties.Subnet.ID = spec.Network.ID
	config.Properties.Allocation = "Dynamic"
	if spec.Address.IsValid() {
		config.Properties.Address = spec.Address.String()
		config.Properties.Allocation = "Static"
	}
	if spec.PublicAddress {
		config.Properties.PublicIP.ID = publicIPs.id(c.group, partName(h, fmt.Sprint("ip", index)))
		address := envelope[publicIPProperties]{SKU: sku{"Standard"}, Zones: zonesOf(c.spec.Compute)}
		address.Tags = tagsFor(h, c.spec.Tags)
		address.Properties.Allocation = "Static"
		if err := ensure(ctx, c.Provider, publicIPs, h, config.Properties.PublicIP.ID, address); err != nil {
			return "", err
		}
	}
	nic := envelope[interfaceProperties]{Tags: tagsFor(h, c.spec.Tags, spec.Tags, c.spec.Standard)}
	nic.Properties.Configurations = []ipConfiguration{config}
	if len(spec.SecurityGroups) > 0 {
		nic.Properties.SecurityGroup.ID = spec.SecurityGroups[0].ID
	}
	id = interfaces.id(c.group, partName(h, fmt.Sprint("nic", index)))
	return id, ensure(ctx, c.Provider, interfaces, h, id, nic)
}

func (c creation) osProfile(ctx context.Context) (osProfile, error) {
	access := c.spec.RemoteAccess
	profile := osProfile{
		ComputerName: hostName(c.spec),
		Username:     cmp.Or(access.Username, defaultUser),
		CustomData:   []byte(cloudinit.WithHeader(c.spec.CloudConfig).Reveal()),
	}
	switch access.Authentication {
	case provider.AuthPassword:
		profile.Password = access.Password.Reveal()
	case provider.AuthPublicKey:
		profile.authorize(access.SSHKey)
	case provider.AuthKeyPairName:
		key, err := c.storedKey(ctx, access.KeyPair)
		if err != nil {
			return profile, err
		}
		profile.authorize(key)
	default:
		// Azure insists on a login, so it gets a password that nobody knows.
		profile.Password = "a1-" + rand.Text() + "Z"
	}
	return profile, nil
}

func (o *osProfile) authorize(key string) {
	o.Linux.NoPasswords = true
	o.Linux.SSH.Keys = []authorizedKey{{Path: "/home/" + o.Username + "/.ssh/authorized_keys", Data: strings.TrimSpace(key)}}
}

// storedKey reads an SSH key resource, by its id or by its name in the machine's group.
func (c creation) storedKey(ctx context.Context, name string) (string, error) {
	keys := kind{native: "Microsoft.Compute/sshPublicKeys", version: computeVersion}
	id := name
	if !strings.Contains(name, "/") {
		id = keys.id(c.group, name)
	}
	if !isIDOf(id, keys.native) {
		return "", provider.Refusef("keyPair %q is neither the name nor the id of an SSH key", name)
	}
	key, err := armclient.Get[envelope[struct{ PublicKey string }]](ctx, c.client, keys.at(id))
	if err != nil {
		return "", fmt.Errorf("reading the SSH key %q: %w", name, refusal(err))
	}
	return key.Properties.PublicKey, nil
}

// hostName is the machine's name as its guest can take it: Windows allows 15
// characters, and neither system an underscore.
func hostName(spec provider.MachineSpec) string {
	name := strings.NewReplacer("_", "-", ".", "-").Replace(spec.Name)
	if len(name) > 15 && strings.Contains(strings.ToLower(spec.Image.Name+" "+spec.Image.Image), "windows") {
		return name[:8] + "-" + spec.ID[:min(len(spec.ID), 6)]
	}
	return name
}
