package vsphere_test

import (
	"encoding/base64"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vapi/library"
	"github.com/vmware/govmomi/vapi/vcenter"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/internal/provider/vsphere"
	"github.com/tagplane/tagplane/internal/provider/vsphere/vspheretest"
	"github.com/tagplane/tagplane/inventory"
)

func handle(name string) provider.Handle {
	return provider.Handle{ID: uuid.NewSHA1(uuid.Nil, []byte(name)).String(), Name: name, Region: "vc/DC0"}
}

func named(name string) inventory.Meta { return inventory.Meta{Name: name} }

func machineSpec(name string) provider.MachineSpec {
	h := handle(name)
	return provider.MachineSpec{
		Handle:  h,
		Labels:  provider.Labels{Tags: tags("db:sql", "pci:pci"), Standard: tags("tagplane.project:shop", "tagplane.id:"+h.ID)},
		Compute: inventory.Compute{Meta: named("DC0_C1")},
		Flavor:  inventory.Flavor{Size: inventory.Size{CPU: 2, MemoryMB: 2048}},
		Image:   inventory.Image{Image: vspheretest.Template},
	}
}

func volumeSpec(name string) provider.VolumeSpec {
	return provider.VolumeSpec{
		Handle: handle(name), Labels: provider.Labels{Tags: tags("backup:daily")}, CapacityGB: 1,
		Compute: inventory.Compute{Meta: named("DC0_C1")}, Storage: inventory.StorageProfile{Datastore: "LocalDS_1"},
	}
}

// fullSpec has a volume named "data".
func fullSpec(name string) provider.MachineSpec {
	spec := machineSpec(name)
	spec.Folder = "teams/shop"
	spec.BootDisk.CapacityGB = 20
	spec.Disks = []provider.DiskSpec{{CapacityGB: 2}}
	spec.Volumes = []provider.Handle{handle("data")}
	spec.Interfaces = []provider.InterfaceSpec{
		{Address: netip.MustParseAddr("10.0.0.7"), Network: inventory.Network{
			Meta: named("DC0_DVPG0"), CIDR: netip.MustParsePrefix("10.0.0.0/24"),
			Gateway: netip.MustParseAddr("10.0.0.1"), DNS: []netip.Addr{netip.MustParseAddr("10.0.0.2")},
		}},
		{Network: inventory.Network{Meta: named("VM Network")}},
	}
	return spec
}

func inspect(t *testing.T, fake *vspheretest.VCenter, path string) (vm mo.VirtualMachine) {
	t.Helper()
	ref := fake.Ref(path)
	must(t, object.NewVirtualMachine(fake.Client, ref).Properties(t.Context(), ref, nil, &vm))
	return vm
}

// hardware describes a machine in one line.
func hardware(vm mo.VirtualMachine) string {
	parts := []string{fmt.Sprint(vm.Runtime.PowerState, " ", vm.Config.Hardware.NumCPU, vm.Config.Hardware.MemoryMB)}
	for _, device := range vm.Config.Hardware.Device {
		switch d := device.(type) {
		case *types.VirtualDisk:
			parts = append(parts, fmt.Sprintf("disk %02d", d.CapacityInKB>>20))
		case types.BaseVirtualEthernetCard:
			_, distributed := d.GetVirtualEthernetCard().Backing.(*types.VirtualEthernetCardDistributedVirtualPortBackingInfo)
			parts = append(parts, fmt.Sprintf("%s %v", object.VirtualDeviceList{}.TypeName(device), distributed))
		}
	}
	slices.Sort(parts)
	return strings.Join(parts, ", ")
}

const fullHardware = "VirtualE1000 true, VirtualVmxnet3 false, disk 01, disk 02, disk 20, poweredOn 2 2048"

