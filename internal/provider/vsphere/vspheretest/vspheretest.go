// Package vspheretest runs govmomi's simulator behind a layer that enforces the
// rules of a vCenter which the simulator does not.
//
// The datacenter DC0 has the clusters DC0_C0 and DC0_C1 of two hosts each, the lone
// host DC0_H0, the networks "VM Network" and DC0_DVPG0, the datastores LocalDS_0
// and LocalDS_1, and the template "ubuntu". It has no machines.
package vspheretest

import (
	"context"
	"net/url"
	"slices"
	"sync"
	"testing"

	"github.com/vmware/govmomi"
	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
	_ "github.com/vmware/govmomi/pbm/simulator" // serves storage policies
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vapi/rest"
	_ "github.com/vmware/govmomi/vapi/simulator" // serves tags and content libraries
	"github.com/vmware/govmomi/vapi/tags"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/inventory"
)

const (
	// PageSize is the most objects that the property collector returns at once.
	PageSize = 4
	// Template names the one template, which has a card and a disk of 10 GB.
	Template = "ubuntu"

	username, password = "tagplane@vsphere.local", "fake-vcenter-password"
)

// VCenter is a running simulator. It is a providertest.Fake whose Create makes machines.
type VCenter struct {
	providertest.Faults
	// Account, which is named "vc", and Env reach it through the strict layer.
	Account inventory.Account
	Env     provider.Env

	// Client, Tagging and Finder go around that layer, for a test to arrange and look.
	Client  *vim25.Client
	Tagging *tags.Manager
	Finder  *find.Finder

	tb    testing.TB
	model *simulator.Model

	mu                       sync.Mutex
	queue                    *queued
	logins                   int
	expiredSOAP, expiredREST bool
}

// Start runs a vCenter until the test ends.
func Start(tb testing.TB) *VCenter {
	tb.Helper()
	v := &VCenter{tb: tb, model: simulator.VPX()}
	v.model.Machine = 0
	v.model.Cluster = 2
	v.model.ClusterHost = 2
	v.model.Datastore = 2
	tb.Cleanup(v.model.Remove)
	v.check(v.model.Create())
	service := v.model.Service
	service.RegisterEndpoints = true
	service.Listen = &url.URL{Host: "127.0.0.1:0", User: url.UserPassword(username, password)}
	v.model.Map().Handler = v.onMethod
	server := service.NewServer()
	tb.Cleanup(server.Close)

	ctx := context.Background()
	client := must(govmomi.NewClient(ctx, server.URL, false))(v)
	v.Client = client.Client
	v.Tagging = tags.NewManager(rest.NewClient(client.Client))
	v.Finder = find.NewFinder(client.Client)
	v.check(v.Tagging.Login(ctx, server.URL.User))
	v.Finder.SetDatacenter(must(v.Finder.DefaultDatacenter(ctx))(v))
	v.check(v.newMachine(Template, true).MarkAsTemplate(ctx))

	v.Account = inventory.Account{Meta: inventory.Meta{Name: "vc"}, Type: inventory.VSphere, Regions: []string{"DC0"}}
	v.Account.Connection = providertest.ServeTLS(tb, v.strict(service.ServeMux))
	v.Account.UsernameEnv = "VSPHERE_USERNAME"
	v.Account.PasswordEnv = "VSPHERE_PASSWORD"
	v.Env = providertest.Env(Variables())
	return v
}

// Variables are the environment variables that Account names.
func Variables() map[string]string {
	return map[string]string{"VSPHERE_USERNAME": username, "VSPHERE_PASSWORD": password}
}

// check panics, since it may run in a request's goroutine, where a test cannot be stopped.
func (v *VCenter) check(err error) {
	if err != nil {
		v.tb.Errorf("arranging the simulator: %v", err)
		panic(err)
	}
}

func must[T any](value T, err error) func(*VCenter) T {
	return func(v *VCenter) T {
		v.check(err)
		return value
	}
}

// newMachine makes one with a processor and 1,024 MB in the cluster DC0_C0.
func (v *VCenter) newMachine(name string, equipped bool) *object.VirtualMachine {
	ctx := context.Background()
	spec := types.VirtualMachineConfigSpec{
		Name: name, GuestId: string(types.VirtualMachineGuestOsIdentifierUbuntu64Guest), NumCPUs: 1, MemoryMB: 1024,
		Files: &types.VirtualMachineFileInfo{VmPathName: "[LocalDS_0]"},
	}
	if equipped {
		var devices object.VirtualDeviceList
		controller := must(devices.CreateSCSIController("pvscsi"))(v)
		devices = append(devices, controller)
		disk := devices.CreateDisk(controller.(types.BaseVirtualController), v.Ref("datastore/LocalDS_0"), "")
		disk.CapacityInKB = 10 << 20
		backing := must(must(v.Finder.Network(ctx, "VM Network"))(v).EthernetCardBackingInfo(ctx))(v)
		devices = append(devices, disk, must(devices.CreateEthernetCard("e1000", backing))(v))
		spec.DeviceChange = must(devices.ConfigSpec(types.VirtualDeviceConfigSpecOperationAdd))(v)
	}
	folder := object.NewFolder(v.Client, v.Ref("vm"))
	task := must(folder.CreateVM(ctx, spec, object.NewResourcePool(v.Client, v.Ref("host/DC0_C0/Resources")), nil))(v)
	return object.NewVirtualMachine(v.Client, must(task.WaitForResult(ctx))(v).Result.(types.ManagedObjectReference))
}

// Ref returns the object at a path below the datacenter, such as "host/DC0_C0".
func (v *VCenter) Ref(path string) types.ManagedObjectReference {
	found := must(object.NewSearchIndex(v.Client).FindByInventoryPath(context.Background(), "/DC0/"+path))(v)
	if found == nil {
		panic("the simulator has no " + path)
	}
	return found.Reference()
}

// Move migrates the machine of a name to a cluster.
func (v *VCenter) Move(name, cluster string) {
	ctx := context.Background()
	to := types.VirtualMachineRelocateSpec{Pool: new(v.Ref("host/" + cluster + "/Resources")), Host: new(v.Ref("host/" + cluster + "/" + cluster + "_H0"))}
	task := must(object.NewVirtualMachine(v.Client, v.Ref("vm/"+name)).Relocate(ctx, to, types.VirtualMachineMovePriorityDefaultPriority))(v)
	v.check(task.Wait(ctx))
}

// Disconnect takes the host at one path off the network or datastore at another.
func (v *VCenter) Disconnect(hostPath, fromPath string) {
	host := v.model.Map().Get(v.Ref(hostPath)).(*simulator.HostSystem)
	from := v.Ref(fromPath)
	isFrom := func(r types.ManagedObjectReference) bool { return r == from }
	v.model.Service.Context.WithLock(host, func() {
		host.Network = slices.DeleteFunc(slices.Clone(host.Network), isFrom)
		host.Datastore = slices.DeleteFunc(slices.Clone(host.Datastore), isFrom)
	})
}
