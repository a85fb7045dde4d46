package azure

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/azure/armclient"
	"github.com/tagplane/tagplane/internal/provider/cloudinit"
	"github.com/tagplane/tagplane/inventory"
)

const (
	maxName         = 64
	maxCustomData   = 65535
	defaultDiskType = "StandardSSD_LRS"
)

// Properties implements provider.Provisioner. Azure encrypts every managed disk.
func (*Provider) Properties() provider.Properties {
	return provider.Properties{
		Machine:   []string{"attachAvailabilityZone", "resourceGroupName"},
		Interface: []string{"assignPublicIpAddress"},
		Storage:   []string{"diskCaching", "managedDiskType"},
		Disk:      []string{"diskCaching", "managedDiskType", "performanceTier"},
		Volume:    []string{"diskCaching", "managedDiskType", "performanceTier", "resourceGroupName"},
	}
}

// CheckMachine implements provider.Provisioner.
func (p *Provider) CheckMachine(spec provider.MachineSpec) error {
	_, imageErr := imageOf(spec.Image)
	problems := []error{p.checkHandle(spec.Handle), imageErr}
	if sizeOf(spec.Flavor) == "" {
		problems = append(problems, errors.New("a machine on Azure needs a flavor with an instanceType"))
	}
	if len(spec.Interfaces) == 0 {
		problems = append(problems, errors.New("a machine on Azure needs a network, since Azure has no default one"))
	}
	for _, nic := range spec.Interfaces {
		problems = append(problems, checkInterface(nic))
	}
	for _, disk := range spec.Disks {
		problems = append(problems, checkCapacity(disk.CapacityGB), checkTier(disk.Storage, disk.Options))
	}
	if spec.NeedsZone && zonesOf(spec.Compute) == nil {
		problems = append(problems, fmt.Errorf("attachAvailabilityZone is set, and the compute %q is no availability zone", spec.Compute.Name))
	}
	if n := len(cloudinit.WithHeader(spec.CloudConfig)); n > maxCustomData {
		problems = append(problems, fmt.Errorf("cloudConfig has %d bytes, and Azure takes %d", n, maxCustomData))
	}
	return provider.Mark(provider.ErrRefused, errors.Join(problems...))
}

// CheckVolume implements provider.Provisioner.
func (p *Provider) CheckVolume(spec provider.VolumeSpec) error {
	return provider.Mark(provider.ErrRefused, errors.Join(p.checkHandle(spec.Handle), checkCapacity(spec.CapacityGB), checkTier(spec.Storage, spec.Options)))
}

func checkTier(storage inventory.StorageProfile, options provider.DiskOptions) error {
	if t := diskType(storage, options); options.Tier != "" && !strings.HasPrefix(t, "Premium_") {
		return fmt.Errorf("performanceTier needs a Premium SSD, not %s", t)
	}
	return nil
}

// checkHandle lets an empty name pass: it may depend on another resource.
func (p *Provider) checkHandle(h provider.Handle) error {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	group := p.groupName(h)
	switch {
	case group == "":
		return fmt.Errorf("a resource group is needed: set resourceGroupName in the template, or resourceGroup on account %q",
			p.account.Name)
	case len(h.Name) > maxName || strings.Trim(h.Name, alphanumeric+"_-.") != "" || strings.Trim(h.Name, "_-.") != h.Name:
		return fmt.Errorf("%q is not a name on Azure: up to %d ASCII letters, digits and _-., with a letter or digit at each end",
			h.Name, maxName)
	}
	return armclient.CheckGroupName(group)
}

func (p *Provider) groupName(h provider.Handle) string {
	return cmp.Or(h.ResourceGroup, p.account.ResourceGroup)
}

func checkCapacity(gb int64) error {
	if gb < 1 {
		return errors.New("a disk on Azure needs a capacityGb of at least 1")
	}
	return nil
}

func checkInterface(nic provider.InterfaceSpec) error {
	switch {
	case !isIDOf(nic.Network.ID, networks.native+"/subnets"):
		return fmt.Errorf("network %q needs the resource id of a subnet as its id, which an import gives it", nic.Network.Name)
	case len(nic.SecurityGroups) > 1:
		return fmt.Errorf("an interface on Azure takes one security group, and the one on %q has %d",
			nic.Network.Name, len(nic.SecurityGroups))
	case len(nic.SecurityGroups) == 1 && !isIDOf(nic.SecurityGroups[0].ID, securityGroups.native):
		return fmt.Errorf("security group %q needs its resource id as its id, which an import gives it", nic.SecurityGroups[0].Name)
	case nic.Address.Is6():
		return fmt.Errorf("an interface's first address on Azure must be IPv4, not %s", nic.Address)
	}
	return nil
}

func isIDOf(id, nativeType string) bool {
	parsed, err := armclient.ParseID(id)
	return err == nil && strings.EqualFold(parsed.Type, nativeType)
}

func sizeOf(flavor inventory.Flavor) string {
	if flavor.InstanceType == "" && strings.HasPrefix(flavor.Name, "Standard_") {
		return flavor.Name
	}
	return flavor.InstanceType
}

func imageOf(image inventory.Image) (imageReference, error) {
	text := strings.TrimSpace(image.Image)
	if !strings.ContainsAny(text, "/:") && strings.HasPrefix(image.ID, "/") {
		text = image.ID // a bare name finds nothing on Azure
	}
	switch lower, urn := strings.ToLower(text), strings.Split(text, ":"); {
	case strings.HasPrefix(lower, "/subscriptions/"):
		return imageReference{ID: text}, nil
	case strings.HasPrefix(lower, "/communitygalleries/"):
		return imageReference{Community: text}, nil
	case strings.HasPrefix(lower, "/sharedgalleries/"):
		return imageReference{Shared: text}, nil
	case len(urn) == 4 && !strings.Contains(":"+text+":", "::"):
		return imageReference{Publisher: urn[0], Offer: urn[1], SKU: urn[2], Version: urn[3]}, nil
	}
	return imageReference{}, fmt.Errorf("%q is not an image on Azure: write PUBLISHER:OFFER:SKU:VERSION, or an image's id", text)
}

// zonesOf returns the number of a compute that is an availability zone: its id,
// or the end of its name. Any other compute stands for the whole region.
func zonesOf(compute inventory.Compute) []string {
	if compute.Type != inventory.AvailabilityZone {
		return nil
	}
	for _, text := range []string{compute.ID, compute.Name[strings.LastIndexAny(compute.Name, "- ")+1:]} {
		if len(text) == 1 && text >= "1" && text <= "9" {
			return []string{text}
		}
	}
	return nil
}

func diskType(storage inventory.StorageProfile, options provider.DiskOptions) string {
	return cmp.Or(options.ManagedType, storage.StoragePolicy, defaultDiskType)
}

// isZoneRedundant reports a disk type that spans zones, and so cannot be given one.
func isZoneRedundant(diskType string) bool { return strings.HasSuffix(diskType, "_ZRS") }