func TestAMachinesLife(t *testing.T) {
	fake, vc := start(t)
	ctx, spec := t.Context(), fullSpec("web")
	_, err := vc.CreateVolume(ctx, volumeSpec("data"))
	must(t, err)
	made, err := vc.CreateMachine(ctx, spec)
	must(t, err)

	vm := inspect(t, fake, "vm/teams/shop/web")
	if got := hardware(vm); got != fullHardware || *vm.ResourcePool != fake.Ref("host/DC0_C1/Resources") {
		t.Errorf("it has %s, in %v", got, vm.ResourcePool)
	}
	if len(made.Interfaces) != 2 || made.Interfaces[0].Address != spec.Interfaces[0].Address || made.InstanceUUID != spec.ID {
		t.Errorf("made %+v", made)
	}
	providertest.WantTags(t, fake, vm.Self.String(), "db:sql", "pci")

	spec.CloudID = made.CloudID
	must(t, vc.RetagMachine(ctx, spec.Handle, provider.Retagging{Change: provider.Change{
		Remove: tags("db:sql", "pci:other"), Add: tags("db:nosql"),
	}}))
	providertest.WantTags(t, fake, vm.Self.String(), "db:nosql", "pci")

	for range 2 {
		must(t, vc.SetPower(ctx, spec.Handle, false))
	}
	if found, ok, err := vc.FindMachine(ctx, spec.Handle); !ok || found.PoweredOn {
		t.Errorf("found %+v, %v, %v", found, ok, err)
	}

	for range 2 {
		must(t, vc.DeleteMachine(ctx, spec.Handle))
	}
	providertest.WantError(t, vc.SetPower(ctx, spec.Handle, true), provider.ErrGone, "web")
	if _, ok, err := vc.FindVolume(ctx, handle("data")); !ok {
		t.Errorf("the volume did not survive: %v", err)
	}
	for range 2 {
		must(t, vc.DeleteVolume(ctx, handle("data")))
	}
	providertest.WantError(t, vc.RetagVolume(ctx, handle("data"), provider.Retagging{}), provider.ErrGone, "data")
}

// Each request that changes something is lost once, before or after it takes effect.
func TestCreationConvergesAfterEveryFault(t *testing.T) {
	for _, fate := range []providertest.Fate{providertest.LoseRequest, providertest.LoseAnswer} {
		fake, vc := start(t)
		changes, faults := 0, 0
		fake.Decide(func(operation string) providertest.Fate {
			if !strings.HasSuffix(operation, "_Task") &&
				!slices.Contains([]string{"SetField", "CreateFolder", "attach"}, operation) {
				return providertest.Serve
			}
			if changes++; fate == providertest.LoseRequest && changes%2 == 0 {
				return providertest.Serve
			}
			faults++
			return fate
		})
		providertest.Persist(t, func() error { _, err := vc.CreateVolume(t.Context(), volumeSpec("data")); return err })
		providertest.Persist(t, func() error { _, err := vc.CreateMachine(t.Context(), fullSpec("web")); return err })
		if got := hardware(inspect(t, fake, "vm/teams/shop/web")); got != fullHardware || faults < 10 {
			t.Errorf("after %d faults it has %s", faults, got)
		}
		wantCount(t, vc, 2)

		providertest.Persist(t, func() error { return vc.DeleteMachine(t.Context(), fullSpec("web").Handle) })
		providertest.Persist(t, func() error { return vc.DeleteVolume(t.Context(), handle("data")) })
		wantCount(t, vc, 0)
	}
}

func wantCount(t *testing.T, vc provider.Tagger, want int) {
	t.Helper()
	var found []provider.Resource
	for page, err := range vc.List(t.Context(), provider.Query{Types: []provider.Type{provider.VM, provider.Disk}}) {
		must(t, err)
		found = append(found, page...)
	}
	if len(found) != want {
		t.Errorf("want %d machines and disks, found %v", want, found)
	}
}

func TestAMachineOfTheSameNameIsLeftAlone(t *testing.T) {
	fake, vc := start(t)
	theirs := fake.Create("web", tags("owner:them"))
	spec := machineSpec("web")
	_, err := vc.CreateMachine(t.Context(), spec)
	providertest.WantError(t, err, provider.ErrRefused, `named "web"`)
	must(t, vc.DeleteMachine(t.Context(), spec.Handle))
	spec.CloudID = strings.TrimPrefix(theirs, "VirtualMachine:")
	providertest.WantError(t, vc.DeleteMachine(t.Context(), spec.Handle), provider.ErrUnsure, spec.ID)
	wantCount(t, vc, 1)
	providertest.WantTags(t, fake, theirs, "owner:them")
}

