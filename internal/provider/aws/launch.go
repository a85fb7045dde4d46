package aws

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/cloudinit"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// launch makes the instance with its disks, interfaces and tags in one call. The
// client token makes a repeat return the same instance, even before it shows.
func (c *client) launch(ctx context.Context, spec provider.MachineSpec) (*types.Instance, error) {
	userData, err := cloudinit.UserData(spec)
	if err := cmp.Or(provider.Mark(provider.ErrRefused, err), checkUserData(userData)); err != nil {
		return nil, err
	}
	zone, err := c.zoneOf(ctx, spec.Compute)
	if err != nil {
		return nil, err
	}
	image, err := c.findImage(ctx, spec.Image.Image)
	if err != nil {
		return nil, err
	}
	in := &ec2.RunInstancesInput{
		ClientToken: &spec.ID, MinCount: new(int32(1)), MaxCount: new(int32(1)),
		ImageId: image.ImageId, InstanceType: types.InstanceType(spec.Flavor.InstanceType),
		Placement:           &types.Placement{AvailabilityZone: &zone},
		BlockDeviceMappings: blockDevices(spec, image),
		UserData:            optional(base64.StdEncoding.EncodeToString([]byte(userData.Reveal()))),
		TagSpecifications: []types.TagSpecification{
			{ResourceType: types.ResourceTypeInstance, Tags: creationTags(spec.Handle, spec.Labels)},
			{ResourceType: types.ResourceTypeVolume, Tags: toEC2(withID(spec.Standard, spec.ID))},
			{ResourceType: types.ResourceTypeNetworkInterface, Tags: toEC2(withID(spec.Standard, spec.ID))},
		},
	}
	if spec.RemoteAccess.Authentication == provider.AuthKeyPairName {
		if in.KeyName = optional(spec.RemoteAccess.KeyPair); in.KeyName == nil {
			return nil, provider.Refusef("remoteAccess needs a keyPair")
		}
	}
	if in.NetworkInterfaces, err = c.networkInterfaces(ctx, spec.Interfaces, zone); err != nil {
		return nil, err
	}
	out, err := c.runInstances(ctx, in)
	if hasCode(err, "IdempotentParameterMismatch") {
		// An earlier attempt, perhaps with an older image of that name, will show soon.
		return nil, provider.Mark(provider.ErrNotYet, errors.New("an earlier launch is not visible yet"))
	} else if err != nil {
		return nil, rekind(err, provider.ErrRefused)
	}
	return &out.Instances[0], nil
}

func withID(tags tag.Set, id string) tag.Set {
	return tag.Union(tags, tag.Set{{Key: provider.IDKey, Value: id}})
}

// creationTags adds the Name tag, which is all the name that EC2 has, unless the
// template sets it or has used up every tag.
func creationTags(h provider.Handle, labels provider.Labels) []types.Tag {
	tags := withID(labels.Tags, h.ID)
	if !tags.HasKey("Name") && len(tags) < maxTags {
		tags = append(tags, tag.Tag{Key: "Name", Value: h.Name})
	}
	return toEC2(tags)
}

// findImage takes an id or a name. Anyone can publish an image under any name,
// so a name is looked for only among the account's own and Amazon's.
func (c *client) findImage(ctx context.Context, reference string) (types.Image, error) {
	in := &ec2.DescribeImagesInput{ImageIds: []string{reference}}
	if !strings.HasPrefix(reference, "ami-") {
		in = &ec2.DescribeImagesInput{Owners: []string{"self", "amazon"}, Filters: []types.Filter{filter("name", reference)}}
	}
	out, err := c.describeImages(ctx, in)
	if err != nil {
		return types.Image{}, rekind(err, provider.ErrRefused)
	}
	if len(out.Images) == 0 {
		return types.Image{}, provider.Refusef("%s has no image %q that is yours or Amazon's; give its id", c.region, reference)
	}
	return slices.MaxFunc(out.Images, func(a, b types.Image) int {
		return cmp.Compare(text(a.CreationDate), text(b.CreationDate))
	}), nil
}

// blockDevices makes every disk die with the instance, whatever the image says.
func blockDevices(spec provider.MachineSpec, image types.Image) []types.BlockDeviceMapping {
	var mappings []types.BlockDeviceMapping
	var taken []string
	for _, inherited := range image.BlockDeviceMappings {
		taken = append(taken, text(inherited.DeviceName))
		if inherited.Ebs == nil {
			continue
		}
		disk := provider.DiskSpec{}
		if text(inherited.DeviceName) == text(image.RootDeviceName) {
			disk = spec.BootDisk
		}
		mappings = append(mappings, types.BlockDeviceMapping{DeviceName: inherited.DeviceName, Ebs: ebs(disk, "")})
	}
	for _, disk := range spec.Disks {
		name := freeDevice(taken)
		taken = append(taken, name)
		mappings = append(mappings, types.BlockDeviceMapping{DeviceName: &name, Ebs: ebs(disk, types.VolumeTypeGp3)})
	}
	return mappings
}

