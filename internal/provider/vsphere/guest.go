package vsphere

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"github.com/tagplane/tagplane/internal/provider"
)

// prepareGuest leaves what the guest reads at its first boot.
func (m *machine) prepareGuest(ctx context.Context, p *plan) error {
	if tools := m.state.Config.Tools; p.guest != nil && (tools == nil || tools.PendingCustomization == "") {
		if err := m.wait(ctx)(m.vm.Customize(ctx, *p.guest)); err != nil {
			return err
		}
		if err := m.refresh(ctx); err != nil {
			return err
		}
	}
	values := map[string]string{stageKey: stageReady, disksKey: m.ownDisks(p.volumes)}
	var change types.VirtualMachineConfigSpec
	if p.userData != "" {
		metadata, err := json.Marshal(m.metadata(p))
		if err != nil {
			return err
		}
		userData := base64.StdEncoding.EncodeToString([]byte(p.userData.Reveal()))
		values["guestinfo.userdata"] = userData
		values["guestinfo.metadata"] = base64.StdEncoding.EncodeToString(metadata)
		values["guestinfo.userdata.encoding"] = "base64"
		values["guestinfo.metadata.encoding"] = "base64"
		change.VAppConfig = m.ovfProperties(map[string]string{
			"user-data": userData, "instance-id": p.spec.ID, "hostname": hostname(p.spec.Name),
		})
	}
	change.ExtraConfig = settings(values)
	return m.reconfigure(ctx, change)
}

// ovfProperties sets those of the values that the image asks for. In an image
// made from a cloud OVA, cloud-init reads these and ignores guestinfo.
func (m *machine) ovfProperties(values map[string]string) types.BaseVmConfigSpec {
	if m.state.Config.VAppConfig == nil {
		return nil
	}
	var spec types.VmConfigSpec
	for _, property := range m.state.Config.VAppConfig.GetVmConfigInfo().Property {
		if value, ok := values[property.Id]; ok {
			spec.Property = append(spec.Property, types.VAppPropertySpec{
				ArrayUpdateSpec: types.ArrayUpdateSpec{Operation: types.ArrayUpdateOperationEdit},
				Info:            &types.VAppPropertyInfo{Key: property.Key, Id: property.Id, Value: value},
			})
		}
	}
	if len(spec.Property) == 0 {
		return nil
	}
	return &spec
}

// metadata is what cloud-init's VMware data source reads.
type metadata struct {
	InstanceID string `json:"instance-id"`
	Hostname   string `json:"local-hostname"`
	// Redact has cloud-init clear the user data, which any reader of the machine can see.
	Redact  []string       `json:"redact"`
	Network *networkConfig `json:"network,omitempty"`
}

type networkConfig struct {
	Version   int                 `json:"version"`
	Ethernets map[string]ethernet `json:"ethernets"`
}

type ethernet struct {
	Match struct {
		MAC string `json:"macaddress"`
	} `json:"match"`
	DHCP        bool           `json:"dhcp4"`
	Addresses   []netip.Prefix `json:"addresses,omitempty"`
	Routes      []route        `json:"routes,omitempty"`
	Nameservers struct {
		Addresses []netip.Addr `json:"addresses"`
	} `json:"nameservers,omitzero"`
}

type route struct {
	To  string     `json:"to"`
	Via netip.Addr `json:"via"`
}

func (m *machine) metadata(p *plan) metadata {
	data := metadata{InstanceID: p.spec.ID, Hostname: hostname(p.spec.Name), Redact: []string{"userdata"}}
	if p.guest != nil || !hasStaticAddress(p.spec) {
		return data
	}
	data.Network = &networkConfig{Version: 2, Ethernets: map[string]ethernet{}}
	for i, card := range m.cards()[:min(len(m.cards()), len(p.spec.Interfaces))] {
		nic := p.spec.Interfaces[i]
		e := ethernet{DHCP: !nic.Address.IsValid()}
		e.Match.MAC = strings.ToLower(card.GetVirtualEthernetCard().MacAddress)
		if nic.Address.IsValid() {
			e.Addresses = []netip.Prefix{netip.PrefixFrom(nic.Address, nic.Network.CIDR.Bits())}
			e.Nameservers.Addresses = nic.Network.DNS
		}
		if i == routed(p.spec) {
			e.Routes = []route{{To: netip.PrefixFrom(nic.Network.Gateway, 0).Masked().String(), Via: nic.Network.Gateway}}
		}
		data.Network.Ethernets[fmt.Sprint("nic", i)] = e
	}
	return data
}

func hasStaticAddress(spec provider.MachineSpec) bool {
	return slices.ContainsFunc(spec.Interfaces, func(nic provider.InterfaceSpec) bool { return nic.Address.IsValid() })
}

// routed returns the index of the static interface that gets the default route, or -1.
func routed(spec provider.MachineSpec) int {
	return slices.IndexFunc(spec.Interfaces, func(nic provider.InterfaceSpec) bool {
		return nic.Address.IsValid() && nic.Network.Gateway.IsValid()
	})
}

// hostname makes a DNS label of a machine's name.
func hostname(name string) string {
	first, _, _ := strings.Cut(name, ".")
	label := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, strings.ToLower(first))
	if label = strings.Trim(label[:min(len(label), 63)], "-"); label == "" {
		return "machine"
	}
	return label
}
