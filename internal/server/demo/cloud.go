package demo

import (
	"context"
	"iter"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// Clouds stands in for every account, in memory. What it makes can be listed
// and tagged, so that the whole product can be tried.
type Clouds struct {
	// Delay is how long making something takes, so that there is progress to watch.
	Delay time.Duration

	mu       sync.Mutex
	accounts map[string]map[string]*object
	leases   byte
}

type object struct {
	provider.Resource
	machine provider.Machine
}

// Open is a provider.Opener.
func (c *Clouds) Open(_ context.Context, a inventory.Account, _ provider.Env) (provider.Provider, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.accounts == nil {
		c.accounts = map[string]map[string]*object{}
	}
	if c.accounts[a.Name] == nil {
		c.accounts[a.Name] = map[string]*object{}
		for _, r := range existing(a.Name) {
			c.accounts[a.Name][r.ID] = &object{Resource: r}
		}
	}
	return account{c, c.accounts[a.Name]}, nil
}

type account struct {
	*Clouds
	objects map[string]*object
}

var _ interface {
	provider.Provisioner
	provider.Replicator
	provider.GroupKeeper
} = account{}

// with calls use on an object under the lock, or returns provider.ErrGone.
func (a account) with(id string, use func(*object)) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.objects[id] == nil {
		return provider.ErrGone
	}
	use(a.objects[id])
	return nil
}

func (a account) List(context.Context, provider.Query) iter.Seq2[[]provider.Resource, error] {
	a.mu.Lock()
	defer a.mu.Unlock()
	var all []provider.Resource
	for _, id := range slices.Sorted(maps.Keys(a.objects)) {
		all = append(all, a.objects[id].Resource)
	}
	return func(yield func([]provider.Resource, error) bool) { yield(all, nil) }
}

func (a account) Read(_ context.Context, id string) (r provider.Resource, err error) {
	// A handle's ResourceID has a real cloud's prefix.
	err = a.with(id[strings.LastIndexAny(id, "/:")+1:], func(o *object) { r = o.Resource })
	return r, err
}

func (a account) Write(_ context.Context, current provider.Resource, change provider.Change) error {
	if current.ID == lockedID {
		return provider.Refusef("a lock on the resource forbids changes")
	}
	return a.with(current.ID, func(o *object) { o.Tags = change.Apply(o.Tags) })
}

func (a account) create(ctx context.Context, h provider.Handle, kind provider.Type, tags tag.Set, nics []provider.InterfaceSpec) (provider.Machine, error) {
	select {
	case <-time.After(a.Delay):
	case <-ctx.Done():
		return provider.Machine{}, ctx.Err()
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.objects[h.ID] == nil {
		machine := provider.Machine{CloudID: h.ID, Name: h.Name, PoweredOn: true}
		for _, nic := range nics {
			machine.Interfaces = append(machine.Interfaces, provider.Interface{Address: a.address(nic)})
		}
		a.objects[h.ID] = &object{provider.Resource{ID: h.ID, Name: h.Name, Type: kind, Region: h.Region.Name(), Tags: tags}, machine}
	}
	return a.objects[h.ID].machine, nil
}

func (a account) address(nic provider.InterfaceSpec) netip.Addr {
	if nic.Address.IsValid() {
		return nic.Address
	}
	address := [4]byte{192, 0, 2}
	if network := nic.Network.CIDR.Addr(); network.Is4() {
		address = network.As4()
	}
	a.leases++
	address[3] = 20 + a.leases%230
	return netip.AddrFrom4(address)
}

func (a account) CreateMachine(ctx context.Context, spec provider.MachineSpec) (provider.Machine, error) {
	if len(spec.Interfaces) == 0 {
		spec.Interfaces = make([]provider.InterfaceSpec, 1) // a cloud gives one by default
	}
	return a.create(ctx, spec.Handle, provider.VM, spec.Tags, spec.Interfaces)
}

func (a account) CreateVolume(ctx context.Context, spec provider.VolumeSpec) (provider.Volume, error) {
	made, err := a.create(ctx, spec.Handle, provider.Disk, spec.Tags, nil)
	return provider.Volume{CloudID: made.CloudID, Name: made.Name}, err
}

func (a account) FindMachine(_ context.Context, h provider.Handle) (machine provider.Machine, found bool, _ error) {
	found = a.with(h.ID, func(o *object) { machine = o.machine }) == nil
	return machine, found, nil
}

func (a account) FindVolume(ctx context.Context, h provider.Handle) (provider.Volume, bool, error) {
	made, found, err := a.FindMachine(ctx, h)
	return provider.Volume{CloudID: made.CloudID, Name: made.Name}, found, err
}

func (a account) RetagMachine(ctx context.Context, h provider.Handle, change provider.Retagging) error {
	return a.Write(ctx, provider.Resource{ID: h.ID}, change.Change)
}

func (a account) RetagVolume(ctx context.Context, h provider.Handle, change provider.Retagging) error {
	return a.RetagMachine(ctx, h, change)
}

func (a account) SetPower(_ context.Context, h provider.Handle, on bool) error {
	return a.with(h.ID, func(o *object) { o.machine.PoweredOn = on })
}

func (a account) DeleteMachine(_ context.Context, h provider.Handle) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.objects, h.ID)
	return nil
}

func (a account) DeleteVolume(ctx context.Context, h provider.Handle) error {
	return a.DeleteMachine(ctx, h)
}

func (account) Identify(context.Context) (provider.Identity, error) {
	return provider.NewIdentity("cloud", "demo", ""), nil
}

func (account) Discover(context.Context) (*inventory.Inventory, error) {
	return nil, provider.Refusef("the demo has no cloud to import from")
}

// Nothing reads back what the rest would do.

func (account) Properties() provider.Properties {
	return provider.Properties{Machine: []string{"cpuCount", "totalMemoryMB"}, Interface: []string{"assignPublicIpAddress"}}
}

func (account) CheckMachine(provider.MachineSpec) error { return nil }
func (account) CheckVolume(provider.VolumeSpec) error   { return nil }
func (account) Close() error                            { return nil }

func (account) ReplicateTags(context.Context, provider.Machine, provider.Retagging) error { return nil }

func (account) JoinGroups(context.Context, provider.Machine, []provider.InterfaceSpec) error {
	return nil
}

func (account) LeaveGroups(context.Context, provider.Machine, []provider.InterfaceSpec) error {
	return nil
}
