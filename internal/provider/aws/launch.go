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
	image, err := c.findImage(ctx, imageReference(spec.Image))
	if err != nil {
		return nil, err
	}
	if spec.BootDisk.Encrypted && image.RootDeviceType == types.DeviceTypeInstanceStore {
		return nil, provider.Refusef("the image %s does not boot from EBS, so its boot disk cannot be encrypted", text(image.ImageId))
	}
	in := &ec2.RunInstancesInput{
		ClientToken: &spec.ID, MinCount: new(int32(1)), MaxCount: new(int32(1)),
		ImageId: image.ImageId, InstanceType: types.InstanceType(spec.Flavor.InstanceType),
		Placement:           &types.Placement{AvailabilityZone: &zone},
		BlockDeviceMappings: blockDevices(spec, image),
		UserData:            optional(base64.StdEncoding.EncodeToString([]byte(userData.Reveal()))),
		TagSpecifications: []types.TagSpecification{
			{ResourceType: types.ResourceTypeInstance, Tags: creationTags(spec.Handle, spec.Labels)},
			{ResourceType: types.ResourceTypeVolume, Tags: toEC2(withID(spec.Tags, spec.ID))},
			{ResourceType: types.ResourceTypeNetworkInterface, Tags: toEC2(withID(spec.Tags, spec.ID))},
		},
	}
	if spec.Dedicated {
		in.Placement.Tenancy = types.TenancyDedicated
	}
	if strings.HasPrefix(spec.InstanceProfile, "arn:") {
		in.IamInstanceProfile = &types.IamInstanceProfileSpecification{Arn: &spec.InstanceProfile}
	} else if spec.InstanceProfile != "" {
		in.IamInstanceProfile = &types.IamInstanceProfileSpecification{Name: &spec.InstanceProfile}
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
	if len(out.Instances) == 0 {
		return nil, errors.New("RunInstances: the answer names no instance")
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

// imageReference prefers a mapping's id to its name, which a newer image may have taken.
func imageReference(image inventory.Image) string {
	if !isID(image.Image, "ami-") && isID(image.ID, "ami-") {
		return image.ID
	}
	return image.Image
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

// blockDevices makes every disk but the persistent ones die with the instance,
// whatever the image says.
func blockDevices(spec provider.MachineSpec, image types.Image) []types.BlockDeviceMapping {
	var mappings []types.BlockDeviceMapping
	var taken []string
	for _, inherited := range image.BlockDeviceMappings {
		taken = append(taken, text(inherited.DeviceName))
		if inherited.Ebs == nil {
			continue
		}
		disk := provider.DiskSpec{Encrypted: spec.BootDisk.Encrypted}
		if text(inherited.DeviceName) == text(image.RootDeviceName) {
			disk = spec.BootDisk
		}
		device := ebs(disk, "")
		// EC2 would take the image's size unasked, but moto insists on one.
		device.VolumeSize = cmp.Or(device.VolumeSize, inherited.Ebs.VolumeSize)
		mappings = append(mappings, types.BlockDeviceMapping{DeviceName: inherited.DeviceName, Ebs: device})
	}
	for _, disk := range spec.Disks {
		name := freeDevice(taken)
		taken = append(taken, name)
		mappings = append(mappings, types.BlockDeviceMapping{DeviceName: &name, Ebs: ebs(disk, types.VolumeTypeGp3)})
	}
	return mappings
}

func ebs(disk provider.DiskSpec, fallback types.VolumeType) *types.EbsBlockDevice {
	volumeType := diskType(disk, fallback)
	return &types.EbsBlockDevice{
		DeleteOnTermination: new(!disk.Persistent), Encrypted: optional(disk.Encrypted), VolumeSize: optional(int32(disk.CapacityGB)),
		VolumeType: volumeType, Iops: iops(disk, volumeType),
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
