package azure_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/azure"
	"github.com/tagplane/tagplane/internal/provider/azure/azuretest"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/inventory"
)

const (
	machineID = "aaaaaaaa-1111-4111-8111-111111111111"
	volumeID  = "bbbbbbbb-2222-4222-8222-222222222222"
	publicKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIA test"
)

// site is a subscription with a network and a security group, and what to make in it.
type site struct {
	*azure.Provider
	fake    *azuretest.ARM
	machine provider.MachineSpec
	volume  provider.VolumeSpec
}

func newSite(t *testing.T) site {
	fake, p := start(t)
	fake.PageSize = 50
	network := inventory.Network{Meta: inventory.Meta{Name: "app", ID: fake.AddNetwork("vnet", "app", "10.0.1.0/24")}}
	group := inventory.SecurityGroup{Meta: inventory.Meta{Name: "web", ID: fake.Add(azuretest.Resource{Type: azuretest.SecurityGroup, Name: "web"})}}
	zone := inventory.Compute{Meta: inventory.Meta{Name: "westeurope-2"}, Type: inventory.AvailabilityZone}
	handle := func(id, name string) provider.Handle {
		return provider.Handle{ID: id, Name: name, Region: "az/westeurope"}
	}
	standard := tags("tagplane.id:"+machineID, "tagplane.project:web")
	volume := provider.VolumeSpec{Handle: handle(volumeID, "data"), Labels: provider.Labels{Tags: tags("kind:db")}, Compute: zone, CapacityGB: 64}
	return site{p, fake, provider.MachineSpec{
		Handle:   handle(machineID, "web_1"),
		Labels:   provider.Labels{Tags: append(tags("env:prod"), standard...), Standard: standard},
		Compute:  zone,
		Flavor:   inventory.Flavor{InstanceType: "Standard_D2s_v5"},
		Image:    inventory.Image{Image: "Canonical:ubuntu-24_04-lts:server:latest"},
		BootDisk: provider.DiskSpec{CapacityGB: 40, Storage: inventory.StorageProfile{StoragePolicy: "Premium_LRS"}},
		Disks:    []provider.DiskSpec{{CapacityGB: 8, Storage: inventory.StorageProfile{StoragePolicy: "Premium_ZRS"}}},
		Volumes:  []provider.Handle{volume.Handle},
		Interfaces: []provider.InterfaceSpec{
			{Network: network, PublicAddress: true, SecurityGroups: []inventory.SecurityGroup{group}, Tags: tags("role:front")},
			{Network: network, Address: netip.MustParseAddr("10.0.1.77")},
		},
		CloudConfig:  "#cloud-config\npackages: [nginx]\n",
		RemoteAccess: provider.RemoteAccess{Authentication: provider.AuthPublicKey, Username: "ops", SSHKey: publicKey + "\n"},
	}, volume}
}

func (s site) create(ctx context.Context) (provider.Machine, error) {
	if _, err := s.CreateVolume(ctx, s.volume); err != nil {
		return provider.Machine{}, err
	}
	return s.CreateMachine(ctx, s.machine)
}

func (s site) destroy(ctx context.Context) error {
	if err := s.DeleteMachine(ctx, s.machine.Handle); err != nil {
		return err
	}
	return s.DeleteVolume(ctx, s.volume.Handle)
}

// made describes all but the network and the security group.
func (s site) made() (lines []string) {
	for _, r := range s.fake.All(azuretest.VM, azuretest.Disk, azuretest.NIC, azuretest.PublicIP) {
		keys := strings.Join(slices.Sorted(maps.Keys(r.Tags)), ",")
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln(r.Name, r.Properties.State, r.Properties.Power, r.Zones, r.SKU.Name, keys)), " "))
	}
	slices.Sort(lines)
	return lines
}

func (s site) wantMade(t *testing.T, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, s.made()); diff != "" {
		t.Fatalf("the subscription differs:\n%s", diff)
	}
}

var complete = []string{
	"data Succeeded [2] StandardSSD_LRS kind,tagplane.id",
	"web_1 Succeeded running [2] env,tagplane.id,tagplane.project",
	"web_1-boot-aaaaaaaa Succeeded [2] Premium_LRS env,tagplane.id,tagplane.project",
	"web_1-disk0-aaaaaaaa Succeeded [] Premium_ZRS env,tagplane.id,tagplane.project",
	"web_1-ip0-aaaaaaaa Succeeded [2] Standard env,tagplane.id,tagplane.project",
	"web_1-nic0-aaaaaaaa Succeeded [] env,role,tagplane.id,tagplane.project",
	"web_1-nic1-aaaaaaaa Succeeded [] env,tagplane.id,tagplane.project",
}

