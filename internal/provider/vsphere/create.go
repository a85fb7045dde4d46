package vsphere

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/cloudinit"
	"github.com/tagplane/tagplane/tag"
)

// A machine is made in several tasks. Each notes in an advanced setting that it
// is done, as part of its own change, so that a second attempt knows what is left.
const (
	stageKey = tag.StandardPrefix + "stage"

	stageCloned   = "cloned"
	stageEquipped = "equipped" // it has its cards and disks
	stageReady    = "ready"    // the guest's settings are in place
)

const maxName = 80

// Properties implements provider.Provisioner.
func (*VCenter) Properties() provider.Properties {
	disk := []string{"SCSIController", "dataStore", "provisioningType", "unitNumber"}
	return provider.Properties{
		Machine:   []string{"cpuCount", "customizationSpec", "folderName", "totalMemoryMB"},
		Interface: []string{"dns", "gateway"},
		Storage:   []string{"dataStore", "provisioningType"},
		Disk:      disk, Volume: disk,
	}
}

// CheckMachine implements provider.Provisioner.
func (v *VCenter) CheckMachine(spec provider.MachineSpec) error {
	problems := []error{cloudinit.Check(spec)}
	refuse := func(format string, args ...any) { problems = append(problems, fmt.Errorf(format, args...)) }
	if utf8.RuneCountInString(escape(spec.Name)) > maxName {
		refuse("its name is longer than the %d characters that vSphere allows", maxName)
	}
	if spec.Image.Image == "" {
		refuse("a machine needs an image or an imageRef")
	}
	if spec.Flavor.CPU > math.MaxInt32 {
		refuse("%d processors are too many", spec.Flavor.CPU)
	}
	if spec.RemoteAccess.Authentication == provider.AuthKeyPairName {
		refuse("vSphere holds no key pairs; use remoteAccess with publicPrivateKey")
	}
	if spec.BootDisk.CapacityGB != 0 {
		problems = append(problems, checkCapacity(spec.BootDisk.CapacityGB))
	}
	for _, disk := range spec.Disks {
		problems = append(problems, checkCapacity(disk.CapacityGB))
	}
	if slices.ContainsFunc(append([]provider.DiskSpec{spec.BootDisk}, spec.Disks...), func(disk provider.DiskSpec) bool {
		return disk.Encrypted && disk.Storage.StoragePolicy == ""
	}) {
		problems = append(problems, errNoPolicy)
	}
	if _, err := assignSlots(attachments(spec), nil); err != nil {
		problems = append(problems, err)
	}
	for _, nic := range spec.Interfaces {
		if len(nic.SecurityGroups) > 0 && v.account.NSX == "" {
			refuse("security groups are NSX's, and the account %s has no nsx", v.account.Name)
		}
		if nic.Address.IsValid() && !nic.Network.CIDR.Contains(nic.Address) {
			refuse("the static address %s needs a cidr that holds it on the network %s", nic.Address, nic.Network.Name)
		}
	}
	return provider.Mark(provider.ErrRefused, errors.Join(problems...))
}

// CreateMachine implements provider.Provisioner.
func (v *VCenter) CreateMachine(ctx context.Context, spec provider.MachineSpec) (provider.Machine, error) {
	if err := v.CheckMachine(spec); err != nil {
		return provider.Machine{}, err
	}
	return connected(ctx, v, func(c *conn) (provider.Machine, error) {
		if err := c.awaitEarlier(ctx, makingMachine, spec.Handle); err != nil {
			return provider.Machine{}, err
		}
		m, err := c.findMachine(ctx, spec.Handle)
		if err == nil && (m == nil || m.setting(stageKey) != stageReady) {
			m, err = c.build(ctx, m, spec)
		}
		if err != nil {
			return provider.Machine{}, err
		}
		if err := m.edit(ctx, entity{c, m.vm.Reference()}, provider.Change{Add: spec.Tags}); err != nil {
			return provider.Machine{}, err
		}
		if err := m.powerOn(ctx); err != nil {
			return provider.Machine{}, fmt.Errorf("powering on: %w", err)
		}
		if err := m.refresh(ctx); err != nil {
			return provider.Machine{}, err
		}
		return m.summary(), nil
	})
}

// build takes a machine, or nil, through the stages that are left.
func (c *conn) build(ctx context.Context, m *machine, spec provider.MachineSpec) (*machine, error) {
	p, err := c.plan(ctx, m, spec)
	if err != nil {
		return nil, err
	}
	if m == nil {
		if m, err = p.clone(ctx); err != nil {
			return nil, fmt.Errorf("cloning %s: %w", spec.Image.Image, err)
		}
	}
	standard := tag.Union(spec.Standard, tag.Set{{Key: provider.IDKey, Value: spec.ID}})
	if err := c.setAttributes(ctx, m.vm.Reference(), m.state.CustomValue, standard); err != nil {
		return nil, err
	}
	if m.setting(stageKey) == stageCloned {
		if err := m.equip(ctx, p); err != nil {
			return nil, fmt.Errorf("adding cards and disks: %w", err)
		}
	}
	if err := m.prepareGuest(ctx, p); err != nil {
		return nil, fmt.Errorf("preparing the guest: %w", err)
	}
	return m, nil
}