func TestRefusalsComeBeforeTheClone(t *testing.T) {
	fake, vc := start(t)
	fake.Create("running", nil)
	for words, spoil := range map[string]func(*provider.MachineSpec){
		`did you mean "ubuntu"`:  func(s *provider.MachineSpec) { s.Image.Image = "ubunut" },
		`no template "running"`:  func(s *provider.MachineSpec) { s.Image.Image = "running" },
		"no content library":     func(s *provider.MachineSpec) { s.Image.Image = "base / ubuntu" },
		`no compute "gold"`:      func(s *provider.MachineSpec) { s.Compute.Name = "gold" },
		`named "dmz"`:            func(s *provider.MachineSpec) { s.Interfaces[1].Network.Name = "dmz" },
		`named "ds9"`:            func(s *provider.MachineSpec) { s.BootDisk.Storage.Datastore = "ds9" },
		`storage policy "x"`:     func(s *provider.MachineSpec) { s.Disks[0].Storage.StoragePolicy = "x" },
		"cannot shrink":          func(s *provider.MachineSpec) { s.BootDisk.CapacityGB = 5 },
		`specification "x"`:      func(s *provider.MachineSpec) { s.CustomizationSpec = "x" },
		"capacityGb must be":     func(s *provider.MachineSpec) { s.BootDisk.CapacityGB = 1 << 44 },
		"needs 1 GPU":            func(s *provider.MachineSpec) { s.Flavor.GPU = 1 },
		"needs a cidr":           func(s *provider.MachineSpec) { s.Interfaces[0].Network.CIDR = netip.Prefix{} },
		"storagePolicy encrypts": func(s *provider.MachineSpec) { s.BootDisk.Encrypted = true },
		"no SCSI slot": func(s *provider.MachineSpec) {
			s.Disks[0].Options = provider.DiskOptions{Controller: new(int32(0)), Unit: new(int32(0))}
		},
		"has no nsx": func(s *provider.MachineSpec) {
			s.Interfaces[0].SecurityGroups = make([]inventory.SecurityGroup, 1)
		},
	} {
		spec := fullSpec("web")
		spec.Volumes = nil
		spoil(&spec)
		_, err := vc.CreateMachine(t.Context(), spec)
		providertest.WantError(t, err, provider.ErrRefused, words)
	}
	wantCount(t, vc, 1)
}

func TestCloudInitGetsTheAddressAndNoPassword(t *testing.T) {
	fake, vc := start(t)
	spec := fullSpec("Web_1")
	spec.Volumes, spec.CloudConfig = nil, "packages: [nginx]\n"
	spec.RemoteAccess = provider.RemoteAccess{Authentication: provider.AuthPassword, Username: "ops", Password: "hunter2"}
	made, err := vc.CreateMachine(t.Context(), spec)
	must(t, err)
	settings := object.OptionValueList(inspect(t, fake, "vm/teams/shop/Web_1").Config.ExtraConfig).StringMap()
	metadata, _ := base64.StdEncoding.DecodeString(settings["guestinfo.metadata"])
	userData, _ := base64.StdEncoding.DecodeString(settings["guestinfo.userdata"])
	want := `"nic0":{"match":{"macaddress":"` + made.Interfaces[0].MAC + `"},"dhcp4":false,"addresses":["10.0.0.7/24"],` +
		`"routes":[{"to":"0.0.0.0/0","via":"10.0.0.1"}],"nameservers":{"addresses":["10.0.0.2"]}}`
	if !strings.Contains(string(metadata), want) || !strings.Contains(string(metadata), `"local-hostname":"web-1"`) {
		t.Errorf("metadata = %s", metadata)
	}
	if !strings.HasPrefix(string(userData), "Content-Type: multipart") || strings.Contains(string(userData), "hunter2") {
		t.Errorf("user data = %s", userData)
	}
}