func TestAMachinesLife(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	machine, err := s.create(ctx)
	must(t, err)
	s.wantMade(t, complete...)
	front, back := machine.Interfaces[0], machine.Interfaces[1]
	if !machine.PoweredOn || front.Address.String() != "10.0.1.4" || !front.PublicAddress.IsValid() ||
		back.Address.String() != "10.0.1.77" || back.PublicAddress.IsValid() || !strings.HasPrefix(back.MAC, "00:0d:3a:") {
		t.Errorf("the machine is %+v", machine)
	}
	vm, _ := s.fake.Resource(machine.CloudID)
	nic, _ := s.fake.Resource(front.CloudID)
	if p := vm.Properties; string(p.OS.CustomData) != s.machine.CloudConfig.Reveal() || p.OS.Password != "" ||
		p.OS.Linux.SSH.Keys[0]["keyData"] != publicKey || p.Storage.OSDisk.SizeGB != 40 ||
		!strings.HasSuffix(p.Storage.DataDisks[1].Managed.ID, "/data") || !strings.HasSuffix(nic.Properties.SecurityGroup.ID, "/web") {
		t.Errorf("Azure holds %+v and %+v", p, nic.Properties)
	}

	for _, on := range []bool{false, false, true} {
		must(t, s.SetPower(ctx, s.machine.Handle, on))
		if found, ok, err := s.FindMachine(ctx, s.machine.Handle); !ok || err != nil || found.PoweredOn != on {
			t.Errorf("after SetPower(%v): %+v, %v, %v", on, found, ok, err)
		}
	}

	must(t, s.DeleteMachine(ctx, s.machine.Handle))
	s.wantMade(t, complete[0])
	must(t, s.destroy(ctx))
	s.wantMade(t)
	if _, ok, err := s.FindVolume(ctx, s.volume.Handle); ok || err != nil {
		t.Errorf("FindVolume gave %v, %v", ok, err)
	}
	if err := s.SetPower(ctx, s.machine.Handle, false); !errors.Is(err, provider.ErrGone) {
		t.Errorf("SetPower gave %v, want ErrGone", err)
	}
}

func TestRetagRemovesOnlyOurValues(t *testing.T) {
	s := newSite(t)
	machine, err := s.create(t.Context())
	must(t, err)
	vm, nic := strings.ToLower(machine.CloudID), strings.ToLower(machine.Interfaces[0].CloudID)
	s.fake.SetTag(vm, tags("Owner:them")[0])
	s.fake.SetTag(vm, tags("TIER:gold")[0])
	must(t, s.RetagMachine(t.Context(), s.machine.Handle, provider.Retagging{
		Change:     provider.Change{Remove: tags("env:prod", "owner:us", "tier:gold"), Add: tags("env:test")},
		Interfaces: []provider.Change{{Remove: tags("role:front"), Add: tags("zone:dmz")}, {}},
	}))
	providertest.WantTags(t, s.fake, vm, "Owner:them", "env:test", "tagplane.id:"+machineID, "tagplane.project:web")
	providertest.WantTags(t, s.fake, nic, "env:prod", "zone:dmz", "tagplane.id:"+machineID, "tagplane.project:web")
	for _, part := range s.fake.All(azuretest.Disk, azuretest.PublicIP) {
		if (part.Tags["env"] == "test") != (part.Name != "data") {
			t.Errorf("%s has %v", part.Name, part.Tags)
		}
	}

	must(t, s.RetagVolume(t.Context(), s.volume.Handle, provider.Retagging{Change: provider.Change{Remove: tags("kind:db")}}))
	volume, _, err := s.FindVolume(t.Context(), s.volume.Handle)
	must(t, err)
	providertest.WantTags(t, s.fake, strings.ToLower(volume.CloudID), "tagplane.id:"+volumeID)
}