// plan is a spec with everything in it looked up, so that a wrong name is found
// before a long clone, not after it.
type plan struct {
	site
	spec     provider.MachineSpec
	image    *machine
	networks []ref
	boot     storage
	disks    []storage
	volumes  []volumeFile
	userData provider.Secret
	guest    *types.CustomizationSpec
}

func (c *conn) plan(ctx context.Context, existing *machine, spec provider.MachineSpec) (p *plan, err error) {
	p = &plan{spec: spec, image: existing}
	if p.userData, err = cloudinit.UserData(spec); err != nil {
		return nil, provider.Mark(provider.ErrRefused, err)
	}
	if p.site, err = c.findSite(ctx, spec.Region, spec.Compute); err != nil {
		return nil, err
	}
	if existing != nil {
		p.keepHost(existing.state.Runtime.Host)
	} else if p.image, err = p.loadImage(ctx); err != nil {
		return nil, err
	}
	for _, nic := range spec.Interfaces {
		network, err := p.network(ctx, nic.Network)
		if err != nil {
			return nil, err
		}
		p.networks = append(p.networks, network)
	}
	if err := p.planDisks(ctx); err != nil {
		return nil, err
	}
	p.guest, err = p.customization(ctx)
	return p, err
}

func (p *plan) loadImage(ctx context.Context) (*machine, error) {
	found, err := p.findImage(ctx, p.datacenter, p.spec.Image)
	if err != nil {
		return nil, err
	}
	image, err := p.load(ctx, found)
	if image == nil || image.state.Config == nil {
		return nil, cmp.Or(err, fmt.Errorf("the template %s is out of reach", p.spec.Image.Image))
	}
	_, slotsErr := assignSlots(attachments(p.spec), image.takenSlots())
	return image, cmp.Or(image.checkBootDisk(p.spec.BootDisk.CapacityGB), image.checkGPUs(p.spec.Flavor.GPU), slotsErr)
}

func (p *plan) clone(ctx context.Context) (*machine, error) {
	folder, err := p.folder(ctx, p.datacenter, p.spec.Folder, true)
	if err != nil {
		return nil, err
	}
	config := &types.VirtualMachineConfigSpec{
		InstanceUuid: instanceUUID(p.spec.ID), NumCPUs: int32(p.spec.Flavor.CPU), MemoryMB: p.spec.Flavor.MemoryMB,
		ExtraConfig: settings(map[string]string{provider.IDKey: p.spec.ID, stageKey: stageCloned}),
	}
	if cores := p.image.state.Config.Hardware.NumCoresPerSocket; cores != nil && *cores > 0 && config.NumCPUs%*cores != 0 {
		config.NumCoresPerSocket = new(int32(1))
	}
	// A cluster without DRS needs to be told the host, and one with it moves the machine as it likes.
	location := types.VirtualMachineRelocateSpec{
		Pool: &p.pool, Host: &p.hosts[0].Self, Datastore: &p.boot.datastore, Profile: p.boot.policy, Disk: p.copiedDisks(),
	}
	// The template's own networks may not exist on that host.
	var rewiring refit
	if err := rewiring.rewire(ctx, p.image, p.networks); err != nil {
		return nil, err
	}
	location.DeviceChange = rewiring.changes
	request := types.VirtualMachineCloneSpec{Location: location, Config: config}
	task, err := p.image.vm.Clone(labelled(ctx, p.spec.Handle), folder, escape(p.spec.Name), request)
	_, cloneErr := p.finish(ctx, task, err)
	if cloneErr != nil && !isFault[*types.DuplicateName](cloneErr) {
		return nil, cloneErr
	}
	// The name may have been taken by an earlier attempt of our own.
	m, err := p.findMachine(ctx, p.spec.Handle)
	switch {
	case m != nil || err != nil:
		return m, err
	case cloneErr != nil:
		return nil, provider.Refusef("something else in the folder is named %q", p.spec.Name)
	}
	return nil, errors.New("the clone vanished")
}

func settings(values map[string]string) []types.BaseOptionValue {
	return object.OptionValueListFromMap(values)
}

// reconfigure fails if the machine has changed since it was read, as when two attempts overlap.
func (m *machine) reconfigure(ctx context.Context, change types.VirtualMachineConfigSpec) error {
	change.ChangeVersion = m.state.Config.ChangeVersion
	if err := m.wait(ctx)(m.vm.Reconfigure(ctx, change)); err != nil {
		return err
	}
	return m.refresh(ctx)
}
