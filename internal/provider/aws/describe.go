package aws

import (
	"context"
	"iter"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// pageSize is the most that every one of these calls accepts.
const pageSize = 500

// Resources are looked up by filter, not by id: a filter answers with nothing
// where an id would fail, and only a filter can be paged.
func filter(name string, values ...string) types.Filter {
	return types.Filter{Name: &name, Values: values}
}

// existing leaves out terminated instances, which stay visible for about an hour.
func existing() types.Filter {
	return filter("instance-state-name", "pending", "running", "stopping", "stopped")
}

func (c *client) instances(ctx context.Context, filters ...types.Filter) iter.Seq2[[]types.Instance, error] {
	in := &ec2.DescribeInstancesInput{Filters: filters, MaxResults: new(int32(pageSize))}
	return pages(ctx, c.describeInstances, in, &in.NextToken,
		func(out *ec2.DescribeInstancesOutput) (instances []types.Instance, next *string) {
			for _, reservation := range out.Reservations {
				instances = append(instances, reservation.Instances...)
			}
			return instances, out.NextToken
		})
}

func (c *client) existingInstances(ctx context.Context, filters ...types.Filter) iter.Seq2[[]types.Instance, error] {
	return c.instances(ctx, append(filters, existing())...)
}

func (c *client) volumes(ctx context.Context, filters ...types.Filter) iter.Seq2[[]types.Volume, error] {
	in := &ec2.DescribeVolumesInput{Filters: filters, MaxResults: new(int32(pageSize))}
	return pages(ctx, c.describeVolumes, in, &in.NextToken,
		func(out *ec2.DescribeVolumesOutput) ([]types.Volume, *string) {
			return out.Volumes, out.NextToken
		})
}

func (c *client) interfaces(ctx context.Context, filters ...types.Filter) iter.Seq2[[]types.NetworkInterface, error] {
	in := &ec2.DescribeNetworkInterfacesInput{Filters: filters, MaxResults: new(int32(pageSize))}
	return pages(ctx, c.describeNetworkInterfaces, in, &in.NextToken,
		func(out *ec2.DescribeNetworkInterfacesOutput) ([]types.NetworkInterface, *string) {
			return out.NetworkInterfaces, out.NextToken
		})
}

func (c *client) vpcs(ctx context.Context, filters ...types.Filter) iter.Seq2[[]types.Vpc, error] {
	in := &ec2.DescribeVpcsInput{Filters: filters, MaxResults: new(int32(pageSize))}
	return pages(ctx, c.describeVpcs, in, &in.NextToken,
		func(out *ec2.DescribeVpcsOutput) ([]types.Vpc, *string) {
			return out.Vpcs, out.NextToken
		})
}

func (c *client) subnets(ctx context.Context, filters ...types.Filter) iter.Seq2[[]types.Subnet, error] {
	in := &ec2.DescribeSubnetsInput{Filters: filters, MaxResults: new(int32(pageSize))}
	return pages(ctx, c.describeSubnets, in, &in.NextToken,
		func(out *ec2.DescribeSubnetsOutput) ([]types.Subnet, *string) {
			return out.Subnets, out.NextToken
		})
}

func (c *client) securityGroups(ctx context.Context, filters ...types.Filter) iter.Seq2[[]types.SecurityGroup, error] {
	in := &ec2.DescribeSecurityGroupsInput{Filters: filters, MaxResults: new(int32(pageSize))}
	return pages(ctx, c.describeSecurityGroups, in, &in.NextToken,
		func(out *ec2.DescribeSecurityGroupsOutput) ([]types.SecurityGroup, *string) {
			return out.SecurityGroups, out.NextToken
		})
}

func (c *client) addresses(ctx context.Context, filters ...types.Filter) iter.Seq2[[]types.Address, error] {
	return pages(ctx, c.describeAddresses, &ec2.DescribeAddressesInput{Filters: filters}, new(*string),
		func(out *ec2.DescribeAddressesOutput) ([]types.Address, *string) { return out.Addresses, nil })
}