func TestWhatIsNotOursIsNeverTouched(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	s.fake.Add(azuretest.Resource{Type: azuretest.VM, Name: "WEB_1", Properties: azuretest.Properties{Power: "running"}})
	s.fake.Add(azuretest.Resource{Type: azuretest.Disk, Name: "data", Tags: map[string]string{"tagplane.id": "another"}})
	s.fake.Add(azuretest.Resource{Type: azuretest.Disk, Name: "web_1-restored", Tags: map[string]string{"tagplane.id": machineID}})
	s.fake.Add(azuretest.Resource{Type: azuretest.VM, Name: "clone", Tags: map[string]string{"tagplane.id": machineID}})
	before := s.made()
	_, machineErr := s.CreateMachine(ctx, s.machine)
	_, volumeErr := s.CreateVolume(ctx, s.volume)
	if !errors.Is(machineErr, provider.ErrRefused) || !errors.Is(volumeErr, provider.ErrRefused) {
		t.Errorf("taken names gave %v and %v, want ErrRefused", machineErr, volumeErr)
	}
	if err := s.SetPower(ctx, s.machine.Handle, false); !errors.Is(err, provider.ErrGone) {
		t.Errorf("SetPower gave %v, want ErrGone", err)
	}
	must(t, s.destroy(ctx))
	s.wantMade(t, before...)
}

func TestFoundAfterTheAccountsGroupChanged(t *testing.T) {
	s := newSite(t)
	_, err := s.create(t.Context())
	must(t, err)
	account := s.fake.Account("az")
	account.ResourceGroup = "another"
	s.Provider = open(t, account, azuretest.Env())
	_, err = s.create(t.Context())
	must(t, err)
	s.wantMade(t, complete...)
	must(t, s.destroy(t.Context()))
	s.wantMade(t)
}

func TestAFailedAllocationIsTriedAgain(t *testing.T) {
	s := newSite(t)
	s.fake.FailAllocations = 1
	if _, err := s.create(t.Context()); err == nil || errors.Is(err, provider.ErrRefused) || !strings.Contains(err.Error(), "AllocationFailed") {
		t.Fatalf("got %v, want a failure that is worth another try", err)
	}
	_, err := s.create(t.Context())
	must(t, err)
	s.wantMade(t, complete...)
}

func TestAriasProperties(t *testing.T) {
	providertest.HoldAgainstAria(t, newSite(t).Properties(), "Cloud.Azure.Machine", "Cloud.Azure.Disk", "attachAvailabilityZone",
		"diskCaching", "managedDiskType", "storage.managedDiskType", "performanceTier", "resourceGroupName", "networks.assignPublicIpAddress")
}

func TestDiskPropertiesAreHonoured(t *testing.T) {
	s := newSite(t)
	s.machine.BootDisk.Options.ManagedType = "StandardSSD_LRS"
	s.machine.Disks[0].Persistent = true
	s.volume.Options = provider.DiskOptions{ManagedType: "Premium_LRS", Tier: "P30", Caching: "ReadOnly"}
	s.machine.VolumeOptions = map[string]provider.DiskOptions{volumeID: s.volume.Options}
	machine, err := s.create(t.Context())
	must(t, err)
	vm, _ := s.fake.Resource(machine.CloudID)
	storage := vm.Properties.Storage
	volume, _ := s.fake.Resource(storage.DataDisks[1].Managed.ID)
	if storage.OSDisk.Managed.Type != "StandardSSD_LRS" || storage.DataDisks[1].Caching != "ReadOnly" ||
		volume.SKU.Name != "Premium_LRS" || volume.Properties.Tier != "P30" {
		t.Errorf("Azure holds %+v and %+v", storage, volume)
	}
	must(t, s.destroy(t.Context()))
	if left := s.made(); len(left) != 1 || !strings.HasPrefix(left[0], "web_1-kept0-") {
		t.Errorf("left %q", left)
	}
	s.machine.NeedsZone = true
	s.machine.Compute.Type = ""
	providertest.WantError(t, s.CheckMachine(s.machine), provider.ErrRefused, "no availability zone")
}

func TestWhatHasLostItsTagsIsNotGone(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	volume, err := s.CreateVolume(ctx, s.volume)
	must(t, err)
	machine, err := s.CreateMachine(ctx, s.machine)
	must(t, err)
	for _, r := range s.fake.All() {
		s.fake.Untag(strings.ToLower(r.ID))
	}
	s.machine.CloudID = machine.CloudID
	providertest.WantError(t, s.destroy(ctx), provider.ErrUnsure, machineID)
	s.machine.Incarnation = "a namesake's"
	if _, found, err := s.FindMachine(ctx, s.machine.Handle); found || err != nil {
		t.Errorf("a namesake gave %v, %v", found, err)
	}

	s.machine.Incarnation = machine.Incarnation
	s.volume.Incarnation = volume.Incarnation
	s.volume.CloudID = strings.Replace(strings.ToLower(volume.CloudID), "main-rg", "before-its-move", 1)
	must(t, s.destroy(ctx))
	s.wantMade(t)
}
