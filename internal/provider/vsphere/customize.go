package vsphere

import (
	"context"
	"net"
	"slices"
	"strings"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/tagplane/tagplane/internal/provider"
)

// customization returns what VMware Tools is to set in the guest, or nil. Without
// a named specification it is only used for static addresses, and only where
// cloud-init is not: the two would undo each other's work.
func (p *plan) customization(ctx context.Context) (*types.CustomizationSpec, error) {
	name := p.spec.CustomizationSpec
	if name == "" {
		if !hasStaticAddress(p.spec) || p.userData != "" && !p.image.readsOVF() {
			return nil, nil
		}
		if strings.HasPrefix(p.image.state.Config.GuestId, "win") {
			return nil, provider.Refusef("a static address on Windows needs a customizationSpec")
		}
		identity := &types.CustomizationLinuxPrep{
			HostName: &types.CustomizationFixedName{Name: hostname(p.spec.Name)}, Domain: "localdomain",
		}
		return withAdapters(types.CustomizationSpec{Identity: identity}, p.spec), nil
	}
	item, err := object.NewCustomizationSpecManager(p.vim).GetCustomizationSpec(ctx, name)
	if isFault[*types.NotFound](err) {
		return nil, provider.Refusef("there is no customization specification %q", name)
	} else if err != nil {
		return nil, err
	}
	return withAdapters(item.Spec, p.spec), nil
}

// readsOVF reports whether cloud-init will take its user data from OVF
// properties, which have no place for addresses.
func (m *machine) readsOVF() bool { return m.ovfProperties(map[string]string{"user-data": ""}) != nil }

// withAdapters fits a specification to the machine's cards, of which it must describe each.
func withAdapters(guest types.CustomizationSpec, spec provider.MachineSpec) *types.CustomizationSpec {
	if len(spec.Interfaces) == 0 {
		return &guest
	}
	adapters := make([]types.CustomizationAdapterMapping, len(spec.Interfaces))
	copy(adapters, guest.NicSettingMap)
	for i, nic := range spec.Interfaces {
		settings := &adapters[i].Adapter
		// An address that the specification fixes or asks for is not this machine's.
		settings.Ip = &types.CustomizationDhcpIpGenerator{}
		settings.SubnetMask = ""
		settings.Gateway = nil
		if !nic.Address.IsValid() {
			continue
		}
		setAddress(settings, nic, i == routed(spec))
		if len(nic.Network.DNS) > 0 {
			settings.DnsServerList = nil
		}
		for _, server := range nic.Network.DNS {
			// Windows reads the adapter's list, and Linux the global one.
			settings.DnsServerList = append(settings.DnsServerList, server.String())
			if global := &guest.GlobalIPSettings.DnsServerList; !slices.Contains(*global, server.String()) {
				*global = append(*global, server.String())
			}
		}
	}
	guest.NicSettingMap = adapters
	return &guest
}

func setAddress(settings *types.CustomizationIPSettings, nic provider.InterfaceSpec, routed bool) {
	var gateway []string
	if routed {
		gateway = []string{nic.Network.Gateway.String()}
	}
	if nic.Address.Is6() {
		fixed := &types.CustomizationFixedIpV6{IpAddress: nic.Address.String(), SubnetMask: int32(nic.Network.CIDR.Bits())}
		settings.IpV6Spec = &types.CustomizationIPSettingsIpV6AddressSpec{
			Ip: []types.BaseCustomizationIpV6Generator{fixed}, Gateway: gateway,
		}
		return
	}
	settings.Ip = &types.CustomizationFixedIp{IpAddress: nic.Address.String()}
	settings.SubnetMask = net.IP(net.CIDRMask(nic.Network.CIDR.Bits(), 32)).String()
	settings.Gateway = gateway
}
