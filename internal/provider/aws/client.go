package aws

import (
	"context"
	"iter"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	tagging "github.com/aws/aws-sdk-go-v2/service/resourcegroupstaggingapi"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/tagplane/tagplane/internal/provider"
)

// client is the calls that tagplane makes in one region.
//
// It holds functions because the SDK's client must never be put in an interface,
// as its paginators and waiters also do: in a program that calls methods by
// reflection, the linker then keeps all of EC2's hundreds of operations.
type client struct {
	region string

	describeRegions           call[ec2.DescribeRegionsInput, ec2.DescribeRegionsOutput]
	describeAvailabilityZones call[ec2.DescribeAvailabilityZonesInput, ec2.DescribeAvailabilityZonesOutput]
	describeInstances         call[ec2.DescribeInstancesInput, ec2.DescribeInstancesOutput]
	describeInstanceTypes     call[ec2.DescribeInstanceTypesInput, ec2.DescribeInstanceTypesOutput]
	describeImages            call[ec2.DescribeImagesInput, ec2.DescribeImagesOutput]
	describeVolumes           call[ec2.DescribeVolumesInput, ec2.DescribeVolumesOutput]
	describeNetworkInterfaces call[ec2.DescribeNetworkInterfacesInput, ec2.DescribeNetworkInterfacesOutput]
	describeAddresses         call[ec2.DescribeAddressesInput, ec2.DescribeAddressesOutput]
	describeVpcs              call[ec2.DescribeVpcsInput, ec2.DescribeVpcsOutput]
	describeSubnets           call[ec2.DescribeSubnetsInput, ec2.DescribeSubnetsOutput]
	describeSecurityGroups    call[ec2.DescribeSecurityGroupsInput, ec2.DescribeSecurityGroupsOutput]
	createTags                call[ec2.CreateTagsInput, ec2.CreateTagsOutput]
	deleteTags                call[ec2.DeleteTagsInput, ec2.DeleteTagsOutput]
	runInstances              call[ec2.RunInstancesInput, ec2.RunInstancesOutput]
	startInstances            call[ec2.StartInstancesInput, ec2.StartInstancesOutput]
	stopInstances             call[ec2.StopInstancesInput, ec2.StopInstancesOutput]
	terminateInstances        call[ec2.TerminateInstancesInput, ec2.TerminateInstancesOutput]
	createVolume              call[ec2.CreateVolumeInput, ec2.CreateVolumeOutput]
	attachVolume              call[ec2.AttachVolumeInput, ec2.AttachVolumeOutput]
	deleteVolume              call[ec2.DeleteVolumeInput, ec2.DeleteVolumeOutput]

	describeBalancers    call[elb.DescribeLoadBalancersInput, elb.DescribeLoadBalancersOutput]
	describeBalancerTags call[elb.DescribeTagsInput, elb.DescribeTagsOutput]
	addBalancerTags      call[elb.AddTagsInput, elb.AddTagsOutput]
	removeBalancerTags   call[elb.RemoveTagsInput, elb.RemoveTagsOutput]

	describeGroups  call[autoscaling.DescribeAutoScalingGroupsInput, autoscaling.DescribeAutoScalingGroupsOutput]
	setGroupTags    call[autoscaling.CreateOrUpdateTagsInput, autoscaling.CreateOrUpdateTagsOutput]
	deleteGroupTags call[autoscaling.DeleteTagsInput, autoscaling.DeleteTagsOutput]

	getResources   call[tagging.GetResourcesInput, tagging.GetResourcesOutput]
	tagResources   call[tagging.TagResourcesInput, tagging.TagResourcesOutput]
	untagResources call[tagging.UntagResourcesInput, tagging.UntagResourcesOutput]

	getCallerIdentity call[sts.GetCallerIdentityInput, sts.GetCallerIdentityOutput]
}

func newClient(config aws.Config, region string) *client {
	config.Region = region
	compute := ec2.NewFromConfig(config)
	balancing := elb.NewFromConfig(config)
	scaling := autoscaling.NewFromConfig(config)
	others := tagging.NewFromConfig(config)
	return &client{
		region: region,

		describeRegions:           bind(compute.DescribeRegions),
		describeAvailabilityZones: bind(compute.DescribeAvailabilityZones),
		describeInstances:         bind(compute.DescribeInstances),
		describeInstanceTypes:     bind(compute.DescribeInstanceTypes),
		describeImages:            bind(compute.DescribeImages),
		describeVolumes:           bind(compute.DescribeVolumes),
		describeNetworkInterfaces: bind(compute.DescribeNetworkInterfaces),
		describeAddresses:         bind(compute.DescribeAddresses),
		describeVpcs:              bind(compute.DescribeVpcs),
		describeSubnets:           bind(compute.DescribeSubnets),
		describeSecurityGroups:    bind(compute.DescribeSecurityGroups),
		createTags:                bind(compute.CreateTags),
		deleteTags:                bind(compute.DeleteTags),
		runInstances:              bind(compute.RunInstances),
		startInstances:            bind(compute.StartInstances),
		stopInstances:             bind(compute.StopInstances),
		terminateInstances:        bind(compute.TerminateInstances),
		createVolume:              bind(compute.CreateVolume),
		attachVolume:              bind(compute.AttachVolume),
		deleteVolume:              bind(compute.DeleteVolume),

		describeBalancers:    bind(balancing.DescribeLoadBalancers),
		describeBalancerTags: bind(balancing.DescribeTags),
		addBalancerTags:      bind(balancing.AddTags),
		removeBalancerTags:   bind(balancing.RemoveTags),

		describeGroups:  bind(scaling.DescribeAutoScalingGroups),
		setGroupTags:    bind(scaling.CreateOrUpdateTags),
		deleteGroupTags: bind(scaling.DeleteTags),

		getResources:   bind(others.GetResources),
		tagResources:   bind(others.TagResources),
		untagResources: bind(others.UntagResources),

		getCallerIdentity: bind(sts.NewFromConfig(config).GetCallerIdentity),
	}
}

type call[In, Out any] func(context.Context, *In) (*Out, error)

func bind[In, Out, Option any](operation func(context.Context, *In, ...Option) (*Out, error)) call[In, Out] {
	return func(ctx context.Context, in *In) (*Out, error) {
		out, err := operation(ctx, in)
		return out, classify(err)
	}
}

// pages yields a listing. token points into in, and split returns an answer's
// items and next token. A page may be empty and still have a successor.
func pages[In, Out, Item any](
	ctx context.Context, list call[In, Out], in *In, token **string, split func(*Out) ([]Item, *string),
) iter.Seq2[[]Item, error] {
	return provider.Pages(func(at string) ([]Item, string, error) {
		*token = optional(at)
		out, err := list(ctx, in)
		if err != nil {
			return nil, "", err
		}
		items, next := split(out)
		return items, text(next), nil
	})
}