func ebs(disk provider.DiskSpec, fallback types.VolumeType) *types.EbsBlockDevice {
	volumeType := cmp.Or(volumeTypeOf(disk.Storage), fallback)
	return &types.EbsBlockDevice{
		DeleteOnTermination: new(true), VolumeSize: optional(int32(disk.CapacityGB)),
		VolumeType: volumeType, Iops: iops(volumeType, disk.CapacityGB),
	}
}

// freeDevice returns a name that is not taken. /dev/sdf and /dev/xvdf are one device.
func freeDevice(taken []string) string {
	letter := 'f'
	for slices.ContainsFunc(taken, func(name string) bool { return strings.HasSuffix(name, "d"+string(letter)) }) {
		letter++
	}
	return "/dev/sd" + string(letter)
}

func (c *client) networkInterfaces(
	ctx context.Context, specs []provider.InterfaceSpec, zone string,
) ([]types.InstanceNetworkInterfaceSpecification, error) {
	var nics []types.InstanceNetworkInterfaceSpecification
	for i, spec := range specs {
		subnet, err := c.findSubnet(ctx, spec.Network, zone)
		if err != nil {
			return nil, err
		}
		nic := types.InstanceNetworkInterfaceSpecification{
			DeviceIndex: new(int32(i)), SubnetId: subnet.SubnetId, DeleteOnTermination: new(true),
		}
		if len(specs) == 1 {
			nic.AssociatePublicIpAddress = &spec.PublicAddress
		}
		if spec.Address.Is4() {
			nic.PrivateIpAddress = new(spec.Address.String())
		} else if spec.Address.Is6() {
			nic.Ipv6Addresses = []types.InstanceIpv6Address{{Ipv6Address: new(spec.Address.String())}}
		}
		for _, group := range spec.SecurityGroups {
			id, err := c.findSecurityGroup(ctx, group, text(subnet.VpcId))
			if err != nil {
				return nil, err
			}
			nic.Groups = append(nic.Groups, id)
		}
		nics = append(nics, nic)
	}
	return nics, nil
}

// identify finds an inventory's object by its id or, if it has none, its name.
func identify(meta inventory.Meta, prefix, idFilter, nameFilter string) types.Filter {
	if id := cmp.Or(meta.ID, meta.Name); meta.ID != "" || isID(id, prefix) {
		return filter(idFilter, id)
	}
	return filter(nameFilter, strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`).Replace(meta.Name))
}

func isID(name, prefix string) bool {
	digits, ok := strings.CutPrefix(name, prefix)
	return ok && len(digits) >= 8 && strings.Trim(digits, "0123456789abcdef") == ""
}

func (c *client) findSubnet(ctx context.Context, network inventory.Network, zone string) (types.Subnet, error) {
	found, err := all(c.subnets(ctx, identify(network.Meta, "subnet-", "subnet-id", "tag:Name")))
	inZone := slices.DeleteFunc(slices.Clone(found), func(s types.Subnet) bool { return text(s.AvailabilityZone) != zone })
	switch {
	case err != nil:
		return types.Subnet{}, err
	case len(found) == 0:
		return types.Subnet{}, provider.Refusef("%s has no subnet %q", c.region, cmp.Or(network.ID, network.Name))
	case len(inZone) == 0:
		return types.Subnet{}, provider.Refusef("the subnet %s lies in %s, but the machine was placed in %s; "+
			"list the subnet's zone under the network's computes", network.Name, text(found[0].AvailabilityZone), zone)
	case len(inZone) > 1:
		return types.Subnet{}, provider.Refusef("%d subnets of %s are named %q; give the network its id", len(inZone), zone, network.Name)
	}
	return inZone[0], nil
}

func (c *client) findSecurityGroup(ctx context.Context, group inventory.SecurityGroup, vpc string) (string, error) {
	found, err := all(c.securityGroups(ctx, identify(group.Meta, "sg-", "group-id", "group-name"), filter("vpc-id", vpc)))
	if len(found) == 0 {
		return "", cmp.Or(err, provider.Refusef("the subnet's VPC, %s, has no security group %q", vpc, group.Name))
	}
	return text(found[0].GroupId), nil
}