func TestANamedSpecificationPolicyAndLibraryImage(t *testing.T) {
	fake, vc := start(t)
	ctx, datastore := t.Context(), fake.Ref("datastore/LocalDS_0")
	libraryID, err := library.NewManager(fake.Tagging.Client).CreateLibrary(ctx, library.Library{
		Name: "base", Type: "LOCAL", Storage: []library.StorageBacking{{DatastoreID: datastore.Value, Type: "DATASTORE"}},
	})
	must(t, err)
	_, err = vcenter.NewManager(fake.Tagging.Client).CreateTemplate(ctx, vcenter.Template{
		Name: "noble", Library: libraryID, SourceVM: fake.Ref("vm/ubuntu").Value,
		Placement: &vcenter.Placement{Folder: fake.Ref("vm").Value, ResourcePool: fake.Ref("host/DC0_C0/Resources").Value},
	})
	must(t, err)

	spec := fullSpec("web")
	spec.Volumes, spec.Image.Image, spec.CustomizationSpec = nil, "base / noble", "vcsim-linux"
	spec.BootDisk.Storage.StoragePolicy = "vSAN Default Storage Policy"
	_, err = vc.CreateMachine(ctx, spec)
	must(t, err)
	guest := inspect(t, fake, "vm/teams/shop/web").Guest
	if !strings.HasPrefix(guest.HostName, "web") || guest.IpAddress != "10.0.0.7" {
		t.Errorf("the guest is %s at %s", guest.HostName, guest.IpAddress)
	}
}

func TestOnlyItsOwnDisksGoWithAMachine(t *testing.T) {
	fake, vc := start(t)
	ctx, spec := t.Context(), fullSpec("web")
	_, err := vc.CreateVolume(ctx, volumeSpec("data"))
	must(t, err)
	_, err = vc.CreateMachine(ctx, spec)
	must(t, err)

	vm := object.NewVirtualMachine(fake.Client, fake.Ref("vm/teams/shop/web"))
	devices, err := vm.Device(ctx)
	must(t, err)
	// Theirs takes the place of our further disk.
	ours := devices.SelectByType((*types.VirtualDisk)(nil))[1].(*types.VirtualDisk)
	must(t, vm.RemoveDevice(ctx, true, ours))
	theirs := devices.CreateDisk(devices.PickController((*types.VirtualSCSIController)(nil)), fake.Ref("datastore/LocalDS_1"), "")
	theirs.CapacityInKB, theirs.Key, theirs.UnitNumber = 3<<20, ours.Key, ours.UnitNumber
	must(t, vm.AddDevice(ctx, theirs))

	holdDestruction(fake)
	if err := vc.DeleteMachine(ctx, spec.Handle); err == nil {
		t.Fatal("the lost request went unnoticed")
	}
	if got := hardware(inspect(t, fake, "vm/teams/shop/web")); !strings.Contains(got, "false, disk 20, poweredOff") {
		t.Errorf("it was to be destroyed with %s", got)
	}
}

func TestAMappingMayNameAnOrdinaryMachine(t *testing.T) {
	fake, vc := start(t)
	fake.Create("golden", nil)
	spec := fullSpec("web")
	spec.Volumes, spec.BootDisk.CapacityGB, spec.Image = nil, 0, inventory.Image{Meta: named("base"), Image: "golden"}
	_, err := vc.CreateMachine(t.Context(), spec)
	must(t, err)
	want := "VirtualVmxnet3 false, VirtualVmxnet3 true, disk 02, poweredOn 2 2048"
	if got := hardware(inspect(t, fake, "vm/teams/shop/web")); got != want {
		t.Errorf("it has %s, want %s", got, want)
	}
}

func TestGPUsComeWithTheImage(t *testing.T) {
	fake, vc := start(t)
	fake.Create("cuda", nil)
	must(t, object.NewVirtualMachine(fake.Client, fake.Ref("vm/cuda")).AddDevice(t.Context(), &types.VirtualPCIPassthrough{
		VirtualDevice: types.VirtualDevice{Backing: &types.VirtualPCIPassthroughVmiopBackingInfo{Vgpu: "grid_t4-4q"}},
	}))
	spec := machineSpec("web")
	spec.Image, spec.Flavor.GPU = inventory.Image{Meta: named("base"), Image: "cuda"}, 2
	_, err := vc.CreateMachine(t.Context(), spec)
	providertest.WantError(t, err, provider.ErrRefused, "needs 2 GPUs, and the template cuda has 1")
	spec.Flavor.GPU = 1
	_, err = vc.CreateMachine(t.Context(), spec)
	must(t, err)
	devices := object.VirtualDeviceList(inspect(t, fake, "vm/web").Config.Hardware.Device)
	if n := len(devices.SelectByType((*types.VirtualPCIPassthrough)(nil))); n != 1 {
		t.Errorf("it has %d GPUs", n)
	}
}

