package vsphere_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/vmware/govmomi/vim25/types"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/inventory"
)

func TestDatastoresHaveTheirMountsAndRoom(t *testing.T) {
	fake, vc := start(t)
	for _, host := range []string{"DC0_H0/DC0_H0", "DC0_C0/DC0_C0_H0", "DC0_C0/DC0_C0_H1", "DC0_C1/DC0_C1_H0"} {
		fake.Disconnect("host/"+host, "datastore/LocalDS_1")
	}
	inv, err := vc.Discover(t.Context())
	must(t, err)
	var got []string
	for _, d := range inv.Datastores {
		got = append(got, fmt.Sprint(d.Name, d.Computes, d.Local))
		if d.ID != fake.Ref("datastore/"+d.Name).Value || *d.FreeGB == 0 || *d.FreeGB > d.CapacityGB {
			t.Errorf("%s has the id %s, and %d of %d GB free", d.Name, d.ID, *d.FreeGB, d.CapacityGB)
		}
	}
	if want := []string{"LocalDS_0[] false", "LocalDS_1[DC0_C1] true"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDisksGoToTheDatastoresThatPlacementChose(t *testing.T) {
	fake, vc := start(t)
	either := inventory.StorageProfile{Datastores: []string{"LocalDS_0", "LocalDS_1"}}
	first, second := fake.Ref("datastore/LocalDS_0"), fake.Ref("datastore/LocalDS_1")
	spec := machineSpec("web")
	spec.BootDisk = provider.DiskSpec{Storage: either, Datastore: inventory.Meta{Name: "its old name", ID: second.Value}}
	spec.Disks = []provider.DiskSpec{{CapacityGB: 2, Storage: either, Datastore: named("LocalDS_0")}}
	_, err := vc.CreateMachine(t.Context(), spec)
	must(t, err)
	vm := inspect(t, fake, "vm/web")
	if home := vm.Config.Files.VmPathName; home[:len("[LocalDS_1]")] != "[LocalDS_1]" {
		t.Errorf("the machine is at %s", home)
	}
	onFirst := slices.ContainsFunc(vm.Config.Hardware.Device, func(device types.BaseVirtualDevice) bool {
		disk, ok := device.(*types.VirtualDisk)
		return ok && disk.CapacityInKB == 2<<20 && *disk.Backing.(*types.VirtualDiskFlatVer2BackingInfo).Datastore == first
	})
	if !onFirst {
		t.Error("the second disk is not on LocalDS_0")
	}

	spec = machineSpec("secret")
	spec.BootDisk.Encrypted = true
	_, err = vc.CreateMachine(t.Context(), spec)
	providertest.WantError(t, err, provider.ErrRefused, "storagePolicy encrypts")
}
