package aws

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scaling "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/tag"
)

// groups yields the Auto Scaling group with the name that an ARN ends in, or all of them for "".
func (c *client) groups(ctx context.Context, arn string) iter.Seq2[[]scaling.AutoScalingGroup, error] {
	in := &autoscaling.DescribeAutoScalingGroupsInput{MaxRecords: new(int32(100))}
	if _, name, ok := strings.Cut(arn, ":autoScalingGroupName/"); ok {
		in.AutoScalingGroupNames = []string{name}
	}
	return pages(ctx, c.describeGroups, in, &in.NextToken,
		func(out *autoscaling.DescribeAutoScalingGroupsOutput) ([]scaling.AutoScalingGroup, *string) {
			return out.AutoScalingGroups, out.NextToken
		})
}

func listGroups(ctx context.Context, c *client, arn string) provider.Listing {
	return provider.Resources(c.groups(ctx, arn), func(group scaling.AutoScalingGroup) (provider.Resource, bool) {
		var tags tag.Set
		var propagated []string
		for _, t := range group.Tags {
			tags = append(tags, tag.Tag{Key: text(t.Key), Value: text(t.Value)})
			if aws.ToBool(t.PropagateAtLaunch) {
				propagated = append(propagated, text(t.Key))
			}
		}
		return provider.Resource{
			ID: text(group.AutoScalingGroupARN), Name: text(group.AutoScalingGroupName), Tags: tag.NewSet(tags...), Propagated: propagated,
		}, true
	})
}

// groupCalls keep whether a key is copied to new instances. A new key is
// copied only if the edit says so.
func groupCalls(ctx context.Context, c *client, arn string, edit provider.Change) (provider.TagCalls, error) {
	groups, err := provider.All(c.groups(ctx, arn))
	if err != nil {
		return provider.TagCalls{}, err
	}
	if len(groups) != 1 || text(groups[0].AutoScalingGroupARN) != arn {
		return provider.TagCalls{}, fmt.Errorf("%s: %w", arn, provider.ErrGone)
	}
	return provider.TagCalls{
		Add: func(ctx context.Context, tags tag.Set) error {
			_, err := c.setGroupTags(ctx, &autoscaling.CreateOrUpdateTagsInput{Tags: groupTags(groups[0], tags, edit.Propagated)})
			return c.orGroupGone(ctx, arn, err)
		},
		Remove: func(ctx context.Context, tags tag.Set) error {
			_, err := c.deleteGroupTags(ctx, &autoscaling.DeleteTagsInput{Tags: groupTags(groups[0], tags, nil)})
			return c.orGroupGone(ctx, arn, err)
		},
	}, nil
}

// orGroupGone looks, since Auto Scaling has no code of its own for a group that does not exist.
func (c *client) orGroupGone(ctx context.Context, arn string, failed error) error {
	if !hasCode(failed, "ValidationError") {
		return failed
	}
	if left, err := provider.All(c.groups(ctx, arn)); err == nil && len(left) == 0 {
		return fmt.Errorf("%s: %w", arn, provider.ErrGone)
	}
	return failed
}

func groupTags(group scaling.AutoScalingGroup, tags tag.Set, propagated []string) []scaling.Tag {
	converted := make([]scaling.Tag, len(tags))
	for i, t := range tags {
		propagates := slices.Contains(propagated, t.Key) || slices.ContainsFunc(group.Tags, func(old scaling.TagDescription) bool {
			return text(old.Key) == t.Key && aws.ToBool(old.PropagateAtLaunch)
		})
		converted[i] = scaling.Tag{
			ResourceId: group.AutoScalingGroupName, ResourceType: new("auto-scaling-group"),
			Key: &t.Key, Value: &t.Value, PropagateAtLaunch: &propagates,
		}
	}
	return converted
}
