// Package deploytest has what tests of the engine, and of what is built on it,
// need: a cloud in memory, a clock, and the suite that every database passes.
package deploytest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"sync"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// Thing is a machine or a volume in a Cloud.
type Thing struct {
	provider.Handle
	// Spec is nil for a volume.
	Spec      *provider.MachineSpec
	Tags, NSX tag.Set
	On        bool
	// Grouped is set while it is in its security groups.
	Grouped bool

	number int
}

// Cloud is every account's cloud, in memory. It refuses what is out of order,
// such as a machine before its volumes.
type Cloud struct {
	mu          sync.Mutex
	things      map[string]*Thing
	made        int
	calls       []string
	fault       func(call, name string) error
	noAddresses bool
	identity    provider.Identity
}

// NewCloud returns an empty cloud.
func NewCloud() *Cloud {
	return &Cloud{things: map[string]*Thing{}, identity: provider.Identity{ID: "the test's cloud"}}
}

// SetIdentity changes who the cloud says it is.
func (c *Cloud) SetIdentity(identity provider.Identity) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.identity = identity
}

// Things returns what exists, by name.
func (c *Cloud) Things() []Thing {
	c.mu.Lock()
	defer c.mu.Unlock()
	var things []Thing
	for thing := range maps.Values(c.things) {
		things = append(things, *thing)
	}
	slices.SortFunc(things, func(a, b Thing) int { return cmp.Compare(a.Name, b.Name) })
	return things
}

// Made returns how many things were ever made.
func (c *Cloud) Made() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.made
}

// Calls returns the calls that took effect, each as "METHOD NAME".
func (c *Cloud) Calls() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.calls)
}

// Fail makes each call return what fault does, if that is an error. Nil ends it.
func (c *Cloud) Fail(fault func(call, name string) error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fault = fault
}

// WithholdAddresses makes machines report no address, as while they boot.
func (c *Cloud) WithholdAddresses(withhold bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.noAddresses = withhold
}

// Meddle changes a thing as its owner might, or with a nil change destroys it.
func (c *Cloud) Meddle(name string, change func(*Thing)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, thing := range c.things {
		if thing.Name == name && change == nil {
			delete(c.things, id)
		} else if thing.Name == name {
			change(thing)
		}
	}
}

// Open is the cloud's provider.Opener.
func (c *Cloud) Open(ctx context.Context, account inventory.Account, env provider.Env) (provider.Provider, error) {
	return c.Through(func() error { return nil })(ctx, account, env)
}

// Through is Open with a wire that may be cut: it is asked before each call
// takes effect, and again before its answer is returned.
func (c *Cloud) Through(wire func() error) provider.Opener {
	return func(context.Context, inventory.Account, provider.Env) (provider.Provider, error) {
		return connection{cloud: c, wire: wire}, nil
	}
}

func (c *Cloud) add(h provider.Handle, tags tag.Set) (*Thing, error) {
	if thing := c.things[h.ID]; thing != nil {
		return thing, nil
	}
	for _, other := range c.things {
		if other.Name == h.Name {
			return nil, provider.Refusef("the name %q is taken", h.Name)
		}
	}
	c.made++
	h.CloudID = fmt.Sprint("thing-", c.made)
	c.things[h.ID] = &Thing{Handle: h, Tags: tags, number: c.made}
	return c.things[h.ID], nil
}

func (c *Cloud) describe(thing *Thing) provider.Machine {
	machine := provider.Machine{CloudID: thing.CloudID, Name: thing.Name, InstanceUUID: thing.ID, PoweredOn: thing.On}
	for i := range max(len(thing.Spec.Interfaces), 1) {
		var nic provider.Interface
		if !c.noAddresses {
			nic.Address = netip.AddrFrom4([4]byte{172, 16, byte(i), byte(thing.number)})
		}
		machine.Interfaces = append(machine.Interfaces, nic)
	}
	return machine
}
