package aws

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/cloudinit"
	"github.com/tagplane/tagplane/tag"
)

const (
	maxUserData = 16 << 10
	// maxDisks is the number of device names from /dev/sdf to /dev/sdz.
	maxDisks = 21
)

// Properties implements provider.Provisioner.
func (*Cloud) Properties() provider.Properties {
	disk := []string{"iops", "volumeType"}
	return provider.Properties{
		Machine:   []string{"dedicatedInstance", "iamInstanceProfileName"},
		Interface: []string{"assignPublicIpAddress"},
		Storage:   disk, Disk: disk, Volume: disk,
	}
}

// CheckMachine implements provider.Provisioner.
func (*Cloud) CheckMachine(spec provider.MachineSpec) error {
	problems := []error{cloudinit.Check(spec), checkCount(spec.Tags), checkUserData(spec.CloudConfig)}
	refuse := func(format string, args ...any) { problems = append(problems, fmt.Errorf(format, args...)) }
	if spec.Flavor.InstanceType == "" {
		refuse("on AWS a machine needs a flavor whose mapping has an instanceType")
	}
	if spec.Image.Image == "" {
		refuse("a machine needs an image or an imageRef")
	}
	if n := len(spec.Disks) + len(spec.Volumes); n > maxDisks {
		refuse("it has %d further disks, and %d can be attached", n, maxDisks)
	}
	// A boot disk of 0 keeps the image's size.
	boot := spec.BootDisk
	boot.CapacityGB = cmp.Or(boot.CapacityGB, 1)
	problems = append(problems, checkDisk(boot, ""))
	if t := diskType(boot, ""); t == types.VolumeTypeSt1 || t == types.VolumeTypeSc1 {
		refuse("a machine cannot boot from a disk of the type %s", t)
	}
	for _, disk := range spec.Disks {
		problems = append(problems, checkDisk(disk, types.VolumeTypeGp3))
	}
	for _, nic := range spec.Interfaces {
		if nic.PublicAddress && len(spec.Interfaces) > 1 {
			refuse("AWS assigns a public address only to a machine with one interface")
		}
		if err := checkCount(tag.Union(spec.Tags, nic.Tags)); err != nil {
			refuse("the interface on %s: %w", nic.Network.Name, err)
		}
	}
	return provider.Mark(provider.ErrRefused, errors.Join(problems...))
}

// CheckVolume implements provider.Provisioner.
func (*Cloud) CheckVolume(spec provider.VolumeSpec) error {
	return provider.Mark(provider.ErrRefused, cmp.Or(checkCount(spec.Tags), checkDisk(diskOf(spec), types.VolumeTypeGp3)))
}

func checkUserData(data provider.Secret) error {
	if len(data) > maxUserData {
		return provider.Refusef("the user data has %d bytes, and AWS allows %d", len(data), maxUserData)
	}
	return nil
}
