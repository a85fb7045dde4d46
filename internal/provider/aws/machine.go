package aws

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/tagplane/tagplane/internal/provider"
)

// patience bounds the wait for one change of state.
const patience = 10 * time.Minute

// CreateMachine implements provider.Provisioner.
func (c *Cloud) CreateMachine(ctx context.Context, spec provider.MachineSpec) (provider.Machine, error) {
	if err := c.CheckMachine(spec); err != nil {
		return provider.Machine{}, err
	}
	api := c.client(spec.Region.Name())
	instance, err := api.findInstance(ctx, spec.Handle)
	if err == nil && instance == nil {
		instance, err = api.launch(ctx, spec)
	}
	if err != nil {
		return provider.Machine{}, err
	}
	if instance, err = c.bringTo(ctx, api, text(instance.InstanceId), types.InstanceStateNameRunning); err != nil {
		return provider.Machine{}, err
	}
	if err := api.tagInterfaces(ctx, *instance, spec.Interfaces); err != nil {
		return provider.Machine{}, err
	}
	return machineOf(*instance), c.attachVolumes(ctx, api, *instance, spec.Volumes)
}

// FindMachine implements provider.Provisioner.
func (c *Cloud) FindMachine(ctx context.Context, h provider.Handle) (provider.Machine, bool, error) {
	instance, err := c.client(h.Region.Name()).findInstance(ctx, h)
	if instance == nil || leaving(*instance) {
		return provider.Machine{}, false, err
	}
	return machineOf(*instance), true, nil
}

// RetagMachine implements provider.Provisioner.
func (c *Cloud) RetagMachine(ctx context.Context, h provider.Handle, change provider.Retagging) error {
	api := c.client(h.Region.Name())
	instance, err := api.requireInstance(ctx, h)
	if err != nil {
		return err
	}
	return api.retagInstance(ctx, h, instance, change)
}

// SetPower implements provider.Provisioner.
func (c *Cloud) SetPower(ctx context.Context, h provider.Handle, on bool) error {
	api := c.client(h.Region.Name())
	instance, err := api.requireInstance(ctx, h)
	if err != nil {
		return err
	}
	state := types.InstanceStateNameStopped
	if on {
		state = types.InstanceStateNameRunning
	}
	_, err = c.bringTo(ctx, api, text(instance.InstanceId), state)
	return err
}

// DeleteMachine implements provider.Provisioner. The instance's own disks and
// interfaces were made by its launch, and go with it unless they are persistent.
func (c *Cloud) DeleteMachine(ctx context.Context, h provider.Handle) error {
	api := c.client(h.Region.Name())
	instance, err := settled(ctx, c.env, h, api.findInstance)
	if instance == nil {
		return err
	}
	_, err = c.bringTo(ctx, api, text(instance.InstanceId), types.InstanceStateNameTerminated)
	return err
}

// settled looks for a resource that is to be deleted. If its creation never
// returned, it may exist without showing yet, and would be left behind.
func settled[T any](
	ctx context.Context, env provider.Env, h provider.Handle, find func(context.Context, provider.Handle) (*T, error),
) (resource *T, err error) {
	err = env.WaitBestEffort(ctx, settling, func() (bool, error) {
		resource, err = find(ctx, h)
		return resource != nil || h.CloudID != "", err
	})
	return resource, err
}

// findInstance returns nil if the instance does not exist. Restoring a backup and
// "launch more like this" copy tags; only the original has our client token.
func (c *client) findInstance(ctx context.Context, h provider.Handle) (*types.Instance, error) {
	found, err := provider.All(c.instances(ctx, locating(h, "instance-id")))
	for _, instance := range found {
		if text(instance.InstanceId) == h.CloudID {
			return unlessAnothers(h, &instance, instance.Tags)
		}
		if h.CloudID == "" && text(instance.ClientToken) == h.ID && valueOf(instance.Tags, provider.IDKey) == h.ID {
			return &instance, nil
		}
	}
	return nil, err
}

// locating looks by the id that AWS gave, once there is one: a tag can be removed.
func locating(h provider.Handle, idFilter string) types.Filter {
	if h.CloudID != "" {
		return filter(idFilter, h.CloudID)
	}
	return filter("tag:"+provider.IDKey, h.ID)
}

