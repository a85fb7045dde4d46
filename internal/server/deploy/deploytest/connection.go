package deploytest

import (
	"context"
	"fmt"
	"slices"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/tag"
)

// connection is an open account. It has only the part of a Provider that the server needs for deployments.
type connection struct {
	provider.Provider
	cloud *Cloud
	wire  func() error
}

var _ interface {
	provider.Provisioner
	provider.Replicator
	provider.GroupKeeper
} = connection{}

func (connection) Close() error { return nil }

func (c connection) Identify(context.Context) (provider.Identity, error) {
	c.cloud.mu.Lock()
	defer c.cloud.mu.Unlock()
	return c.cloud.identity, nil
}

func (c connection) List(context.Context, provider.Query) provider.Listing {
	return provider.Pages(func(int) (machines []provider.Resource, _ int, _ error) {
		for _, thing := range c.cloud.Things() {
			if thing.Spec != nil {
				tags := tag.Union(thing.Tags, thing.Spec.Standard)
				machines = append(machines, provider.Resource{ID: thing.CloudID, Name: thing.Name, Type: provider.VM, Tags: tags})
			}
		}
		return machines, 0, nil
	})
}

// call runs effect with the thing that has the handle's id, which may be nil.
func (c connection) call(method string, h provider.Handle, effect func(*Thing) error) error {
	if err := c.wire(); err != nil {
		return err
	}
	c.cloud.mu.Lock()
	fault := c.cloud.fault
	c.cloud.mu.Unlock()
	if fault != nil {
		if err := fault(method, h.Name); err != nil {
			return err
		}
	}
	c.cloud.mu.Lock()
	c.cloud.calls = append(c.cloud.calls, method+" "+h.Name)
	err := effect(c.cloud.things[h.ID])
	c.cloud.mu.Unlock()
	if err != nil {
		return err
	}
	return c.wire()
}

// change is call for a thing that must exist.
func (c connection) change(method string, h provider.Handle, effect func(*Thing)) error {
	return c.call(method, h, func(thing *Thing) error {
		if thing == nil {
			return provider.ErrGone
		}
		effect(thing)
		return nil
	})
}

func (connection) Properties() provider.Properties {
	return provider.Properties{
		Machine:   []string{"cpuCount", "customizationSpec", "dedicatedInstance", "folderName", "resourceGroupName", "totalMemoryMB"},
		Interface: []string{"assignPublicIpAddress", "dns", "gateway"},
		Volume:    []string{"unitNumber"},
	}
}

func (connection) CheckMachine(provider.MachineSpec) error { return nil }

func (connection) CheckVolume(spec provider.VolumeSpec) error {
	if spec.CapacityGB < 1 {
		return provider.Refusef("a volume needs a capacityGb")
	}
	return nil
}

func (c connection) CreateMachine(_ context.Context, spec provider.MachineSpec) (machine provider.Machine, err error) {
	err = c.call("CreateMachine", spec.Handle, func(*Thing) error {
		for _, volume := range spec.Volumes {
			if thing := c.cloud.things[volume.ID]; thing == nil || thing.CloudID != volume.CloudID {
				return provider.Refusef("the volume %q does not exist", volume.Name)
			}
		}
		thing, err := c.cloud.add(spec.Handle, spec.Tags)
		if err == nil {
			thing.Spec = &spec
			thing.On = true
			machine = c.cloud.describe(thing)
		}
		return err
	})
	return machine, err
}

func (c connection) CreateVolume(_ context.Context, spec provider.VolumeSpec) (volume provider.Volume, err error) {
	err = c.call("CreateVolume", spec.Handle, func(*Thing) error {
		thing, err := c.cloud.add(spec.Handle, spec.Tags)
		if err == nil {
			volume = provider.Volume{CloudID: thing.CloudID, Name: thing.Name}
		}
		return err
	})
	return volume, err
}

func (c connection) FindMachine(_ context.Context, h provider.Handle) (machine provider.Machine, found bool, err error) {
	err = c.call("FindMachine", h, func(thing *Thing) error {
		if found = thing != nil; found {
			machine = c.cloud.describe(thing)
		}
		return nil
	})
	return machine, found, err
}

func (c connection) FindVolume(_ context.Context, h provider.Handle) (volume provider.Volume, found bool, err error) {
	err = c.call("FindVolume", h, func(thing *Thing) error {
		if found = thing != nil; found {
			volume = provider.Volume{CloudID: thing.CloudID, Name: thing.Name}
		}
		return nil
	})
	return volume, found, err
}

func edited(tags tag.Set, edit provider.Change) tag.Set {
	return tag.Union(slices.DeleteFunc(slices.Clone(tags), edit.Remove.Has), edit.Add)
}

func (c connection) RetagMachine(_ context.Context, h provider.Handle, change provider.Retagging) error {
	return c.change("RetagMachine", h, func(thing *Thing) { thing.Tags = edited(thing.Tags, change.Change) })
}

func (c connection) RetagVolume(_ context.Context, h provider.Handle, change provider.Retagging) error {
	return c.change("RetagVolume", h, func(thing *Thing) { thing.Tags = edited(thing.Tags, change.Change) })
}

func (c connection) SetPower(_ context.Context, h provider.Handle, on bool) error {
	return c.change("SetPower", h, func(thing *Thing) { thing.On = on })
}

func (c connection) DeleteMachine(_ context.Context, h provider.Handle) error {
	return c.call("DeleteMachine", h, func(*Thing) error {
		delete(c.cloud.things, h.ID)
		return nil
	})
}

func (c connection) DeleteVolume(_ context.Context, h provider.Handle) error {
	return c.call("DeleteVolume", h, func(*Thing) error {
		for _, thing := range c.cloud.things {
			if thing.Spec != nil && slices.ContainsFunc(thing.Spec.Volumes, func(v provider.Handle) bool { return v.ID == h.ID }) {
				return fmt.Errorf("the volume %q is attached to %q", h.Name, thing.Name)
			}
		}
		delete(c.cloud.things, h.ID)
		return nil
	})
}

func handleOf(machine provider.Machine) provider.Handle {
	return provider.Handle{ID: machine.InstanceUUID, Name: machine.Name}
}

func (c connection) ReplicateTags(_ context.Context, machine provider.Machine, change provider.Retagging) error {
	return c.change("ReplicateTags", handleOf(machine), func(thing *Thing) { thing.NSX = edited(thing.NSX, change.Change) })
}

func (c connection) JoinGroups(_ context.Context, machine provider.Machine, _ []provider.InterfaceSpec) error {
	return c.change("JoinGroups", handleOf(machine), func(thing *Thing) { thing.Grouped = true })
}

func (c connection) LeaveGroups(_ context.Context, machine provider.Machine, _ []provider.InterfaceSpec) error {
	return c.call("LeaveGroups", handleOf(machine), func(*Thing) error { return nil })
}