func TestAriasProperties(t *testing.T) {
	providertest.HoldAgainstAria(t, new(vsphere.VCenter).Properties(), "Cloud.vSphere.Machine", "Cloud.vSphere.Disk",
		"SCSIController", "cpuCount", "customizationSpec", "dataStore", "folderName", "provisioningType", "totalMemoryMB", "unitNumber",
		"networks.dns", "networks.gateway")
}

// holdDestruction makes deleting a machine stop at its last step, where its disks can be seen.
func holdDestruction(fake *vspheretest.VCenter) {
	fake.Decide(func(operation string) providertest.Fate {
		if operation == "Destroy_Task" {
			return providertest.LoseRequest
		}
		return providertest.Serve
	})
}

func TestDiskPropertiesAreHonoured(t *testing.T) {
	fake, vc := start(t)
	ctx, spec, volume := t.Context(), fullSpec("web"), volumeSpec("data")
	volume.Options = provider.DiskOptions{Provisioning: provider.Thick, Controller: new(int32(0)), Unit: new(int32(1))}
	spec.VolumeOptions = map[string]provider.DiskOptions{volume.ID: volume.Options}
	spec.Disks = []provider.DiskSpec{
		{CapacityGB: 2},
		{CapacityGB: 3, Persistent: true, Options: provider.DiskOptions{Provisioning: provider.EagerZeroedThick, Controller: new(int32(2)), Unit: new(int32(5))}},
	}
	_, err := vc.CreateVolume(ctx, volume)
	must(t, err)
	_, err = vc.CreateMachine(ctx, spec)
	must(t, err)
	devices := object.VirtualDeviceList(inspect(t, fake, "vm/teams/shop/web").Config.Hardware.Device)
	var got []string
	for _, device := range devices.SelectByType((*types.VirtualDisk)(nil))[1:] {
		disk := device.(*types.VirtualDisk)
		file := disk.Backing.(*types.VirtualDiskFlatVer2BackingInfo)
		bus := devices.FindByKey(disk.ControllerKey).(types.BaseVirtualSCSIController).GetVirtualSCSIController().BusNumber
		got = append(got, fmt.Sprintf("%d GB at %d:%d thin=%v eager=%v", disk.CapacityInKB>>20, bus, *disk.UnitNumber, *file.ThinProvisioned, *file.EagerlyScrub))
	}
	slices.Sort(got)
	want := []string{"1 GB at 0:1 thin=false eager=false", "2 GB at 0:2 thin=true eager=false", "3 GB at 2:5 thin=false eager=true"}
	if !slices.Equal(got, want) {
		t.Errorf("it has %q", got)
	}
	holdDestruction(fake)
	_ = vc.DeleteMachine(ctx, spec.Handle)
	if got := hardware(inspect(t, fake, "vm/teams/shop/web")); !strings.Contains(got, "false, disk 02, disk 20, poweredOff") {
		t.Errorf("it was to be destroyed with %s", got)
	}
}

func TestAMachineWithASnapshotAndNoMarksIsDeleted(t *testing.T) {
	fake, vc := start(t)
	ctx, spec, data := t.Context(), fullSpec("web"), handle("data")
	volume, err := vc.CreateVolume(ctx, volumeSpec("data"))
	must(t, err)
	made, err := vc.CreateMachine(ctx, spec)
	must(t, err)
	spec.CloudID = made.CloudID
	data.CloudID = volume.CloudID
	wait := func(task *object.Task, err error) {
		t.Helper()
		must(t, err)
		must(t, task.Wait(ctx))
	}
	vm := object.NewVirtualMachine(fake.Client, fake.Ref("vm/teams/shop/web"))
	unmarked := object.OptionValueListFromMap(map[string]string{"tagplane.id": "", "tagplane.stage": "", "tagplane.disks": ""})
	wait(vm.Reconfigure(ctx, types.VirtualMachineConfigSpec{ExtraConfig: unmarked}))
	wait(vm.CreateSnapshot(ctx, "before the upgrade", "", false, false))
	data.ID = "no-longer-in-its-name" // the simulator cannot rename a disk

	must(t, vc.DeleteMachine(ctx, spec.Handle))
	wantCount(t, vc, 1)
	must(t, vc.DeleteVolume(ctx, data))
	wantCount(t, vc, 0)
}
