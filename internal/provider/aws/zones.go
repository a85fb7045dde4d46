package aws

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// computes adds the availability zones, which have use but no stated capacity,
// and the instance types as flavors.
func (s regionImport) computes(ctx context.Context, instances []types.Instance, sizes map[string]inventory.Size) error {
	out, err := s.api.describeAvailabilityZones(ctx, &ec2.DescribeAvailabilityZonesInput{})
	if err != nil {
		return err
	}
	s.inv.Flavors = append(s.inv.Flavors, provider.Flavors(s.region, sizes)...)
	for _, zone := range out.AvailabilityZones {
		compute := inventory.Compute{
			Meta: inventory.Meta{Name: text(zone.ZoneName), ID: text(zone.ZoneId)}, Region: s.region,
			Type:         inventory.AvailabilityZone,
			Capabilities: provider.Discovered(tag.Set{{Key: zoneKey, Value: text(zone.ZoneName)}}),
		}
		if zone.State == types.AvailabilityZoneStateImpaired || zone.State == types.AvailabilityZoneStateUnavailable {
			compute.Available = new(false)
		}
		for _, instance := range instances {
			if instance.Placement != nil && text(instance.Placement.AvailabilityZone) == compute.Name {
				provider.CountMachine(&compute, sizes[string(instance.InstanceType)], valueOf(instance.Tags, provider.IDKey))
			}
		}
		s.inv.Computes = append(s.inv.Computes, compute)
	}
	return nil
}

// sizes returns the instance types that the region offers.
func (c *client) sizes(ctx context.Context) (map[string]inventory.Size, error) {
	in := &ec2.DescribeInstanceTypesInput{MaxResults: new(int32(100))}
	offered, err := provider.All(pages(ctx, c.describeInstanceTypes, in, &in.NextToken,
		func(out *ec2.DescribeInstanceTypesOutput) ([]types.InstanceTypeInfo, *string) {
			return out.InstanceTypes, out.NextToken
		}))
	sizes := make(map[string]inventory.Size, len(offered))
	for _, info := range offered {
		sizes[string(info.InstanceType)] = sizeOf(info)
	}
	return sizes, err
}

func sizeOf(info types.InstanceTypeInfo) (size inventory.Size) {
	if info.VCpuInfo != nil && info.MemoryInfo != nil {
		size.CPU = int64(aws.ToInt32(info.VCpuInfo.DefaultVCpus))
		size.MemoryMB = aws.ToInt64(info.MemoryInfo.SizeInMiB)
	}
	if info.GpuInfo != nil {
		for _, gpu := range info.GpuInfo.Gpus {
			size.GPU += int64(aws.ToInt32(gpu.Count))
		}
	}
	return size
}

// zoneOf returns the name of the availability zone that a compute stands for.
func (c *client) zoneOf(ctx context.Context, compute inventory.Compute) (string, error) {
	out, err := c.describeAvailabilityZones(ctx, &ec2.DescribeAvailabilityZonesInput{})
	if err != nil {
		return "", err
	}
	var names []string
	for _, zone := range out.AvailabilityZones {
		name := text(zone.ZoneName)
		if compute.ID == name || compute.ID != "" && compute.ID == text(zone.ZoneId) {
			return name, nil
		}
		names = append(names, name)
	}
	if slices.Contains(names, compute.Name) {
		return compute.Name, nil
	}
	return "", provider.Refusef("the compute %q is not an availability zone of %s by name or id%s",
		compute.Name, c.region, suggest.HintOrList(compute.Name, names))
}