// unlessAnothers refuses a resource that someone has marked as another deployment's.
func unlessAnothers[T any](h provider.Handle, resource *T, tags []types.Tag) (*T, error) {
	if id := valueOf(tags, provider.IDKey); id != "" && id != h.ID {
		return nil, provider.Unsuref("%s now has another %s; if it is still %s, set that tag to %s", h.CloudID, provider.IDKey, h.Name, h.ID)
	}
	return resource, nil
}

func (c *client) requireInstance(ctx context.Context, h provider.Handle) (types.Instance, error) {
	instance, err := c.findInstance(ctx, h)
	if instance == nil || leaving(*instance) {
		return types.Instance{}, cmp.Or(err, fmt.Errorf("instance %s: %w", h.Name, provider.ErrGone))
	}
	return *instance, nil
}

func stateOf(instance types.Instance) types.InstanceStateName {
	return cmp.Or(instance.State, &types.InstanceState{}).Name
}

func leaving(instance types.Instance) bool {
	state := stateOf(instance)
	return state == types.InstanceStateNameShuttingDown || state == types.InstanceStateNameTerminated
}

// bringTo starts, stops or terminates an instance as needed, and waits for it.
func (c *Cloud) bringTo(
	ctx context.Context, api *client, id string, goal types.InstanceStateName,
) (instance *types.Instance, err error) {
	asked := false
	err = c.env.Await(ctx, fmt.Sprintf("%s to be %s", id, goal), patience, func() (bool, error) {
		found, err := provider.All(api.instances(ctx, filter("instance-id", id)))
		if len(found) == 0 {
			return asked && goal == types.InstanceStateNameTerminated, err // a new one shows late
		}
		instance = &found[0]
		if stateOf(*instance) == goal || asked && !leaving(*instance) {
			return stateOf(*instance) == goal, nil
		}
		asked, err = api.move(ctx, *instance, goal)
		return false, err
	})
	return instance, err
}

// move asks for the goal, unless the instance is between states.
func (c *client) move(ctx context.Context, instance types.Instance, goal types.InstanceStateName) (asked bool, err error) {
	ids := []string{text(instance.InstanceId)}
	switch state := stateOf(instance); {
	case leaving(instance) && goal == types.InstanceStateNameTerminated:
		return true, nil
	case leaving(instance):
		reason := text(cmp.Or(instance.StateReason, &types.StateReason{}).Message)
		return false, provider.Refusef("instance %s was terminated: %s", ids[0], cmp.Or(reason, "AWS gives no reason"))
	case goal == types.InstanceStateNameTerminated:
		_, err = c.terminateInstances(ctx, &ec2.TerminateInstancesInput{InstanceIds: ids})
	case state == types.InstanceStateNameStopped:
		_, err = c.startInstances(ctx, &ec2.StartInstancesInput{InstanceIds: ids})
	case state == types.InstanceStateNameRunning:
		_, err = c.stopInstances(ctx, &ec2.StopInstancesInput{InstanceIds: ids})
	default:
		return false, nil
	}
	return true, rekind(err, provider.ErrNotYet)
}

// inDeviceOrder sorts an instance's interfaces, which AWS returns in any order.
func inDeviceOrder(instance types.Instance) []types.InstanceNetworkInterface {
	index := func(nic types.InstanceNetworkInterface) int32 {
		return aws.ToInt32(cmp.Or(nic.Attachment, &types.InstanceNetworkInterfaceAttachment{}).DeviceIndex)
	}
	return slices.SortedFunc(slices.Values(instance.NetworkInterfaces), func(a, b types.InstanceNetworkInterface) int {
		return cmp.Compare(index(a), index(b))
	})
}

func machineOf(instance types.Instance) provider.Machine {
	machine := provider.Machine{
		CloudID: text(instance.InstanceId), Name: cmp.Or(nameTag(instance.Tags), text(instance.InstanceId)),
		PoweredOn: stateOf(instance) == types.InstanceStateNameRunning,
	}
	for _, nic := range inDeviceOrder(instance) {
		known := provider.Interface{CloudID: text(nic.NetworkInterfaceId), MAC: text(nic.MacAddress)}
		known.Address, _ = netip.ParseAddr(text(nic.PrivateIpAddress))
		if nic.Association != nil {
			known.PublicAddress, _ = netip.ParseAddr(text(nic.Association.PublicIp))
		}
		machine.Interfaces = append(machine.Interfaces, known)
	}
	return machine
}
