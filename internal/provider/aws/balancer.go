package aws

import (
	"context"
	"errors"
	"slices"

	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/tag"
)

// arnsPerCall is the most load balancers whose tags one call returns.
const arnsPerCall = 20

func listBalancers(ctx context.Context, c *client, arn string) provider.Listing {
	in := &elb.DescribeLoadBalancersInput{}
	if arn != "" {
		in.LoadBalancerArns = []string{arn}
	}
	balancers := pages(ctx, c.describeBalancers, in, &in.Marker,
		func(out *elb.DescribeLoadBalancersOutput) ([]elbtypes.LoadBalancer, *string) {
			return out.LoadBalancers, out.NextMarker
		})
	return func(yield func([]provider.Resource, error) bool) {
		for page, err := range balancers {
			if err != nil {
				yield(nil, err)
				return
			}
			for batch := range slices.Chunk(page, arnsPerCall) {
				if resources, err := withTags(ctx, c, batch); !yield(resources, err) || err != nil {
					return
				}
			}
		}
	}
}

// withTags leaves out a load balancer that was deleted since it was listed.
func withTags(ctx context.Context, c *client, batch []elbtypes.LoadBalancer) ([]provider.Resource, error) {
	in := &elb.DescribeTagsInput{}
	for _, balancer := range batch {
		in.ResourceArns = append(in.ResourceArns, text(balancer.LoadBalancerArn))
	}
	out, err := c.describeBalancerTags(ctx, in)
	switch gone := errors.Is(err, provider.ErrGone); {
	case gone && len(batch) == 1:
		return nil, nil
	case gone: // one missing fails the whole call
		first, firstErr := withTags(ctx, c, batch[:len(batch)/2])
		second, secondErr := withTags(ctx, c, batch[len(batch)/2:])
		return append(first, second...), errors.Join(firstErr, secondErr)
	case err != nil:
		return nil, err
	}
	tags := map[string]tag.Set{}
	for _, description := range out.TagDescriptions {
		arn := text(description.ResourceArn)
		for _, t := range description.Tags {
			tags[arn] = append(tags[arn], tag.Tag{Key: text(t.Key), Value: text(t.Value)})
		}
	}
	resources := make([]provider.Resource, len(batch))
	for i, balancer := range batch {
		arn := text(balancer.LoadBalancerArn)
		resources[i] = provider.Resource{
			ID: arn, Name: text(balancer.LoadBalancerName), Scope: text(balancer.VpcId), Tags: tag.NewSet(tags[arn]...),
		}
	}
	return resources, nil
}

func balancerCalls(_ context.Context, c *client, arn string, _ provider.Change) (provider.TagCalls, error) {
	return provider.TagCalls{
		Add: func(ctx context.Context, tags tag.Set) error {
			in := &elb.AddTagsInput{ResourceArns: []string{arn}}
			for _, t := range tags {
				in.Tags = append(in.Tags, elbtypes.Tag{Key: &t.Key, Value: &t.Value})
			}
			_, err := c.addBalancerTags(ctx, in)
			return err
		},
		Remove: func(ctx context.Context, tags tag.Set) error {
			_, err := c.removeBalancerTags(ctx, &elb.RemoveTagsInput{ResourceArns: []string{arn}, TagKeys: keysOf(tags)})
			return err
		},
	}, nil
}
