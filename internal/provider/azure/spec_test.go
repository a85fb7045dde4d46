package azure_test

import (
	"errors"
	"net/netip"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/azure/azuretest"
)

func TestCheckRefusesWithoutARequest(t *testing.T) {
	for want, spoil := range map[string]func(*provider.MachineSpec){
		"instanceType":            func(m *provider.MachineSpec) { m.Flavor.InstanceType = "" },
		"PUBLISHER:OFFER":         func(m *provider.MachineSpec) { m.Image.Image = "Canonical::server:latest" },
		"needs a network":         func(m *provider.MachineSpec) { m.Interfaces = nil },
		"resource id of a subnet": func(m *provider.MachineSpec) { m.Interfaces[0].Network.ID = "" },
		"one security group": func(m *provider.MachineSpec) {
			m.Interfaces[0].SecurityGroups = append(m.Interfaces[0].SecurityGroups, m.Interfaces[0].SecurityGroups...)
		},
		"must be IPv4":          func(m *provider.MachineSpec) { m.Interfaces[1].Address = netip.MustParseAddr("fd00::5") },
		"not a name on Azure":   func(m *provider.MachineSpec) { m.Name = "a/../b" },
		"resource group's name": func(m *provider.MachineSpec) { m.ResourceGroup = "a/b" },
		"capacityGb":            func(m *provider.MachineSpec) { m.Disks[0].CapacityGB = 0 },
		"Azure takes 65535":     func(m *provider.MachineSpec) { m.CloudConfig = provider.Secret(strings.Repeat("x", 1<<16)) },
	} {
		s := newSite(t)
		spoil(&s.machine)
		_, err := s.CreateMachine(t.Context(), s.machine)
		if !errors.Is(err, provider.ErrRefused) || !strings.Contains(err.Error(), want) || s.fake.Requests() > 0 {
			t.Errorf("got %v after %d requests, want a refusal with %q", err, s.fake.Requests(), want)
		}
	}
}

func TestAzuresRefusalsAreFinalAndLeaveNothing(t *testing.T) {
	for want, spoil := range map[string]func(*provider.MachineSpec){
		"vmSize":                      func(m *provider.MachineSpec) { m.Flavor.InstanceType = "Standard_X" },
		"ResourceGroupNotFound":       func(m *provider.MachineSpec) { m.ResourceGroup = "missing" },
		"PrivateIPAddressNotInSubnet": func(m *provider.MachineSpec) { m.Interfaces[1].Address = netip.MustParseAddr("10.0.1.1") },
		`volume "data" does not`:      func(m *provider.MachineSpec) { m.Volumes[0].ID = "other" },
		"SSH key": func(m *provider.MachineSpec) {
			m.RemoteAccess = provider.RemoteAccess{Authentication: provider.AuthKeyPairName, KeyPair: "missing"}
		},
		"adminPassword": func(m *provider.MachineSpec) {
			m.RemoteAccess = provider.RemoteAccess{Authentication: provider.AuthPassword, Password: "tooweak"}
		},
	} {
		s := newSite(t)
		spoil(&s.machine)
		_, err := s.create(t.Context())
		if !errors.Is(err, provider.ErrRefused) || errors.Is(err, provider.ErrGone) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal with %q", err, want)
		}
		must(t, s.destroy(t.Context()))
		s.wantMade(t)
	}
}

func TestLogins(t *testing.T) {
	login := func(change func(*provider.MachineSpec)) azuretest.OSProfile {
		s := newSite(t)
		s.fake.Add(azuretest.Resource{Type: azuretest.SSHKey, Name: "team", Properties: azuretest.Properties{PublicKey: publicKey}})
		change(&s.machine)
		machine, err := s.create(t.Context())
		must(t, err)
		vm, _ := s.fake.Resource(machine.CloudID)
		return vm.Properties.OS
	}
	stored := login(func(m *provider.MachineSpec) {
		m.RemoteAccess = provider.RemoteAccess{Authentication: provider.AuthKeyPairName, KeyPair: "team"}
	})
	if stored.Username != "azureuser" || stored.Linux.SSH.Keys[0]["keyData"] != publicKey || stored.ComputerName != "web-1" {
		t.Errorf("with a stored key: %+v", stored)
	}
	windows := login(func(m *provider.MachineSpec) {
		m.Name, m.Image.Image = "accounting-frontend-0", "MicrosoftWindowsServer:WindowsServer:2025-datacenter:latest"
		m.RemoteAccess = provider.RemoteAccess{Authentication: provider.AuthPassword, Username: "ops", Password: "Correct-horse-1"}
	})
	if windows.Password != "Correct-horse-1" || windows.ComputerName != "accounti-aaaaaa" || windows.Linux.NoPasswords {
		t.Errorf("on Windows: %+v", windows)
	}
	none := func(m *provider.MachineSpec) { m.RemoteAccess = provider.RemoteAccess{} }
	if first, second := login(none), login(none); first.Password == second.Password {
		t.Errorf("two machines without remoteAccess have the password %q", first.Password)
	}
}
