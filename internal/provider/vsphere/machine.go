package vsphere

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"strings"

	"github.com/google/uuid"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/tagplane/tagplane/internal/provider"
)

// machine is a virtual machine as it was when last read.
type machine struct {
	*conn
	vm    *object.VirtualMachine
	state mo.VirtualMachine
}

func (m *machine) refresh(ctx context.Context) (err error) {
	m.state, err = fetch[mo.VirtualMachine](ctx, m.conn, m.vm.Reference(),
		"name", "config", "customValue", "runtime.powerState", "runtime.connectionState", "runtime.host", "snapshot",
		"guest.net", "guest.toolsRunningStatus")
	return err
}

// load returns nil if the machine no longer exists.
func (c *conn) load(ctx context.Context, r ref) (*machine, error) {
	m := &machine{conn: c, vm: object.NewVirtualMachine(c.vim, r)}
	err := m.refresh(ctx)
	if isFault[*types.ManagedObjectNotFound](err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return m, nil
}

// setting returns one of the machine's advanced settings.
func (m *machine) setting(key string) string {
	value, _ := object.OptionValueList(m.state.Config.ExtraConfig).GetString(key)
	return value
}

func (m *machine) devices() object.VirtualDeviceList { return m.state.Config.Hardware.Device }

func (m *machine) isOn() bool {
	return m.state.Runtime.PowerState == types.VirtualMachinePowerStatePoweredOn
}

// instanceUUID is given to a machine by the clone that makes it. Unlike a custom
// attribute, it leaves no moment in which the machine exists unmarked.
func instanceUUID(id string) string {
	if parsed, err := uuid.Parse(id); err == nil {
		return parsed.String()
	}
	return uuid.NewSHA1(uuid.NameSpaceOID, []byte(id)).String()
}

// findMachine returns nil if the machine does not exist. A copy of our machine
// has its settings too, but neither its object id nor its UUID.
func (c *conn) findMachine(ctx context.Context, h provider.Handle) (*machine, error) {
	for _, locate := range []func(context.Context, provider.Handle) (object.Reference, error){c.byCloudID, c.byUUID, c.byName} {
		found, err := locate(ctx, h)
		if err != nil {
			return nil, err
		}
		if found == nil || found.Reference().Type != kindVM {
			continue
		}
		switch m, err := c.load(ctx, found.Reference()); {
		case err != nil:
			return nil, err
		case m == nil:
		case m.state.Config != nil:
			marked := m.setting(provider.IDKey) == h.ID || m.state.Config.InstanceUuid == instanceUUID(h.ID)
			if marked && !m.state.Config.Template {
				return m, nil
			}
			if found.Reference().Value == h.CloudID {
				return nil, provider.Unsuref("%s is now a template, or has lost both its instance UUID and its setting %s = %s",
					h.CloudID, provider.IDKey, h.ID)
			}
		case h.CloudID != "" || m.state.Runtime.ConnectionState == types.VirtualMachineConnectionStateConnected:
			return nil, provider.Mark(provider.ErrNotYet, fmt.Errorf("%s is still being made, or is out of reach", m.state.Name))
		}
	}
	return nil, nil
}

func (c *conn) byCloudID(_ context.Context, h provider.Handle) (object.Reference, error) {
	if h.CloudID == "" {
		return nil, nil
	}
	return ref{Type: kindVM, Value: h.CloudID}, nil
}

func (c *conn) byUUID(ctx context.Context, h provider.Handle) (object.Reference, error) {
	return object.NewSearchIndex(c.vim).FindByUuid(ctx, nil, instanceUUID(h.ID), true, new(true))
}

// byName sees a clone that is still running, which has no UUID yet.
func (c *conn) byName(ctx context.Context, h provider.Handle) (object.Reference, error) {
	if h.CloudID != "" {
		return nil, nil // creation is over; a machine of that name now is a copy
	}
	datacenter, err := c.datacenter(ctx, h.Region)
	if err != nil {
		return nil, err
	}
	folder, err := c.folder(ctx, datacenter, h.Folder, false)
	if folder == nil {
		return nil, err
	}
	return c.child(ctx, folder, h.Name)
}

// withMachine runs work on the handle's machine, or returns ErrGone.
func (v *VCenter) withMachine(ctx context.Context, h provider.Handle, work func(*machine) error) error {
	return v.do(ctx, func(c *conn) error {
		m, err := c.findMachine(ctx, h)
		if m == nil {
			return cmp.Or(err, fmt.Errorf("machine %s: %w", h.Name, provider.ErrGone))
		}
		return work(m)
	})
}

// FindMachine implements provider.Provisioner.
func (v *VCenter) FindMachine(ctx context.Context, h provider.Handle) (found provider.Machine, ok bool, err error) {
	err = v.do(ctx, func(c *conn) error {
		m, err := c.findMachine(ctx, h)
		if ok = m != nil; ok {
			found = m.summary()
		}
		return err
	})
	return found, ok, err
}

// RetagMachine implements provider.Provisioner. In a category that takes one
// tag, a new value replaces whatever is there, as it does on other clouds.
func (v *VCenter) RetagMachine(ctx context.Context, h provider.Handle, change provider.Retagging) error {
	return v.withMachine(ctx, h, func(m *machine) error {
		return m.edit(ctx, entity{m.conn, m.vm.Reference()}, change.Change)
	})
}

func (c *conn) edit(ctx context.Context, target taggable, edit provider.Change) error {
	return orGone(ctx, target, c.retag(ctx, target, edit, nil))
}

// DeleteMachine implements provider.Provisioner.
func (v *VCenter) DeleteMachine(ctx context.Context, h provider.Handle) error {
	return v.do(ctx, func(c *conn) error {
		if err := c.checkNoneComing(ctx, makingMachine, h); err != nil {
			return err
		}
		m, err := c.findMachine(ctx, h)
		if m == nil {
			return err
		}
		if err = m.destroy(ctx, h.CloudID != ""); isFault[*types.ManagedObjectNotFound](err) {
			if left, lookErr := c.load(ctx, m.vm.Reference()); left == nil {
				return lookErr // someone was quicker
			}
		}
		return err
	})
}

// destroy takes whether its creation is known to have ended.
func (m *machine) destroy(ctx context.Context, complete bool) error {
	if err := m.powerOff(ctx); err != nil {
		return err
	}
	if err := m.refresh(ctx); err != nil {
		return err
	}
	if err := m.detachOtherDisks(ctx, complete); err != nil {
		return err
	}
	return m.wait(ctx)(m.vm.Destroy(ctx))
}

func (m *machine) summary() provider.Machine {
	summary := provider.Machine{
		CloudID: m.vm.Reference().Value, Name: unescape(m.state.Name),
		InstanceUUID: m.state.Config.InstanceUuid, PoweredOn: m.isOn(),
	}
	for _, card := range m.cards() {
		mac := card.GetVirtualEthernetCard().MacAddress
		summary.Interfaces = append(summary.Interfaces, provider.Interface{MAC: mac, Address: m.address(mac)})
	}
	return summary
}

// address returns what the guest reports for a card, IPv4 first.
func (m *machine) address(mac string) (best netip.Addr) {
	for _, nic := range cmp.Or(m.state.Guest, &types.GuestInfo{}).Net {
		for _, text := range nic.IpAddress {
			address, err := netip.ParseAddr(text)
			if err == nil && strings.EqualFold(nic.MacAddress, mac) && address.IsGlobalUnicast() &&
				(!best.IsValid() || address.Is4() && !best.Is4()) {
				best = address
			}
		}
	}
	return best
}
